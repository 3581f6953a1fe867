/* The stays that are settled beforehand, and the order of the work. */
#include "tier/stays.h"

/* Temporaries that the program marks as fast come first, and keep their offsets. */
static berth_status place_required(tier_plan *plan, int64_t *out_height) {
  const tier_chart *chart = plan->chart;
  const berth_program *program = chart->program;
  int32_t *stay_of; /* By group: 1 + its stay, while it can still be taken over. */
  BERTH_ALLOC(plan->arena, stay_of, program->groups.count);
  for (int32_t time = 0; time < program->steps.count; time++) {
    const berth_step *step = &program->steps.at[chart->workload.timeline.step[time]];
    BERTH_EACH(slot, step->slots) {
      int32_t value = program->slots.at[slot], index = program->values.at[value].group;
      const berth_group *group = &program->groups.at[index];
      if (group->space != BERTH_FAST_SPACE || !group->size ||
          (group->roles & (BERTH_ROLE_GIVEN | BERTH_ROLE_OUTPUT)) || stay_of[index])
        continue;
      tier_stay stay = tier_whole(index);
      stay.required = true;
      BERTH_EACH(at, step->reuses) {
        const berth_reuse *reuse = &program->reuses.at[at];
        int32_t input = program->values.at[reuse->input].group;
        if (reuse->output != value || !berth_may_join(program, reuse) || stay_of[input] <= 0 ||
            stay.follows != BERTH_NONE)
          continue;
        if (chart->occupancy.spans.at[chart->occupancy.starts[input + 1] - 1].upper != time + 1 ||
            chart->occupancy.spans.at[chart->occupancy.starts[index]].lower != time ||
            !berth_dies_at(&chart->liveness, reuse->input, time) ||
            tier_yields_group(program, step, input)) {
          continue;
        }
        stay.follows = stay_of[input] - 1;
        stay_of[input] = BERTH_NONE;
      }
      BERTH_TRY(berth_add_stay(plan, stay));
      stay_of[index] = plan->stays.count;
    }
  }
  return berth_pack_stays(plan, BERTH_HEAP_BEST, out_height);
}

static bool is_weight(const tier_chart *chart, const tier_track *track) {
  const berth_program *program = chart->program;
  const berth_value *value = &program->values.at[track->value];
  bool valid = track->region == 0 && value->roles == BERTH_ROLE_READ_ONLY &&
               chart->reads_of[track->value].count;
  BERTH_EACH(visit, track->visits) valid &= chart->visits.at[visit].movable;
  BERTH_EACH_IN_BUCKET(use, program->value_uses, track->value)
  valid &= program->uses.at[use].as_weight || program->uses.at[use].bytes == 0;
  return valid;
}

/* The largest weight that fits stays in fast memory between runs. If the memory is contended and it
 * is needed for under 60% of a run, it is let go, and fetched to the same place as the program
 * ends. */
static berth_status place_cross_program(tier_plan *plan) {
  const tier_chart *chart = plan->chart;
  const berth_program *program = chart->program;
  int32_t length = program->steps.count, root = program->regions.at[0].root;
  tier_stay best = {.track = BERTH_NONE};
  int64_t wanted = 0;
  for (int32_t index = 0; index < chart->tracks.count; index++) {
    const tier_track *track = &chart->tracks.at[index];
    wanted = berth_min(wanted + tier_value(chart, index)->size, BERTH_MAX_BYTES);
    if (!is_weight(chart, track) ||
        (best.track != BERTH_NONE && tier_value(chart, index)->size <= tier_size(chart, &best)))
      continue;
    tier_stay stay = tier_copied(chart, TIER_PREFETCH, index, track->visits, track->holder + 1,
                                 track->holder + 1);
    stay.preloaded = true;
    stay.until = length;
    BERTH_TRY(berth_find_room(plan, &stay, &stay.offset));
    if (stay.offset != BERTH_NONE) best = stay;
  }
  const berth_fast_memory *options = &chart->goal->memory;
  if (best.track == BERTH_NONE || options->limit_copies || chart->workload.transfers.count)
    return BERTH_OK;
  int32_t last = chart->visits.at[best.visits.first + best.visits.count - 1].step, again = root;
  double needed = 0, total = 0, overlap = 0;
  for (int32_t time = 0; time < length; time++) {
    total += plan->paces[time].elapsed;
    if (time == tier_time(chart, last)) needed = total;
  }
  while (again > last + 1 &&
         overlap < options->preferred_overlap * tier_copy_seconds(chart, best.track)) {
    overlap += plan->paces[tier_time(chart, --again)].elapsed;
  }
  if (wanted <= chart->capacity || needed >= 0.6 * total || again <= last)
    return berth_add_stay(plan, best);
  tier_stay refetch = tier_copied(chart, TIER_PREFETCH, best.track,
                                  (berth_range){best.visits.first, 0}, again, root);
  refetch.offset = best.offset;
  refetch.until = length;
  best.until = 1; /* Its visits make it longer. */
  BERTH_TRY(berth_add_stay(plan, best));
  return berth_add_stay(plan, refetch);
}

