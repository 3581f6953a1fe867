/* A re-implementation of XLA's rematerialization pass, from its description. It walks the order,
 * and wherever the level is above a limit, clones the block that saves the most there just before
 * its next use. A block is one node, or with more of its ancestors if no single one helps. The
 * limit is the lowest, by halving, whose clones fit in the time. */
#include "recompute/replays.h"

enum { MAX_BLOCK = 4, HALVINGS = 8 };

typedef struct block {
  int32_t nodes[MAX_BLOCK]; /* The last to run comes first. */
  int32_t count, wait;
  int64_t saved;
} block;

typedef struct walker {
  replays *state;
  const berth_recompute_goal *goal;
  int64_t limit, best_peak;
  int64_t
      least_tried; /* The lowest level at which it cloned. Any limit below gives the same walk. */
  int64_t *contexts;
  int32_t *refused; /* By buffer: 1 + the position where cloning its writer failed. */
  int32_t *until;   /* By buffer: where its latest wait so far ends. */
  int32_t region, at;
  berth_indices first_from; /* By 1 + position: a list of the waits that begin there, */
  berth_indices next;       /* which goes on by wait. */
  int32_t listed;           /* The lists that have been taken in. */
  berth_indices open;       /* Waits that have begun, and whose writers may be repeated. */
} walker;

/* Begins a sweep over the waits of the region as it now is. */
static berth_status index_waits(walker *walk) {
  replays *state = walk->state;
  int32_t lists = state->runs[walk->region].nodes.count + 1;
  BERTH_TRY(berth_find_waits(state, walk->region));
  BERTH_RESERVE(state->arena, walk->first_from, lists);
  BERTH_RESERVE(state->arena, walk->next, state->waits.count);
  for (int32_t i = 0; i < lists; i++) walk->first_from.at[i] = BERTH_NONE;
  for (int32_t i = 0; i < state->waits.count; i++) {
    const replay_wait *wait = &state->waits.at[i];
    walk->until[wait->buffer] = 0;
    if (wait->to <= walk->at) continue;
    walk->next.at[i] = walk->first_from.at[wait->from + 1];
    walk->first_from.at[wait->from + 1] = i;
  }
  walk->listed = walk->open.count = 0;
  return BERTH_OK;
}

/* Takes in the waits that have begun, and drops those that have ended. */
static berth_status sweep(walker *walk) {
  replays *state = walk->state;
  for (; walk->listed <= walk->at + 1; walk->listed++) {
    for (int32_t i = walk->first_from.at[walk->listed]; i != BERTH_NONE; i = walk->next.at[i]) {
      int32_t buffer = state->waits.at[i].buffer, writer = state->model.writers.at[buffer];
      walk->until[buffer] = state->waits.at[i].to;
      if (writer != BERTH_NONE && state->nodes[writer].repeatable)
        BERTH_PUSH(state->arena, walk->open, i);
    }
  }
  int32_t kept = 0;
  for (int32_t i = 0; i < walk->open.count; i++) {
    if (state->waits.at[walk->open.at[i]].to > walk->at) walk->open.at[kept++] = walk->open.at[i];
  }
  walk->open.count = kept;
  return BERTH_OK;
}

/* What is saved here: the waiting buffer, less the operands that would have to be kept. */
static block form_block(const walker *walk, int32_t wait, int32_t size) {
  replays *state = walk->state;
  const berth_model *model = &state->model;
  int32_t waiting = state->waits.at[wait].buffer;
  block made = {{model->writers.at[waiting]}, 0, wait, state->sizes[waiting]};
  for (int32_t count = 1; made.count < count; made.count++) {
    berth_range reads = model->nodes[made.nodes[made.count]].reads;
    state->work += reads.count / 4;
    BERTH_EACH(i, reads) {
      int32_t buffer = model->reads[i].buffer, writer = model->writers.at[buffer];
      if (walk->until[buffer] > walk->at) continue;
      if (count < size && writer != BERTH_NONE && state->nodes[writer].repeatable) {
        made.nodes[count++] = writer;
      } else {
        made.saved -= model->reads[i].size;
      }
    }
  }
  return made;
}

/* The earliest wait wins a tie. */
static block best_block(const walker *walk) {
  replays *state = walk->state;
  block best = {};
  for (int32_t size = 1; size <= MAX_BLOCK && best.saved <= 0; size *= 2) {
    for (int32_t i = 0; i < walk->open.count; i++) {
      const replay_wait *wait = &state->waits.at[walk->open.at[i]];
      if (state->sizes[wait->buffer] < best.saved || wait->from >= walk->at ||
          walk->refused[wait->buffer] == walk->at + 1)
        continue;
      block found = form_block(walk, walk->open.at[i], size);
      if (found.saved > best.saved || (found.saved == best.saved && found.wait < best.wait))
        best = found;
    }
    state->work += 1 + 3 * (int64_t)walk->open.count;
  }
  return best;
}

