/* Annealing over orders with repeats (after Imanishi et al., "A fast heuristic to optimize
 * time-space tradeoff for large models", 2023), with moves that add a whole chain of clones at
 * once.
 *
 * It lowers a p-norm of the levels, with p rising as it cools, plus a price on time. The price is
 * steered so that the time stays just within its budget, or the peak just within its target. */
#include <math.h>
#include <stdlib.h>

#include "recompute/replays.h"

enum { BATCH = 24, MAX_CHAIN = 64 };

/* The share by which a move may raise the norm at first. */
static constexpr double HEAT = 1e-4;

static constexpr double STEERING_WORK = 1e5;

typedef struct annealer {
  replays *state;
  const berth_recompute_goal *goal;
  uint64_t random;
  int64_t *contexts;
  double *strains; /* By region, and their sum: */
  double strain;
  double per_byte, price, heat;
  double steering; /* The share by which a batch changes the price. */
  int squarings;
  int32_t region;
  BERTH_VECTOR(double)
  strain_sums, wait_sums; /* Running sums over its positions, and over its waits. */
  berth_indices chain, repeats;
  berth_indices best;
  int64_t best_peak, target;
  double best_seconds;
} annealer;

static double strain_at(const annealer *search, int64_t level) {
  double x = (double)level * search->per_byte;
  for (int i = 0; i < search->squarings; i++) x *= x;
  return x;
}

static double strain_of(const annealer *search, const replay_run *run, int64_t context) {
  enum { LANES = 8 };
  double sums[LANES] = {}, sum = 0;
  int32_t at = 0;
  for (; at + LANES <= run->levels.count; at += LANES) {
    double x[LANES];
    for (int k = 0; k < LANES; k++)
      x[k] = (double)(run->levels.at[at + k] + context) * search->per_byte;
    for (int i = 0; i < search->squarings; i++) {
      for (int k = 0; k < LANES; k++) x[k] *= x[k];
    }
    for (int k = 0; k < LANES; k++) sums[k] += x[k];
  }
  for (; at < run->levels.count; at++) sum += strain_at(search, run->levels.at[at] + context);
  for (int k = 0; k < LANES; k++) sum += sums[k];
  return sum;
}

static double root_of(const annealer *search, double x) {
  for (int i = 0; i < search->squarings; i++) x = sqrt(x);
  return x;
}

/* An index below `count`, with chances that are the steps of `sums`. */
static int32_t draw(annealer *search, const double *sums, int32_t count) {
  double drawn = berth_random_fraction(&search->random) * sums[count];
  int32_t low = 0;
  while (count - low > 1) {
    int32_t middle = low + (count - low) / 2;
    *(sums[middle] <= drawn ? &low : &count) = middle;
  }
  return low;
}

/* A wait is worth ending by its size and by the strain that it spans. */
static berth_status survey(annealer *search) {
  replays *state = search->state;
  const replay_run *run = &state->runs[search->region];
  BERTH_TRY(berth_find_waits(state, search->region));
  BERTH_RESERVE(state->arena, search->strain_sums, run->nodes.count + 1);
  BERTH_RESERVE(state->arena, search->wait_sums, state->waits.count + 1);
  double *sums = search->strain_sums.at, *weights = search->wait_sums.at;
  uint64_t stamp = ++state->stamp;
  sums[0] = weights[0] = 0;
  search->repeats.count = 0;
  for (int32_t at = 0; at < run->nodes.count; at++) {
    double x = (double)(run->levels.at[at] + search->contexts[search->region]) * search->per_byte,
           square = x * x;
    sums[at + 1] = sums[at] + square * square * square * square;
    if (state->node_mark[run->nodes.at[at]] == stamp) BERTH_PUSH(state->arena, search->repeats, at);
    state->node_mark[run->nodes.at[at]] = stamp;
  }
  for (int32_t i = 0; i < state->waits.count; i++) {
    const replay_wait *wait = &state->waits.at[i];
    int32_t writer = state->model.writers.at[wait->buffer];
    bool repeatable = writer != BERTH_NONE && state->nodes[writer].repeatable;
    weights[i + 1] = weights[i] + (repeatable ? (double)state->sizes[wait->buffer] *
                                                    (sums[wait->to] - sums[wait->from + 1])
                                              : 0);
  }
  return BERTH_OK;
}

/* Adds a node to the chain, after the writers of those operands that are at least `least` bytes and
 * would otherwise have to be kept for it. Recursion is at most MAX_CHAIN deep. */
static berth_status extend_chain(annealer *search, int32_t node, int32_t at, int64_t least,
                                 int32_t depth, uint64_t stamp) {
  replays *state = search->state;
  state->node_mark[node] = stamp;
  BERTH_EACH(i, state->model.nodes[node].reads) {
    const berth_read *read = &state->model.reads[i];
    int32_t writer = state->model.writers.at[read->buffer];
    if (depth == 0 || search->chain.count >= MAX_CHAIN || read->size < least ||
        writer == BERTH_NONE)
      continue;
    if (!state->nodes[writer].repeatable || state->node_mark[writer] == stamp) continue;
    if (berth_is_waiting(state, read->buffer, at) && berth_random_below(&search->random, 8))
      continue;
    BERTH_TRY(extend_chain(search, writer, at, least, depth - 1, stamp));
  }
  BERTH_PUSH(state->arena, search->chain, node);
  return BERTH_OK;
}

