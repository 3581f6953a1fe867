#include "pack/rows.h"

#include <math.h>

/* An average section of a valley gains 1. */
static const float gain_of_all_height = 200, least_gain = 0.3F;

berth_status berth_rows_create(berth_arena *arena, const berth_model *model, berth_rows **out) {
  berth_rows *rows;
  BERTH_ALLOC(arena, rows, 1);
  BERTH_ALLOC(arena, rows->uppers, model->item_count);
  BERTH_ALLOC(arena, rows->offers, model->item_count);
  BERTH_ALLOC(arena, rows->outlooks, model->section_count);
  rows->model = model;
  rows->scale = gain_of_all_height / (float)model->loads[model->peak_section];
  *out = rows;

  /* Rows favour large items and few of them, which keeps the small ones for the last gaps. */
  float mean_size = (float)(berth_mean_load(model) * model->section_count / (double)model->area);
  float fee = 0.05F * (float)model->area / (float)model->piece_count;
  for (int32_t i = 0; i < model->item_count; i++) {
    const berth_item *item = &model->items[i];
    int32_t lower = berth_item_lower(model, item);
    float length = (float)(berth_item_upper(model, item) - lower), most = least_gain * length / 2;
    float bonus = 0.2F * length * sqrtf((float)item->size / mean_size) - (fee < most ? fee : most);
    rows->offers[i] = (berth_row_offer){lower, bonus};
  }
  return BERTH_OK;
}

void berth_rows_reset(berth_rows *rows) {
  const berth_model *model = rows->model;
  for (int32_t section = 0; section < model->section_count; section++) {
    rows->outlooks[section] = (float)model->loads[section] * rows->scale;
  }
  for (int32_t i = 0; i < model->item_count; i++) {
    const berth_item *item = &model->items[i];
    rows->uppers[i] = item->pin == BERTH_NONE ? berth_item_upper(model, item) : INT32_MAX;
  }
}

static void sum_gains(const float *restrict outlooks, int32_t width, float *restrict gains_before) {
  /* Sums side by side become vector code, which a compiler may not make of a single one. */
  float sums[4] = {};
  int32_t at = 0;
  for (; at + 4 <= width; at += 4) {
    for (int i = 0; i < 4; i++) sums[i] += outlooks[at + i];
  }
  for (; at < width; at++) sums[0] += outlooks[at];
  float base = 1 - (sums[0] + sums[1] + sums[2] + sums[3]) / (float)width;
  for (at = 0; at < width; at++) {
    float gain = base + outlooks[at];
    gains_before[at + 1] = gain > least_gain ? gain : least_gain;
  }
  float total = 0;
  for (at = 1; at <= width; at++) gains_before[at] = total += gains_before[at];
}

int32_t berth_rows_cover(berth_rows *rows, int32_t lower, int32_t upper, int64_t rise,
                         int32_t *out_row, int64_t *work) {
  const int32_t *first_item = rows->model->first_item;
  int32_t *uppers = rows->uppers;
  int32_t first = first_item[lower], beyond = first_item[upper], fitting = 0, count = 0;
  for (int32_t i = first; i < beyond; i++) fitting += uppers[i] <= upper;
  *work += 20 + (upper - lower + beyond - first) / 4;
  if (fitting == 0) {
    for (int32_t at = lower; at < upper; at++) rows->outlooks[at] += (float)rise * rows->scale;
    return 0;
  }
  for (int32_t i = first, seen = 0; i < beyond; i++) {
    rows->fitting_before[i - first] = seen;
    rows->fitting[seen] = i;
    seen += uppers[i] <= upper;
  }
  rows->fitting_before[beyond - first] = fitting;
  sum_gains(rows->outlooks + lower, upper - lower, rows->gains_before);
  float best = rows->scores[fitting] = 0;
  for (int32_t at = fitting; at--;) {
    berth_row_offer offer = rows->offers[rows->fitting[at]];
    int32_t end = uppers[rows->fitting[at]];
    float score = rows->gains_before[end - lower] - rows->gains_before[offer.lower - lower] +
                  offer.bonus + rows->scores[rows->fitting_before[first_item[end] - first]];
    rows->scores[at] = best = score > best ? score : best;
  }
  /* The last item is taken whatever its score, so that rounding cannot empty a row. */
  for (int32_t at = 0; at < fitting;) {
    int32_t item = rows->fitting[at++];
    if (at < fitting && rows->scores[at - 1] == rows->scores[at]) continue;
    out_row[count++] = item;
    at = rows->fitting_before[first_item[uppers[item]] - first];
  }
  *work += upper - lower + (beyond - first) / 2 + 3 * fitting;
  return count;
}
