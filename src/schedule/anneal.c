/* Threshold accepting (Dueck and Scheuer, 1990) over orders. A move takes a window and drags its
 * first node, with all that depend on it, to the end, or its last node with its ancestors to the
 * front. It costs as much as the window is long, so short windows are drawn more often. */
#include "schedule/sequence.h"

static berth_window draw_window(berth_sequence *sequence, int32_t peak) {
  berth_window whole = sequence->whole;
  int32_t count = whole.end - whole.first, scales = 32 - __builtin_clz((unsigned)count);
  int32_t scale = berth_min32(berth_random_below(&sequence->random, scales),
                              berth_random_below(&sequence->random, 2 * scales));
  int32_t length =
      berth_min32(count, 1 + (1 << scale) + berth_random_below(&sequence->random, 1 << scale));
  int32_t centre = whole.first + berth_random_below(&sequence->random, count),
          rivals = berth_random_below(&sequence->random, 8);
  for (int32_t i = 1; i < rivals; i++) {
    int32_t rival = whole.first + berth_random_below(&sequence->random, count);
    if (sequence->level[rival] > sequence->level[centre]) centre = rival;
  }
  if (rivals == 0) centre = peak;
  int32_t first = centre - berth_random_below(&sequence->random, length);
  first = berth_max32(whole.first, berth_min32(first, whole.end - length));
  return (berth_window){first, first + length};
}

static void try_move(berth_sequence *sequence, berth_window window, double slack) {
  uint32_t stamp = berth_next_stamp(sequence);
  bool forwards = berth_random(&sequence->random) & 1;
  (forwards ? berth_mark_descendants : berth_mark_ancestors)(sequence, window, stamp);
  /* What is dragged and already at the far end stays where it is. */
  while (forwards && window.first < window.end &&
         sequence->node_mark[sequence->order[window.end - 1]] == stamp)
    window.end--;
  while (!forwards && window.first < window.end &&
         sequence->node_mark[sequence->order[window.first]] == stamp)
    window.first++;
  sequence->work -= 24;
  if (window.first == window.end) return;
  berth_propose_partition(sequence, window, stamp, !forwards);
  if (berth_try_proposal(sequence, window, berth_window_strain(sequence, window) + slack))
    berth_accept_proposal(sequence, window);
}

void berth_anneal(berth_sequence *sequence, int64_t enough, double heat) {
  berth_window whole = sequence->whole;
  int32_t count = whole.end - whole.first;
  int64_t best = INT64_MAX, total = sequence->work;
  if (count < 2) return;
  for (int64_t round = 0;; round++) {
    int32_t at = berth_peak_position(sequence, whole);
    int64_t peak = sequence->level[at];
    if (peak <= best) {
      best = peak;
      memcpy(sequence->saved + whole.first, sequence->order + whole.first,
             (size_t)count * sizeof(int32_t));
      sequence->per_byte = 1 / (double)berth_max(peak, 1);
    }
    if (best <= enough || sequence->work <= 0 ||
        (round % 16 == 0 && berth_budget_interrupted(sequence->budget)))
      break;
    double left = (double)sequence->work / (double)total;
    for (int64_t until = sequence->work - 16 * (int64_t)count; sequence->work > until;) {
      try_move(sequence, draw_window(sequence, at),
               heat * left * left * berth_random_fraction(&sequence->random));
    }
  }
  berth_set_window(sequence, whole, sequence->saved);
}