/* *out_at is where the chain went. */
static berth_status propose_clones(annealer *search, int32_t *out_at) {
  replays *state = search->state;
  replay_wait wait = state->waits.at[draw(search, search->wait_sums.at, state->waits.count)];
  int32_t early = berth_random_below(&search->random, 4)
                      ? 0
                      : berth_random_below(&search->random, berth_min32(wait.to - wait.from, 16));
  int32_t depth = berth_random_below(&search->random, 2 << berth_random_below(&search->random, 6));
  int64_t least = state->sizes[wait.buffer] >> 2 * berth_random_below(&search->random, 4);
  search->chain.count = 0;
  *out_at = wait.to - early;
  BERTH_TRY(extend_chain(search, state->model.writers.at[wait.buffer], *out_at, least / 2, depth,
                         ++state->stamp));
  return berth_propose_insertion(state, search->region, *out_at, search->chain.at,
                                 search->chain.count);
}

static void remove_instance(berth_indices *nodes, int32_t at) {
  memmove(nodes->at + at, nodes->at + at + 1, (size_t)(--nodes->count - at) * sizeof(int32_t));
}

/* Drags a window's first instance and those that depend on it to its end, or its last instance and
 * those that it depends on to its front. A node's mark is that of its nearest instance so far. */
static berth_status propose_drag(annealer *search) {
  replays *state = search->state;
  const berth_indices *nodes = &state->runs[search->region].nodes;
  const berth_buckets *before = &state->model.graph.before;
  int32_t length = berth_min32(
      nodes->count,
      2 + berth_random_below(&search->random, 2 << berth_random_below(&search->random, 9)));
  int32_t first = draw(search, search->strain_sums.at, nodes->count) -
                  berth_random_below(&search->random, length);
  first = berth_max32(0, berth_min32(first, nodes->count - length));
  int32_t way = berth_random(&search->random) & 1 ? 1 : -1,
          origin = way > 0 ? first : first + length - 1, filled = origin;
  uint64_t stamp = ++state->stamp;
  BERTH_TRY(berth_propose_insertion(state, search->region, 0, nullptr, 0));
  search->chain.count = 0;
  for (int32_t i = 0; i < length; i++) {
    int32_t node = nodes->at[origin + way * i];
    bool dragged = i == 0 || (way < 0 && state->node_mark[node] == stamp);
    BERTH_EACH_IN_BUCKET(earlier, *before, node) {
      if (way > 0) dragged |= state->node_mark[earlier] == stamp;
      if (way < 0 && dragged) state->node_mark[earlier] = stamp;
    }
    state->node_mark[node] = way > 0 && dragged ? stamp : 0;
    if (dragged) {
      BERTH_PUSH(state->arena, search->chain, node);
    } else {
      state->proposal.at[filled] = node;
      filled += way;
    }
  }
  for (int32_t i = 0; i < search->chain.count; i++)
    state->proposal.at[filled + way * i] = search->chain.at[i];
  return BERTH_OK;
}

static berth_status propose(annealer *search) {
  replays *state = search->state;
  int32_t kind = berth_random_below(&search->random, 8), at = INT32_MAX;
  bool adds = kind < 4 && search->wait_sums.at[state->waits.count] > 0,
       removes = kind >= 3 && kind < 5 && search->repeats.count;
  if (!adds && !removes) return propose_drag(search);
  BERTH_TRY(adds ? propose_clones(search, &at)
                 : berth_propose_insertion(state, search->region, 0, nullptr, 0));
  if (!removes) return BERTH_OK;
  /* Together with an addition, the removal is of a clone near it, which moves a checkpoint. */
  int32_t removed = search->repeats.at[berth_random_below(&search->random, search->repeats.count)];
  for (int i = 0; adds && i < 16; i++) {
    int32_t other = search->repeats.at[berth_random_below(&search->random, search->repeats.count)];
    if (abs(other - at) < abs(removed - at)) removed = other;
  }
  remove_instance(&state->proposal, removed < at ? removed : removed + search->chain.count);
  return BERTH_OK;
}

static double extra_seconds(const replays *state) { return state->seconds - state->plain_seconds; }

static berth_status step(annealer *search) {
  replays *state = search->state;
  bool valid;
  BERTH_TRY(propose(search));
  BERTH_TRY(berth_try_replay(state, search->region, &valid));
  double longer = state->trial.seconds - state->runs[search->region].seconds,
         old = search->strains[search->region];
  if (!valid || (longer > 0 && extra_seconds(state) + longer > search->goal->seconds))
    return BERTH_OK;
  double strain = strain_of(search, &state->trial, search->contexts[search->region]);
  double others = search->strain > old ? search->strain - old : 0;
  double change = root_of(search, (others + strain) / search->strain) - 1 +
                  search->price * longer / search->goal->seconds;
  if (!(change < search->heat * berth_random_fraction(&search->random)) ||
      (strain == old && longer == 0))
    return BERTH_OK;
  berth_accept_replay(state, search->region);
  search->strains[search->region] = strain;
  search->strain = others + strain;
  return survey(search);
}

