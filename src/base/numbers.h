/* Small arithmetic, and seeded random numbers. */
#ifndef BERTH_BASE_NUMBERS_H
#define BERTH_BASE_NUMBERS_H

#include <stdint.h>

/* An absent index. */
enum { BERTH_NONE = -1 };

#define BERTH_COUNT(array) ((int32_t)(sizeof(array) / sizeof *(array)))

/* Readers refuse input whose aligned sizes add up to more, so later sums need no checks. */
static constexpr int64_t BERTH_MAX_BYTES = (int64_t)1 << 61;

/* Items [first, first + count) of some array. */
typedef struct berth_range {
  int32_t first, count;
} berth_range;

#define BERTH_EACH(index, range)                                             \
  for (int32_t index = (range).first, index##_end = (index) + (range).count; \
       (index) < index##_end; (index)++)

static inline int64_t berth_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t berth_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int32_t berth_min32(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t berth_max32(int32_t a, int32_t b) { return a > b ? a : b; }

/* `size` is not negative. The alignment need not be a power of two. */
static inline int64_t berth_align_up(int64_t size, int64_t alignment) {
  int64_t mask = alignment - 1;
  return (alignment & mask) ? (size + mask) / alignment * alignment : (size + mask) & ~mask;
}

/* SplitMix64 (Steele, Lea and Flood, 2014). Any state is a good seed. */
static inline uint64_t berth_random(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

/* In [0, bound). */
static inline int32_t berth_random_below(uint64_t *state, int32_t bound) {
  return (int32_t)((berth_random(state) >> 32) * (uint64_t)bound >> 32);
}

/* In [0, 1). */
static inline double berth_random_fraction(uint64_t *state) {
  return (double)(berth_random(state) >> 11) * 0x1p-53;
}

/* The representative of `item` in a union-find forest, with path halving. */
static inline int32_t berth_find(int32_t *parents, int32_t item) {
  while (parents[item] != item) item = parents[item] = parents[parents[item]];
  return item;
}

#endif
