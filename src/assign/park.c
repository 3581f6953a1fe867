/* XLA's parking: a temporary goes to offset 0 of an output or a donated argument that is idle
 * throughout its life. Each host keeps its ranges in a tree, and a second tree over the hosts
 * passes over those that cannot have room. */
#include "assign/job.h"
#include "base/tree.h"

/* The search may visit this many nodes for each group, and this many more in all. No real module
 * comes near; past it, groups go to the heap instead. Trying a host counts as several. */
enum { TRIES_EACH = 256, TRIES_SPARE = 1 << 27, HOST_TRIES = 12 };

/* Of one host, or the most generous over several: when it is first busy, when that ends, and when
 * it is last taken. */
typedef struct idleness {
  int32_t first_start, first_end, last_start;
} idleness;

static const idleness never_idle = {BERTH_NONE, INT32_MAX, BERTH_NONE};

typedef struct parker {
  const berth_job *job;
  const berth_program *program;
  const berth_live_range *ranges;
  berth_layout *layout;
  berth_trees trees;
  bool *follows;       /* By reuse: whether XLA lets the output start where the input ends. */
  int32_t *host_of;    /* By allocation: 1 + its place in `hosts`. */
  int32_t *occupied;   /* By host: its values, by range. */
  berth_indices hosts; /* Allocations, oldest first. */
  idleness *idle;      /* A tree whose leaves are the hosts. */
  int32_t leaves;
  int64_t tries;
} parker;

static int64_t key_of(berth_live_range range) { return (int64_t)range.start << 32 | range.end; }

/* XLA looks only at the last position of the operand's value. */
static berth_status find_followers(parker *state, berth_arena *scratch) {
  const berth_program *program = state->program;
  const berth_timeline *timeline = &state->job->timeline;
  int32_t *last_position, *user; /* By value; and by step, 1 + its latest user so far. */
  BERTH_ALLOC(scratch, state->follows, program->reuses.count);
  BERTH_ALLOC(scratch, last_position, program->values.count);
  BERTH_ALLOC(scratch, user, program->steps.count);
  for (int32_t time = 0; time < timeline->length; time++) {
    BERTH_EACH(slot, program->steps.at[timeline->step[time]].slots)
    last_position[program->slots.at[slot]] = timeline->step[time];
  }
  for (int32_t step = 0; step < program->steps.count; step++) {
    BERTH_EACH(edge, program->steps.at[step].operands) user[program->edges.at[edge]] = step + 1;
    BERTH_EACH(at, program->steps.at[step].reuses) {
      const berth_reuse *reuse = &program->reuses.at[at];
      state->follows[at] = reuse->verdict == BERTH_REUSE_ALLOWED &&
                           user[last_position[reuse->input]] == step + 1 &&
                           state->ranges[reuse->output].start == timeline->time[step];
    }
  }
  berth_arena_free(scratch, last_position);
  berth_arena_free(scratch, user);
  return BERTH_OK;
}

static bool may_follow(const parker *state, int32_t output, int32_t input) {
  int32_t reuse = berth_find_reuse(state->program, output, input);
  return reuse != BERTH_NONE && state->follows[reuse];
}

static bool interferes(const parker *state, int32_t host, int32_t value) {
  berth_live_range range = state->ranges[value];
  int64_t key = key_of((berth_live_range){range.end, INT32_MAX});
  for (int32_t other;
       (other = berth_tree_floor(&state->trees, state->occupied[host], key)) != BERTH_NONE;) {
    berth_live_range there = state->ranges[other];
    if (there.end < range.start) break;
    bool harmless = there.end == range.start
                        ? may_follow(state, value, other)
                        : range.end == there.start && may_follow(state, other, value);
    if (!harmless) return true;
    key = key_of(there) - 1;
  }
  return false;
}

static bool fits(parker *state, int32_t host, int32_t index) {
  const berth_group *group = &state->program->groups.at[index];
  const berth_allocation *allocation = &state->job->allocations.at[state->hosts.at[host]];
  state->tries -= HOST_TRIES;
  if (allocation->memory_space != group->space || allocation->alignment < group->alignment)
    return false;
  BERTH_EACH_IN_BUCKET(value, state->program->group_values, index) {
    if (interferes(state, host, value)) return false;
  }
  return true;
}

static idleness most_generous(idleness a, idleness b) {
  return (idleness){berth_max32(a.first_start, b.first_start),
                    berth_min32(a.first_end, b.first_end), berth_max32(a.last_start, b.last_start)};
}

static berth_status occupy(parker *state, int32_t host, int32_t group) {
  int32_t *root = &state->occupied[host], node = state->leaves + host;
  idleness *idle = &state->idle[node];
  state->layout->allocation[group] = state->hosts.at[host];
  BERTH_EACH_IN_BUCKET(value, state->program->group_values, group) {
    berth_live_range range = state->ranges[value];
    int32_t twin = berth_tree_floor(&state->trees, *root, key_of(range));
    if (twin != BERTH_NONE && key_of(state->ranges[twin]) == key_of(range)) continue;
    if (!*root || range.start < idle->first_start) idle->first_start = range.start;
    idle->first_end = berth_min32(idle->first_end, range.end);
    idle->last_start = berth_max32(idle->last_start, range.start);
    BERTH_TRY(berth_tree_insert(&state->trees, root, key_of(range), value));
  }
  while (node /= 2)
    state->idle[node] = most_generous(state->idle[2 * node], state->idle[2 * node + 1]);
  return BERTH_OK;
}

