#include "tier/priority.h"

#include <math.h>

typedef struct ranker {
  const tier_chart *chart;
  const double *weights;
} ranker;

static double benefit(const ranker *state, int32_t step, float bytes) {
  const berth_machine *machine = &state->chart->goal->machine;
  berth_demand demand = tier_one_trip(state->chart, tier_time(state->chart, step));
  double memory =
      demand.slow_bytes / machine->bandwidth + demand.fast_bytes / machine->fast_bandwidth;
  if (memory <= demand.compute) return memory - demand.compute;
  return (bytes / machine->bandwidth - bytes / machine->fast_bandwidth) *
         state->weights[state->chart->program->steps.at[step].region];
}

static double memory_boundedness(const ranker *state, int32_t group) {
  const berth_program *program = state->chart->program;
  const berth_value *first =
      &program->values.at[program->group_values.items[program->group_values.starts[group]]];
  double total = benefit(state, first->step, first->written);
  BERTH_EACH_IN_BUCKET(value, program->group_values, group) {
    BERTH_EACH_IN_BUCKET(index, program->value_uses, value) {
      const berth_use *use = &program->uses.at[index];
      if (program->steps.at[use->step].callees.count ||
          program->steps.at[use->step].kind == BERTH_STEP_FORWARD)
        continue;
      double one = benefit(state, use->step, use->bytes);
      total = total > 0 && one > 0 ? total + one : total > one ? total : one;
    }
  }
  return total / sqrt((double)program->groups.at[group].size);
}

berth_status berth_rank_groups(const tier_chart *chart, const double *weights, berth_arena *arena,
                               berth_keyed *groups, int32_t *out_count) {
  const ranker *state = &(ranker){chart, weights};
  const berth_program *program = chart->program;
  int32_t count = 0;
  for (int32_t index = 0; index < program->groups.count; index++) {
    const berth_group *group = &program->groups.at[index];
    if (group->space != 0 || group->size == 0 || group->size > chart->capacity ||
        (group->roles & BERTH_ROLE_TABLE))
      continue;
    const int32_t *starts = &chart->occupancy.starts[index];
    berth_span life = {0, chart->workload.timeline.length};
    if (starts[0] < starts[1])
      life = (berth_span){chart->occupancy.spans.at[starts[0]].lower,
                          chart->occupancy.spans.at[starts[1] - 1].upper};
    groups[count++] =
        (berth_keyed){(int64_t)(life.lower - life.upper) * ((int64_t)1 << 32) + life.upper, index};
  }
  BERTH_TRY(berth_sort(arena, groups, count));
  for (int32_t i = 0; i < count; i++) groups[i].key = -program->groups.at[groups[i].item].size;
  BERTH_TRY(berth_sort(arena, groups, count));
  *out_count = count;
  if (chart->goal->memory.picker == BERTH_PICKER_COUNT) return BERTH_OK;
  for (int32_t i = 0; i < count; i++)
    groups[i].key = berth_key_of(-memory_boundedness(state, groups[i].item));
  return berth_sort(arena, groups, count);
}
