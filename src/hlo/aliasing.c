/* Which values must share memory: loop state, branch results, updates in place and donations. */
#include "hlo/in_place.h"
#include "hlo/lower.h"
#include "hlo/shape.h"

static int32_t value_of(const berth_program *program, int32_t step, int32_t ordinal) {
  return program->slots.at[program->steps.at[step].slots.first + ordinal];
}

/* Ties `output` to the value that `step` has at this operand, or yields itself. */
static berth_status tie(hlo_lowering *state, berth_tie_kind kind, int32_t step, int32_t operand,
                        int32_t ordinal, int32_t output) {
  berth_program *program = state->program;
  int32_t holder = operand == BERTH_NONE
                       ? step
                       : program->edges.at[program->steps.at[step].operands.first + operand];
  int32_t input = value_of(program, holder, ordinal);
  if (input == output) return BERTH_OK;
  const berth_value *from = &program->values.at[input], *to = &program->values.at[output];
  if (from->space != to->space) {
    if (from->size == 0 && to->size == 0) return BERTH_OK;
    return hlo_fail(
        state->module, state->numbering->instructions.at[step], state->error, BERTH_INVALID_INPUT,
        "'%.*s' is in memory space %d, but must share its bytes with '%.*s' in space %d",
        BERTH_SHOW(program->steps.at[from->step].name), from->space,
        BERTH_SHOW(program->steps.at[to->step].name), to->space);
  }
  BERTH_PUSH(state->arena, program->ties, (berth_tie){kind, step, operand, ordinal, input, output});
  return BERTH_OK;
}

static berth_status tie_merge(hlo_lowering *state, int32_t step) {
  const berth_program *program = state->program;
  const berth_step *merge = &program->steps.at[step];
  const berth_region *callees = &program->regions.at[merge->callees.first];
  bool loops = merge->kind == BERTH_STEP_LOOP;
  for (int32_t ordinal = 0; ordinal < merge->slots.count; ordinal++) {
    int32_t result = value_of(program, step, ordinal);
    if (program->values.at[result].step != step ||
        program->values.at[result].slot != merge->slots.first + ordinal)
      continue;
    if (loops) BERTH_TRY(tie(state, BERTH_TIE_LOOP_ENTRY, step, 0, ordinal, result));
    for (int32_t k = 0; k < merge->callees.count; k++) {
      if (loops)
        BERTH_TRY(tie(state, BERTH_TIE_PHI, callees[k].parameter, BERTH_NONE, ordinal, result));
      if (!loops || k == 1)
        BERTH_TRY(tie(state, BERTH_TIE_RESULT, callees[k].root, BERTH_NONE, ordinal, result));
    }
  }
  return BERTH_OK;
}

static berth_status tie_in_place(hlo_lowering *state, int32_t step, uint8_t *marks) {
  const hlo_instruction *instruction = hlo_of_step(state, step);
  for (int32_t ordinal = 0; ordinal < state->program->steps.at[step].slots.count; ordinal++) {
    hlo_alias pair;
    if (!berth_hlo_in_place(state->module, state->target, instruction, ordinal, &pair)) continue;
    if (instruction->wrapped == HLO_FUSION) {
      BERTH_TRY(berth_hlo_check_in_place(state->module, state->target,
                                         state->numbering->instructions.at[step], ordinal, marks,
                                         state->error));
    }
    BERTH_TRY(tie(state, BERTH_TIE_IN_PLACE, step, pair.operand, pair.input,
                  value_of(state->program, step, ordinal)));
  }
  return BERTH_OK;
}

static berth_status tie_donations(hlo_lowering *state) {
  const berth_module *module = state->module;
  const hlo_computation *entry = hlo_entry(module);
  berth_program *program = state->program;
  int32_t root = program->regions.at[0].root;
  BERTH_EACH(at, module->donations) {
    hlo_alias donation = module->aliases.at[at];
    int32_t parameter = hlo_parameter(module, entry, donation.operand);
    int32_t donated = hlo_value_at(state, parameter, donation.input);
    berth_value *value = &program->values.at[donated];
    int64_t needed =
        berth_hlo_size(module, hlo_at(module, entry->root)->shape + donation.output, state->target);
    if (value->roles & BERTH_ROLE_DONATED) {
      return hlo_fail(module, parameter, state->error, BERTH_INVALID_INPUT,
                      "'%s' is donated to two outputs",
                      berth_hlo_label(module, parameter, donation.input).text);
    }
    if (needed > value->size) {
      return hlo_fail(module, parameter, state->error, BERTH_INVALID_INPUT,
                      "'%s' has %" PRId64 " bytes, but is donated to an output of %" PRId64,
                      berth_hlo_label(module, parameter, donation.input).text, value->size, needed);
    }
    value->roles ^= BERTH_ROLE_READ_ONLY | BERTH_ROLE_DONATED;
    BERTH_TRY(tie(state, BERTH_TIE_RESULT, root, BERTH_NONE, donation.output, donated));
  }
  BERTH_EACH(slot, program->steps.at[root].slots)
  program->values.at[program->slots.at[slot]].roles |= BERTH_ROLE_OUTPUT;
  return BERTH_OK;
}

berth_status berth_hlo_aliasing(hlo_lowering *state) {
  uint8_t *marks;
  BERTH_ALLOC(state->scratch, marks, state->module->instructions.count);
  for (int32_t step = 0; step < state->program->steps.count; step++) {
    berth_step_kind kind = state->program->steps.at[step].kind;
    if (kind == BERTH_STEP_LOOP || kind == BERTH_STEP_BRANCH) {
      BERTH_TRY(tie_merge(state, step));
    } else if (kind == BERTH_STEP_COMPUTE || kind == BERTH_STEP_COPY || kind == BERTH_STEP_ASYNC) {
      BERTH_TRY(tie_in_place(state, step, marks));
    }
  }
  return tie_donations(state);
}
