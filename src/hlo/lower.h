/* From a module to the neutral program. */
#ifndef BERTH_HLO_LOWER_H
#define BERTH_HLO_LOWER_H

#include "hlo/calls.h"
#include "program/program.h"

/* The module is flat and valid. The program lives in `arena`, and borrows the module's text. */
berth_status berth_hlo_lower(const berth_module *module, const hlo_numbering *numbering,
                             berth_target target, int32_t alignment, berth_arena *arena,
                             berth_program *out, berth_error *error);

/* ---- The passes of berth_hlo_lower, in order ---- */

typedef struct hlo_lowering {
  const berth_module *module;
  const hlo_numbering *numbering;
  berth_target target;
  berth_arena *arena, *scratch;
  berth_program *program;
  berth_error *error;
  hlo_call_graph graph;
} hlo_lowering;

static inline const hlo_instruction *hlo_of_step(const hlo_lowering *state, int32_t step) {
  return hlo_at(state->module, state->numbering->instructions.at[step]);
}

/* The value at an ordinal of a planned instruction. */
static inline int32_t hlo_value_at(const hlo_lowering *state, int32_t instruction,
                                   int32_t ordinal) {
  return state->program->slots.at[hlo_first_slot(state->numbering, instruction) + ordinal];
}

/* Refuses a read of what asynchronous work has yet to deliver. */
berth_status berth_hlo_check_arrivals(const hlo_lowering *lowering);

/* Values and slots. */
berth_status berth_hlo_dataflow(hlo_lowering *lowering);

/* Ties, and the roles of arguments and outputs. */
berth_status berth_hlo_aliasing(hlo_lowering *state);

/* Uses, and a verdict on reusing each. */
berth_status berth_hlo_uses(hlo_lowering *lowering);

/* The bytes that each step moves. */
berth_status berth_hlo_traffic(hlo_lowering *state);

#endif
