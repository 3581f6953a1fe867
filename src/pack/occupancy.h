/* Which addresses are taken when, and where that leaves room for an item.
 *
 * A balanced interval tree over the sections. Its nodes hold coalesced address ranges rather than
 * buffers, so a query costs by the fragments that it meets and not by the buffers alive. */
#ifndef BERTH_PACK_OCCUPANCY_H
#define BERTH_PACK_OCCUPANCY_H

#include "pack/model.h"

typedef struct berth_extent {
  int64_t begin, end;
} berth_extent;

typedef BERTH_VECTOR(berth_extent) berth_extents;

/* Ascending extents that do not touch: a slice of the pool, with spare slots on both sides. */
typedef struct berth_extent_set {
  int32_t first, count, spare_below, spare_above;
} berth_extent_set;

typedef struct berth_occupancy {
  berth_arena *arena;
  const berth_model *model;
  /* For each node: the pieces that span it but not its parent, and those that start in it. */
  berth_extent_set *spanning, *starting;
  int32_t *askers; /* For each node, the queries to come that will read what starts in it. */
  /* All that is live in the fullest section. It is redundant, but the least fragmented. */
  berth_extent_set at_peak;
  berth_extent_set walls;
  berth_extents pool, room, spare;
  int64_t height;
  int64_t work; /* Sets and extents visited so far. */
} berth_occupancy;

berth_status berth_occupancy_init(berth_occupancy *map, berth_arena *arena,
                                  const berth_model *model);

berth_status berth_occupancy_add(berth_occupancy *map, const berth_item *item, int64_t offset);

/* Sets map->room to the ascending ranges of offsets, aligned or not, at which `item` meets no
 * other item and no wall. The last ends at INT64_MAX, and past its first aligned offset holds only
 * for the item's hint. Each item that is not pinned may ask once. */
berth_status berth_occupancy_find_room(berth_occupancy *map, const berth_item *item);

#endif
