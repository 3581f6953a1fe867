/* Stable sorting in linear time. For several keys, sort by the least significant first. */
#ifndef BERTH_BASE_SORT_H
#define BERTH_BASE_SORT_H

#include "base/arena.h"

typedef struct berth_keyed {
  int64_t key;
  int32_t item;
} berth_keyed;

/* A key that sorts as the number does. */
static inline int64_t berth_key_of(double number) {
  union {
    double number;
    int64_t bits;
  } both = {number};
  return both.bits < 0 ? INT64_MIN - both.bits : both.bits;
}

/* Ascending by key. Scratch space is taken from `arena` and given back. */
berth_status berth_sort(berth_arena *arena, berth_keyed *items, int32_t count);

/* The first of sorted items whose key is at least `key`, or `count`. */
int32_t berth_first_with_key(const berth_keyed *items, int32_t count, int64_t key);

/* The items with key k are items[starts[k]] up to items[starts[k + 1]], in ascending order. */
typedef struct berth_buckets {
  int32_t *starts, *items;
} berth_buckets;

/* Groups 0..count-1 by a key below `key_count`. The keys are `stride` bytes apart, so that they
 * can be a field of an array of structs. Items with a negative key are left out. */
berth_status berth_bucket(berth_arena *arena, const int32_t *keys, size_t stride, int32_t count,
                          int32_t key_count, berth_buckets *out);

#define BERTH_EACH_IN_BUCKET(item, buckets, key)                                               \
  for (int32_t item##_at = (buckets).starts[key], item;                                        \
       item##_at < (buckets).starts[(key) + 1] && ((item) = (buckets).items[item##_at], true); \
       item##_at++)

#endif
