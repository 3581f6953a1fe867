#include "pack/pins.h"

#include "base/sort.h"

berth_status berth_list_obstacles(berth_arena *arena, const berth_model *model,
                                  berth_obstacles *out) {
  BERTH_VECTOR(berth_keyed) order = {};
  for (int32_t i = 0; i < model->item_count; i++) {
    const berth_item *item = &model->items[i];
    if (item->pin == BERTH_NONE) continue;
    BERTH_EACH(piece, item->pieces) {
      BERTH_PUSH(arena, order, (berth_keyed){item->pin + model->pieces[piece].begin, piece});
    }
  }
  BERTH_TRY(berth_sort(arena, order.at, order.count));
  int64_t highest_end = 0;
  for (int32_t i = 0; i < order.count; i++) {
    berth_piece piece = model->pieces[order.at[i].item];
    piece.end += order.at[i].key - piece.begin;
    piece.begin = order.at[i].key;
    highest_end = berth_max(highest_end, piece.end);
    BERTH_PUSH(arena, *out, (berth_obstacle){piece, highest_end});
  }
  return BERTH_OK;
}

static int64_t clear_piece(const berth_obstacles *obstacles, const berth_piece *piece,
                           int64_t offset, int64_t *work) {
  int32_t next = 0;
  for (int32_t stride = (int32_t)1 << (31 - __builtin_clz((uint32_t)obstacles->count)); stride;
       stride /= 2) {
    bool below = next + stride <= obstacles->count &&
                 obstacles->at[next + stride - 1].highest_end <= offset + piece->begin;
    next += below ? stride : 0;
  }
  for (*work += 10; next < obstacles->count; next++, ++*work) {
    const berth_piece *pinned = &obstacles->at[next].piece;
    if (pinned->begin >= offset + piece->end) break;
    if (pinned->lower < piece->upper && piece->lower < pinned->upper) {
      offset = berth_max(offset, pinned->end - piece->begin);
    }
  }
  return offset;
}

int64_t berth_clear_obstacles(const berth_model *model, const berth_obstacles *obstacles,
                              const berth_item *item, int64_t least, int64_t *work) {
  if (item->pin != BERTH_NONE || obstacles->count == 0) return berth_settle(model, item, least);
  for (;;) {
    int64_t settled = least = berth_settle(model, item, least);
    BERTH_EACH(piece, item->pieces)
    least = clear_piece(obstacles, &model->pieces[piece], least, work);
    if (least == settled) return least;
  }
}