/* The newest host below `node` that has room. `range` is one of the group's. */
static int32_t newest_host(parker *state, int32_t node, int32_t group, berth_live_range range) {
  idleness idle = state->idle[node];
  bool possible = range.end <= idle.first_start ||
                  (range.start >= idle.first_end && range.end <= idle.last_start);
  if (--state->tries < 0 || !possible) return BERTH_NONE;
  if (node >= state->leaves)
    return fits(state, node - state->leaves, group) ? node - state->leaves : BERTH_NONE;
  int32_t host = newest_host(state, 2 * node + 1, group, range);
  return host != BERTH_NONE ? host : newest_host(state, 2 * node, group, range);
}

static int32_t find_host(parker *state, int32_t group) {
  const berth_program *program = state->program;
  berth_live_range longest = {0, BERTH_NONE};
  state->tries += TRIES_EACH;
  BERTH_EACH_IN_BUCKET(value, program->group_values, group) {
    const berth_step *step = &program->steps.at[program->values.at[value].step];
    berth_live_range range = state->ranges[value];
    if (range.end - range.start > longest.end - longest.start) longest = range;
    for (int32_t k = 0; step->slots.count == 1 && k < step->operands.count && state->tries >= 0;
         k++) {
      int32_t operand =
          program->slots
              .at[program->steps.at[program->edges.at[step->operands.first + k]].slots.first];
      int32_t allocation = state->layout->allocation[program->values.at[operand].group];
      int32_t host = state->host_of[allocation] - 1;
      if (host != BERTH_NONE && fits(state, host, group)) return host;
    }
  }
  return newest_host(state, 1, group, longest);
}

/* XLA numbers steps with callers before callees, later callees first, and each region in
 * post-order. Recursion is as deep as regions nest. */
static void rank_steps(const berth_program *program, const int32_t *post_order, int32_t region,
                       int32_t *ranks, int32_t *next) {
  berth_range steps = program->regions.at[region].steps;
  BERTH_EACH(at, steps) ranks[post_order[at]] = (*next)++;
  for (int32_t step = steps.first + steps.count - 1; step >= steps.first; step--) {
    berth_range callees = program->steps.at[step].callees;
    /* XLA lists a loop's body before its condition. */
    bool reversed = program->steps.at[step].kind != BERTH_STEP_LOOP;
    for (int32_t k = 0; k < callees.count; k++) {
      rank_steps(program, post_order, callees.first + (reversed ? callees.count - 1 - k : k), ranks,
                 next);
    }
  }
}

/* Largest first; then outputs; then by earliest step; then by id. */
static berth_status sort_groups(const parker *state, berth_arena *scratch, berth_keyed *groups,
                                int32_t *out_count) {
  const berth_program *program = state->program;
  int32_t *post_order, *ranks, next = 0, count = 0;
  BERTH_ALLOC(scratch, post_order, program->steps.count);
  BERTH_ALLOC(scratch, ranks, program->steps.count);
  BERTH_TRY(berth_post_order(program, nullptr, scratch, post_order));
  rank_steps(program, post_order, 0, ranks, &next);
  for (int32_t index = 0; index < program->groups.count; index++) {
    unsigned roles = program->groups.at[index].roles;
    if (roles & (BERTH_ROLE_READ_ONLY | BERTH_ROLE_CONSTANT | BERTH_ROLE_TABLE)) continue;
    int32_t rank = INT32_MAX, id = INT32_MAX;
    BERTH_EACH_IN_BUCKET(value, program->group_values, index) {
      rank = berth_min32(rank, ranks[program->values.at[value].step]);
      id = berth_min32(id, program->values.at[value].id);
    }
    groups[count++] = (berth_keyed){
        (int64_t)!(roles & BERTH_ROLE_OUTPUT) << 62 | (int64_t)rank << 31 | id, index};
  }
  BERTH_TRY(berth_sort(scratch, groups, count));
  for (int32_t i = 0; i < count; i++) groups[i].key = -program->groups.at[groups[i].item].size;
  *out_count = count;
  berth_arena_free(scratch, post_order);
  berth_arena_free(scratch, ranks);
  return berth_sort(scratch, groups, count);
}

berth_status berth_park(const berth_job *job, const berth_live_range *ranges, berth_arena *scratch,
                        berth_layout *layout) {
  const berth_program *program = job->program;
  parker state = {.job = job,
                  .program = program,
                  .ranges = ranges,
                  .layout = layout,
                  .trees = {.arena = scratch},
                  .leaves = 1,
                  .tries = TRIES_SPARE};
  berth_keyed *groups;
  int32_t count, hosts = 0;
  BERTH_ALLOC(scratch, groups, program->groups.count);
  BERTH_TRY(sort_groups(&state, scratch, groups, &count));
  for (int32_t i = 0; i < count; i++) hosts += job->home[groups[i].item] != BERTH_NONE;
  while (state.leaves < hosts) state.leaves *= 2;
  BERTH_TRY(find_followers(&state, scratch));
  BERTH_ALLOC(scratch, state.host_of, job->allocations.count);
  BERTH_RESERVE(scratch, state.hosts, hosts);
  BERTH_ALLOC(scratch, state.occupied, hosts);
  BERTH_ALLOC(scratch, state.idle, 2 * (size_t)state.leaves);
  for (int32_t node = 0; node < 2 * state.leaves; node++) state.idle[node] = never_idle;
  /* Groups come largest first, so every host so far is large enough. */
  for (int32_t i = 0; i < count; i++) {
    int32_t group = groups[i].item, home = job->home[group];
    if (home != BERTH_NONE) {
      BERTH_PUSH(scratch, state.hosts, home);
      state.host_of[home] = state.hosts.count;
    }
    int32_t host = home != BERTH_NONE ? state.hosts.count - 1 : find_host(&state, group);
    if (host != BERTH_NONE) BERTH_TRY(occupy(&state, host, group));
  }
  return BERTH_OK;
}
