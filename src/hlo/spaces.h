/* Changing the memory space that shapes name. */
#ifndef BERTH_HLO_SPACES_H
#define BERTH_HLO_SPACES_H

#include "hlo/calls.h"
#include "program/program.h"

/* The array shape `shape` in another space. The module is its own. */
berth_status berth_hlo_in_space(berth_module *module, int32_t shape, int32_t space, int32_t *out);

/* Makes every position name the space that its value has in `program`. Those that are
 * `moved`, which is by value and may be null, go to fast memory. */
berth_status berth_hlo_mark_spaces(berth_module *module, const hlo_numbering *numbering,
                                   const berth_program *program, const bool *moved,
                                   berth_arena *scratch);

#endif
