/* The tree is implicit: section s is leaf section_count + s, and node k has parent k / 2. A piece
 * meets a query if it is live in the query's first section or starts in a later one. */
#include "pack/occupancy.h"

#include <string.h>

enum { MAX_DEPTH = 33 };

/* The first of `extents`, from `from` on, that ends above `address`. It gallops, since callers
 * move forward by little. */
static inline int32_t first_ending_above(const berth_extent *extents, int32_t from, int32_t count,
                                         int64_t address) {
  int32_t beyond = from;
  for (int32_t stride = 1; beyond < count && extents[beyond].end <= address; stride *= 2) {
    from = beyond + 1;
    beyond = stride < count - beyond ? beyond + stride : count;
  }
  while (from < beyond) {
    int32_t middle = from + (beyond - from) / 2;
    if (extents[middle].end <= address) {
      from = middle + 1;
    } else {
      beyond = middle;
    }
  }
  return from;
}

/* Moves a set to the end of the pool. */
static berth_status relocate(berth_occupancy *map, berth_extent_set *set, int32_t below,
                             int32_t above) {
  BERTH_RESERVE(map->arena, map->pool, (int64_t)below + set->count + above);
  berth_extent *pool = map->pool.at;
  int32_t first = map->pool.count + below;
  if (set->count) memcpy(pool + first, pool + set->first, (size_t)set->count * sizeof *pool);
  *set = (berth_extent_set){first, set->count, below, above};
  map->pool.count = first + set->count + above;
  map->work += 2 * ((int64_t)below + set->count + above);
  return BERTH_OK;
}

/* Replaces extents [first, beyond) of a set with one, moving the shorter side. */
static berth_status splice(berth_occupancy *map, berth_extent_set *set, int32_t first,
                           int32_t beyond, berth_extent added) {
  enum { SHORT = 16 };
  int32_t growth = first + 1 - beyond, after = set->count - beyond;
  bool downward = after > first + SHORT;
  if (growth > (downward ? set->spare_below : set->spare_above)) {
    BERTH_TRY(relocate(map, set, set->count > SHORT ? set->count / 2 : 0,
                       set->count > SHORT ? set->count / 2 : berth_max32(set->count, 1)));
  }
  berth_extent *extents = map->pool.at + set->first;
  if (downward) {
    memmove(extents - growth, extents, (size_t)first * sizeof *extents);
    set->first -= growth;
    set->spare_below -= growth;
  } else {
    if (after) memmove(extents + first + 1, extents + beyond, (size_t)after * sizeof *extents);
    set->spare_above -= growth;
  }
  set->count += growth;
  map->pool.at[set->first + first] = added;
  map->work += 3 + berth_min32(first, after) / 8;
  return BERTH_OK;
}

/* *out_known is whether the set held all of `added` already. */
static inline berth_status include(berth_occupancy *map, berth_extent_set *set, berth_extent added,
                                   bool *out_known) {
  berth_extent *extents = map->pool.at + set->first;
  int32_t count = set->count;
  bool at_end = count == 0 || extents[count - 1].begin <= added.begin;
  int32_t first =
      first_ending_above(extents, at_end ? berth_max32(count - 1, 0) : 0, count, added.begin - 1);
  *out_known =
      first < count && extents[first].begin <= added.begin && extents[first].end >= added.end;
  if (*out_known) return BERTH_OK;
  int32_t beyond = first;
  for (; beyond < count && extents[beyond].begin <= added.end; beyond++) {
    added.begin = berth_min(added.begin, extents[beyond].begin);
    added.end = berth_max(added.end, extents[beyond].end);
  }
  if (beyond != first + 1) return splice(map, set, first, beyond, added);
  extents[first] = added;
  map->work += 2;
  return BERTH_OK;
}

/* The nodes that make up sections [lower, upper), the widest last. Returns their number. */
static inline int decompose(const berth_model *model, int32_t lower, int32_t upper,
                            uint32_t *out_nodes) {
  int count = 0;
  uint32_t left = (uint32_t)model->section_count + (uint32_t)lower;
  uint32_t right = (uint32_t)model->section_count + (uint32_t)upper;
  for (; left < right; left = (left + 1) / 2, right /= 2) {
    out_nodes[count] = left;
    count += (int)(left & 1);
    out_nodes[count] = right - 1;
    count += (int)(right & 1);
  }
  return count;
}

static bool spans_peak(const berth_model *model, const berth_piece *piece) {
  return piece->lower <= model->peak_section && model->peak_section < piece->upper;
}

