#include "hlo/validate.h"

#include "hlo/calls.h"
#include "hlo/forwarding.h"
#include "hlo/in_place.h"
#include "hlo/shape.h"

typedef struct checker {
  const berth_module *module;
  berth_target target;
  berth_error *error;
  int32_t index; /* The instruction being checked. */
  bool planned;  /* Its sizes matter. */
} checker;

#define refuse(state, format, ...)                                                                 \
  hlo_fail((state)->module, (state)->index, (state)->error, BERTH_INVALID_INPUT, "'%.*s' " format, \
           BERTH_SHOW(hlo_name((state)->module, (state)->index)), __VA_ARGS__)

enum { ANY = INT32_MAX };

typedef struct counts {
  int32_t least_operands, most_operands, least_callees, most_callees;
} counts;

static counts counts_of(hlo_kind kind) {
  switch (kind) {
    case HLO_GET_ELEMENT:
    case HLO_BITCAST:
    case HLO_DOMAIN:
    case HLO_COPY:
    case HLO_RECV_DONE:
    case HLO_COPY_START:
    case HLO_COPY_DONE:
    case HLO_ASYNC_UPDATE:
    case HLO_ASYNC_DONE:
    case HLO_COLLECTIVE_DONE:
    case HLO_ALL_REDUCE_DONE:
    case HLO_SLICE:
    case HLO_RESHAPE:
    case HLO_TRANSPOSE:
    case HLO_REVERSE:
    case HLO_BITCAST_CONVERT:
      return (counts){1, 1, 0, 0};
    case HLO_BARRIER:
    case HLO_SEND:
    case HLO_GATHER_START:
    case HLO_PERMUTE_START:
    case HLO_DYNAMIC_SLICE:
    case HLO_SET_SIZE:
      return (counts){1, ANY, 0, 0};
    case HLO_UPDATE_SLICE:
    case HLO_RAGGED_ALL_TO_ALL:
    case HLO_DOT:
    case HLO_CONVOLUTION:
    case HLO_ADD:
    case HLO_SELECT:
      return (counts){2, ANY, 0, 0};
    case HLO_SCATTER:
      return (counts){3, ANY, 0, ANY};
    case HLO_ALL_REDUCE_START:
    case HLO_REDUCE:
    case HLO_SORT:
      return (counts){1, ANY, 0, ANY};
    case HLO_CALL:
    case HLO_FUSION:
    case HLO_ASYNC_START:
      return (counts){0, ANY, 1, 1};
    case HLO_WHILE:
      return (counts){1, 1, 2, 2};
    case HLO_CONDITIONAL:
      return (counts){2, ANY, 1, ANY};
    default:
      return (counts){0, ANY, 0, ANY};
  }
}

/* The values in the shape `given` are to be seen through the shape `seen`. */
static berth_status check_fit(const checker *state, int32_t given, int32_t seen, const char *what) {
  const berth_module *module = state->module;
  if (!berth_hlo_same_structure(module, given, seen)) {
    return refuse(state, "is malformed: %s differ in how their tuples are nested", what);
  }
  for (int32_t i = 0; state->planned && given != seen && i < hlo_node_count(module, given); i++) {
    int64_t has = berth_hlo_size(module, given + i, state->target);
    int64_t needs = berth_hlo_size(module, seen + i, state->target);
    if (has != BERTH_NONE && needs > has) {
      return refuse(state, "is malformed: %s differ in size, %" PRId64 " bytes against %" PRId64,
                    what, has, needs);
    }
  }
  return BERTH_OK;
}

static berth_status check_arguments(const checker *state, const hlo_instruction *caller,
                                    int32_t callee, int32_t first, int32_t count) {
  const berth_module *module = state->module;
  const hlo_computation *body = hlo_body(module, caller, callee);
  if (body->parameters.count != count) {
    return refuse(state, "passes %d arguments to '%.*s', which has %d parameters", count,
                  BERTH_SHOW(hlo_text(module, body->name)), body->parameters.count);
  }
  for (int32_t k = 0; k < count; k++) {
    BERTH_TRY(check_fit(state, hlo_operand_shape(module, caller, first + k),
                        hlo_at(module, hlo_parameter(module, body, k))->shape,
                        "an operand and its parameter"));
  }
  return BERTH_OK;
}

static berth_status check_result(const checker *state, const hlo_instruction *caller,
                                 int32_t callee, int32_t shape) {
  int32_t root = hlo_body(state->module, caller, callee)->root;
  return check_fit(state, hlo_at(state->module, root)->shape, shape,
                   "its callee's root and its result");
}

