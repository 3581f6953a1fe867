/* The highest address in use over time: raising a span, and the most during one, each in O(log n).
 */
#ifndef BERTH_TIER_HEIGHTS_H
#define BERTH_TIER_HEIGHTS_H

#include "program/timeline.h"

typedef struct tier_heights {
  int32_t length;
  int64_t *throughout,
      *somewhere; /* By node: a height that all its times reach, and that one does. */
} tier_heights;

berth_status berth_heights_init(tier_heights *heights, int32_t length, berth_arena *arena);

/* The spans are not empty. */
void berth_heights_raise(tier_heights *heights, berth_span span, int64_t height);
int64_t berth_heights_most(const tier_heights *heights, berth_span span);

#endif
