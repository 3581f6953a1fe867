/* The outputs that must be written over an operand. */
#ifndef BERTH_HLO_IN_PLACE_H
#define BERTH_HLO_IN_PLACE_H

#include "hlo/module.h"

/* The ordinal of an instruction's own result: element 1 of a start, otherwise all of it. */
int32_t berth_hlo_result_ordinal(const berth_module *module, const hlo_instruction *instruction);

bool berth_hlo_permutes_in_place(const berth_module *module, const hlo_instruction *permute);

/* Which operand the output at this ordinal updates in place, if any. */
bool berth_hlo_in_place(const berth_module *module, berth_target target,
                        const hlo_instruction *user, int32_t output, hlo_alias *out);

/* Follows *ordinal of *instruction back through tuples and bitcasts, to where it is made. */
void berth_hlo_trace(const berth_module *module, berth_target target, int32_t *instruction,
                     int32_t *ordinal);

/* Refuses a fusion that updates an operand in place while the update, or another output, reads
 * that place reversed, transposed or shifted, which no copy outside it can cure. `marks` is
 * scratch, one for each instruction.
 */
berth_status berth_hlo_check_in_place(const berth_module *module, berth_target target,
                                      int32_t fusion, int32_t output, uint8_t *marks,
                                      berth_error *error);

/* The aliases that an instruction declares for one output, in `aliases`. */
berth_range berth_hlo_aliases_of(const berth_module *module, const hlo_instruction *user,
                                 int32_t output);

#endif
