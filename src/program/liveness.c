/* Exact liveness. Each need of a value is traced back to its definition. Leaving a branch, the
 * trace jumps to the point where the branch was chosen, so sibling branches stay free. Loops need
 * no such care: whatever a body reads from outside is part of the state, and so is needed at the
 * body's end. */
#include "program/timeline.h"

berth_status berth_merge_spans(berth_arena *scratch, berth_span *spans, int32_t *count) {
  bool sorted = true;
  for (int32_t i = 1; i < *count; i++) sorted &= spans[i - 1].lower <= spans[i].lower;
  if (!sorted) {
    berth_keyed *keyed;
    BERTH_ALLOC(scratch, keyed, *count);
    for (int32_t i = 0; i < *count; i++) keyed[i] = (berth_keyed){spans[i].lower, spans[i].upper};
    BERTH_TRY(berth_sort(scratch, keyed, *count));
    for (int32_t i = 0; i < *count; i++)
      spans[i] = (berth_span){(int32_t)keyed[i].key, keyed[i].item};
    berth_arena_free(scratch, keyed);
  }
  int32_t kept = 0;
  for (int32_t i = 0; i < *count; i++) {
    if (spans[i].lower >= spans[i].upper) continue;
    if (kept && spans[i].lower <= spans[kept - 1].upper) {
      spans[kept - 1].upper = berth_max32(spans[kept - 1].upper, spans[i].upper);
    } else {
      spans[kept++] = spans[i];
    }
  }
  *count = kept;
  return BERTH_OK;
}

static berth_span definition(const berth_program *program, const berth_timeline *timeline,
                             const berth_value *value) {
  const berth_step *step = &program->steps.at[value->step];
  if (value->roles & BERTH_ROLE_KEPT) return (berth_span){0, 2 * timeline->length};
  bool is_parameter = step->kind == BERTH_STEP_PARAMETER;
  int32_t tick =
      2 * (is_parameter ? timeline->spans[step->region].lower : timeline->time[value->step]);
  /* A branch's results are apart even if nobody reads them, since some branch may fill them
   * differently. */
  if (step->kind == BERTH_STEP_BRANCH && (value->roles & BERTH_ROLE_PHI))
    return (berth_span){tick, tick + 1};
  return is_parameter || (value->roles & BERTH_ROLE_PHI) ? (berth_span){tick, tick}
                                                         : (berth_span){tick + 1, tick + 2};
}

/* A loop or a branch reads on entry, before any of its callees runs. */
static int32_t end_of_need(const berth_program *program, const berth_timeline *timeline,
                           const berth_need *need) {
  if (need->step == BERTH_NONE) return 2 * timeline->spans[need->region].upper;
  return 2 * berth_entry_time(program, timeline, need->step) +
         (program->steps.at[need->step].callees.count == 0);
}

berth_status berth_exact_liveness(const berth_program *program, const berth_timeline *timeline,
                                  berth_arena *arena, berth_liveness *out) {
  berth_needs needs;
  int32_t *branches; /* By region: the nearest branch region around it, or BERTH_NONE. */
  *out = (berth_liveness){};
  BERTH_TRY(berth_find_needs(program, arena, &needs));
  BERTH_ALLOC(arena, branches, program->regions.count);
  BERTH_ALLOC(arena, out->starts, program->values.count + 1);
  BERTH_RESERVE(arena, out->spans, program->values.count);
  branches[0] = BERTH_NONE;
  for (int32_t region = 1; region < program->regions.count; region++) {
    const berth_step *caller = &program->steps.at[program->regions.at[region].caller];
    branches[region] = caller->kind == BERTH_STEP_BRANCH ? region : branches[caller->region];
  }
  for (int32_t value = 0; value < program->values.count; value++) {
    int32_t home = out->spans.count, defined = timeline->time[program->values.at[value].step];
    BERTH_PUSH(arena, out->spans, definition(program, timeline, &program->values.at[value]));
    BERTH_EACH_IN_BUCKET(index, needs.of_value, value) {
      int32_t end = end_of_need(program, timeline, &needs.list.at[index]),
              branch = branches[needs.list.at[index].region];
      while (branch != BERTH_NONE && defined < timeline->spans[branch].lower) {
        BERTH_PUSH(arena, out->spans, (berth_span){2 * timeline->spans[branch].lower, end});
        int32_t caller = program->regions.at[branch].caller;
        end = 2 * berth_entry_time(program, timeline, caller);
        branch = branches[program->steps.at[caller].region];
      }
      out->spans.at[home].upper = berth_max32(out->spans.at[home].upper, end);
    }
    int32_t count = out->spans.count - home;
    BERTH_TRY(berth_merge_spans(arena, out->spans.at + home, &count));
    out->starts[value + 1] = out->spans.count = home + count;
  }
  berth_needs_release(&needs, arena);
  return BERTH_OK;
}

int32_t berth_span_before(const berth_liveness *liveness, int32_t value, int32_t tick) {
  int32_t first = liveness->starts[value], low = first, high = liveness->starts[value + 1];
  while (low < high) {
    int32_t middle = low + (high - low) / 2;
    if (liveness->spans.at[middle].lower <= tick) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low > first ? low - 1 : BERTH_NONE;
}

berth_status berth_find_occupancy(const berth_program *program, const berth_timeline *timeline,
                                  const berth_liveness *liveness, berth_arena *arena,
                                  berth_occupancy *out) {
  int32_t *async_ends;
  BERTH_TRY(berth_async_ends(program, timeline, arena, &async_ends));
  *out = (berth_occupancy){};
  BERTH_ALLOC(arena, out->starts, program->groups.count + 1);
  BERTH_RESERVE(arena, out->spans, liveness->spans.count);
  for (int32_t index = 0; index < program->groups.count; index++) {
    const berth_group *group = &program->groups.at[index];
    berth_span *spans = out->spans.at + out->spans.count;
    int32_t count = 0;
    BERTH_EACH_IN_BUCKET(value, program->group_values, index) {
      if (group->size == 0 || (group->roles & (BERTH_ROLE_READ_ONLY | BERTH_ROLE_CONSTANT))) break;
      int32_t done = async_ends[program->steps.at[program->values.at[value].step].region];
      for (int32_t at = liveness->starts[value]; at < liveness->starts[value + 1]; at++) {
        berth_span ticks = liveness->spans.at[at];
        spans[count++] =
            (berth_span){ticks.lower / 2, berth_max32((ticks.upper + 1) / 2, done + 1)};
      }
    }
    BERTH_TRY(berth_merge_spans(arena, spans, &count));
    out->starts[index + 1] = out->spans.count += count;
  }
  return BERTH_OK;
}
