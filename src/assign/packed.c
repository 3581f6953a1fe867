/* One address space for each memory space. The outputs and donated arguments lie end to end at the
 * bottom, pinned and with a wall after each, and the temp allocation is whatever ends up above
 * them. The packer can then fill an idle output with many temporaries at once.
 *
 * A temporary that is aligned more strictly than the plan must stay out of hosts that are not. It
 * gets a moment of its own after the program's end, when those hosts are occupied. */
#include "assign/job.h"
#include "pack/pack.h"
#include "program/classes.h"

/* Packing work at effort 1, in the packer's units: for each space, and for each of its groups. */
enum { BASE_WORK = 2'000'000, WORK_PER_GROUP = 4000, MAX_WORK = 1'000'000'000 };

/* Groups that take each other over in place form a chain, which gets one offset. */
typedef struct chainer {
  const berth_job *job;
  berth_arena *arena;
  int32_t *chain; /* By group: a union-find forest. A host is the root of its chain. */
} chainer;

typedef struct problem {
  BERTH_VECTOR(berth_item) items;
  BERTH_VECTOR(berth_piece) pieces;
  BERTH_VECTOR(int64_t) walls;
  berth_indices roots; /* By item: its chain, or BERTH_NONE for padding. */
  berth_indices hosts; /* Their groups, by address. */
  int64_t temp_base;
  berth_span moments; /* Those after the program's end that are not yet given out. */
  int32_t end;        /* Of the program. */
} problem;

/* Asynchronous work holds its bytes for longer than its values are live, so they stay unchained. */
static bool can_chain(const berth_job *job, int32_t group) {
  const berth_program *program = job->program;
  BERTH_EACH_IN_BUCKET(value, program->group_values, group) {
    if (job->async_ends[program->steps.at[program->values.at[value].step].region] != BERTH_NONE)
      return false;
  }
  return program->groups.at[group].size > 0 &&
         !(program->groups.at[group].roles & BERTH_ROLE_TABLE);
}

/* Chains each output to the first operand that it may take over, at the steps where `wanted`. */
static berth_status form_chains(chainer *state, const bool *wanted) {
  const berth_job *job = state->job;
  const berth_program *program = job->program;
  const berth_group *groups = program->groups.at;
  berth_classes classes;
  bool *chainable;
  BERTH_ALLOC(state->arena, state->chain, program->groups.count);
  BERTH_ALLOC(state->arena, chainable, program->groups.count);
  BERTH_TRY(berth_classes_init(&classes, program, &job->liveness, state->arena));
  for (int32_t group = 0; group < program->groups.count; group++) {
    state->chain[group] = group;
    chainable[group] = can_chain(job, group);
  }
  for (int32_t i = 0; i < program->ties.count; i++) {
    const berth_tie *tie = &program->ties.at[i];
    if (chainable[program->values.at[tie->input].group])
      BERTH_TRY(berth_classes_join(&classes, tie->input, tie->output));
  }
  for (int32_t time = 0; time < job->timeline.length; time++) {
    if (wanted && !wanted[time]) continue;
    BERTH_EACH(at, program->steps.at[job->timeline.step[time]].reuses) {
      const berth_reuse *reuse = &program->reuses.at[at];
      if (!berth_may_take_over(job, reuse)) continue;
      int32_t from = program->values.at[reuse->input].group,
              to = program->values.at[reuse->output].group;
      if (!chainable[from] || !chainable[to]) continue;
      from = berth_find(state->chain, from);
      to = berth_find(state->chain, to);
      /* The root decides where the chain goes, so it must be the host, and the best aligned. */
      bool to_leads = berth_is_host(&groups[to]) || (!berth_is_host(&groups[from]) &&
                                                     groups[to].alignment > groups[from].alignment);
      int32_t root = to_leads ? to : from, other = to_leads ? from : to;
      berth_clash clash;
      if (berth_is_host(&groups[other]) || groups[other].alignment > groups[root].alignment ||
          berth_classes_clash(&classes, reuse->input, reuse->output, BERTH_REUSE_RESHAPED,
                              &clash)) {
        continue;
      }
      BERTH_TRY(berth_classes_join(&classes, reuse->input, reuse->output));
      state->chain[other] = root;
    }
  }
  for (int32_t group = 0; group < program->groups.count; group++)
    state->chain[group] = berth_find(state->chain, group);
  return BERTH_OK;
}

static bool is_strict_temporary(const berth_program *program, const berth_group *group) {
  return !berth_is_host(group) && group->alignment > program->alignment;
}

/* Moves the temp allocation past a host. The bytes between the two belong to neither, so those that
 * a temporary could start at are kept occupied. */
static berth_status pass_host(const chainer *state, int64_t wall, int64_t alignment, problem *out) {
  int64_t usable = berth_align_up(wall, state->job->program->alignment);
  out->temp_base = berth_align_up(wall, alignment);
  BERTH_PUSH(state->arena, out->walls, wall);
  if (usable == out->temp_base) return BERTH_OK;
  int64_t size = out->temp_base - usable;
  BERTH_PUSH(state->arena, out->items,
             (berth_item){{out->pieces.count, 1}, size, 1, usable, BERTH_NONE});
  BERTH_PUSH(state->arena, out->pieces, (berth_piece){0, out->moments.upper, 0, size});
  BERTH_PUSH(state->arena, out->roots, BERTH_NONE);
  return BERTH_OK;
}

static berth_status add_item(const chainer *state, const berth_buckets *members, int32_t root,
                             int64_t alignment, problem *out) {
  const berth_job *job = state->job;
  const berth_group *group = &job->program->groups.at[root];
  BERTH_VECTOR(berth_span) spans = {};
  BERTH_EACH_IN_BUCKET(member, *members, root) {
    for (int32_t at = job->occupancy.starts[member]; at < job->occupancy.starts[member + 1]; at++) {
      BERTH_PUSH(state->arena, spans, job->occupancy.spans.at[at]);
    }
  }
  if (is_strict_temporary(job->program, group)) {
    int32_t moment = out->moments.lower++;
    BERTH_PUSH(state->arena, spans, (berth_span){moment, moment + 1});
  } else if (berth_is_host(group) && group->alignment < alignment &&
             out->end < out->moments.upper) {
    BERTH_PUSH(state->arena, spans, (berth_span){out->end, out->moments.upper});
  }
  BERTH_TRY(berth_merge_spans(state->arena, spans.at, &spans.count));
  berth_item item = {
      {out->pieces.count, spans.count}, group->size, group->alignment, BERTH_NONE, BERTH_NONE};
  for (int32_t i = 0; i < spans.count; i++) {
    BERTH_PUSH(state->arena, out->pieces,
               (berth_piece){spans.at[i].lower, spans.at[i].upper, 0, group->size});
  }
  berth_arena_free(state->arena, spans.at);
  if (berth_is_host(group)) {
    item.pin = out->temp_base;
    item.alignment = 1;
    BERTH_TRY(pass_host(state, item.pin + item.size, alignment, out));
    BERTH_PUSH(state->arena, out->hosts, root);
  }
  BERTH_PUSH(state->arena, out->items, item);
  BERTH_PUSH(state->arena, out->roots, root);
  return BERTH_OK;
}

/* Turns an address of the problem back into an allocation and an offset. */
static void locate(const berth_job *job, const berth_space *space, const problem *packed,
                   int32_t group, int64_t address, berth_layout *layout) {
  int32_t low = 0, high = packed->walls.count;
  while (low < high) {
    int32_t middle = low + (high - low) / 2;
    if (packed->walls.at[middle] <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  bool in_host = low < packed->walls.count;
  int32_t host = in_host ? packed->hosts.at[low] : BERTH_NONE;
  layout->allocation[group] = in_host ? job->home[host] : space->temp;
  layout->offset[group] =
      address -
      (in_host ? packed->walls.at[low] - job->program->groups.at[host].size : packed->temp_base);
}

/* Keeps the result in `layout` if its temp allocation is smaller than *size. */
static berth_status pack_space(const chainer *state, const berth_buckets *members,
                               const berth_space *space, berth_pack_goal goal, berth_layout *layout,
                               int64_t *size) {
  const berth_job *job = state->job;
  int32_t end = job->timeline.length;
  problem packed = {.moments = {end, end}, .end = end};
  BERTH_EACH(at, space->groups) {
    packed.moments.upper +=
        is_strict_temporary(job->program, &job->program->groups.at[job->by_space[at].item]);
  }
  for (int32_t i = space->groups.count - 1; i >= 0; i--) {
    int32_t group = job->by_space[space->groups.first + i].item;
    if (state->chain[group] != group || job->program->groups.at[group].size == 0) continue;
    BERTH_TRY(add_item(state, members, group, job->allocations.at[space->temp].alignment, &packed));
  }
  berth_indices roots = packed.roots;
  int64_t *addresses;
  BERTH_ALLOC(state->arena, addresses, roots.count);
  berth_instance instance = {packed.items.at, packed.items.count, packed.pieces.at, packed.walls.at,
                             packed.walls.count};
  berth_pack_outcome outcome = {};
  goal.lower_bound = space->least_temp ? packed.temp_base + space->least_temp : 0;
  if (roots.count)
    BERTH_TRY(berth_pack_instance(state->arena, &instance, &goal, addresses, &outcome));
  int64_t temp = berth_max(0, outcome.height - packed.temp_base);
  if (temp >= *size) return BERTH_OK;
  *size = temp;
  for (int32_t i = 0; i < roots.count; i++) {
    if (roots.at[i] == BERTH_NONE) continue;
    BERTH_EACH_IN_BUCKET(member, *members, roots.at[i])
    locate(job, space, &packed, member, addresses[i], layout);
  }
  return BERTH_OK;
}

static berth_status try_chains(const berth_job *job, const berth_budget *budget, const bool *wanted,
                               berth_arena *arena, berth_layout *layout) {
  chainer state = {job, arena, nullptr};
  berth_buckets members;
  int32_t count = job->program->groups.count;
  BERTH_TRY(form_chains(&state, wanted));
  BERTH_TRY(berth_bucket(arena, state.chain, sizeof *state.chain, count, count, &members));
  for (int32_t index = 0; index < job->spaces.count; index++) {
    const berth_space *space = &job->spaces.at[index];
    if (layout->temp_size[index] <= space->least_temp) continue;
    berth_pack_goal goal = {
        .budget = budget,
        .work = berth_min(BASE_WORK + (int64_t)WORK_PER_GROUP * space->groups.count, MAX_WORK)};
    for (int level = 1; level < budget->level; level++) goal.work *= 10;
    BERTH_TRY(pack_space(&state, &members, space, goal, layout, &layout->temp_size[index]));
  }
  return BERTH_OK;
}

berth_status berth_lay_out_packed(const berth_job *job, const berth_budget *budget,
                                  berth_arena *scratch, berth_layout *layout) {
  for (int32_t index = 0; index < job->spaces.count; index++) layout->temp_size[index] = INT64_MAX;
  return try_chains(job, budget, nullptr, scratch, layout);
}
