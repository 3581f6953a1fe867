/* XLA's tests of whether one more copy may be made, for one direction.
 *
 * A copy (start, end) is queued after step `start` and needed by step `end`, and so overlaps the
 * steps strictly between them. */
#ifndef BERTH_TIER_ADMISSION_H
#define BERTH_TIER_ADMISSION_H

#include "base/numbers.h"
#include "base/tree.h"

typedef struct tier_copy {
  int32_t start, end;
  int32_t serial;         /* Ascends among those with one start. */
  int32_t previous, next; /* By start, and then oldest first. */
  double demand;
  double finish; /* How much of the steps' resource has passed when it is through. */
  bool pending;  /* It belongs to the buffer being decided. */
} tier_copy;

/* A reach that keeps a test's work bounded, and that only copies in flight by the hundred exceed.
 */
enum { TIER_REACH = 512 };

typedef struct tier_queue {
  berth_arena *arena;
  int32_t limit; /* BERTH_NONE for none. */
  bool ordered;  /* Apply the ordering test. */
  const double
      *resource; /* By step: the resource of all before it. Null turns the bandwidth model off. */
  int32_t
      reach; /* A copy is refused if deciding takes a look at this many others; 0 for no limit. */
  int64_t work; /* Copies looked at so far. */
  BERTH_VECTOR(tier_copy) copies;
  int32_t first, vacant; /* 1 + the head of the list, and of the unused entries. */
  berth_trees trees;
  int32_t root;
  berth_indices pending;
  int32_t longest; /* No copy is longer. */
} tier_queue;

bool berth_queue_admits(tier_queue *queue, int32_t start, int32_t end, double demand);

/* The copy is pending until it is committed or undone. */
berth_status berth_queue_add(tier_queue *queue, int32_t start, int32_t end, double demand);
void berth_queue_commit(tier_queue *queue);
void berth_queue_undo(tier_queue *queue);

/* Takes out a committed copy. */
void berth_queue_remove(tier_queue *queue, int32_t start, int32_t end);

void berth_queue_release(tier_queue *queue);

#endif
