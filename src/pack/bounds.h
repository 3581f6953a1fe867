/* The state of the exact search: a lower bound on each offset, and what failures have taught.
 *
 * The one decision is to *place* an item: at its bound, below all its unplaced neighbours, whose
 * bounds then rise to its top. A failure is explained by a *nogood*: a set of bounds that cannot
 * all hold. Walking back, the nogood is rewritten in terms of earlier bounds, past every decision
 * that it does not depend on. At the first that it does, it shows that one of the neighbours in it
 * must go below the item, which *lifts* the item's bound to the lowest of their tops. That is the
 * "not-first" rule of disjunctive scheduling, with the clause learning of SAT solvers. Nogoods hold
 * for every placement, so they outlive restarts and prune states that are reached in another way.
 *
 * Raised pieces can interlock, so that neither of two items is below the other. With them a
 * placement that is found is valid, but a failure proves nothing. */
#ifndef BERTH_PACK_BOUNDS_H
#define BERTH_PACK_BOUNDS_H

#include "base/sort.h"
#include "pack/pins.h"

/* The key of a placed item, and the floor of a section that has no other. */
static constexpr int64_t BERTH_DONE = INT64_MAX;

typedef struct berth_span {
  int32_t item, lower, upper;
} berth_span;

/* An item's offset is at least `value`. On the trail of floors, `index` is a section. */
typedef struct berth_bound {
  int64_t value;
  int32_t index;
} berth_bound;

/* It is on the list of one item whose bound in it does not hold yet. */
typedef struct berth_nogood {
  int64_t watched_value;
  int32_t next;
  berth_range bounds;
  bool used;
} berth_nogood;

typedef struct berth_step {
  int32_t item;
  int32_t reason; /* The nogood behind a lift; BERTH_NONE for a placement. */
  int32_t low_mark, floor_mark;
} berth_step;

typedef struct berth_bounds {
  berth_arena *arena;
  const berth_model *model;
  berth_obstacles obstacles;
  int64_t work;

  /* For each item. */
  int64_t *lows;      /* Its bound; once it is placed, its offset. */
  int64_t *keys;      /* Its bound, or BERTH_DONE. */
  int64_t *root_lows; /* Its bound before any decision. */
  int64_t *ceilings;  /* Its highest offset. */
  int64_t *heights;   /* The end of all its pieces, or 0 if they differ. */
  int64_t *needs;     /* Its bound in the nogood being built, or 0. */
  int32_t *watchers;
  float *activity; /* The nogoods that it has been in. */

  /* For each section. */
  int64_t *floors;    /* The lowest key in it. */
  int64_t *limits;    /* The highest floor that leaves room for its unplaced pieces. */
  int32_t *witnesses; /* An item whose key was the floor. */
  int32_t *crossings; /* Unplaced items that last from the section before into it. */
  float *weights;     /* The times that it has run out of room. */
  int32_t *first_span;
  berth_buckets live;
  berth_span *spans; /* The pieces, by start. */

  BERTH_VECTOR(berth_step) steps;
  BERTH_VECTOR(berth_bound) old_lows, old_floors, nogood_bounds;
  BERTH_VECTOR(berth_nogood) nogoods;
  int32_t *needed, needed_count; /* The items that have, or had, a need. */
  bool *listed;
  bool failed; /* Once a call returns with this set, there is no placement. */
  int64_t failures;
} berth_bounds;

berth_status berth_bounds_init(berth_bounds *bounds, berth_arena *arena, const berth_model *model,
                               int64_t capacity);

/* Places an item that has no unplaced neighbour with a lower bound. If that fails, backs up to a
 * state that has not failed. */
berth_status berth_bounds_place(berth_bounds *bounds, int32_t item);

/* Makes the decisions so far permanent. */
void berth_bounds_commit(berth_bounds *bounds);

/* Takes back all decisions that are not permanent, and keeps at most `keep` nogoods. */
void berth_bounds_restart(berth_bounds *bounds, int32_t keep);

#endif
