#include "pack/bounds.h"

static berth_status index_pieces(berth_bounds *bounds) {
  const berth_model *model = bounds->model;
  berth_arena *arena = bounds->arena;
  berth_buckets by_start;
  berth_keyed *by_length;
  int32_t *owners, *starts;
  BERTH_ALLOC(arena, owners, model->piece_count);
  BERTH_ALLOC(arena, by_length, model->piece_count);
  BERTH_ALLOC(arena, bounds->spans, model->piece_count);
  BERTH_ALLOC(arena, starts, model->section_count + 2);
  BERTH_ALLOC(arena, bounds->live.items, model->area);
  for (int32_t item = 0; item < model->item_count; item++) {
    BERTH_EACH(piece, model->items[item].pieces) owners[piece] = item;
  }
  BERTH_TRY(berth_bucket(arena, &model->pieces->lower, sizeof *model->pieces, model->piece_count,
                         model->section_count, &by_start));
  bounds->first_span = by_start.starts;
  for (int32_t at = 0; at < model->piece_count; at++) {
    const berth_piece *piece = &model->pieces[by_start.items[at]];
    bounds->spans[at] = (berth_span){owners[by_start.items[at]], piece->lower, piece->upper};
    by_length[at] = (berth_keyed){piece->upper - piece->lower, at};
    for (int32_t section = piece->lower; section < piece->upper; section++) starts[section + 2]++;
  }
  for (int32_t section = 0; section < model->section_count; section++) {
    starts[section + 2] += starts[section + 1];
  }
  /* Short pieces come first in a section: they are the least often raised, so the best witnesses.
   */
  BERTH_TRY(berth_sort(arena, by_length, model->piece_count));
  for (int32_t at = 0; at < model->piece_count; at++) {
    berth_span span = bounds->spans[by_length[at].item];
    for (int32_t section = span.lower; section < span.upper; section++) {
      bounds->live.items[starts[section + 1]++] = span.item;
    }
  }
  bounds->live.starts = starts;
  bounds->work += 3 * model->area + 60 * (int64_t)model->piece_count;
  return BERTH_OK;
}

/* Takes an item out of its sections (sign 1) or puts it back (-1). */
static void count_out(berth_bounds *bounds, int32_t index, int32_t sign) {
  const berth_model *model = bounds->model;
  const berth_item *item = &model->items[index];
  int64_t *limits = bounds->limits;
  int32_t *crossings = bounds->crossings;
  BERTH_EACH(at, item->pieces) {
    berth_piece piece = model->pieces[at];
    for (int32_t section = piece.lower; section < piece.upper; section++) {
      limits[section] += sign * (piece.end - piece.begin);
    }
  }
  int32_t lower = berth_item_lower(model, item), upper = berth_item_upper(model, item);
  for (int32_t section = lower + 1; section < upper; section++) crossings[section] -= sign;
  bounds->work += 10 + (upper - lower) / 2;
}

static inline int64_t settle(berth_bounds *bounds, const berth_item *item, int64_t least) {
  if (bounds->obstacles.count == 0) return berth_settle(bounds->model, item, least);
  return berth_clear_obstacles(bounds->model, &bounds->obstacles, item, least, &bounds->work);
}

/* The lowest key in a section, given that none is below `least`. */
static inline int64_t find_floor(berth_bounds *bounds, int32_t section, int64_t least) {
  const int32_t *first = bounds->live.items + bounds->live.starts[section], *at = first;
  const int32_t *end = bounds->live.items + bounds->live.starts[section + 1];
  const int64_t *keys = bounds->keys;
  int64_t floor = BERTH_DONE;
  int32_t witness = *at;
  for (; at < end; at++) {
    int64_t key = keys[*at];
    witness = key < floor ? *at : witness;
    floor = key < floor ? key : floor;
    if (key == least) break;
  }
  bounds->witnesses[section] = witness;
  bounds->work += 6 + (at - first);
  return floor;
}

