/* Hash maps from strings to indices. The keys are borrowed, and must outlive the map. */
#ifndef BERTH_BASE_MAP_H
#define BERTH_BASE_MAP_H

#include <string.h>

#include "base/arena.h"

/* Borrowed text, not terminated. */
typedef struct berth_string {
  const char *data;
  int32_t size;
} berth_string;

/* The two arguments of a "%.*s" in a message, which long names must not crowd. */
#define BERTH_SHOW(string) ((string).size < 120 ? (int)(string).size : 120), (string).data

static inline berth_string berth_string_of(const char *text) {
  return (berth_string){text, (int32_t)strlen(text)};
}

static inline bool berth_string_equal(berth_string a, berth_string b) {
  return a.size == b.size && memcmp(a.data, b.data, (size_t)a.size) == 0;
}

static inline bool berth_string_is(berth_string a, const char *text) {
  return berth_string_equal(a, berth_string_of(text));
}

/* The bytes of UTF-8's byte-order mark, if the text starts with one. */
static inline int32_t berth_mark_size(const char *text, size_t size) {
  return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

typedef struct berth_map_entry {
  const char *data;
  int32_t size, item;
} berth_map_entry;

typedef struct berth_map_slot {
  uint32_t hash;
  int32_t entry; /* Counted from 1. */
} berth_map_slot;

/* All zeros but for the arena is an empty map. */
typedef struct berth_map {
  berth_arena *arena;
  BERTH_VECTOR(berth_map_entry) entries;
  berth_map_slot *slots;
  uint32_t slot_count;
} berth_map;

/* The key's item, or BERTH_NONE. */
int32_t berth_map_get(const berth_map *map, berth_string key);

/* Adds the key unless it is present. *out_item is the key's item either way. */
berth_status berth_map_add(berth_map *map, berth_string key, int32_t item, int32_t *out_item);

/* Empties the map in constant time, keeping its memory. */
void berth_map_clear(berth_map *map);

#endif
