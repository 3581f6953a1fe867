#include "program/timeline.h"

/* Recursion is as deep as regions nest, which readers limit. */
static void flatten_region(const berth_program *program, const int32_t *order, int32_t region,
                           berth_timeline *timeline) {
  timeline->spans[region].lower = timeline->length;
  BERTH_EACH(at, program->regions.at[region].steps) {
    int32_t step = order ? order[at] : at;
    BERTH_EACH(callee, program->steps.at[step].callees)
    flatten_region(program, order, callee, timeline);
    timeline->time[step] = timeline->length;
    timeline->step[timeline->length++] = step;
  }
  timeline->spans[region].upper = timeline->length;
}

berth_status berth_flatten(const berth_program *program, const int32_t *order, berth_arena *arena,
                           berth_timeline *out) {
  out->length = 0;
  BERTH_ALLOC(arena, out->time, program->steps.count);
  BERTH_ALLOC(arena, out->step, program->steps.count);
  BERTH_ALLOC(arena, out->spans, program->regions.count);
  flatten_region(program, order, 0, out);
  return BERTH_OK;
}

berth_status berth_async_ends(const berth_program *program, const berth_timeline *timeline,
                              berth_arena *arena, int32_t **out) {
  int32_t *ends;
  BERTH_ALLOC(arena, ends, program->regions.count);
  ends[0] = BERTH_NONE;
  for (int32_t region = 1; region < program->regions.count; region++) {
    const berth_step *caller = &program->steps.at[program->regions.at[region].caller];
    ends[region] = ends[caller->region];
    if (caller->kind == BERTH_STEP_ASYNC)
      ends[region] = berth_max32(ends[region], timeline->time[caller->done]);
  }
  *out = ends;
  return BERTH_OK;
}

/* When a use keeps its value alive until. */
static int32_t time_of_use(const berth_program *program, const berth_timeline *timeline,
                           int32_t user) {
  const berth_step *step = &program->steps.at[user];
  if (step->kind == BERTH_STEP_CALL) return 0;
  if (step->kind == BERTH_STEP_LOOP) user = program->regions.at[step->callees.first + 1].parameter;
  return timeline->time[user];
}

static berth_status normalise(const berth_program *program, berth_arena *arena,
                              berth_live_range *ranges) {
  BERTH_VECTOR(berth_keyed) members = {};
  for (int32_t group = 0; group < program->groups.count; group++) {
    if (berth_group_size(program, group) == 1) continue;
    members.count = 0;
    BERTH_EACH_IN_BUCKET(value, program->group_values, group) {
      BERTH_PUSH(arena, members, (berth_keyed){program->values.at[value].id, value});
    }
    BERTH_TRY(berth_sort(arena, members.at, members.count));
    for (int32_t i = 0; i < members.count; i++) {
      berth_live_range range = ranges[members.at[i].item];
      members.at[i].key = (int64_t)range.start << 32 | range.end;
    }
    BERTH_TRY(berth_sort(arena, members.at, members.count));
    for (int32_t i = 1; i < members.count; i++) {
      berth_live_range *a = &ranges[members.at[i - 1].item], *b = &ranges[members.at[i].item];
      b->end = berth_max32(a->end, b->end);
      a->end = berth_min32(a->end, b->start);
    }
  }
  berth_arena_free(arena, members.at);
  return BERTH_OK;
}

berth_status berth_live_ranges(const berth_program *program, const berth_timeline *timeline,
                               berth_arena *arena, berth_live_range **out) {
  berth_live_range *ranges;
  int32_t *async_ends;
  BERTH_ALLOC(arena, ranges, program->values.count);
  BERTH_TRY(berth_async_ends(program, timeline, arena, &async_ends));
  for (int32_t index = 0; index < program->values.count; index++) {
    const berth_value *value = &program->values.at[index];
    const berth_step *step = &program->steps.at[value->step];
    bool is_parameter = step->kind == BERTH_STEP_PARAMETER;
    ranges[index].start =
        is_parameter ? timeline->spans[step->region].lower : timeline->time[value->step];
    ranges[index].end =
        value->roles & BERTH_ROLE_READ_ONLY ? timeline->length : async_ends[step->region];
    if (value->roles & BERTH_ROLE_KEPT) ranges[index] = (berth_live_range){0, timeline->length};
  }
  for (int32_t index = 0; index < program->steps.count; index++) {
    const berth_step *step = &program->steps.at[index];
    bool is_root = program->regions.at[step->region].root == index;
    int32_t held = is_root ? timeline->spans[step->region].upper : timeline->time[index];
    BERTH_EACH(slot, step->slots) {
      berth_live_range *range = &ranges[program->slots.at[slot]];
      range->end = berth_max32(range->end, held);
    }
    int32_t used = time_of_use(program, timeline, index);
    BERTH_EACH(use, step->uses) {
      berth_live_range *range = &ranges[program->uses.at[use].value];
      range->end = berth_max32(range->end, used);
    }
  }
  *out = ranges;
  return normalise(program, arena, ranges);
}
