/* XLA's tests of whether one more copy may be made, for one direction.
 *
 * A copy (start, end) is queued after step `start` and needed by step `end`, and so overlaps the
 * steps strictly between them. */
#ifndef BERTH_TIER_ADMISSION_H
#define BERTH_TIER_ADMISSION_H

#include "base/arena.h"
#include "base/numbers.h"

typedef struct tier_copy {
  int32_t start, end;
  double demand;
  double finish; /* How much of the steps' resource has passed when it is through. */
  bool pending;  /* It belongs to the buffer being decided. */
} tier_copy;

typedef struct tier_queue {
  berth_arena *arena;
  int32_t limit; /* BERTH_NONE for none. */
  bool ordered;  /* Apply the ordering test. */
  const double
      *resource; /* By step: the resource of all before it. NULL turns the bandwidth model off. */
  BERTH_VECTOR(tier_copy) copies; /* By start, and then oldest first. */
  int32_t pending, pending_from;  /* How many are pending, and the earliest start among them. */
  int32_t longest;                /* No copy is longer. */
} tier_queue;

bool berth_queue_admits(const tier_queue *queue, int32_t start, int32_t end, double demand);

/* The copy is pending until it is committed or undone. */
berth_status berth_queue_add(tier_queue *queue, int32_t start, int32_t end, double demand);
void berth_queue_commit(tier_queue *queue);
void berth_queue_undo(tier_queue *queue);

/* Takes out a committed copy. */
void berth_queue_remove(tier_queue *queue, int32_t start, int32_t end);

#endif
