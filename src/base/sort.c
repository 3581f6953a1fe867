#include "base/sort.h"

#include <string.h>

enum { FEW = 48, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void insertion_sort(berth_keyed *items, int32_t count) {
  for (int32_t i = 1; i < count; i++) {
    berth_keyed moved = items[i];
    int32_t at = i;
    for (; at > 0 && items[at - 1].key > moved.key; at--) items[at] = items[at - 1];
    items[at] = moved;
  }
}

static void radix_pass(const berth_keyed *from, berth_keyed *to, int32_t count, uint64_t least,
                       int shift) {
  int32_t starts[DIGITS + 1] = {};
  for (int32_t i = 0; i < count; i++)
    starts[(((uint64_t)from[i].key - least) >> shift) % DIGITS + 1]++;
  for (int digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
  for (int32_t i = 0; i < count; i++) {
    to[starts[(((uint64_t)from[i].key - least) >> shift) % DIGITS]++] = from[i];
  }
}

berth_status berth_sort(berth_arena *arena, berth_keyed *items, int32_t count) {
  if (count <= FEW) {
    insertion_sort(items, count);
    return BERTH_OK;
  }
  int64_t least = items[0].key;
  bool sorted = true;
  for (int32_t i = 1; i < count; i++) {
    sorted &= items[i - 1].key <= items[i].key;
    if (items[i].key < least) least = items[i].key;
  }
  if (sorted) return BERTH_OK;
  uint64_t varying = 0;
  for (int32_t i = 0; i < count; i++) varying |= (uint64_t)items[i].key - (uint64_t)least;

  berth_keyed *spare = berth_arena_resize(arena, nullptr, (size_t)count, sizeof *spare);
  if (!spare) return BERTH_NO_MEMORY;
  berth_keyed *from = items, *to = spare;
  while (varying) {
    int shift = __builtin_ctzll(varying);
    radix_pass(from, to, count, (uint64_t)least, shift);
    varying &= ~((uint64_t)(DIGITS - 1) << shift);
    berth_keyed *filled = to;
    to = from;
    from = filled;
  }
  if (from != items) memcpy(items, from, (size_t)count * sizeof *items);
  berth_arena_free(arena, spare);
  return BERTH_OK;
}

int32_t berth_first_with_key(const berth_keyed *items, int32_t count, int64_t key) {
  int32_t low = 0;
  while (low < count) {
    int32_t middle = low + (count - low) / 2;
    if (items[middle].key < key) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

static int32_t key_of(const int32_t *keys, size_t stride, int32_t item) {
  return keys[(size_t)item * (stride / sizeof *keys)];
}

berth_status berth_bucket(berth_arena *arena, const int32_t *keys, size_t stride, int32_t count,
                          int32_t key_count, berth_buckets *out) {
  BERTH_ALLOC(arena, out->starts, key_count + 2);
  int32_t *next = out->starts + 1;
  for (int32_t item = 0; item < count; item++) {
    int32_t key = key_of(keys, stride, item);
    if (key >= 0) next[key + 1]++;
  }
  for (int32_t key = 0; key < key_count; key++) next[key + 1] += next[key];
  BERTH_ALLOC(arena, out->items, next[key_count]);
  for (int32_t item = 0; item < count; item++) {
    int32_t key = key_of(keys, stride, item);
    if (key >= 0) out->items[next[key]++] = item;
  }
  return BERTH_OK;
}