static berth_status check_callees(const checker *state, const hlo_instruction *caller) {
  const berth_module *module = state->module;
  int32_t result = caller->shape + berth_hlo_result_ordinal(module, caller);
  switch (caller->wrapped) {
    case HLO_WHILE:
      BERTH_TRY(check_arguments(state, caller, 0, 0, 1));
      BERTH_TRY(check_arguments(state, caller, 1, 0, 1));
      BERTH_TRY(check_fit(state, hlo_operand_shape(module, caller, 0), result,
                          "its operand and its result"));
      return check_result(state, caller, 1, result);
    case HLO_CONDITIONAL:
      if (caller->operand_count != caller->callee_count + 1) {
        return refuse(state, "has %d branches, and so needs %d operands", caller->callee_count,
                      caller->callee_count + 1);
      }
      for (int32_t k = 0; k < caller->callee_count; k++) {
        BERTH_TRY(check_arguments(state, caller, k, k + 1, 1));
        BERTH_TRY(check_result(state, caller, k, result));
      }
      return BERTH_OK;
    case HLO_CALL:
    case HLO_ASYNC_START:
    case HLO_FUSION: {
      /* Layouts inside a fusion need not be those outside. */
      checker inner = *state;
      inner.planned &= caller->wrapped != HLO_FUSION;
      BERTH_TRY(check_arguments(&inner, caller, 0, 0, caller->operand_count));
      return check_result(&inner, caller, 0, result);
    }
    default:
      return BERTH_OK;
  }
}

static berth_status check_opcode(const checker *state, const hlo_instruction *instruction) {
  const berth_module *module = state->module;
  berth_string opcode = hlo_text(module, instruction->opcode);
  hlo_kind kind = instruction->wrapped;
  bool is_tuple = !hlo_array_of(module, instruction->shape);
  if (kind == HLO_REMOVED || (kind == HLO_UNKNOWN && instruction->callee_count)) {
    return berth_string_is(opcode, "tuple-select")
               ? refuse(state, "is a %s, which is gone from XLA and cannot be planned",
                        "tuple-select")
               : refuse(state, "has the unknown opcode '%.*s' and calls a computation",
                        BERTH_SHOW(opcode));
  }
  if (instruction->kind == HLO_SELECT && is_tuple) {
    return refuse(state, "is a %s of tuples, which is gone from XLA and cannot be planned",
                  "select");
  }
  if (instruction->kind != kind && (kind == HLO_WHILE || kind == HLO_CONDITIONAL)) {
    return refuse(state, "is a %.*s; write it as an async-start that calls a computation",
                  BERTH_SHOW(opcode));
  }
  if (berth_hlo_is_paired(instruction, HLO_STARTS) && hlo_arity(module, instruction->shape) < 2) {
    return refuse(state,
                  "is malformed: the shape of %.*s must be a tuple of its operands and its result",
                  BERTH_SHOW(opcode));
  }
  if (kind == HLO_TUPLE &&
      (!is_tuple || hlo_arity(module, instruction->shape) != instruction->operand_count)) {
    return refuse(state, "is malformed: its shape is not a tuple of %d elements",
                  instruction->operand_count);
  }
  counts allowed = counts_of(kind);
  if (instruction->operand_count < allowed.least_operands ||
      instruction->operand_count > allowed.most_operands) {
    return refuse(state, "is malformed: %.*s cannot take %d operands", BERTH_SHOW(opcode),
                  instruction->operand_count);
  }
  if (instruction->callee_count < allowed.least_callees ||
      instruction->callee_count > allowed.most_callees) {
    return refuse(state, "is malformed: %.*s cannot call %d computations", BERTH_SHOW(opcode),
                  instruction->callee_count);
  }
  return BERTH_OK;
}

static berth_status check_sizes(const checker *state, const hlo_instruction *instruction) {
  const berth_module *module = state->module;
  for (int32_t i = 0; i < hlo_node_count(module, instruction->shape); i++) {
    if (berth_hlo_size(module, instruction->shape + i, state->target) != BERTH_NONE) continue;
    const char *reason = hlo_array_of(module, instruction->shape + i)->unplannable;
    return refuse(state, "has no size: %s",
                  reason ? reason
                         : "its layout merges or splits dimensions, and only the CPU and GPU "
                           "targets ignore that");
  }
  return BERTH_OK;
}

