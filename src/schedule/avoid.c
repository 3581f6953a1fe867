/* Moving readers ahead of the writer that would overwrite their value, so that it needs no copy.
 *
 * The order is kept topological as edges are added (Marchetti-Spaccamela, Nanni and Rohnert, 1996):
 * the writer and what depends on it move to just after the last reader. If a reader itself depends
 * on the writer, the value needs its copy in any order, and nothing is changed. */
#include "schedule/graph.h"
#include "schedule/schedule.h"

/* Steps that the moves may pass over, for each step of the program and besides. */
enum { WORK_PER_STEP = 64, BASE_WORK = 1 << 26 };

typedef struct mover {
  const berth_program *program;
  berth_arena *arena;
  berth_graph graph;
  berth_needs needs;
  int32_t *order, *position, *depth;
  int32_t *added;    /* By step: 1 + its latest entry in `extra`. */
  berth_edges extra; /* Each an added predecessor, and 1 + the entry before it. */
  int32_t *mark, stamp;
  berth_edges wanted;
  berth_indices moved;
  int64_t work;
  bool changed;
} mover;

/* The edge between the steps around these two that lie in one region. */
static berth_edge lift(const mover *state, berth_edge edge) {
  const berth_step *steps = state->program->steps.at;
  while (steps[edge.from].region != steps[edge.to].region) {
    int32_t *deeper = state->depth[steps[edge.from].region] > state->depth[steps[edge.to].region]
                          ? &edge.from
                          : &edge.to;
    *deeper = berth_caller_of(state->program, *deeper);
  }
  return edge;
}

static bool follows_marked(const mover *state, int32_t step) {
  BERTH_EACH_IN_BUCKET(before, state->graph.before, step) {
    if (state->mark[before] == state->stamp) return true;
  }
  for (int32_t at = state->added[step]; at; at = state->extra.at[at - 1].to) {
    if (state->mark[state->extra.at[at - 1].from] == state->stamp) return true;
  }
  return false;
}

/* Adds edges that all end at one writer, or none of them. */
static berth_status add_edges(mover *state, const berth_edge *edges, int32_t count) {
  int32_t writer = edges[0].to, first = state->position[writer], last = first;
  for (int32_t i = 0; i < count; i++) last = berth_max32(last, state->position[edges[i].from]);
  state->work -= last - first;
  if (state->work < 0) return BERTH_OK;
  state->mark[writer] = ++state->stamp;
  for (int32_t at = first + 1; at <= last; at++) {
    if (follows_marked(state, state->order[at])) state->mark[state->order[at]] = state->stamp;
  }
  for (int32_t i = 0; i < count; i++) {
    if (state->mark[edges[i].from] == state->stamp) return BERTH_OK;
  }
  state->moved.count = 0;
  for (int32_t at = first; at <= last; at++) {
    int32_t step = state->order[at];
    if (state->mark[step] == state->stamp) {
      BERTH_PUSH(state->arena, state->moved, step);
    } else {
      state->order[at - state->moved.count] = step;
    }
  }
  memcpy(state->order + last + 1 - state->moved.count, state->moved.at,
         (size_t)state->moved.count * sizeof(int32_t));
  for (int32_t at = first; at <= last; at++) state->position[state->order[at]] = at;
  state->changed |= last > first;
  for (int32_t i = 0; i < count; i++) {
    BERTH_PUSH(state->arena, state->extra, (berth_edge){edges[i].from, state->added[writer]});
    state->added[writer] = state->extra.count;
  }
  return BERTH_OK;
}

