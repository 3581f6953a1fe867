#include "schedule/graph.h"

#include "program/timeline.h"

berth_status berth_fixed_edges(const berth_program *program, berth_arena *arena, berth_edges *out) {
  *out = (berth_edges){};
  BERTH_RESERVE(arena, *out, (int64_t)program->edges.count + program->steps.count);
  for (int32_t step = 0; step < program->steps.count; step++) {
    BERTH_EACH(edge, program->steps.at[step].operands)
    out->at[out->count++] = (berth_edge){program->edges.at[edge], step};
  }
  for (int32_t step = 0; step < program->steps.count; step++) {
    const berth_step *at = &program->steps.at[step];
    for (int32_t k = 0; k < at->control_count; k++) {
      out->at[out->count++] =
          (berth_edge){program->edges.at[at->operands.first + at->operands.count + k], step};
    }
  }
  for (int32_t step = 0, previous = BERTH_NONE; step < program->steps.count; step++) {
    if (!program->steps.at[step].ordered) continue;
    if (previous >= program->regions.at[program->steps.at[step].region].steps.first)
      out->at[out->count++] = (berth_edge){previous, step};
    previous = step;
  }
  return BERTH_OK;
}

berth_status berth_graph_of(const berth_edges *edges, int32_t count, berth_arena *arena,
                            berth_graph *out) {
  BERTH_TRY(
      berth_bucket(arena, &edges->at->to, sizeof(berth_edge), edges->count, count, &out->before));
  BERTH_TRY(
      berth_bucket(arena, &edges->at->from, sizeof(berth_edge), edges->count, count, &out->after));
  for (int32_t i = 0; i < edges->count; i++) {
    out->before.items[i] = edges->at[out->before.items[i]].from;
    out->after.items[i] = edges->at[out->after.items[i]].to;
  }
  return BERTH_OK;
}

/* What one region has done to the current group so far. */
typedef struct history {
  int32_t group; /* 1 + the group that this is about. */
  int32_t writer;
  int32_t readers; /* The latest entry of a list in `reads`, or BERTH_NONE. */
} history;

typedef struct hazards {
  const berth_program *program;
  berth_arena *arena;
  berth_edges *edges;
  history *regions;
  berth_edges reads;                  /* Each a reader, and the entry before it. */
  BERTH_VECTOR(berth_keyed) accesses; /* Steps, by tick: odd for a write. */
} hazards;

/* An access counts as one by each caller around it, too. */
static berth_status add_access(hazards *state, int32_t group, int32_t step, bool writes) {
  for (; step != BERTH_NONE; step = berth_caller_of(state->program, step)) {
    history *past = &state->regions[state->program->steps.at[step].region];
    if (past->group != group + 1) *past = (history){group + 1, BERTH_NONE, BERTH_NONE};
    bool known = past->writer == step || (!writes && past->readers != BERTH_NONE &&
                                          state->reads.at[past->readers].from == step);
    if (known) break;
    if (past->writer != BERTH_NONE)
      BERTH_PUSH(state->arena, *state->edges, (berth_edge){past->writer, step});
    if (!writes) {
      BERTH_PUSH(state->arena, state->reads, (berth_edge){step, past->readers});
      past->readers = state->reads.count - 1;
      continue;
    }
    for (; past->readers != BERTH_NONE; past->readers = state->reads.at[past->readers].to) {
      int32_t reader = state->reads.at[past->readers].from;
      if (reader != step) BERTH_PUSH(state->arena, *state->edges, (berth_edge){reader, step});
    }
    past->writer = step;
  }
  return BERTH_OK;
}

static berth_status add_hazards(hazards *state, const berth_timeline *timeline,
                                const berth_needs *needs, int32_t group) {
  const berth_program *program = state->program;
  state->accesses.count = state->reads.count = 0;
  BERTH_EACH_IN_BUCKET(value, program->group_values, group) {
    int32_t writer = program->values.at[value].step;
    if (program->steps.at[writer].kind != BERTH_STEP_PARAMETER) {
      BERTH_PUSH(state->arena, state->accesses,
                 (berth_keyed){2 * (int64_t)timeline->time[writer] + 1, writer});
    }
    BERTH_EACH_IN_BUCKET(index, needs->of_value, value) {
      /* A region's end is last in it in any order, so only its caller has to be placed. */
      const berth_need *need = &needs->list.at[index];
      int32_t reader =
          need->step != BERTH_NONE ? need->step : program->regions.at[need->region].caller;
      if (reader != BERTH_NONE)
        BERTH_PUSH(state->arena, state->accesses,
                   (berth_keyed){2 * (int64_t)timeline->time[reader], reader});
    }
  }
  BERTH_TRY(berth_sort(state->arena, state->accesses.at, state->accesses.count));
  for (int32_t i = 0; i < state->accesses.count; i++) {
    BERTH_TRY(add_access(state, group, state->accesses.at[i].item, state->accesses.at[i].key % 2));
  }
  return BERTH_OK;
}

berth_status berth_safe_graph(const berth_program *program, berth_arena *arena, berth_graph *out) {
  berth_edges edges;
  berth_timeline timeline;
  berth_needs needs;
  hazards state = {.program = program, .arena = arena, .edges = &edges};
  BERTH_TRY(berth_fixed_edges(program, arena, &edges));
  BERTH_TRY(berth_flatten(program, nullptr, arena, &timeline));
  BERTH_TRY(berth_find_needs(program, arena, &needs));
  BERTH_ALLOC(arena, state.regions, program->regions.count);
  for (int32_t group = 0; group < program->groups.count; group++) {
    const berth_group *at = &program->groups.at[group];
    if (berth_group_size(program, group) == 1 || at->size == 0 || (at->roles & BERTH_ROLE_TABLE))
      continue;
    BERTH_TRY(add_hazards(&state, &timeline, &needs, group));
  }
  BERTH_TRY(berth_graph_of(&edges, program->steps.count, arena, out));
  berth_arena_free(arena, edges.at);
  berth_needs_release(&needs, arena);
  return BERTH_OK;
}
