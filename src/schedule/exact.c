/* The best order of a small region, by depth-first search over the sets of nodes that have run.
 *
 * The live bytes depend only on that set, so one from which no order stayed below the best peak is
 * never entered again. A ready node that fits and frees as much as it keeps is taken without trying
 * any other: running it sooner lowers every later level. */
#include "schedule/sequence.h"

enum { MAX_NODES = 128, MAX_SLOTS = 1 << 20 };

typedef struct node_set {
  uint64_t words[MAX_NODES / 64];
} node_set;

typedef struct solver {
  berth_sequence *sequence;
  const berth_model *model;
  int32_t first, count;
  int32_t waiting[MAX_NODES]; /* Predecessors that have not run; -1 once it has itself. */
  int32_t rank[MAX_NODES];    /* The nodes in the order to try them. */
  int32_t path[MAX_NODES];
  int32_t *unread; /* By buffer: readers that have not run. */
  node_set done, *seen;
  uint32_t slots, filled;
  int64_t best;
  bool gave_up;
} solver;

/* False if the set was known. The empty set is never asked about, and marks a free slot. */
static bool remember(solver *state) {
  uint64_t hash = state->done.words[0];
  hash = berth_random(&hash) + state->done.words[1];
  for (uint32_t at = (uint32_t)berth_random(&hash);; at++) {
    node_set *slot = &state->seen[at & (state->slots - 1)];
    if (memcmp(slot, &state->done, sizeof *slot) == 0) return false;
    if (slot->words[0] | slot->words[1]) continue;
    *slot = state->done;
    state->gave_up |= ++state->filled > state->slots / 2;
    return true;
  }
}

/* The level of a ready node, and how the live bytes change. */
static int64_t level_of(const solver *state, int32_t index, int64_t live, int64_t *out_growth) {
  const berth_node *node = &state->model->nodes[index];
  int64_t reusable = 0;
  *out_growth = node->kept;
  BERTH_EACH(at, node->reads) {
    const berth_read *read = &state->model->reads[at];
    if (state->unread[read->buffer] != 1) continue;
    *out_growth -= read->size;
    reusable += read->reusable ? read->size : 0;
  }
  state->sequence->work -= 2 + node->reads.count;
  return live + node->transient - berth_min(reusable, node->overlap);
}

/* Runs a node if `by` is -1, and takes that back if it is 1. */
static void toggle(solver *state, int32_t index, int32_t by) {
  int32_t local = index - state->first;
  state->done.words[local / 64] ^= (uint64_t)1 << local % 64;
  state->waiting[local] += by;
  BERTH_EACH(at, state->model->nodes[index].reads)
  state->unread[state->model->reads[at].buffer] += by;
  BERTH_EACH_IN_BUCKET(next, state->model->graph.after, index)
  state->waiting[next - state->first] += by;
}

/* Whether it found an order whose every level is below the best. Recursion is at most MAX_NODES
 * deep. */
static bool complete(solver *state, int32_t depth, int64_t live) {
  if (depth == state->count) return true;
  int32_t choices[MAX_NODES], count = 0;
  int64_t growth;
  state->sequence->work -= 20 + state->count / 2;
  state->gave_up |= state->sequence->work < 0;
  for (int32_t i = 0; i < state->count; i++) {
    int32_t node = state->rank[i];
    if (state->waiting[node - state->first] || level_of(state, node, live, &growth) >= state->best)
      continue;
    if (growth <= 0) count = 0;
    choices[count++] = node;
    if (growth <= 0) break;
  }
  for (int32_t i = 0; i < count && !state->gave_up; i++) {
    level_of(state, state->path[depth] = choices[i], live, &growth);
    toggle(state, choices[i], -1);
    bool found = remember(state) && complete(state, depth + 1, live + growth);
    toggle(state, choices[i], 1);
    if (found) return true;
  }
  return false;
}

berth_status berth_solve_exactly(berth_sequence *sequence, int64_t enough, bool *out_proved) {
  const berth_model *model = sequence->model;
  const berth_model_region *region = &model->regions[sequence->region];
  solver state = {.sequence = sequence,
                  .model = model,
                  .first = region->nodes.first,
                  .count = region->nodes.count,
                  .slots = 16};
  *out_proved = state.count < 2;
  if (*out_proved || state.count > MAX_NODES) return BERTH_OK;
  while (state.slots < MAX_SLOTS && state.slots < sequence->work / 32 &&
         (state.count > 20 || state.slots < 4U << state.count))
    state.slots *= 2;
  BERTH_ALLOC(sequence->arena, state.seen, state.slots);
  /* The positions of last reads are set again when the order is. */
  state.unread = sequence->last_read;
  for (state.best = berth_peak(sequence); state.best > berth_max(enough, region->base);
       state.best = berth_peak(sequence)) {
    BERTH_EACH(node, region->nodes) {
      state.rank[node - state.first] = sequence->order[node];
      state.waiting[node - state.first] =
          model->graph.before.starts[node + 1] - model->graph.before.starts[node];
      BERTH_EACH(at, model->nodes[node].reads) {
        int32_t buffer = model->reads[at].buffer;
        state.unread[buffer] = model->readers.starts[buffer + 1] - model->readers.starts[buffer];
      }
    }
    bool found = complete(&state, 0, region->base);
    BERTH_EACH(node, region->nodes) {
      BERTH_EACH(at, model->nodes[node].reads) state.unread[model->reads[at].buffer] = 0;
      sequence->saved[node] = found ? state.path[node - state.first] : sequence->order[node];
    }
    berth_set_window(sequence, sequence->whole, sequence->saved);
    if (!found) break;
    memset(state.seen, 0, state.slots * sizeof *state.seen);
    sequence->work -= state.slots / 4;
    state.filled = 0;
  }
  berth_arena_free(sequence->arena, state.seen);
  *out_proved = !state.gave_up;
  return BERTH_OK;
}