static berth_status put_readers_first(mover *state, int32_t value, int32_t writer) {
  const berth_program *program = state->program;
  state->wanted.count = 0;
  BERTH_EACH_IN_BUCKET(index, state->needs.of_value, value) {
    const berth_need *need = &state->needs.list.at[index];
    int32_t reader =
        need->step != BERTH_NONE ? need->step : program->regions.at[need->region].caller;
    if (reader == BERTH_NONE) return BERTH_OK;
    berth_edge edge = lift(state, (berth_edge){reader, writer});
    if (edge.from != edge.to) BERTH_PUSH(state->arena, state->wanted, edge);
  }
  for (int32_t first = 0, end = 0; first < state->wanted.count; first = end) {
    while (end < state->wanted.count && state->wanted.at[end].to == state->wanted.at[first].to)
      end++;
    BERTH_TRY(add_edges(state, state->wanted.at + first, end - first));
  }
  return BERTH_OK;
}

/* By value: the step that first overwrites it if no copy is made, or BERTH_NONE. Of several updates
 * of one value, only the last can do without a copy. */
static berth_status find_writers(const berth_program *program, berth_arena *arena, int32_t **out) {
  const berth_value *values = program->values.at;
  int32_t *writers, *origin; /* By value: the first of the chain of updates that made it. */
  BERTH_ALLOC(arena, writers, program->values.count);
  BERTH_ALLOC(arena, origin, program->values.count);
  for (int32_t value = 0; value < program->values.count; value++)
    writers[value] = BERTH_NONE, origin[value] = value;
  for (int32_t i = 0; i < program->ties.count; i++) {
    const berth_tie *tie = &program->ties.at[i];
    if (tie->operand == BERTH_NONE) continue;
    writers[tie->input] = tie->step;
    bool given = program->steps.at[values[tie->input].step].kind == BERTH_STEP_PARAMETER ||
                 (values[tie->input].roles & BERTH_ROLE_CONSTANT);
    if (!given && berth_find(origin, tie->input) != tie->output) origin[tie->output] = tie->input;
  }
  for (int32_t i = 0; i < program->ties.count; i++) {
    const berth_tie *tie = &program->ties.at[i];
    if (tie->kind != BERTH_TIE_RESULT) continue;
    int32_t index = program->steps.at[tie->step].region, old = tie->output;
    if (berth_region_kind(program, index) == BERTH_STEP_BRANCH) continue;
    if (index)
      old = program->slots.at[program->steps.at[program->regions.at[index].parameter].slots.first +
                              tie->ordinal];
    int32_t writer = values[berth_find(origin, tie->input)].step;
    berth_step_kind kind = program->steps.at[writer].kind;
    if (kind != BERTH_STEP_PARAMETER && kind != BERTH_STEP_CONSTANT) writers[old] = writer;
  }
  *out = writers;
  return BERTH_OK;
}

berth_status berth_order_to_avoid_copies(const berth_program *program, berth_arena *arena,
                                         int32_t **out_order) {
  int32_t count = program->steps.count, *writers;
  mover state = {
      .program = program, .arena = arena, .work = BASE_WORK + (int64_t)WORK_PER_STEP * count};
  berth_edges edges;
  BERTH_TRY(berth_fixed_edges(program, arena, &edges));
  BERTH_TRY(berth_graph_of(&edges, count, arena, &state.graph));
  BERTH_TRY(berth_find_needs(program, arena, &state.needs));
  BERTH_TRY(berth_region_depths(program, arena, &state.depth));
  BERTH_TRY(find_writers(program, arena, &writers));
  BERTH_ALLOC(arena, state.order, count);
  BERTH_ALLOC(arena, state.position, count);
  BERTH_ALLOC(arena, state.added, count);
  BERTH_ALLOC(arena, state.mark, count);
  for (int32_t step = 0; step < count; step++) state.order[step] = state.position[step] = step;
  for (int32_t index = 0; index < program->values.count; index++) {
    const berth_value *value = &program->values.at[index];
    bool hopeless = value->roles & (BERTH_ROLE_READ_ONLY | BERTH_ROLE_CONSTANT | BERTH_ROLE_TABLE);
    if (writers[index] != BERTH_NONE && value->size && !hopeless)
      BERTH_TRY(put_readers_first(&state, index, writers[index]));
  }
  *out_order = state.changed ? state.order : nullptr;
  return BERTH_OK;
}
