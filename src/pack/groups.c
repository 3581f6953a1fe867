#include "pack/groups.h"

/* Gives each buffer that is not empty its group, and each item its size and number of pieces. A
 * piece lasts while any buffer of the group is live. `live` is zero before and after. */
static void find_groups(berth_trace trace, int64_t alignment, int32_t *roots, int32_t *live,
                        berth_groups *groups) {
  /* An empty buffer is in no group, but may be the root that others share with. */
  int32_t *group_of_root = live + trace.buffer_count, time = 0;
  for (int32_t at = 0; at < trace.event_count; at++) {
    const berth_event *event = &trace.events[at];
    int32_t buffer = event->buffer;
    if (event->kind == BERTH_EVENT_CALL) continue;
    if (event->kind == BERTH_EVENT_FREE) {
      int32_t group = groups->of_buffer[buffer];
      if (group == BERTH_NONE) continue;
      if (groups->model.lives[group].id == buffer) groups->model.lives[group].first_end = time;
      groups->model.lives[group].end = time++;
      live[group]--;
      continue;
    }
    int32_t root = roots[buffer] = event->kind == BERTH_EVENT_SHARE ? roots[event->with] : buffer;
    if (root == buffer) group_of_root[root] = BERTH_NONE;
    groups->of_buffer[buffer] = BERTH_NONE;
    if (event->size == 0) continue;
    if (group_of_root[root] == BERTH_NONE) {
      int32_t added = group_of_root[root] = groups->model.item_count++;
      groups->model.lives[added] = (berth_life){.id = buffer, .start = time};
      groups->model.items[added] =
          (berth_item){.alignment = alignment, .pin = BERTH_NONE, .hint = BERTH_NONE};
    }
    int32_t group = groups->of_buffer[buffer] = group_of_root[root];
    berth_item *item = &groups->model.items[group];
    item->size = berth_max(item->size, event->size);
    item->pieces.count += live[group]++ == 0;
    time++;
  }
}

static void cut_sections(berth_trace trace, int32_t *live, berth_groups *groups) {
  berth_model *model = &groups->model;
  int64_t load = 0, most = 0, padding = 0;
  bool growing = false;
  for (int32_t at = 0; at < trace.event_count; at++) {
    const berth_event *event = &trace.events[at];
    int32_t group = event->kind == BERTH_EVENT_CALL ? BERTH_NONE : groups->of_buffer[event->buffer];
    if (group == BERTH_NONE) continue;
    berth_item *item = &model->items[group];
    berth_piece *piece = &model->pieces[item->pieces.first + item->pieces.count];
    if (event->kind == BERTH_EVENT_FREE) {
      if (--live[group]) continue;
      piece->upper = model->section_count;
      item->pieces.count++;
      load -= piece->end;
      growing = false;
    } else if (live[group]++ == 0) {
      model->section_count += !growing;
      growing = true;
      piece->lower = model->section_count - 1;
      piece->end = berth_align_up(item->size, item->alignment);
      padding = berth_max(padding, piece->end - item->size);
      load += piece->end;
      if (load > most) model->peak_section = piece->lower;
      most = berth_max(most, load);
    }
  }
  model->lower_bound = most - padding;
}

berth_status berth_group_trace(berth_arena *arena, berth_trace trace, int64_t alignment,
                               berth_groups *out) {
  *out = (berth_groups){};
  berth_model *model = &out->model;
  int32_t *roots, *live;
  BERTH_ALLOC(arena, model->lives, trace.buffer_count);
  BERTH_ALLOC(arena, out->of_buffer, trace.buffer_count);
  BERTH_ALLOC(arena, model->items, trace.buffer_count);
  BERTH_ALLOC(arena, roots, trace.buffer_count);
  BERTH_ALLOC(arena, live, 2 * (int64_t)trace.buffer_count);
  find_groups(trace, alignment, roots, live, out);
  for (int32_t item = 0; item < model->item_count; item++) {
    int32_t count = model->items[item].pieces.count;
    model->items[item].pieces = (berth_range){model->piece_count, 0};
    model->piece_count += count;
  }
  BERTH_ALLOC(arena, model->pieces, model->piece_count);
  cut_sections(trace, live, out);
  berth_arena_free(arena, roots);
  berth_arena_free(arena, live);
  return BERTH_OK;
}
