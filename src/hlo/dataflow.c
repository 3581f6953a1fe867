/* Which value is at each position.
 *
 * Every merge of control flow first gets a phi. A phi whose inputs, other than itself, are all one
 * value is then replaced by that value (Braun et al., "Simple and Efficient Construction of Static
 * Single Assignment Form", 2013). One that is kept needlessly can cost a copy, but no safety. */
#include "hlo/forwarding.h"
#include "hlo/lower.h"
#include "hlo/shape.h"

enum { MAX_ROUNDS = 64 };

typedef struct flow {
  hlo_lowering *lowering;
  berth_program *program;
  berth_indices same;   /* By value: a union-find forest of replacements. */
  berth_indices merges; /* Loops and branches, inner ones first. */
} flow;

static berth_status define(flow *state, int32_t step, int32_t ordinal, unsigned roles) {
  const berth_module *module = state->lowering->module;
  berth_program *program = state->program;
  int32_t shape = hlo_of_step(state->lowering, step)->shape + ordinal;
  const hlo_array *array = hlo_array_of(module, shape);
  berth_value value = {
      .size = berth_hlo_size(module, shape, state->lowering->target),
      .step = step,
      .slot = program->steps.at[step].slots.first + ordinal,
      .alignment = berth_max32(program->alignment, array ? (int32_t)array->alignment : 0),
      .space = array ? array->space : 0,
      .roles = roles | (array ? 0 : BERTH_ROLE_TABLE)};
  program->slots.at[value.slot] = program->values.count;
  BERTH_PUSH(state->lowering->scratch, state->same, program->values.count);
  BERTH_PUSH(state->lowering->arena, program->values, value);
  return BERTH_OK;
}

/* Defines a value at each position of the step that has none yet. */
static berth_status define_rest(flow *state, int32_t step, unsigned roles) {
  berth_range slots = state->program->steps.at[step].slots;
  BERTH_EACH(slot, slots) {
    if (state->program->slots.at[slot] == BERTH_NONE)
      BERTH_TRY(define(state, step, slot - slots.first, roles));
  }
  return BERTH_OK;
}

static void follow(flow *state, int32_t instruction, hlo_route route) {
  const hlo_lowering *lowering = state->lowering;
  int32_t shape = hlo_at(lowering->module, instruction)->shape + route.output;
  int32_t *to =
      state->program->slots.at + hlo_first_slot(lowering->numbering, instruction) + route.output;
  for (int32_t i = 0; i < hlo_node_count(lowering->module, shape); i++) {
    if (route.arrays_only && !hlo_array_of(lowering->module, shape + i)) continue;
    to[i] = hlo_value_at(lowering, route.source, route.input + i);
  }
}

static berth_status flow_through(flow *state, int32_t region);

static berth_status enter_callees(flow *state, int32_t step) {
  const berth_module *module = state->lowering->module;
  const hlo_instruction *caller = hlo_of_step(state->lowering, step);
  berth_range callees = state->program->steps.at[step].callees;
  for (int32_t k = 0; k < callees.count; k++) {
    const hlo_computation *body = hlo_body(module, caller, k);
    for (int32_t number = 0; number < body->parameters.count && caller->kind != HLO_WHILE;
         number++) {
      int32_t operand =
          hlo_operand(module, caller, caller->kind == HLO_CONDITIONAL ? k + 1 : number);
      follow(state, hlo_parameter(module, body, number), (hlo_route){0, operand, 0, false});
    }
    BERTH_TRY(flow_through(state, callees.first + k));
  }
  return BERTH_OK;
}

/* Recursion is as deep as calls nest, which the parser limits. */
static berth_status flow_through(flow *state, int32_t region) {
  const hlo_lowering *lowering = state->lowering;
  BERTH_EACH(step, state->program->regions.at[region].steps) {
    const hlo_instruction *instruction = hlo_of_step(lowering, step);
    BERTH_TRY(enter_callees(state, step));
    hlo_route route;
    for (int32_t k = 0; berth_hlo_route(lowering->module, instruction, k, &route); k++) {
      follow(state, lowering->numbering->instructions.at[step], route);
    }
    bool merges = instruction->kind == HLO_WHILE || instruction->kind == HLO_CONDITIONAL;
    if (merges) BERTH_PUSH(lowering->scratch, state->merges, step);
    unsigned roles = merges                              ? BERTH_ROLE_PHI
                     : instruction->kind == HLO_CONSTANT ? BERTH_ROLE_CONSTANT
                                                         : 0;
    if (instruction->kind == HLO_PARAMETER)
      roles = region == 0 ? BERTH_ROLE_READ_ONLY : BERTH_ROLE_PHI;
    BERTH_TRY(define_rest(state, step, roles));
    const berth_step *made = &state->program->steps.at[step];
    if (made->transfer == BERTH_TRANSFER_PRELOADED)
      state->program->values.at[state->program->slots.at[made->slots.first + 1]].roles |=
          BERTH_ROLE_KEPT;
  }
  return BERTH_OK;
}

