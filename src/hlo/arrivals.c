/* The result of asynchronous work is read only through its done. A slot that leads back to the
 * start some other way may be passed on, but no order makes it safe to read. */
#include "hlo/forwarding.h"
#include "hlo/lower.h"

typedef struct tracker {
  const hlo_lowering *lowering;
  int32_t *awaited; /* By slot: 1 + the start whose result it holds, until that is done. */
} tracker;

static int32_t *slots_of(const tracker *state, int32_t instruction) {
  return state->awaited + hlo_first_slot(state->lowering->numbering, instruction);
}

static void pass_on(const tracker *state, int32_t instruction, hlo_route route) {
  const berth_module *module = state->lowering->module;
  int32_t *to = slots_of(state, instruction) + route.output;
  const int32_t *from = slots_of(state, route.source) + route.input;
  for (int32_t i = hlo_node_count(module, hlo_at(module, instruction)->shape + route.output);
       i--;) {
    if (from[i]) to[i] = from[i];
  }
}

static berth_status check_read(const tracker *state, int32_t reader, int32_t holder) {
  const berth_module *module = state->lowering->module;
  for (int32_t i = 0; i < hlo_node_count(module, hlo_at(module, holder)->shape); i++) {
    int32_t start = slots_of(state, holder)[i] - 1;
    if (start == BERTH_NONE) continue;
    return hlo_fail(module, reader, state->lowering->error, BERTH_INVALID_INPUT,
                    "'%.*s' reads the result of '%.*s' before its done; take it from the done",
                    BERTH_SHOW(hlo_name(module, reader)), BERTH_SHOW(hlo_name(module, start)));
  }
  return BERTH_OK;
}

static berth_status track(const tracker *state, int32_t region);

static berth_status track_callees(const tracker *state, int32_t index, const berth_step *step) {
  const berth_module *module = state->lowering->module;
  const hlo_instruction *caller = hlo_at(module, index);
  bool branches = step->kind == BERTH_STEP_BRANCH, loops = step->kind == BERTH_STEP_LOOP;
  if (branches) BERTH_TRY(check_read(state, index, hlo_operand(module, caller, 0)));
  for (int32_t k = 0; k < step->callees.count; k++) {
    const hlo_computation *body = hlo_body(module, caller, k);
    for (int32_t number = 0; number < body->parameters.count; number++) {
      pass_on(state, hlo_parameter(module, body, number),
              (hlo_route){.source = hlo_operand(module, caller, branches ? k + 1 : number)});
    }
    BERTH_TRY(track(state, step->callees.first + k));
    if (loops && k == 0) {
      BERTH_TRY(check_read(state, index, body->root));
    } else if (loops || branches) {
      pass_on(state, index, (hlo_route){.source = body->root});
    }
  }
  return BERTH_OK;
}

/* Recursion is as deep as calls nest, which the parser limits. */
static berth_status track(const tracker *state, int32_t region) {
  const berth_module *module = state->lowering->module;
  const berth_program *program = state->lowering->program;
  BERTH_EACH(at, program->regions.at[region].steps) {
    const berth_step *step = &program->steps.at[at];
    int32_t index = state->lowering->numbering->instructions.at[at];
    const hlo_instruction *instruction = hlo_at(module, index);
    if (berth_hlo_async[instruction->kind].delivers) continue;
    bool reads = step->kind == BERTH_STEP_COMPUTE || step->kind == BERTH_STEP_COPY;
    for (int32_t k = 0; reads && k < instruction->operand_count; k++)
      BERTH_TRY(check_read(state, index, hlo_operand(module, instruction, k)));
    BERTH_TRY(track_callees(state, index, step));
    hlo_route route;
    for (int32_t k = 0; berth_hlo_route(module, instruction, k, &route); k++)
      pass_on(state, index, route);
    BERTH_EACH(ordinal, berth_hlo_arriving(module, instruction)) {
      int32_t *slot = slots_of(state, index) + ordinal;
      if (!*slot && hlo_array_of(module, instruction->shape + ordinal)) *slot = index + 1;
    }
  }
  return BERTH_OK;
}

berth_status berth_hlo_check_arrivals(const hlo_lowering *lowering) {
  const berth_program *program = lowering->program;
  bool asynchronous = false;
  for (int32_t step = 0; step < program->steps.count; step++)
    asynchronous |= program->steps.at[step].asynchronous;
  if (!asynchronous) return BERTH_OK;
  tracker state = {.lowering = lowering};
  BERTH_ALLOC(lowering->scratch, state.awaited,
              lowering->numbering->first_slot[program->steps.count]);
  return track(&state, 0);
}