berth_status berth_bounds_init(berth_bounds *bounds, berth_arena *arena, const berth_model *model,
                               int64_t capacity) {
  *bounds = (berth_bounds){.arena = arena, .model = model};
  int32_t items = model->item_count, sections = model->section_count;
  int64_t **per_item[] = {&bounds->lows,     &bounds->keys,    &bounds->root_lows,
                          &bounds->ceilings, &bounds->heights, &bounds->needs};
  for (int i = 0; i < BERTH_COUNT(per_item); i++) BERTH_ALLOC(arena, *per_item[i], items);
  BERTH_ALLOC(arena, bounds->watchers, items);
  BERTH_ALLOC(arena, bounds->activity, items);
  BERTH_ALLOC(arena, bounds->needed, items);
  BERTH_ALLOC(arena, bounds->listed, items);
  BERTH_ALLOC(arena, bounds->floors, sections);
  BERTH_ALLOC(arena, bounds->limits, sections);
  BERTH_ALLOC(arena, bounds->witnesses, sections);
  BERTH_ALLOC(arena, bounds->weights, sections);
  BERTH_ALLOC(arena, bounds->crossings, sections + 1);
  BERTH_TRY(index_pieces(bounds));
  BERTH_TRY(berth_list_obstacles(arena, model, &bounds->obstacles));
  for (int32_t i = 0; i < items; i++) {
    const berth_item *item = &model->items[i];
    int64_t low = item->pin == BERTH_NONE ? settle(bounds, item, 0) : item->pin;
    bounds->lows[i] = bounds->keys[i] = bounds->root_lows[i] = low;
    bounds->ceilings[i] =
        berth_min(capacity - item->size, item->pin == BERTH_NONE ? capacity : low);
    bounds->failed |= low > bounds->ceilings[i];
    bounds->watchers[i] = BERTH_NONE;
    bounds->heights[i] = model->pieces[item->pieces.first].end;
    BERTH_EACH(piece, item->pieces) {
      if (model->pieces[piece].end != bounds->heights[i] || model->has_raised_pieces)
        bounds->heights[i] = 0;
    }
    count_out(bounds, i, -1);
  }
  for (int32_t section = 0; section < sections; section++) {
    bounds->limits[section] += capacity + model->overhang[section];
    bounds->floors[section] = find_floor(bounds, section, 0);
    bounds->failed |= bounds->floors[section] > bounds->limits[section];
  }
  return BERTH_OK;
}

/* How far above the offset of `lower` a neighbour must start to lie above it. */
static int64_t reach_over(const berth_bounds *bounds, int32_t lower, int32_t neighbour) {
  if (bounds->heights[lower]) return bounds->heights[lower];
  const berth_model *model = bounds->model;
  berth_range own = model->items[lower].pieces, other = model->items[neighbour].pieces;
  const berth_piece *a = model->pieces + own.first, *b = model->pieces + other.first;
  int64_t reach = 0;
  for (const berth_piece *a_end = a + own.count, *b_end = b + other.count;
       a < a_end && b < b_end;) {
    if (a->lower < b->upper && b->lower < a->upper) reach = berth_max(reach, a->end - b->begin);
    if (a->upper < b->upper) {
      a++;
    } else {
      b++;
    }
  }
  return reach;
}

/* ---- Forward: raising bounds, and noticing failure ---- */

static inline void require(berth_bounds *bounds, int32_t item, int64_t value) {
  if (value <= bounds->root_lows[item] || value <= bounds->needs[item]) return;
  bounds->needs[item] = value;
  if (!bounds->listed[item]) bounds->needed[bounds->needed_count++] = item;
  bounds->listed[item] = true;
}

static void watch(berth_bounds *bounds, int32_t nogood, berth_bound bound) {
  bounds->nogoods.at[nogood].watched_value = bound.value;
  bounds->nogoods.at[nogood].next = bounds->watchers[bound.index];
  bounds->watchers[bound.index] = nogood;
}