/* A callee's result may be written over an operand, but an operand that is passed on is not
 * written. */
static berth_status check_unaliased(const checker *state, const hlo_instruction *instruction,
                                    hlo_route route) {
  const berth_module *module = state->module;
  if (hlo_is_control_flow(instruction) && route.source == hlo_body(module, instruction, 0)->root)
    return BERTH_OK;
  hlo_alias pair;
  for (int32_t i = 0; i < hlo_node_count(module, instruction->shape + route.output); i++) {
    if (berth_hlo_in_place(module, state->target, instruction, route.output + i, &pair))
      return refuse(state, "is malformed: it cannot alias %s",
                    "a part of its result that it only passes on");
  }
  return BERTH_OK;
}

static berth_status check_instruction(const checker *state) {
  const berth_module *module = state->module;
  const hlo_instruction *instruction = hlo_at(module, state->index);
  BERTH_TRY(check_opcode(state, instruction));
  if (instruction->callee_count) BERTH_TRY(check_callees(state, instruction));
  if (instruction->kind == HLO_COPY &&
      !berth_hlo_same_structure(module, instruction->shape,
                                hlo_operand_shape(module, instruction, 0))) {
    return refuse(state, "is malformed: %s differ in how their tuples are nested",
                  "its operand and its result");
  }
  hlo_route route;
  for (int32_t k = 0; berth_hlo_route(module, instruction, k, &route); k++) {
    if (route.input == BERTH_NONE || route.output == BERTH_NONE) {
      return refuse(state, "is malformed: %s lacks a tuple element that the opcode passes on",
                    route.input == BERTH_NONE ? "its operand" : "its shape");
    }
    BERTH_TRY(check_fit(state, hlo_at(module, route.source)->shape + route.input,
                        instruction->shape + route.output, "what it passes on and its result"));
    if (instruction->aliases.count) BERTH_TRY(check_unaliased(state, instruction, route));
  }
  return BERTH_OK;
}

/* A callee that runs asynchronously needs a `done` beside its start, to say how long it may run. */
static berth_status check_dones(checker *state, const hlo_computation *computation, bool *ended) {
  const berth_module *module = state->module;
  for (int32_t i = computation->order.count - 1; i >= 0; i--) {
    state->index = module->lists.at[computation->order.first + i];
    const hlo_instruction *instruction = hlo_at(module, state->index);
    int32_t start = berth_hlo_start_of(module, instruction);
    if (start != BERTH_NONE && ended[start]) {
      return refuse(state, "is one of two dones of '%.*s'", BERTH_SHOW(hlo_name(module, start)));
    }
    if (start != BERTH_NONE && hlo_at(module, start)->kind == HLO_COPY_START &&
        (instruction->kind != HLO_COPY_DONE || hlo_operand(module, instruction, 0) != start)) {
      return refuse(state, "cannot end '%.*s', which needs a copy-done of its own",
                    BERTH_SHOW(hlo_name(module, start)));
    }
    if (start != BERTH_NONE) ended[start] = true;
    bool needs_done =
        (instruction->kind == HLO_ASYNC_START && hlo_is_control_flow(instruction)) ||
        (instruction->kind == HLO_COPY_START && hlo_arity(module, instruction->shape) == 2);
    if (needs_done && !ended[state->index])
      return refuse(state, "has no %s in its computation", "done");
  }
  return BERTH_OK;
}

berth_status berth_hlo_validate(const berth_module *module, berth_target target,
                                berth_arena *scratch, berth_error *error) {
  hlo_call_graph graph;
  bool *ended;
  BERTH_TRY(berth_hlo_call_graph(module, scratch, &graph));
  BERTH_TRY(berth_hlo_check_growth(module, &graph, scratch, &(int64_t){}, error));
  BERTH_ALLOC(scratch, ended, module->instructions.count);
  checker state = {module, target, error, 0, false};
  for (int32_t i = 0; i < graph.order.count; i++) {
    const hlo_computation *computation = &module->computations.at[graph.order.at[i]];
    unsigned contexts = graph.contexts[graph.order.at[i]];
    state.planned = contexts & HLO_PLANNED;
    BERTH_EACH(at, computation->order) {
      state.index = module->lists.at[at];
      if (contexts != HLO_FUSED) BERTH_TRY(check_sizes(&state, hlo_at(module, state.index)));
      BERTH_TRY(check_instruction(&state));
    }
    if (state.planned) BERTH_TRY(check_dones(&state, computation, ended));
  }
  return BERTH_OK;
}
