/* A program to an order, and the placement for it. */
#ifndef BERTH_SCHEDULE_SCHEDULE_H
#define BERTH_SCHEDULE_SCHEDULE_H

#include "base/threads.h"
#include "program/placement.h"

/* An order close to the given one in which fewer values are read after they would be overwritten.
 * null if there is nothing to move. */
berth_status berth_order_to_avoid_copies(const berth_program *program, berth_arena *arena,
                                         int32_t **out_order);

typedef struct berth_schedule_goal {
  berth_schedule schedule; /* Not BERTH_SCHEDULE_DEFAULT. */
  berth_heap_algorithm heap;
  const berth_budget *budget;
  int64_t memory_limit; /* On the total bytes, if positive. */
} berth_schedule_goal;

typedef struct berth_scheduled {
  int32_t *order; /* Null for the given one. */
  berth_placement placement;
  int64_t any_order_bound; /* On the working bytes; BERTH_NONE at effort 0. */
} berth_scheduled;

/* The program's given order must need no copies. The result lives in `arena`. */
berth_status berth_schedule_program(const berth_program *program, const berth_schedule_goal *goal,
                                    berth_arena *arena, berth_scheduled *out);

#endif
