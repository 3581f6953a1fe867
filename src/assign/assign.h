/* A program and an order, to allocations and offsets. */
#ifndef BERTH_ASSIGN_ASSIGN_H
#define BERTH_ASSIGN_ASSIGN_H

#include "base/threads.h"
#include "program/placement.h"

typedef struct berth_assign_goal {
  berth_heap_algorithm heap;
  const berth_budget *budget;
  int64_t most_useful; /* If the bound on working bytes is higher, the placement is left empty. */
  const int64_t
      *fast_offsets; /* By group, if the temporaries in fast memory have theirs already. */
} berth_assign_goal;

/* The program needs no copies in `order`; null is the given one. The placement lives in `arena`. */
berth_status berth_assign(const berth_program *program, const int32_t *order,
                          const berth_assign_goal *goal, berth_arena *arena, berth_placement *out);

#endif
