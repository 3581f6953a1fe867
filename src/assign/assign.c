#include "assign/assign.h"

#include "assign/job.h"

static berth_status add_allocation(berth_job *job, berth_allocation allocation) {
  BERTH_PUSH(job->scratch, job->allocations, allocation);
  return BERTH_OK;
}

/* Arguments and constants come first, one allocation each and in the order of their values. Only
 * an empty group can hold two of them. */
static berth_status open_allocations(berth_job *job) {
  const berth_program *program = job->program;
  BERTH_ALLOC(job->scratch, job->home, program->groups.count);
  for (int32_t group = 0; group < program->groups.count; group++) job->home[group] = BERTH_NONE;
  for (int32_t index = 0; index < program->values.count; index++) {
    const berth_value *value = &program->values.at[index];
    const berth_group *group = &program->groups.at[value->group];
    if (!(value->roles & BERTH_ROLE_GIVEN)) continue;
    berth_allocation_kind kind =
        value->roles & BERTH_ROLE_CONSTANT ? BERTH_ALLOCATION_CONSTANT : BERTH_ALLOCATION_PARAMETER;
    job->home[value->group] = job->allocations.count;
    BERTH_TRY(
        add_allocation(job, (berth_allocation){value->size, kind, value->space, group->alignment,
                                               group->roles & BERTH_ROLE_OUTPUT}));
  }
  BERTH_EACH(slot, program->steps.at[program->regions.at[0].root].slots) {
    int32_t index = program->values.at[program->slots.at[slot]].group;
    const berth_group *group = &program->groups.at[index];
    if (job->home[index] != BERTH_NONE) continue;
    job->home[index] = job->allocations.count;
    BERTH_TRY(add_allocation(job, (berth_allocation){group->size, BERTH_ALLOCATION_OUTPUT,
                                                     group->space, group->alignment, true}));
  }
  for (int32_t i = 0; i < program->locals.count; i++) {
    berth_allocation_kind kind =
        program->locals.at[i].constant ? BERTH_ALLOCATION_CONSTANT : BERTH_ALLOCATION_THREAD_LOCAL;
    BERTH_TRY(add_allocation(
        job, (berth_allocation){program->locals.at[i].size, kind, 0, program->alignment, false}));
  }
  return BERTH_OK;
}

/* The temp allocations come last, so that dropping one renumbers no other kind. */
static berth_status open_spaces(berth_job *job) {
  const berth_program *program = job->program;
  int32_t count = 0;
  BERTH_ALLOC(job->scratch, job->by_space, program->groups.count);
  for (int32_t group = 0; group < program->groups.count; group++) {
    if (program->groups.at[group].roles & (BERTH_ROLE_READ_ONLY | BERTH_ROLE_CONSTANT)) continue;
    job->by_space[count++] = (berth_keyed){-program->groups.at[group].size, group};
  }
  BERTH_TRY(berth_sort(job->scratch, job->by_space, count));
  for (int32_t i = 0; i < count; i++)
    job->by_space[i].key = program->groups.at[job->by_space[i].item].space;
  BERTH_TRY(berth_sort(job->scratch, job->by_space, count));
  for (int32_t i = 0; i < count; i++) {
    const berth_group *group = &program->groups.at[job->by_space[i].item];
    if (i == 0 || job->by_space[i - 1].key != group->space) {
      BERTH_PUSH(job->scratch, job->spaces,
                 (berth_space){group->space, job->allocations.count, {i, 0}, 0, 0});
      BERTH_TRY(add_allocation(job, (berth_allocation){0, BERTH_ALLOCATION_TEMP, group->space,
                                                       program->alignment, false}));
    }
    berth_allocation *temp = &job->allocations.at[job->allocations.count - 1];
    if (!berth_is_host(group)) temp->alignment = berth_max32(temp->alignment, group->alignment);
    job->spaces.at[job->spaces.count - 1].groups.count++;
  }
  return BERTH_OK;
}

static berth_status start_layout(const berth_job *job, berth_layout *out) {
  int32_t count = job->program->groups.count;
  BERTH_ALLOC(job->scratch, out->allocation, count);
  BERTH_ALLOC(job->scratch, out->offset, count);
  BERTH_ALLOC(job->scratch, out->temp_size, job->spaces.count);
  for (int32_t group = 0; group < count; group++) out->allocation[group] = job->home[group];
  for (int32_t space = 0; space < job->spaces.count; space++) {
    BERTH_EACH(at, job->spaces.at[space].groups) {
      int32_t group = job->by_space[at].item;
      if (job->home[group] == BERTH_NONE) out->allocation[group] = job->spaces.at[space].temp;
    }
  }
  return BERTH_OK;
}

/* BERTH_HEAP_BEST with a budget is the packed layout; anything else is XLA's. */
static berth_status lay_out(const berth_job *job, berth_heap_algorithm heap,
                            const berth_budget *budget, const int64_t *to_beat, berth_layout *out) {
  BERTH_TRY(start_layout(job, out));
  berth_arena scratch = berth_arena_make(&job->scratch->allocator);
  berth_status status = budget ? berth_lay_out_packed(job, budget, &scratch, out)
                               : berth_lay_out_like_xla(job, heap, to_beat, &scratch, out);
  berth_arena_release(&scratch);
  return status;
}

