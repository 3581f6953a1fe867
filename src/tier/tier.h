/* Which values spend which parts of their lives in fast memory, and the copies that move them. */
#ifndef BERTH_TIER_TIER_H
#define BERTH_TIER_TIER_H

#include "base/threads.h"
#include "program/edit.h"

/* An offset in the fast memory's temp allocation. */
typedef struct berth_preset {
  int32_t value; /* The program's, or BERTH_NONE for what the edit `edit` makes. */
  int32_t edit;
  int64_t offset;
} berth_preset;

typedef struct berth_tiers {
  berth_edits edits;
  BERTH_VECTOR(berth_preset) presets; /* Each value with one moves to fast memory. */
  double lower_bound_seconds;
  bool crowded; /* The program's own values need all the room, so there are no presets. */
} berth_tiers;

typedef struct berth_tier_goal {
  berth_fast_memory memory; /* With the picker's bounds filled in. */
  berth_machine machine;
  const berth_budget *budget;
  double share;        /* Of the room that the program leaves: how much may be used. */
  bool one_of_several; /* Other searches follow or went before, so this one gets half the work. */
} berth_tier_goal;

/* Loop state that is an output or a donated argument is bound to slow memory. These are the copies
 * that would part the two, where the loops move enough bytes to pay for them. */
berth_status berth_copies_to_free_state(const berth_program *program, const berth_tier_goal *goal,
                                        berth_arena *arena, berth_edits *out);

/* For the given order. The result lives in `arena`. */
berth_status berth_assign_tiers(const berth_program *program, const berth_tier_goal *goal,
                                berth_arena *arena, berth_tiers *out);

#endif