/* The value first given to an ordinal of a step, before any replacement. */
static int32_t given(const flow *state, int32_t step, int32_t ordinal) {
  return state->program->slots.at[state->program->steps.at[step].slots.first + ordinal];
}

static int32_t current(flow *state, int32_t step, int32_t ordinal) {
  return berth_find(state->same.at, given(state, step, ordinal));
}

/* Replaces the phis at one ordinal of a loop or a branch if they merge only one value. */
static bool simplify(flow *state, int32_t step, int32_t ordinal) {
  const berth_program *program = state->program;
  const berth_step *merge = &program->steps.at[step];
  const berth_region *callees = &program->regions.at[merge->callees.first];
  int32_t result = given(state, step, ordinal), only;
  if (state->same.at[result] != result) return false;
  if (merge->kind == BERTH_STEP_LOOP) {
    int32_t in_body = given(state, callees[1].parameter, ordinal),
            next = current(state, callees[1].root, ordinal);
    only = current(state, program->edges.at[merge->operands.first], ordinal);
    if (next != in_body && next != only) return false;
    state->same.at[in_body] = state->same.at[given(state, callees[0].parameter, ordinal)] = only;
  } else {
    only = current(state, callees[0].root, ordinal);
    for (int32_t k = 1; k < merge->callees.count; k++) {
      if (current(state, callees[k].root, ordinal) != only) return false;
    }
  }
  state->same.at[result] = only;
  return true;
}

/* A replaced phi keeps its place among the ids, which XLA leaves as a gap. */
static berth_status drop_replaced(flow *state) {
  berth_program *program = state->program;
  int32_t *renumbered, kept = 0;
  BERTH_ALLOC(state->lowering->scratch, renumbered, program->values.count);
  for (int32_t value = 0; value < program->values.count; value++) {
    if (state->same.at[value] != value) continue;
    renumbered[value] = kept;
    program->values.at[kept++] = program->values.at[value];
  }
  program->values.count = kept;
  for (int32_t slot = 0; slot < program->slots.count; slot++) {
    program->slots.at[slot] = renumbered[berth_find(state->same.at, program->slots.at[slot])];
  }
  berth_arena_free(state->lowering->scratch, renumbered);
  return BERTH_OK;
}

static void mark_narrow_views(const hlo_lowering *lowering) {
  berth_program *program = lowering->program;
  for (int32_t index = 0; index < program->steps.count; index++) {
    berth_step *step = &program->steps.at[index];
    const berth_value *value = &program->values.at[program->slots.at[step->slots.first]];
    step->narrows = value->step != index && step->slots.count == 1 &&
                    berth_hlo_size(lowering->module, hlo_of_step(lowering, index)->shape,
                                   lowering->target) < value->size;
  }
}

berth_status berth_hlo_dataflow(hlo_lowering *lowering) {
  berth_program *program = lowering->program;
  flow state = {.lowering = lowering, .program = program};
  int32_t slot_count = lowering->numbering->first_slot[program->steps.count];
  BERTH_RESERVE(lowering->arena, program->slots, slot_count);
  BERTH_RESERVE(lowering->arena, program->values, program->steps.count);
  BERTH_RESERVE(lowering->scratch, state.same, program->steps.count);
  while (program->slots.count < slot_count) program->slots.at[program->slots.count++] = BERTH_NONE;
  BERTH_TRY(flow_through(&state, 0));

  bool changed = true;
  for (int round = 0; changed && round < MAX_ROUNDS; round++) {
    changed = false;
    for (int32_t i = 0; i < state.merges.count; i++) {
      int32_t step = state.merges.at[i];
      for (int32_t ordinal = 0; ordinal < program->steps.at[step].slots.count; ordinal++) {
        changed |= simplify(&state, step, ordinal);
      }
    }
  }
  BERTH_TRY(drop_replaced(&state));
  mark_narrow_views(lowering);
  berth_arena_free(lowering->scratch, state.same.at);
  return BERTH_OK;
}
