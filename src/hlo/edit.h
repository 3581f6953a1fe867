/* Applying a stage's edits, or its order, to the module. The numbering is stale afterwards. */
#ifndef BERTH_HLO_EDIT_H
#define BERTH_HLO_EDIT_H

#include "hlo/calls.h"
#include "program/edit.h"

/* Sets each edit's `made` to the instruction that it added. `order` is the one that the module has
 * been given since it was numbered, or null. */
berth_status berth_hlo_apply(berth_module *module, const hlo_numbering *numbering,
                             const int32_t *order, berth_edits *edits, berth_arena *scratch);

berth_status berth_hlo_reorder(berth_module *module, const hlo_numbering *numbering,
                               const int32_t *order);

#endif
