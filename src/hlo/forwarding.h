/* Which parts of a result are an operand's values, passed on. All other parts are new. */
#ifndef BERTH_HLO_FORWARDING_H
#define BERTH_HLO_FORWARDING_H

#include "hlo/module.h"

/* The subshape at ordinal `input` of the instruction `source` appears at ordinal `output`. The
 * source is an operand, or the root of a callee. An ordinal is BERTH_NONE if the shape lacks it. */
typedef struct hlo_route {
  int32_t output, source, input;
  bool arrays_only; /* The tuples among them get new tables. */
} hlo_route;

/* Route k of an instruction, or false if it has no more. Loops and branches have none: their
 * results are phis. The instruction has as many operands and callees as its opcode needs. */
bool berth_hlo_route(const berth_module *module, const hlo_instruction *instruction, int32_t k,
                     hlo_route *out);

/* Whether it starts a cross-program prefetch, whose copy is still there from the last run. */
bool berth_hlo_preloads(const berth_module *module, const hlo_instruction *instruction);

bool berth_hlo_is_paired(const hlo_instruction *instruction, hlo_phase phase);

/* The start that a `done` ends, or BERTH_NONE if it is no done or gets its operand some other way.
 */
int32_t berth_hlo_start_of(const berth_module *module, const hlo_instruction *done);

/* The ordinals of a start's result that are not to be read before its done; none of any other. */
berth_range berth_hlo_arriving(const berth_module *module, const hlo_instruction *start);

/* Moves to the instruction whose result this slot is, and tells whether that is a start or an
 * update. Such a slot belongs to the work in flight, and nothing else can stand in for it. */
bool berth_hlo_in_flight(const berth_module *module, int32_t *instruction, int32_t *ordinal);

#endif