/* A bound of the nogood that does not hold, or null. */
static const berth_bound *find_open_bound(berth_bounds *bounds, const berth_nogood *nogood) {
  const berth_bound *first = bounds->nogood_bounds.at + nogood->bounds.first, *at = first;
  const berth_bound *end = first + nogood->bounds.count;
  while (at < end && bounds->lows[at->index] >= at->value) at++;
  bounds->work += 12 + (at - first);
  return at < end ? at : nullptr;
}

/* Whether an item's new bound is above its ceiling or completes a nogood. */
static bool check_item(berth_bounds *bounds, int32_t item) {
  int64_t low = bounds->lows[item];
  if (low > bounds->ceilings[item]) {
    require(bounds, item, bounds->ceilings[item] + 1);
    return true;
  }
  for (int32_t *link = &bounds->watchers[item]; *link != BERTH_NONE; bounds->work += 2) {
    int32_t index = *link;
    berth_nogood *nogood = &bounds->nogoods.at[index];
    if (nogood->watched_value > low) {
      link = &nogood->next;
      continue;
    }
    const berth_bound *open = find_open_bound(bounds, nogood);
    if (!open) {
      nogood->used = true;
      BERTH_EACH(at, nogood->bounds) {
        require(bounds, bounds->nogood_bounds.at[at].index, bounds->nogood_bounds.at[at].value);
      }
      return true;
    }
    *link = nogood->next;
    watch(bounds, index, *open);
  }
  return false;
}

/* Updates the floors of sections [lower, upper), and returns whether one has run out of room. No
 * key in the sections of `placed` is below `top`. */
static bool check_sections(berth_bounds *bounds, int32_t lower, int32_t upper,
                           const berth_piece *placed, int64_t top) {
  int64_t *floors = bounds->floors;
  const int64_t *keys = bounds->keys;
  const int32_t *witnesses = bounds->witnesses;
  bounds->work += upper - lower;
  for (int32_t section = lower; section < upper; section++) {
    int64_t old = floors[section];
    if (keys[witnesses[section]] == old) continue;
    bool covered = placed->lower <= section && section < placed->upper;
    int64_t floor = find_floor(bounds, section, covered ? berth_max(top, old) : old);
    if (floor == old) continue;
    bounds->old_floors.at[bounds->old_floors.count++] = (berth_bound){old, section};
    floors[section] = floor;
    if (floor <= bounds->limits[section] || floor == BERTH_DONE) continue;
    BERTH_EACH_IN_BUCKET(item, bounds->live, section) {
      if (keys[item] != BERTH_DONE) require(bounds, item, bounds->limits[section] + 1);
    }
    bounds->weights[section] += 1;
    return true;
  }
  return false;
}

/* Follows up the latest step. On failure the needs are a nogood. */
static bool check_step(berth_bounds *bounds) {
  const berth_model *model = bounds->model;
  const berth_step *step = &bounds->steps.at[bounds->steps.count - 1];
  const berth_item *item = &model->items[step->item];
  const berth_piece *own = &model->pieces[item->pieces.first];
  int64_t top = step->reason == BERTH_NONE && !model->has_raised_pieces
                    ? bounds->lows[step->item] + own->end
                    : 0;
  int32_t lower = berth_item_lower(model, item), upper = berth_item_upper(model, item);
  for (int32_t at = step->low_mark; at < bounds->old_lows.count; at++) {
    item = &model->items[bounds->old_lows.at[at].index];
    lower = berth_min32(lower, berth_item_lower(model, item));
    upper = berth_max32(upper, berth_item_upper(model, item));
  }
  if (check_sections(bounds, lower, upper, own, top)) return true;
  for (int32_t at = step->low_mark; at < bounds->old_lows.count; at++) {
    if (check_item(bounds, bounds->old_lows.at[at].index)) return true;
  }
  return false;
}

