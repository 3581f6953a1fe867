#include "pack/repair.h"

#include "base/sort.h"
#include "pack/core.h"
#include "pack/lanes.h"
#include "pack/part.h"

enum { MAX_WINDOWS = 64, MAX_HIGH_ITEMS = 4096, MAX_MARGINS = 4, SCAN_WORK = 10 };

typedef struct window {
  int32_t lower, upper;
  berth_indices members; /* The items that are live in it, or have a gap there. */
  uint64_t seed;
  int64_t work;
} window;

typedef struct window_round {
  berth_job *job;
  berth_repair how;
  window at[MAX_WINDOWS];
  int32_t count, most;
} window_round;

static berth_status solve_window(berth_arena *arena, const window_round *round, window *frame) {
  const berth_model *model = round->job->model;
  int64_t *offsets = round->job->offsets;
  berth_part part = {.arena = arena, .whole = round->job};
  for (int32_t i = 0; i < frame->members.count; i++) {
    int32_t member = frame->members.at[i];
    const berth_item *item = &model->items[member];
    bool inside = berth_item_lower(model, item) >= frame->lower &&
                  berth_item_upper(model, item) <= frame->upper;
    BERTH_TRY(berth_part_add(&part, member, frame->lower, frame->upper,
                             inside ? item->pin : offsets[member]));
  }
  BERTH_TRY(berth_part_open(&part, frame->seed));
  berth_job *job = &part.job;
  for (int32_t i = 0; i < part.model.item_count; i++)
    job->offsets[i] = offsets[berth_part_source(&part, i)];
  int64_t before = job->height = berth_height_of(&part.model, job->offsets);
  /* The pinned items may leave too little to gain. */
  if (before - job->lower_bound >= (before - job->good_enough) / 4) {
    BERTH_TRY(
        (round->how.by_core ? berth_solve_by_core : berth_solve_part)(job, round->how.work_each));
  }
  for (int32_t i = 0; i < part.model.item_count; i++) {
    if (part.model.items[i].pin == BERTH_NONE)
      offsets[berth_part_source(&part, i)] = job->offsets[i];
  }
  frame->work = job->work;
  return BERTH_OK;
}

static berth_status run_window(void *context, int32_t index) {
  window_round *round = context;
  berth_arena scratch = berth_arena_make(round->job->allocator);
  berth_status status = solve_window(&scratch, round, &round->at[index]);
  berth_arena_release(&scratch);
  return status;
}

/* Keeps the windows in time order. One that overlaps others is joined to them or, if they would be
 * too wide, left for a later round. */
static void add_window(window_round *round, int32_t lower, int32_t upper) {
  int32_t first = 0, beyond;
  while (first < round->count && round->at[first].upper <= lower) first++;
  for (beyond = first; beyond < round->count && round->at[beyond].lower < upper; beyond++) {
    lower = berth_min32(lower, round->at[beyond].lower);
    upper = berth_max32(upper, round->at[beyond].upper);
  }
  if (beyond > first ? upper - lower > MAX_MARGINS * (int64_t)round->how.margin
                     : round->count == round->most)
    return;
  memmove(&round->at[first + 1], &round->at[beyond],
          (size_t)(round->count - beyond) * sizeof *round->at);
  round->count += first + 1 - beyond;
  round->at[first] =
      (window){.lower = lower, .upper = upper, .seed = berth_random(&round->job->random)};
}

static berth_status choose_windows(berth_arena *arena, window_round *round) {
  int32_t margin = round->how.margin;
  berth_job *job = round->job;
  const berth_model *model = job->model;
  int64_t line = berth_job_target(job);
  BERTH_VECTOR(berth_keyed) high = {};
  for (int32_t i = 0; i < model->item_count; i++) {
    int64_t top = job->offsets[i] + model->items[i].size;
    if (top > line) BERTH_PUSH(arena, high, (berth_keyed){-top, i});
  }
  BERTH_TRY(berth_sort(arena, high.at, high.count));
  for (int32_t i = 0; i < high.count && i < MAX_HIGH_ITEMS; i++) {
    const berth_item *item = &model->items[high.at[i].item];
    int32_t before = margin / 2 + berth_random_below(&job->random, margin);
    int32_t upper = berth_item_upper(model, item);
    add_window(round, berth_max32(berth_item_lower(model, item) - before, 0),
               upper + berth_min32(2 * margin - before, model->section_count - upper));
  }
  for (int32_t i = 0, first = 0; i < model->item_count; i++) {
    int32_t lower = berth_item_lower(model, &model->items[i]);
    int32_t upper = berth_item_upper(model, &model->items[i]);
    while (first < round->count && round->at[first].upper <= lower) first++;
    for (int32_t at = first; at < round->count && round->at[at].lower < upper; at++) {
      BERTH_PUSH(arena, round->at[at].members, i);
    }
  }
  return BERTH_OK;
}

berth_status berth_repair_windows(berth_job *job, berth_repair how, int threads) {
  how.work_each = berth_min(how.work_each, how.work);
  window_round round = {
      .job = job, .how = how, .most = (int32_t)berth_min(how.work / how.work_each, MAX_WINDOWS)};
  berth_arena scratch = berth_arena_make(job->allocator);
  berth_status status = choose_windows(&scratch, &round);
  if (status == BERTH_OK) status = berth_run_tasks(threads, round.count, run_window, &round);
  berth_arena_release(&scratch);
  job->work += SCAN_WORK * (int64_t)job->model->item_count;
  for (int32_t i = 0; i < round.count; i++) job->work += round.at[i].work;
  job->height = berth_height_of(job->model, job->offsets);
  return status;
}
