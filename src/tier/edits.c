/* The edits that carry out a plan for the fast memory. */
#include "tier/stays.h"

/* Both count from 1. */
typedef struct supply {
  int32_t value, stay;
} supply;

typedef struct writer {
  const tier_chart *chart;
  berth_arena *arena;
  berth_tiers *out;
  int32_t *done_edit; /* By stay. */
  int32_t *evicted;   /* By track: 1 + its evicted stay. */
  int32_t *source;    /* By visit: 1 + the stay whose copy it reads. */
  supply *reads_from; /* By step: the stay whose copy of the current value it reads. */
} writer;

static berth_status add_edit(writer *state, berth_edit edit) {
  edit.made = BERTH_NONE;
  BERTH_PUSH(state->arena, state->out->edits, edit);
  return BERTH_OK;
}

/* Between two steps come the dones of earlier starts, then the starts, and then their own dones. */
static berth_status write_copies(writer *state, tier_plan *plan) {
  const tier_chart *chart = state->chart;
  BERTH_VECTOR(berth_keyed) events = {};
  BERTH_TRY(berth_list_transfers(plan));
  for (int32_t i = 0; i < plan->transfers.count; i++) {
    const tier_stay *stay = &plan->stays.at[plan->transfers.at[i].owner];
    BERTH_PUSH(plan->arena, events,
               (berth_keyed){3 * (int64_t)stay->start + 1, plan->transfers.at[i].owner});
    BERTH_PUSH(plan->arena, events,
               (berth_keyed){3 * (int64_t)stay->done + (stay->done == stay->start ? 2 : 0),
                             plan->transfers.at[i].owner});
  }
  BERTH_TRY(berth_sort(plan->arena, events.at, events.count));
  for (int32_t i = 0; i < events.count; i++) {
    int32_t index = events.at[i].item, previous = state->done_edit[index];
    const tier_stay *stay = &plan->stays.at[index];
    state->done_edit[index] = state->out->edits.count;
    if (events.at[i].key % 3 != 1) {
      BERTH_TRY(add_edit(
          state, (berth_edit){.kind = BERTH_EDIT_FINISH, .step = stay->done, .source = previous}));
      continue;
    }
    berth_edit start = {.kind = BERTH_EDIT_EVICT,
                        .step = stay->start,
                        .holder = chart->tracks.at[stay->track].holder,
                        .source = BERTH_NONE};
    if (stay->kind == TIER_PREFETCH) {
      start.kind = stay->preloaded ? BERTH_EDIT_PRELOAD : BERTH_EDIT_PREFETCH;
      if (state->evicted[stay->track])
        start.source = state->done_edit[state->evicted[stay->track] - 1];
      BERTH_PUSH(state->arena, state->out->presets,
                 (berth_preset){BERTH_NONE, state->out->edits.count, stay->offset});
    }
    BERTH_TRY(add_edit(state, start));
  }
  return BERTH_OK;
}

static berth_status write_redirections(writer *state, int32_t value) {
  const tier_chart *chart = state->chart;
  const berth_program *program = chart->program;
  BERTH_EACH(track, chart->tracks_of[value]) {
    BERTH_EACH(visit, chart->tracks.at[track].visits)
    state->reads_from[chart->visits.at[visit].step] = (supply){value + 1, state->source[visit]};
  }
  BERTH_EACH_IN_BUCKET(index, program->value_uses, value) {
    const berth_use *use = &program->uses.at[index];
    supply from = state->reads_from[use->step];
    if (from.value != value + 1 || !from.stay) continue;
    BERTH_TRY(add_edit(state, (berth_edit){.kind = BERTH_EDIT_REDIRECT,
                                           .step = use->step,
                                           .operand = use->operand,
                                           .ordinal = use->ordinal,
                                           .source = state->done_edit[from.stay - 1]}));
  }
  return BERTH_OK;
}

berth_status berth_edits_of_stays(tier_plan *plan, berth_arena *arena, berth_tiers *out) {
  const tier_chart *chart = plan->chart;
  writer state = {.chart = chart, .arena = arena, .out = out};
  BERTH_ALLOC(plan->arena, state.done_edit, plan->stays.count);
  BERTH_ALLOC(plan->arena, state.evicted, chart->tracks.count);
  BERTH_ALLOC(plan->arena, state.reads_from, chart->program->steps.count);
  BERTH_ALLOC(plan->arena, state.source, chart->visits.count);
  for (int32_t index = 0; index < plan->stays.count; index++) {
    const tier_stay *stay = &plan->stays.at[index];
    if (stay->dropped) continue;
    if (stay->kind == TIER_PREFETCH) {
      BERTH_EACH(visit, stay->visits) state.source[visit] = index + 1;
      continue;
    }
    if (stay->kind == TIER_WHOLE) {
      BERTH_EACH_IN_BUCKET(value, chart->program->group_values, stay->group)
      BERTH_PUSH(arena, out->presets, (berth_preset){value, BERTH_NONE, stay->offset});
      continue;
    }
    BERTH_PUSH(arena, out->presets, (berth_preset){stay->value, BERTH_NONE, stay->offset});
    if (stay->kind == TIER_KEPT) continue;
    state.evicted[stay->track] = index + 1;
    BERTH_EACH(visit, chart->tracks.at[stay->track].visits) {
      if (visit >= stay->visits.first + stay->visits.count && !state.source[visit])
        state.source[visit] = index + 1;
    }
  }
  BERTH_TRY(write_copies(&state, plan));
  for (int32_t value = 0; value < chart->program->values.count; value++)
    BERTH_TRY(write_redirections(&state, value));
  return BERTH_OK;
}
