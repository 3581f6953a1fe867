#include "pack/part.h"

enum { ITEM_WORK = 150 };

berth_status berth_part_add(berth_part *part, int32_t source, int32_t lower, int32_t upper,
                            int64_t pin) {
  const berth_model *model = part->whole->model;
  berth_item item = model->items[source];
  int32_t first = part->pieces.count;
  BERTH_EACH(index, item.pieces) {
    berth_piece piece = model->pieces[index];
    piece.lower = berth_max32(piece.lower, lower);
    piece.upper = berth_min32(piece.upper, upper);
    if (piece.lower < piece.upper) BERTH_PUSH(part->arena, part->pieces, piece);
  }
  item.pieces = (berth_range){first, part->pieces.count - first};
  item.pin = pin;
  item.hint = BERTH_NONE;
  BERTH_PUSH(part->arena, part->items, item);
  BERTH_PUSH(part->arena, part->sources, source);
  return BERTH_OK;
}

berth_status berth_part_open(berth_part *part, uint64_t seed) {
  const berth_job *whole = part->whole;
  berth_instance instance = {part->items.at, part->items.count, part->pieces.at,
                             whole->model->walls, whole->model->wall_count};
  BERTH_TRY(berth_model_build(part->arena, &instance, &part->model));
  BERTH_TRY(berth_job_init(&part->job, part->arena, &part->model, whole->budget, seed));
  part->job.good_enough = berth_job_target(whole);
  part->job.capacity = whole->height - 1;
  part->job.work = ITEM_WORK * (int64_t)part->items.count;
  return BERTH_OK;
}