static inline void raise_to(berth_bounds *bounds, int32_t item, int64_t least) {
  if (bounds->keys[item] >= least) return;
  const berth_model *model = bounds->model;
  bounds->old_lows.at[bounds->old_lows.count++] = (berth_bound){bounds->lows[item], item};
  bounds->lows[item] = bounds->keys[item] = settle(bounds, &model->items[item], least);
  bounds->work += 12;
}

static berth_status begin_step(berth_bounds *bounds, int32_t item, int32_t reason) {
  berth_step step = {item, reason, bounds->old_lows.count, bounds->old_floors.count};
  BERTH_PUSH(bounds->arena, bounds->steps, step);
  BERTH_RESERVE(bounds->arena, bounds->old_lows, bounds->model->item_count);
  BERTH_RESERVE(bounds->arena, bounds->old_floors, bounds->model->section_count);
  return BERTH_OK;
}

/* Each neighbour is raised once, so the trail shows what its bound was before the step. */
static void raise_neighbours(berth_bounds *bounds, int32_t item) {
  const berth_model *model = bounds->model;
  int64_t offset = bounds->lows[item];
  BERTH_EACH(index, model->items[item].pieces) {
    const berth_piece *piece = &model->pieces[index];
    BERTH_EACH_IN_BUCKET(other, bounds->live, piece->lower) {
      raise_to(bounds, other, offset + reach_over(bounds, item, other));
    }
    int32_t first = bounds->first_span[piece->lower + 1], beyond = bounds->first_span[piece->upper];
    for (int32_t at = first; at < beyond; at++) {
      int32_t other = bounds->spans[at].item;
      raise_to(bounds, other, offset + reach_over(bounds, item, other));
    }
    bounds->work += 2 * (beyond - first + bounds->live.starts[piece->lower + 1] -
                         bounds->live.starts[piece->lower]);
  }
}

/* ---- Backward: undoing steps, and explaining failure ---- */

/* Returns whether a need relied on the step. */
static bool undo_step(berth_bounds *bounds) {
  berth_step step = bounds->steps.at[--bounds->steps.count];
  bool relied = false;
  for (int32_t at = step.low_mark; at < bounds->old_lows.count; at++) {
    berth_bound old = bounds->old_lows.at[at];
    bounds->lows[old.index] = bounds->keys[old.index] = old.value;
    relied |= bounds->needs[old.index] > old.value;
  }
  for (int32_t at = step.floor_mark; at < bounds->old_floors.count; at++) {
    bounds->floors[bounds->old_floors.at[at].index] = bounds->old_floors.at[at].value;
  }
  bounds->old_lows.count = step.low_mark;
  bounds->old_floors.count = step.floor_mark;
  if (step.reason == BERTH_NONE) {
    bounds->keys[step.item] = bounds->lows[step.item];
    count_out(bounds, step.item, -1);
  }
  return relied;
}

/* Replaces the need of a lifted item by the bounds that led to the lift. The reason's bounds that
 * do not hold are those of the neighbours that cannot all lie above the item. */
static void explain_lift(berth_bounds *bounds, int32_t item, int32_t reason) {
  int64_t need = bounds->needs[item];
  bounds->needs[item] = 0;
  BERTH_EACH(at, bounds->nogoods.at[reason].bounds) {
    berth_bound bound = bounds->nogood_bounds.at[at];
    int32_t other = bound.index;
    if (bounds->lows[other] >= bound.value) {
      require(bounds, other, bound.value);
      continue;
    }
    require(bounds, other, berth_min(bounds->lows[other], need - reach_over(bounds, other, item)));
    require(bounds, item,
            berth_min(bounds->lows[item], bound.value - reach_over(bounds, item, other)));
  }
  bounds->work += 5 * bounds->nogoods.at[reason].bounds.count;
}

