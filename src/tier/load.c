#include "tier/load.h"

berth_status berth_load_init(tier_load *load, int32_t length, berth_arena *arena) {
  for (load->leaves = 2; load->leaves < length + 2;) load->leaves *= 2;
  BERTH_ALLOC(arena, load->added, 2 * (size_t)load->leaves);
  BERTH_ALLOC(arena, load->peak, 2 * (size_t)load->leaves);
  return BERTH_OK;
}

void berth_load_clear(tier_load *load) {
  memset(load->added, 0, 2 * (size_t)load->leaves * sizeof *load->added);
  memset(load->peak, 0, 2 * (size_t)load->leaves * sizeof *load->peak);
}

static void refresh(tier_load *load, int32_t node) {
  load->peak[node] = load->added[node] + berth_max(load->peak[2 * node], load->peak[2 * node + 1]);
}

/* Time t is leaf t + 1. Both functions climb from the leaves just outside the span. */
void berth_load_add(tier_load *load, berth_span span, int64_t bytes) {
  if (span.lower >= span.upper) return;
  int32_t left = load->leaves + span.lower, right = load->leaves + span.upper + 1;
  while (left / 2 != right / 2) {
    if (left % 2 == 0) load->added[left + 1] += bytes, load->peak[left + 1] += bytes;
    if (right % 2 == 1) load->added[right - 1] += bytes, load->peak[right - 1] += bytes;
    refresh(load, left /= 2);
    refresh(load, right /= 2);
  }
  while (left /= 2) refresh(load, left);
}

int64_t berth_load_peak(const tier_load *load, berth_span span) {
  int32_t left = load->leaves + span.lower, right = load->leaves + span.upper + 1;
  int64_t left_peak = -BERTH_MAX_BYTES, right_peak = -BERTH_MAX_BYTES;
  while (left / 2 != right / 2) {
    if (left % 2 == 0) left_peak = berth_max(left_peak, load->peak[left + 1]);
    if (right % 2 == 1) right_peak = berth_max(right_peak, load->peak[right - 1]);
    left_peak += load->added[left /= 2];
    right_peak += load->added[right /= 2];
  }
  int64_t peak = berth_max(left_peak, right_peak);
  while (left /= 2) peak += load->added[left];
  return peak;
}

/* Node `node` covers the leaves [low, low + count). Recursion is as deep as the tree. */
static int32_t find_below(const tier_load *load, int32_t node, int32_t low, int32_t count,
                          int32_t first, int64_t bytes) {
  if (low + count <= first || load->peak[node] < bytes) return BERTH_NONE;
  if (count == 1) return low;
  bytes -= load->added[node];
  int32_t left = find_below(load, 2 * node, low, count / 2, first, bytes);
  return left != BERTH_NONE
             ? left
             : find_below(load, 2 * node + 1, low + count / 2, count / 2, first, bytes);
}

int32_t berth_load_find(const tier_load *load, int32_t first, int64_t bytes) {
  return find_below(load, 1, 0, load->leaves, first + 1, bytes) - 1;
}