berth_status berth_occupancy_init(berth_occupancy *map, berth_arena *arena,
                                  const berth_model *model) {
  *map = (berth_occupancy){.arena = arena, .model = model, .work = model->section_count};
  BERTH_ALLOC(arena, map->spanning, 2 * (int64_t)model->section_count);
  BERTH_ALLOC(arena, map->starting, 2 * (int64_t)model->section_count);
  BERTH_ALLOC(arena, map->askers, 2 * (int64_t)model->section_count);
  for (int32_t item = 0; item < model->item_count; item++) {
    if (model->items[item].pin != BERTH_NONE) continue;
    BERTH_EACH(piece, model->items[item].pieces) {
      uint32_t nodes[2 * MAX_DEPTH];
      int count =
          decompose(model, model->pieces[piece].lower + 1, model->pieces[piece].upper, nodes);
      while (count--) map->askers[nodes[count]]++;
    }
  }
  BERTH_TRY(relocate(map, &map->walls, 0, model->wall_count));
  for (int32_t wall = 0; wall < model->wall_count; wall++) {
    map->pool.at[map->walls.count++] = (berth_extent){model->walls[wall], model->walls[wall]};
  }
  return BERTH_OK;
}

berth_status berth_occupancy_add(berth_occupancy *map, const berth_item *item, int64_t offset) {
  const berth_model *model = map->model;
  map->height = berth_max(map->height, offset + item->size);
  BERTH_EACH(index, item->pieces) {
    const berth_piece *piece = &model->pieces[index];
    berth_extent taken = {offset + piece->begin, offset + piece->end};
    bool known;
    uint32_t nodes[2 * MAX_DEPTH];
    for (int count = decompose(model, piece->lower, piece->upper, nodes); count--;) {
      BERTH_TRY(include(map, &map->spanning[nodes[count]], taken, &known));
    }
    if (spans_peak(model, piece)) BERTH_TRY(include(map, &map->at_peak, taken, &known));
    known = false;
    uint32_t node = (uint32_t)model->section_count + (uint32_t)piece->lower;
    for (; node && !known; node /= 2) {
      if (map->askers[node]) BERTH_TRY(include(map, &map->starting[node], taken, &known));
    }
  }
  return BERTH_OK;
}

/* Removes from the room the offsets at which `window`, counted from the offset, meets `set`. */
static berth_status subtract(berth_occupancy *map, const berth_extent_set *set,
                             berth_extent window) {
  map->spare.count = 0;
  BERTH_RESERVE(map->arena, map->spare, (int64_t)map->room.count + set->count);
  const berth_extent *taken = map->pool.at + set->first;
  berth_extent *kept = map->spare.at;
  int32_t next = 0, count = set->count, steps = 0;
  for (int32_t index = 0; index < map->room.count; index++) {
    berth_extent room = map->room.at[index];
    next = first_ending_above(taken, next, count, room.begin + window.begin);
    for (; next < count; next++, steps++) {
      int64_t blocked_from = taken[next].begin - window.end + 1;
      if (blocked_from >= room.end) break;
      *kept = (berth_extent){room.begin, blocked_from};
      kept += room.begin < blocked_from;
      room.begin = taken[next].end - window.begin;
      if (room.begin >= room.end) break;
    }
    if (room.begin < room.end) *kept++ = room;
  }
  map->work += 2 + steps + map->room.count;
  berth_extents result = map->spare;
  result.count = (int32_t)(kept - result.at);
  map->spare = map->room;
  map->room = result;
  return BERTH_OK;
}

static inline berth_status avoid(berth_occupancy *map, const berth_extent_set *set,
                                 berth_extent window) {
  if (set->count == 0) return BERTH_OK;
  int64_t top = map->pool.at[set->first + set->count - 1].end;
  return top <= map->room.at[0].begin + window.begin ? BERTH_OK : subtract(map, set, window);
}

/* The widest nodes go first: they leave the least room for the others to cut up. */
static berth_status avoid_overlaps(berth_occupancy *map, const berth_piece *piece) {
  const berth_model *model = map->model;
  berth_extent window = {piece->begin, piece->end};
  if (spans_peak(model, piece)) BERTH_TRY(avoid(map, &map->at_peak, window));
  uint32_t leaf = (uint32_t)model->section_count + (uint32_t)piece->lower;
  for (int shift = 31 - __builtin_clz(leaf); shift >= 0; shift--) {
    BERTH_TRY(avoid(map, &map->spanning[leaf >> shift], window));
  }
  uint32_t nodes[2 * MAX_DEPTH];
  for (int count = decompose(model, piece->lower + 1, piece->upper, nodes); count--;) {
    map->askers[nodes[count]]--;
    BERTH_TRY(avoid(map, &map->starting[nodes[count]], window));
  }
  map->work += 16;
  return BERTH_OK;
}

berth_status berth_occupancy_find_room(berth_occupancy *map, const berth_item *item) {
  const berth_model *model = map->model;
  map->room.count = 0;
  BERTH_PUSH(map->arena, map->room, (berth_extent){berth_settle(model, item, 0), INT64_MAX});
  BERTH_EACH(piece, item->pieces) BERTH_TRY(avoid_overlaps(map, &model->pieces[piece]));
  if (!model->wall_count) return BERTH_OK;
  /* Walls beyond the first free place on top of everything make no difference. */
  int64_t reach = berth_settle(model, item, berth_max(map->height, item->hint)) + item->size;
  berth_extent_set walls = map->walls;
  walls.count = first_ending_above(map->pool.at + walls.first, 0, walls.count, reach - 1);
  return avoid(map, &walls, (berth_extent){0, item->size});
}