/* Stores the needs as a nogood, and lifts the item whose placement completed it. */
static berth_status learn_and_lift(berth_bounds *bounds, int32_t item) {
  BERTH_RESERVE(bounds->arena, bounds->nogood_bounds, bounds->needed_count);
  berth_nogood nogood = {.bounds = {bounds->nogood_bounds.count, 0}};
  berth_bound open = {};
  int64_t lowest_top = INT64_MAX;
  for (int32_t at = 0; at < bounds->needed_count; at++) {
    int32_t other = bounds->needed[at];
    berth_bound bound = {bounds->needs[other], other};
    bounds->needs[other] = 0;
    bounds->listed[other] = false;
    if (bound.value == 0) continue;
    bounds->nogood_bounds.at[nogood.bounds.first + nogood.bounds.count++] = bound;
    bounds->activity[other] += 1;
    if (bounds->lows[other] >= bound.value) continue;
    open = bound;
    lowest_top = berth_min(lowest_top, bounds->lows[other] + reach_over(bounds, other, item));
  }
  bounds->work += 50 + 8 * bounds->needed_count;
  bounds->needed_count = 0;
  bounds->nogood_bounds.count += nogood.bounds.count;
  BERTH_PUSH(bounds->arena, bounds->nogoods, nogood);
  watch(bounds, bounds->nogoods.count - 1, open);
  BERTH_TRY(begin_step(bounds, item, bounds->nogoods.count - 1));
  /* Only raised pieces can leave the tops this low. The guess that follows is not a deduction. */
  if (lowest_top <= bounds->lows[item])
    lowest_top = bounds->lows[item] + bounds->model->items[open.index].size;
  raise_to(bounds, item, lowest_top);
  bounds->failures++;
  return BERTH_OK;
}

void berth_bounds_commit(berth_bounds *bounds) {
  for (int32_t at = 0; at < bounds->old_lows.count; at++) {
    int32_t item = bounds->old_lows.at[at].index;
    bounds->root_lows[item] = bounds->lows[item];
  }
  bounds->steps.count = bounds->old_lows.count = bounds->old_floors.count = 0;
}

berth_status berth_bounds_place(berth_bounds *bounds, int32_t item) {
  BERTH_TRY(begin_step(bounds, item, BERTH_NONE));
  bounds->keys[item] = BERTH_DONE;
  count_out(bounds, item, 1);
  raise_neighbours(bounds, item);
  for (bounds->failed = check_step(bounds); bounds->failed && bounds->steps.count;) {
    berth_step step = bounds->steps.at[bounds->steps.count - 1];
    if (!undo_step(bounds)) continue;
    if (step.reason != BERTH_NONE) {
      explain_lift(bounds, step.item, step.reason);
      continue;
    }
    BERTH_TRY(learn_and_lift(bounds, step.item));
    bounds->failed = check_step(bounds);
    if (bounds->steps.count == 1) berth_bounds_commit(bounds);
  }
  return BERTH_OK;
}

void berth_bounds_restart(berth_bounds *bounds, int32_t keep) {
  while (bounds->steps.count) undo_step(bounds);
  int32_t count = bounds->nogoods.count;
  if (count <= keep) return;
  for (int32_t item = 0; item < bounds->model->item_count; item++)
    bounds->watchers[item] = BERTH_NONE;
  bounds->nogoods.count = bounds->nogood_bounds.count = 0;
  for (int32_t index = 0; index < count; index++) {
    berth_nogood nogood = bounds->nogoods.at[index];
    if (!nogood.used && index < count - keep / 2) continue;
    const berth_bound *open = find_open_bound(bounds, &nogood);
    if (!open) continue;
    berth_range moved = {bounds->nogood_bounds.count, nogood.bounds.count};
    bounds->nogoods.at[bounds->nogoods.count] = (berth_nogood){.bounds = moved};
    watch(bounds, bounds->nogoods.count++, *open);
    berth_bound *pool = bounds->nogood_bounds.at;
    memmove(pool + moved.first, pool + nogood.bounds.first, (size_t)moved.count * sizeof *pool);
    bounds->nogood_bounds.count += moved.count;
  }
}