static bool is_worth_freeing(const berth_program *program, const berth_workload *workload,
                             const berth_tier_goal *goal, int32_t index) {
  const berth_group *group = &program->groups.at[index];
  if (!berth_is_host(group) ||
      (group->roles & (BERTH_ROLE_PHI | BERTH_ROLE_TABLE)) != BERTH_ROLE_PHI || group->space != 0 ||
      group->size > goal->memory.capacity)
    return false;
  double bytes = 0, copies = group->roles & BERTH_ROLE_DONATED ? 2 : 1;
  BERTH_EACH_IN_BUCKET(value, program->group_values, index) {
    bytes += program->values.at[value].written *
             workload->trips[program->steps.at[program->values.at[value].step].region];
    BERTH_EACH_IN_BUCKET(use, program->value_uses, value)
    bytes += program->uses.at[use].bytes *
             workload->trips[program->steps.at[program->uses.at[use].step].region];
  }
  return bytes > 3 * copies * (double)group->size;
}

berth_status berth_copies_to_free_state(const berth_program *program, const berth_tier_goal *goal,
                                        berth_arena *arena, berth_edits *out) {
  berth_workload workload;
  bool *freed;
  *out = (berth_edits){};
  BERTH_TRY(berth_workload_of(program, &goal->machine, false, arena, &workload));
  BERTH_ALLOC(arena, freed, program->groups.count);
  for (int32_t group = 0; group < program->groups.count; group++)
    freed[group] = is_worth_freeing(program, &workload, goal, group);
  for (int32_t i = 0; i < program->ties.count; i++) {
    const berth_tie *tie = &program->ties.at[i];
    if (!freed[program->values.at[tie->input].group] ||
        !(program->values.at[tie->input].roles & BERTH_ROLE_DONATED))
      continue;
    BERTH_PUSH(arena, *out,
               (berth_edit){.kind = BERTH_EDIT_COPY,
                            .step = tie->step,
                            .operand = tie->operand,
                            .ordinal = tie->ordinal,
                            .made = BERTH_NONE});
  }
  int32_t root = program->regions.at[0].root;
  for (int32_t ordinal = 0; ordinal < program->steps.at[root].slots.count; ordinal++) {
    if (!freed[program->values.at[program->slots.at[program->steps.at[root].slots.first + ordinal]]
                   .group])
      continue;
    BERTH_PUSH(arena, *out,
               (berth_edit){.kind = BERTH_EDIT_COPY,
                            .step = root,
                            .operand = BERTH_NONE,
                            .ordinal = ordinal,
                            .made = BERTH_NONE});
  }
  return BERTH_OK;
}

static berth_status assign_tiers(const berth_program *program, const berth_tier_goal *goal,
                                 berth_arena *scratch, berth_arena *arena, berth_tiers *out) {
  tier_chart chart;
  tier_plan plan;
  BERTH_TRY(berth_make_chart(program, goal, scratch, &chart));
  BERTH_TRY(berth_tier_plan_init(&plan, &chart, scratch));
  int64_t height;
  BERTH_TRY(place_required(&plan, &height));
  out->lower_bound_seconds = berth_least_seconds(&chart);
  out->crowded = height > chart.capacity;
  if (out->crowded) return BERTH_OK;
  if (goal->share < 1)
    chart.capacity = height + (int64_t)((double)(chart.capacity - height) * goal->share);
  if (goal->share > 0) {
    if (goal->memory.cross_program_prefetch) BERTH_TRY(place_cross_program(&plan));
    BERTH_TRY(goal->memory.tiering == BERTH_TIERING_GREEDY ? berth_tier_greedily(&plan)
                                                           : berth_tier_by_search(&plan));
  }
  return berth_edits_of_stays(&plan, arena, out);
}

berth_status berth_assign_tiers(const berth_program *program, const berth_tier_goal *goal,
                                berth_arena *arena, berth_tiers *out) {
  berth_arena scratch = berth_arena_make(&arena->allocator);
  *out = (berth_tiers){};
  berth_status status = assign_tiers(program, goal, &scratch, arena, out);
  berth_arena_release(&scratch);
  return status;
}
