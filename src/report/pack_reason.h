/* Saying why a problem cannot fit. */
#ifndef BERTH_REPORT_PACK_REASON_H
#define BERTH_REPORT_PACK_REASON_H

#include "pack/lower.h"
#include "pack/problem.h"

/* Writes the reason of a result whose lower bound is above `capacity`. Where the bytes live at one
 * time are too many by themselves, it names the fewest buffers that are. */
berth_status berth_explain_overflow(berth_arena *scratch, const berth_pack_problem *problem,
                                    const berth_lowered *lowered, int64_t capacity,
                                    berth_pack_result *result);

#endif