/* Of two plans that reach the target, the faster is the better. */
static berth_status keep_if_best(annealer *search) {
  const replays *state = search->state;
  int64_t peak = berth_max(state->peaks[0], search->target);
  if (peak > search->best_peak ||
      (peak == search->best_peak && state->seconds >= search->best_seconds))
    return BERTH_OK;
  search->best_peak = peak;
  search->best_seconds = state->seconds;
  return berth_save_replays(state, &search->best);
}

/* Brings everything up to date, and chooses a region by its strain. */
static berth_status start_batch(annealer *search, double progress) {
  replays *state = search->state;
  int32_t count = state->model.program->regions.count;
  if (count > 1) BERTH_TRY(berth_refresh_replays(state));
  BERTH_TRY(keep_if_best(search));
  bool spare =
      state->peaks[0] > search->target && extra_seconds(state) < 0.985 * search->goal->seconds;
  search->price *= spare ? 1 - search->steering : 1 + search->steering;
  search->price = search->price < 1e-4 ? 1e-4 : search->price > 100 ? 100 : search->price;
  search->heat = HEAT * (1 - progress) * (1 - progress) * (1 - progress);
  search->squarings = 2 + (int)(progress * 4);
  search->per_byte = 1 / (double)berth_max(state->peaks[0], 1);
  berth_replay_contexts(state, search->contexts);
  search->strain = 0;
  for (int32_t region = 0; region < count; region++) {
    search->strain += search->strains[region] =
        strain_of(search, &state->runs[region], search->contexts[region]);
    if (berth_random_fraction(&search->random) * search->strain <= search->strains[region] &&
        state->runs[region].nodes.count > 1)
      search->region = region;
  }
  return survey(search);
}

/* Removes each clone without which the peak is no higher. */
static berth_status drop_needless(annealer *search) {
  replays *state = search->state;
  int64_t until = state->work + search->goal->work;
  for (search->region = state->model.program->regions.count - 1;
       search->region >= 0 && state->work < until; search->region--) {
    if (state->runs[search->region].nodes.count == state->model.regions[search->region].nodes.count)
      continue;
    berth_replay_contexts(state, search->contexts);
    state->work += state->model.node_count;
    BERTH_TRY(survey(search));
    bool changed = false, valid;
    for (int32_t i = search->repeats.count - 1; i >= 0 && state->work < until;
         i = berth_min32(i, search->repeats.count) - 1) {
      BERTH_TRY(berth_propose_insertion(state, search->region, 0, nullptr, 0));
      remove_instance(&state->proposal, search->repeats.at[i]);
      BERTH_TRY(berth_try_replay(state, search->region, &valid));
      if (!valid || state->trial.peak + search->contexts[search->region] > search->best_peak ||
          state->trial.seconds > state->runs[search->region].seconds)
        continue;
      berth_accept_replay(state, search->region);
      BERTH_TRY(survey(search));
      changed = true;
    }
    if (changed) BERTH_TRY(berth_refresh_replays(state));
  }
  return BERTH_OK;
}

berth_status berth_anneal_replays(replays *state, const berth_recompute_goal *goal) {
  annealer search = {.state = state,
                     .goal = goal,
                     .random = goal->seed,
                     .price = 1,
                     .best_peak = INT64_MAX,
                     .target = state->model.hosts + berth_max(goal->temp_bytes, 0)};
  int32_t regions = state->model.program->regions.count;
  BERTH_ALLOC(state->arena, search.contexts, regions);
  BERTH_ALLOC(state->arena, search.strains, regions);
  /* A small program needs far fewer moves than a large one can be given. */
  int64_t nodes = berth_min(state->model.node_count, 1 << 20) + 16,
          work = berth_min(goal->work, 4000 * nodes * nodes);
  /* With few batches, the price must find its level sooner. */
  search.steering = fmin(0.3, fmax(0.02, STEERING_WORK / (double)work));
  for (state->work = 0; state->work < work && !berth_budget_interrupted(goal->budget);) {
    BERTH_TRY(start_batch(&search, (double)state->work / (double)work));
    int32_t size = state->runs[search.region].nodes.count;
    if (size < 2 || search.strain <= 0) break;
    for (int32_t i = 0; i < BATCH * berth_min32(16, 1 + state->model.node_count / (2 * size));
         i++) {
      BERTH_TRY(step(&search));
      if (regions == 1 && state->peaks[0] < search.best_peak) BERTH_TRY(keep_if_best(&search));
    }
  }
  BERTH_TRY(berth_refresh_replays(state));
  BERTH_TRY(keep_if_best(&search));
  BERTH_TRY(berth_load_replays(state, &search.best));
  return drop_needless(&search);
}
