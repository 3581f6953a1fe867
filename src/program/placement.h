/* Where values go: the result of assignment. */
#ifndef BERTH_PROGRAM_PLACEMENT_H
#define BERTH_PROGRAM_PLACEMENT_H

#include "program/program.h"

typedef BERTH_VECTOR(berth_allocation) berth_allocations;

typedef struct berth_placement {
  berth_allocations allocations;
  int32_t *allocation;   /* By value. */
  int64_t *offset;       /* By value. */
  int64_t lower_bound;   /* On the working bytes of any placement for this order. */
  int64_t critical_size; /* The groups of at least this size decide that bound. */
} berth_placement;

static inline int64_t berth_bytes_of_kind(const berth_allocations *allocations,
                                          berth_allocation_kind kind) {
  int64_t total = 0;
  for (int32_t i = 0; i < allocations->count; i++)
    total += allocations->at[i].kind == kind ? allocations->at[i].size : 0;
  return total;
}

static inline int64_t berth_working_bytes(const berth_allocations *allocations) {
  return berth_bytes_of_kind(allocations, BERTH_ALLOCATION_TEMP) +
         berth_bytes_of_kind(allocations, BERTH_ALLOCATION_OUTPUT);
}

static inline int64_t berth_fast_bytes(const berth_allocations *allocations) {
  int64_t total = 0;
  for (int32_t i = 0; i < allocations->count; i++)
    total += allocations->at[i].memory_space == BERTH_FAST_SPACE ? allocations->at[i].size : 0;
  return total;
}

static inline int64_t berth_total_bytes(const berth_allocations *allocations) {
  int64_t total = 0;
  for (int32_t i = 0; i < allocations->count; i++) total += allocations->at[i].size;
  return total;
}

#endif
