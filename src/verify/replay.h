/* The verifier: it runs a module on symbols under a plan, and fails when a read finds that its
 * symbol has been overwritten.
 *
 * It knows nothing of values, groups or live ranges, and follows tuples and calls by itself. With
 * the planner it shares only the parsed module and the rules on what one instruction may overwrite.
 */
#ifndef BERTH_VERIFY_REPLAY_H
#define BERTH_VERIFY_REPLAY_H

#include "hlo/calls.h"
#include "program/placement.h"

/* What a plan says. */
typedef struct berth_claim {
  berth_target target;
  int64_t alignment;
  berth_allocations allocations;
  int32_t *order;      /* Null for the module's; otherwise a permutation of each region's steps. */
  berth_place *places; /* By slot. The allocation is BERTH_NONE where none is listed. */
  berth_fast_memory fast_memory; /* Its capacity and its limits on copies count. */
  bool from_xla; /* It may use all the sharing that its backend allows, and its own spaces. */
} berth_claim;

/* The module is flat and valid. Gives BERTH_INVALID_PLAN if the claim is wrong. */
berth_status berth_verify(const berth_module *module, const hlo_numbering *numbering,
                          const berth_claim *claim, berth_arena *scratch, berth_error *error);

/* The part of that which is about the fast memory's capacity and copies. It needs no places. */
berth_status berth_verify_fast_memory(const berth_module *module, const hlo_numbering *numbering,
                                      const berth_claim *claim, berth_arena *scratch,
                                      berth_error *error);

#endif
