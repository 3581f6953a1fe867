/* What the two ways of assigning share. */
#ifndef BERTH_ASSIGN_JOB_H
#define BERTH_ASSIGN_JOB_H

#include "base/threads.h"
#include "program/placement.h"
#include "program/timeline.h"

/* One memory space: its temp allocation, and the groups in it that have bytes to write. */
typedef struct berth_space {
  int32_t number;
  int32_t temp;          /* The allocation. It is dropped if nothing ends up in it. */
  berth_range groups;    /* In `by_space`; largest first. */
  int64_t least_temp;    /* A lower bound on its size, */
  int64_t critical_size; /* which the groups of at least this size give. */
} berth_space;

typedef struct berth_job {
  const berth_program *program;
  berth_arena *scratch;
  berth_timeline timeline;
  berth_liveness liveness;
  berth_occupancy occupancy;
  int32_t *async_ends;
  berth_allocations allocations;
  int32_t *home; /* By group: the allocation made for an argument, constant or output in it. */
  berth_keyed *by_space;
  BERTH_VECTOR(berth_space) spaces;
} berth_job;

/* Where each group goes, and how large that makes each space's temp allocation. */
typedef struct berth_layout {
  int32_t *allocation;
  int64_t *offset;
  int64_t *temp_size;
} berth_layout;

/* Whether the planner may choose this reuse, and its input dies there in this order. */
bool berth_may_take_over(const berth_job *job, const berth_reuse *reuse);

/* Sets `least_temp` of each space. */
berth_status berth_bound_spaces(berth_job *job);

/* Each of these moves the groups that have no home, which start in their temp allocation. */

/* XLA's procedure: one temporary at a time in each idle output, and a heap for the rest. Given
 * a size `to_beat` for each space, it may give a space up and leave it at least that large. */
berth_status berth_lay_out_like_xla(const berth_job *job, berth_heap_algorithm heap,
                                    const int64_t *to_beat, berth_arena *scratch,
                                    berth_layout *layout);

/* Outputs, donated arguments and the heap as one address space. */
berth_status berth_lay_out_packed(const berth_job *job, const berth_budget *budget,
                                  berth_arena *scratch, berth_layout *layout);

/* The first part of XLA's procedure. Sets layout->allocation of the groups that it parks. */
berth_status berth_park(const berth_job *job, const berth_live_range *ranges, berth_arena *scratch,
                        berth_layout *layout);

#endif