/* *out_tried tells whether there was a block to clone. */
static berth_status relieve(walker *walk, bool *out_tried) {
  replays *state = walk->state;
  BERTH_TRY(sweep(walk));
  block best = best_block(walk);
  *out_tried = best.saved > 0;
  if (!*out_tried) return BERTH_OK;
  bool valid;
  int32_t ordered[MAX_BLOCK];
  const replay_wait *wait = &state->waits.at[best.wait];
  for (int32_t i = 0; i < best.count; i++) ordered[i] = best.nodes[best.count - 1 - i];
  walk->refused[wait->buffer] = walk->at + 1;
  BERTH_TRY(berth_propose_insertion(state, walk->region, wait->to, ordered, best.count));
  BERTH_TRY(berth_try_replay(state, walk->region, &valid));
  if (!valid) return BERTH_OK;
  berth_accept_replay(state, walk->region);
  return index_waits(walk);
}

/* It ends early when the work or the time is spent, or at a step that stays as high as the best
 * peak so far. */
static berth_status walk_region(walker *walk, bool *out_ended) {
  replays *state = walk->state;
  const replay_run *run = &state->runs[walk->region];
  walk->at = 0;
  BERTH_TRY(index_waits(walk));
  while (walk->at < run->nodes.count && !*out_ended) {
    int64_t level = run->levels.at[walk->at] + walk->contexts[walk->region];
    int32_t step = state->model.nodes[run->nodes.at[walk->at]].step;
    bool tried = false, calls = state->model.program->steps.at[step].callees.count;
    if (level > walk->limit) BERTH_TRY(relieve(walk, &tried));
    if (tried) walk->least_tried = berth_min(walk->least_tried, level);
    *out_ended = state->work >= walk->goal->work / HALVINGS ||
                 state->seconds - state->plain_seconds > walk->goal->seconds ||
                 (!tried && !calls && level > walk->limit && level >= walk->best_peak);
    walk->at += !tried;
  }
  return BERTH_OK;
}

/* Callers go first, and their callees get what room is left. */
static berth_status walk_regions(walker *walk) {
  replays *state = walk->state;
  bool ended = false;
  memset(walk->refused, 0, (size_t)state->model.writers.count * sizeof *walk->refused);
  state->work = walk->contexts[0] = 0;
  walk->least_tried = walk->best_peak;
  for (walk->region = 0; walk->region < state->model.program->regions.count && !ended;
       walk->region++) {
    BERTH_TRY(walk_region(walk, &ended));
    berth_callee_contexts(state, walk->region, walk->contexts);
  }
  return berth_refresh_replays(state);
}

berth_status berth_replay_like_xla(replays *state, const berth_recompute_goal *goal) {
  berth_indices plain = {}, best = {};
  int64_t low = state->model.hosts + berth_max(goal->temp_bytes, 0), high = state->peaks[0];
  walker walk = {.state = state, .goal = goal, .best_peak = high};
  BERTH_ALLOC(state->arena, walk.contexts, state->model.program->regions.count);
  BERTH_ALLOC(state->arena, walk.refused, state->model.writers.count);
  BERTH_ALLOC(state->arena, walk.until, state->model.writers.count);
  BERTH_TRY(berth_save_replays(state, &plain));
  BERTH_TRY(berth_save_replays(state, &best));
  int64_t precision = berth_max(high - low, 0) >> HALVINGS;
  for (int i = 0; i < HALVINGS && high - low > precision; i++) {
    walk.limit = i == 0 && goal->temp_bytes >= 0 ? low : low + (high - low) / 2;
    BERTH_TRY(berth_load_replays(state, &plain));
    BERTH_TRY(walk_regions(&walk));
    bool affordable = state->seconds - state->plain_seconds <= goal->seconds;
    if (affordable && state->peaks[0] < walk.best_peak) {
      walk.best_peak = state->peaks[0];
      BERTH_TRY(berth_save_replays(state, &best));
    }
    if (affordable && state->peaks[0] <= walk.limit) {
      high = walk.limit;
    } else {
      low = berth_max(walk.limit, walk.least_tried - 1);
    }
  }
  return berth_load_replays(state, &best);
}
