#include "pack/best_fit.h"

#include "pack/occupancy.h"

enum { ITEMS_PER_POLL = 256, CACHED_ITEMS = 100000 };

/* A step costs far more once the tree outgrows the caches. */
static int64_t work_of(const berth_occupancy *map) {
  return map->work * (map->model->item_count < CACHED_ITEMS ? 3 : 8);
}

/* Sections in a cell, and cells in a block whose part of the tree fits in the caches. */
enum { CELL = 32, BLOCK = 128, MOST_CELLS_EACH = 16 };

typedef enum sort_key { ID, SIZE, FIRST_DURATION, DURATION, AREA, HINT, PIN } sort_key;

static int64_t key_of(const berth_model *model, int32_t index, sort_key key) {
  const berth_item *item = &model->items[index];
  const berth_life *life = &model->lives[index];
  switch (key) {
    case ID:
      return life->id;
    case SIZE:
      return -item->size;
    case FIRST_DURATION:
      return life->start - life->first_end;
    case DURATION:
      return life->start - life->end;
    case AREA:
      return -(int64_t)berth_rank((double)item->size * (life->end - life->start));
    case HINT:
      return item->hint == BERTH_NONE ? INT64_MAX : item->hint;
    default:
      return item->pin == BERTH_NONE ? INT64_MAX : item->pin;
  }
}

berth_status berth_order_items(berth_arena *scratch, const berth_model *model, berth_order kind,
                               berth_keyed *out_order) {
  /* The least significant key is first. */
  static const sort_key keys[][4] = {[BERTH_BY_SIZE] = {ID, FIRST_DURATION, SIZE, PIN},
                                     [BERTH_BY_DURATION] = {ID, SIZE, DURATION, PIN},
                                     [BERTH_BY_AREA] = {ID, SIZE, AREA, PIN},
                                     [BERTH_BY_HINT] = {ID, SIZE, HINT, PIN}};
  for (int32_t i = 0; i < model->item_count; i++) out_order[i].item = i;
  for (int pass = 0; pass < 4 && (keys[kind][pass] != PIN || model->has_pins); pass++) {
    for (int32_t i = 0; i < model->item_count; i++) {
      out_order[i].key = key_of(model, out_order[i].item, keys[kind][pass]);
    }
    BERTH_TRY(berth_sort(scratch, out_order, model->item_count));
  }
  return BERTH_OK;
}

static int64_t choose_offset(const berth_extents *room, const berth_item *item, berth_fit_rule rule,
                             int64_t height) {
  bool tightest = rule == BERTH_FIT_TIGHTEST || rule == BERTH_FIT_TIGHTEST_2018;
  for (int32_t i = 0; rule == BERTH_FIT_HINTED && i < room->count; i++) {
    bool inside = room->at[i].begin <= item->hint && item->hint < room->at[i].end;
    if (inside && item->hint % item->alignment == 0) return item->hint;
  }
  int64_t best = BERTH_NONE, least_spare = INT64_MAX;
  for (int32_t i = 0; i < room->count; i++) {
    int64_t offset = berth_align_up(room->at[i].begin, item->alignment);
    int64_t end = room->at[i].end;
    if (end == INT64_MAX) {
      if (best == BERTH_NONE) return offset;
      end = rule == BERTH_FIT_TIGHTEST_2018 ? height - item->size + 1 : 0;
    }
    if (offset >= end || end - offset >= least_spare) continue;
    if (!tightest) return offset;
    best = offset;
    least_spare = end - offset;
  }
  return best;
}

/* Whether an offset depends only on the earlier items that meet its own in time, and those are few
 * and near. */
static bool is_local(const berth_model *model, const berth_fit *fit) {
  if (model->section_count <= 4 * CELL * BLOCK) return false;
  int64_t area = 0; /* A model of a trace does not have it. */
  for (int32_t i = 0; i < model->piece_count; i++)
    area += model->pieces[i].upper - model->pieces[i].lower;
  return area / CELL <= MOST_CELLS_EACH * (int64_t)model->piece_count &&
         fit->rule != BERTH_FIT_TIGHTEST_2018 && !fit->fixed_count && !fit->postpone_above &&
         !model->wall_count;
}

/* An order with the same result that works through time a block at a time. An item waits for the
 * latest block of any earlier one that shares a cell with it. */
static berth_status order_by_block(berth_arena *arena, const berth_model *model,
                                   const berth_keyed **order, int32_t count) {
  berth_keyed *sorted;
  int32_t *blocks; /* By cell. */
  BERTH_ALLOC(arena, sorted, count);
  BERTH_ALLOC(arena, blocks, model->section_count / CELL + 1);
  for (int32_t cell = 0; cell <= model->section_count / CELL; cell++) blocks[cell] = cell / BLOCK;
  for (int32_t at = 0; at < count; at++) {
    int32_t item = (*order)[at].item, block = 0;
    for (int pass = 0; pass < 2; pass++) {
      BERTH_EACH(index, model->items[item].pieces) {
        const berth_piece *piece = &model->pieces[index];
        for (int32_t cell = piece->lower / CELL; cell <= (piece->upper - 1) / CELL; cell++)
          block = blocks[cell] = berth_max32(block, blocks[cell]);
      }
    }
    sorted[at] = (berth_keyed){block, item};
  }
  *order = sorted;
  return berth_sort(arena, sorted, count);
}

static berth_status place_all(berth_occupancy *map, const berth_keyed *order, int32_t count,
                              const berth_fit *fit, int64_t *offsets, berth_fit_result *result) {
  for (int32_t at = 0; at < count; at++) {
    const berth_item *item = &map->model->items[order[at].item];
    int64_t offset = at < fit->fixed_count ? offsets[order[at].item] : item->pin;
    if (offset == BERTH_NONE) {
      BERTH_TRY(berth_occupancy_find_room(map, item));
      offset = choose_offset(&map->room, item, fit->rule, result->height);
    }
    bool postponed = fit->postpone_above && at > 0 && offset + item->size > fit->postpone_above;
    offsets[order[at].item] = postponed ? BERTH_NONE : offset;
    if (postponed) continue;
    result->height = berth_max(result->height, offset + item->size);
    if ((fit->give_up_height && result->height >= fit->give_up_height) ||
        (fit->give_up_work && work_of(map) >= fit->give_up_work) ||
        (fit->budget && (at + 1) % ITEMS_PER_POLL == 0 && berth_budget_interrupted(fit->budget))) {
      return BERTH_OK;
    }
    BERTH_TRY(berth_occupancy_add(map, item, offset));
  }
  result->finished = true;
  return BERTH_OK;
}

berth_status berth_best_fit(const berth_allocator *allocator, const berth_model *model,
                            const berth_keyed *order, int32_t count, const berth_fit *fit,
                            int64_t *out_offsets, berth_fit_result *out) {
  berth_arena scratch = berth_arena_make(allocator);
  berth_occupancy map;
  *out = (berth_fit_result){};
  berth_status status = berth_occupancy_init(&map, &scratch, model);
  if (status == BERTH_OK && is_local(model, fit))
    status = order_by_block(&scratch, model, &order, count);
  if (status == BERTH_OK) status = place_all(&map, order, count, fit, out_offsets, out);
  out->work = work_of(&map);
  berth_arena_release(&scratch);
  return status;
}