/* Keeps the smaller layout of each space. XLA's is not tried if the bound shows it cannot win. */
static berth_status best_layout(const berth_job *job, const berth_budget *budget,
                                berth_layout *out) {
  BERTH_TRY(lay_out(job, BERTH_HEAP_BEST, budget, nullptr, out));
  bool tight = true;
  for (int32_t space = 0; space < job->spaces.count; space++) {
    tight &= out->temp_size[space] <= job->spaces.at[space].least_temp;
  }
  if (tight) return BERTH_OK;
  berth_layout other;
  BERTH_TRY(lay_out(job, BERTH_HEAP_BEST, nullptr, out->temp_size, &other));
  for (int32_t space = 0; space < job->spaces.count; space++) {
    if (other.temp_size[space] >= out->temp_size[space]) continue;
    out->temp_size[space] = other.temp_size[space];
    BERTH_EACH(at, job->spaces.at[space].groups) {
      int32_t group = job->by_space[at].item;
      out->allocation[group] = other.allocation[group];
      out->offset[group] = other.offset[group];
    }
  }
  return BERTH_OK;
}

/* XLA's layout, unless its best-fit proves too dear. */
static berth_status plain_layout(const berth_job *job, const berth_budget *budget,
                                 berth_layout *out) {
  int64_t *unbeaten;
  BERTH_ALLOC(job->scratch, unbeaten, job->spaces.count);
  for (int32_t space = 0; space < job->spaces.count; space++) unbeaten[space] = 2 * BERTH_MAX_BYTES;
  BERTH_TRY(lay_out(job, BERTH_HEAP_BEST, nullptr, unbeaten, out));
  for (int32_t space = 0; space < job->spaces.count; space++) {
    if (out->temp_size[space] >= unbeaten[space])
      return lay_out(job, BERTH_HEAP_BEST, budget, nullptr, out);
  }
  return BERTH_OK;
}

static void keep_offsets(const berth_job *job, int32_t space, const int64_t *offsets,
                         berth_layout *layout) {
  layout->temp_size[space] = 0;
  BERTH_EACH(at, job->spaces.at[space].groups) {
    int32_t group = job->by_space[at].item;
    if (job->home[group] != BERTH_NONE) continue;
    layout->allocation[group] = job->spaces.at[space].temp;
    layout->offset[group] = offsets[group];
    layout->temp_size[space] =
        berth_max(layout->temp_size[space], offsets[group] + job->program->groups.at[group].size);
  }
}

static berth_status finish(const berth_job *job, berth_layout *layout, berth_arena *arena,
                           berth_placement *out) {
  const berth_program *program = job->program;

  for (int32_t i = 0; i < job->allocations.count - job->spaces.count; i++)
    BERTH_PUSH(arena, out->allocations, job->allocations.at[i]);
  for (int32_t index = 0; index < job->spaces.count; index++) {
    const berth_space *space = &job->spaces.at[index];
    bool used = false;
    BERTH_EACH(at, space->groups) {
      int32_t *allocation = &layout->allocation[job->by_space[at].item];
      if (*allocation != space->temp) continue;
      *allocation = out->allocations.count;
      used = true;
    }
    berth_allocation temp = job->allocations.at[space->temp];
    temp.size = layout->temp_size[index];
    if (used) BERTH_PUSH(arena, out->allocations, temp);
  }
  BERTH_ALLOC(arena, out->allocation, program->values.count);
  BERTH_ALLOC(arena, out->offset, program->values.count);
  for (int32_t index = 0, given = 0; index < program->values.count; index++) {
    const berth_value *value = &program->values.at[index];
    out->allocation[index] =
        value->roles & BERTH_ROLE_GIVEN ? given++ : layout->allocation[value->group];
    out->offset[index] = layout->offset[value->group];
  }
  /* XLA's procedure can chain groups of unequal sizes, which the bound leaves out. */
  out->lower_bound = berth_min(out->lower_bound, berth_working_bytes(&out->allocations));
  return BERTH_OK;
}

static berth_status assign(berth_job *job, const int32_t *order, const berth_assign_goal *goal,
                           berth_arena *arena, berth_placement *out) {
  const berth_program *program = job->program;
  BERTH_TRY(berth_flatten(program, order, job->scratch, &job->timeline));
  BERTH_TRY(berth_async_ends(program, &job->timeline, job->scratch, &job->async_ends));
  BERTH_TRY(berth_exact_liveness(program, &job->timeline, job->scratch, &job->liveness));
  BERTH_TRY(
      berth_find_occupancy(program, &job->timeline, &job->liveness, job->scratch, &job->occupancy));
  BERTH_TRY(open_allocations(job));
  BERTH_TRY(open_spaces(job));
  BERTH_TRY(berth_bound_spaces(job));
  out->lower_bound = berth_working_bytes(&job->allocations);
  for (int32_t space = job->spaces.count - 1; space >= 0; space--) {
    out->lower_bound += job->spaces.at[space].least_temp;
    out->critical_size = job->spaces.at[space].critical_size;
  }
  if (out->lower_bound > goal->most_useful) return BERTH_OK;
  berth_layout layout;
  BERTH_TRY(goal->heap != BERTH_HEAP_BEST ? lay_out(job, goal->heap, nullptr, nullptr, &layout)
            : goal->budget->level > 0     ? best_layout(job, goal->budget, &layout)
                                          : plain_layout(job, goal->budget, &layout));
  for (int32_t space = 0; goal->fast_offsets && space < job->spaces.count; space++) {
    if (job->spaces.at[space].number == BERTH_FAST_SPACE)
      keep_offsets(job, space, goal->fast_offsets, &layout);
  }
  return finish(job, &layout, arena, out);
}

berth_status berth_assign(const berth_program *program, const int32_t *order,
                          const berth_assign_goal *goal, berth_arena *arena, berth_placement *out) {
  berth_arena scratch = berth_arena_make(&arena->allocator);
  berth_job job = {.program = program, .scratch = &scratch};
  *out = (berth_placement){};
  berth_status status = assign(&job, order, goal, arena, out);
  berth_arena_release(&scratch);
  return status;
}
