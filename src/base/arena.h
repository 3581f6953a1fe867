/* Arenas, and vectors that grow in them.
 *
 * An arena owns its blocks and frees what is left of them at once. Each block is a separate
 * allocation, since berth's data are a few large arrays: they can grow in place, and sanitizers
 * see their bounds. An arena belongs to one thread at a time, and may be moved by assignment. */
#ifndef BERTH_BASE_ARENA_H
#define BERTH_BASE_ARENA_H

#include "base/error.h"

typedef struct berth_block berth_block;

typedef struct berth_arena {
  berth_allocator allocator;
  berth_block *blocks;
} berth_arena;

/* An empty arena. `allocator` may be null, and is copied. */
berth_arena berth_arena_make(const berth_allocator *allocator);

/* Frees every block. The arena may itself live in one of them; if not, it stays usable. */
void berth_arena_release(berth_arena *arena);

/* Moves every block of `from`, which has the same allocator, to `arena`. */
void berth_arena_adopt(berth_arena *arena, berth_arena *from);

/* A zeroed array, or null when memory runs out. `count` may be 0. */
void *berth_arena_alloc(berth_arena *arena, size_t count, size_t item_size);

/* Resizes `array`, which may be null, without zeroing. On failure it is left as it was. */
void *berth_arena_resize(berth_arena *arena, void *array, size_t count, size_t item_size);

/* Frees one array early. Accepts null. */
void berth_arena_free(berth_arena *arena, void *array);

/* Resizes `array` to hold at least `needed` items, with room to spare. Null on failure. */
void *berth_arena_grow(berth_arena *arena, void *array, int32_t *capacity, int64_t needed,
                       size_t item_size);

/* A vector; all zeros is an empty one. */
#define BERTH_VECTOR(type)   \
  struct {                   \
    type *at;                \
    int32_t count, capacity; \
  }

typedef BERTH_VECTOR(int32_t) berth_indices;

/* These three return BERTH_NO_MEMORY from the calling function when memory runs out. */

#define BERTH_ALLOC(arena, pointer, count)                                    \
  do {                                                                        \
    (pointer) = berth_arena_alloc(arena, (size_t)(count), sizeof *(pointer)); \
    if (!(pointer)) return BERTH_NO_MEMORY;                                   \
  } while (0)

/* Makes room for `more` items after the last. */
#define BERTH_RESERVE(arena, vector, more)                                                        \
  do {                                                                                            \
    int64_t needed_ = (int64_t)(vector).count + (int64_t)(more);                                  \
    if (needed_ > (vector).capacity || !(vector).at) {                                            \
      void *grown_ =                                                                              \
          berth_arena_grow(arena, (vector).at, &(vector).capacity, needed_, sizeof *(vector).at); \
      if (!grown_) return BERTH_NO_MEMORY;                                                        \
      (vector).at = grown_;                                                                       \
    }                                                                                             \
  } while (0)

#define BERTH_PUSH(arena, vector, ...)         \
  do {                                         \
    BERTH_RESERVE(arena, vector, 1);           \
    (vector).at[(vector).count] = __VA_ARGS__; \
    (vector).count++;                          \
  } while (0)

#endif
