/* Intervals to offsets. */
#ifndef BERTH_PACK_PACK_H
#define BERTH_PACK_PACK_H

#include "base/arena.h"
#include "base/numbers.h"
#include "base/threads.h"

/* During [lower, upper) an item occupies bytes [begin, end), counted from its offset. */
typedef struct berth_piece {
  int32_t lower, upper;
  int64_t begin, end;
} berth_piece;

/* What gets one offset: a buffer with its gaps, or several colocated ones. */
typedef struct berth_item {
  berth_range pieces; /* In time order, and disjoint in time. */
  int64_t size;       /* It reaches this far above its offset, for the height and the walls. */
  int64_t alignment;
  int64_t pin, hint; /* Offsets, or BERTH_NONE. */
} berth_item;

typedef struct berth_instance {
  const berth_item *items;
  int32_t item_count;
  const berth_piece *pieces;

  const int64_t *walls; /* Ascending. No item has offset < wall < offset + size. */
  int32_t wall_count;
} berth_instance;

typedef struct berth_pack_goal {
  const berth_budget *budget;
  /* Any but BERTH_HEAP_BEST runs alone. The lazy ones need one alignment, and no pins or walls. */
  berth_heap_algorithm algorithm;
  int64_t capacity;    /* If positive, stop once it is reached or shown to be out of reach. */
  bool minimize;       /* Go on below the capacity. */
  int64_t lower_bound; /* One that the caller knows. */
  /* How long to search when there is no time limit, in counted units of about a nanosecond; 0
   * leaves it to the effort. The first placement is finished whatever it costs. */
  int64_t work;
  /* Called now and then on the caller's thread, if given. */
  void (*progress)(void *context, int64_t height, int64_t lower_bound);
  void *context;
} berth_pack_goal;

typedef struct berth_pack_outcome {
  int64_t height, lower_bound;
} berth_pack_outcome;

/* Gives every item an offset. Pinned items must be aligned, and clear of each other and the walls.
 * Pieces are not empty and lie within their item's size. Only the allocator of `scratch` is used.
 */
berth_status berth_pack_instance(berth_arena *scratch, const berth_instance *instance,
                                 const berth_pack_goal *goal, int64_t *out_offsets,
                                 berth_pack_outcome *out);

#endif
