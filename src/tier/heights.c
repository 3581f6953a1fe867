#include "tier/heights.h"

berth_status berth_heights_init(tier_heights *heights, int32_t length, berth_arena *arena) {
  for (heights->length = 1; heights->length < length;) heights->length *= 2;
  BERTH_ALLOC(arena, heights->throughout, 2 * (size_t)heights->length);
  BERTH_ALLOC(arena, heights->somewhere, 2 * (size_t)heights->length);
  return BERTH_OK;
}

/* Two spans meet if one holds the first time of the other. So each span is entered in the nodes
 * that make it up, and in the ancestors of its first time. */
void berth_heights_raise(tier_heights *heights, berth_span span, int64_t height) {
  int32_t low = heights->length + span.lower, high = heights->length + span.upper;
  for (int32_t node = low; node; node /= 2)
    heights->somewhere[node] = berth_max(heights->somewhere[node], height);
  for (; low < high; low = (low + 1) / 2, high /= 2) {
    if (low % 2) heights->throughout[low] = berth_max(heights->throughout[low], height);
    if (high % 2) heights->throughout[high - 1] = berth_max(heights->throughout[high - 1], height);
  }
}

int64_t berth_heights_most(const tier_heights *heights, berth_span span) {
  int32_t low = heights->length + span.lower, high = heights->length + span.upper;
  int64_t most = 0;
  for (int32_t node = low; node; node /= 2) most = berth_max(most, heights->throughout[node]);
  for (; low < high; low = (low + 1) / 2, high /= 2) {
    if (low % 2) most = berth_max(most, heights->somewhere[low]);
    if (high % 2) most = berth_max(most, heights->somewhere[high - 1]);
  }
  return most;
}
