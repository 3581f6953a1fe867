#include "pack/blocks.h"

enum { MAX_PARTNERS = 64 }; /* Looked at for one item, which keeps the whole linear. */

typedef struct merger {
  berth_item *items;
  berth_piece *pieces;
  const int32_t *first_item;
  berth_blocks *blocks;
  int skip_percent;
  uint64_t random;
} merger;

/* The piece of a plain rectangle that is not yet part of another, or null. */
static berth_piece *loose_piece(const merger *merge, int32_t index) {
  const berth_item *item = &merge->items[index];
  berth_piece *piece = &merge->pieces[item->pieces.first];
  bool plain = item->pieces.count == 1 && item->pin == BERTH_NONE && piece->begin == 0 &&
               piece->end == item->size;
  return plain ? piece : nullptr;
}

static bool is_skipped(const merger *merge, int32_t host, int32_t guest) {
  uint64_t state = merge->random ^ ((uint64_t)host << 32 | (uint64_t)guest);
  return berth_random_below(&state, 100) < merge->skip_percent;
}

/* Glues to `host` what fits on top of it or, if `beside`, after it. Only later items are glued. */
static bool glue(merger *merge, int32_t host, bool beside) {
  berth_piece *piece = loose_piece(merge, host);
  if (!piece) return false;
  berth_item *item = &merge->items[host];
  int32_t first = beside ? merge->first_item[piece->upper] : host + 1;
  int32_t beyond = merge->first_item[(beside ? piece->upper : piece->lower) + 1];
  bool glued = false;
  for (int32_t guest = first; guest < beyond && guest < first + MAX_PARTNERS; guest++) {
    const berth_piece *other = loose_piece(merge, guest);
    if (!other || merge->items[guest].alignment != item->alignment) continue;
    if (beside ? other->end != piece->end : other->upper != piece->upper) continue;
    if (!beside && item->alignment > 1 && piece->end % item->alignment) continue;
    if (merge->skip_percent && is_skipped(merge, host, guest)) continue;
    merge->blocks->hosts[guest] = host;
    merge->blocks->shifts[guest] = beside ? 0 : piece->end;
    merge->items[guest].pieces.count = 0;
    piece->upper = other->upper;
    if (beside) return true;
    item->size = piece->end += other->end;
    glued = true;
  }
  return glued;
}

berth_status berth_merge_blocks(berth_arena *arena, const berth_model *model, int skip_percent,
                                uint64_t seed, berth_blocks *out) {
  merger merge = {
      .first_item = model->first_item, .blocks = out, .skip_percent = skip_percent, .random = seed};
  int32_t count = model->item_count;
  BERTH_ALLOC(arena, out->hosts, count);
  BERTH_ALLOC(arena, out->shifts, count);
  BERTH_ALLOC(arena, merge.items, count);
  BERTH_ALLOC(arena, merge.pieces, model->piece_count);
  memcpy(merge.items, model->items, (size_t)count * sizeof *merge.items);
  memcpy(merge.pieces, model->pieces, (size_t)model->piece_count * sizeof *merge.pieces);
  for (int32_t item = 0; item < count; item++) out->hosts[item] = BERTH_NONE;
  for (int32_t section = model->section_count; section--;) {
    for (bool changed = true; changed;) {
      changed = false;
      for (int beside = 0; beside < 2; beside++) {
        for (int32_t host = merge.first_item[section]; host < merge.first_item[section + 1];
             host++) {
          changed |= glue(&merge, host, beside) && beside;
        }
      }
    }
  }
  berth_instance instance = {merge.items, count, merge.pieces, model->walls, model->wall_count};
  return berth_model_build(arena, &instance, &out->model);
}

void berth_split_blocks(const berth_blocks *blocks, int32_t item_count,
                        const int64_t *block_offsets, int64_t *out_offsets) {
  for (int32_t block = 0; block < blocks->model.item_count; block++) {
    out_offsets[blocks->model.lives[block].id] = block_offsets[block];
  }
  for (int32_t item = 0; item < item_count; item++) {
    int32_t host = blocks->hosts[item];
    if (host != BERTH_NONE) out_offsets[item] = out_offsets[host] + blocks->shifts[item];
  }
}
