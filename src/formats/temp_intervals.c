/* The temp allocation as a packing problem. A row stands for all that must have one offset: a
 * group, and the groups that the plan writes over it in place. */
#include "formats/planned.h"
#include "program/timeline.h"

typedef BERTH_VECTOR(berth_span) spans;

static bool is_temp(const berth_planned *plan, int32_t value) {
  const berth_allocation *allocation =
      &plan->placement.allocations.at[plan->placement.allocation[value]];
  return allocation->kind == BERTH_ALLOCATION_TEMP && allocation->memory_space == 0;
}

static berth_status find_rows(const berth_planned *plan, berth_arena *scratch, berth_buckets *out) {
  const berth_program *program = &plan->program;
  int32_t count = program->groups.count, *rows;
  BERTH_ALLOC(scratch, rows, count);
  for (int32_t group = 0; group < count; group++) rows[group] = group;
  for (int32_t i = 0; i < program->reuses.count; i++) {
    const berth_reuse *reuse = &program->reuses.at[i];
    if (!berth_verdict_is_choice(reuse->verdict) || !is_temp(plan, reuse->input) ||
        !is_temp(plan, reuse->output))
      continue;
    if (plan->placement.offset[reuse->input] != plan->placement.offset[reuse->output]) continue;
    int32_t a = berth_find(rows, program->values.at[reuse->input].group),
            b = berth_find(rows, program->values.at[reuse->output].group);
    rows[berth_max32(a, b)] = berth_min32(a, b);
  }
  for (int32_t group = 0; group < count; group++) rows[group] = berth_find(rows, group);
  return berth_bucket(scratch, rows, sizeof *rows, count, count, out);
}

static void put_id(const berth_planned *plan, const berth_value *value, berth_writer *writer) {
  const berth_step *step = &plan->program.steps.at[value->step];
  /* A spreadsheet would take a leading minus for a formula. */
  berth_string region = plan->program.regions.at[step->region].name;
  if (region.data[0] == '-') berth_put(writer, "%");
  berth_put_string(writer, region);
  berth_put(writer, "/");
  berth_put_string(writer, step->name);
  if (value->slot == step->slots.first) return;
  berth_put(writer, "/");
  berth_hlo_put_index(writer, &plan->module, berth_shape_of(plan, value->step),
                      value->slot - step->slots.first, "/");
}

berth_status berth_write_temp_intervals(const berth_planned *plan, berth_arena *scratch,
                                        berth_writer *writer) {
  const berth_program *program = &plan->program;
  berth_timeline timeline;
  berth_liveness liveness;
  berth_occupancy occupancy;
  berth_buckets rows;
  spans live = {};
  BERTH_TRY(berth_flatten(program, nullptr, scratch, &timeline));
  BERTH_TRY(berth_exact_liveness(program, &timeline, scratch, &liveness));
  BERTH_TRY(berth_find_occupancy(program, &timeline, &liveness, scratch, &occupancy));
  BERTH_TRY(find_rows(plan, scratch, &rows));
  berth_put(writer, "id,lower,upper,size,alignment,gaps\n");
  for (int32_t row = 0; row < program->groups.count; row++) {
    int32_t first = program->group_values.items[program->group_values.starts[row]], alignment = 1;
    int64_t size = 0;
    live.count = 0;
    BERTH_EACH_IN_BUCKET(group, rows, row) {
      size = berth_max(size, program->groups.at[group].size);
      alignment = berth_max32(alignment, program->groups.at[group].alignment);
      for (int32_t at = occupancy.starts[group]; at < occupancy.starts[group + 1]; at++)
        BERTH_PUSH(scratch, live, occupancy.spans.at[at]);
    }
    BERTH_TRY(berth_merge_spans(scratch, live.at, &live.count));
    if (live.count == 0 || !is_temp(plan, first)) continue;
    put_id(plan, &program->values.at[first], writer);
    berth_put_format(writer, ",%d,%d,%" PRId64 ",%d,", live.at[0].lower,
                     live.at[live.count - 1].upper, size, alignment);
    for (int32_t i = 1; i < live.count; i++)
      berth_put_format(writer, "%s%d-%d", i > 1 ? " " : "", live.at[i - 1].upper, live.at[i].lower);
    berth_put(writer, "\n");
  }
  return BERTH_OK;
}
