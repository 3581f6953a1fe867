/* Bytes held over time: adding to a span, and the most during one, each in O(log n). */
#ifndef BERTH_TIER_LOAD_H
#define BERTH_TIER_LOAD_H

#include "program/timeline.h"

/* A node's `peak` includes its own `added`, and not its ancestors'. */
typedef struct tier_load {
  int32_t leaves;
  int64_t *added, *peak;
} tier_load;

berth_status berth_load_init(tier_load *load, int32_t length, berth_arena *arena);
void berth_load_clear(tier_load *load);
void berth_load_add(tier_load *load, berth_span span, int64_t bytes);

/* The span is not empty. */
int64_t berth_load_peak(const tier_load *load, berth_span span);

/* The first time from `first` on with at least `bytes`. There must be one. */
int32_t berth_load_find(const tier_load *load, int32_t first, int64_t bytes);

#endif
