/* XLA's interval pickers: when the greedy method may start a copy, and how long a value may wait in
 * fast memory. Steps are flattened times, as in admission.h. */
#ifndef BERTH_TIER_PICKER_H
#define BERTH_TIER_PICKER_H

#include "base/numbers.h"
#include "berth.h"

typedef struct tier_picker {
  const berth_fast_memory *options;
  const double *elapsed; /* By step: the time of all before it. */
  double longest_wait;   /* For the cost picker. */
} tier_picker;

/* One question to a picker. Times are per trip of its region, whose steps weigh `weight` in
 * `elapsed`. */
typedef struct tier_wish {
  double weight;
  double copy_seconds;
  double saving; /* Of the user, with this operand in fast memory. */
} tier_wish;

bool berth_picker_allows_waiting(const tier_picker *picker, tier_wish wish, int32_t start,
                                 int32_t end);

/* At most `latest`. Each retry asks for a later end. */
int32_t berth_picker_eviction_end(const tier_picker *picker, tier_wish wish, int32_t start,
                                  int32_t latest, int retry);

/* The starts that are offered for a prefetch, in order. */
typedef struct tier_offers {
  int32_t earliest, latest, first;
  int32_t later, earlier; /* The next on each side. */
  int32_t stride;         /* On the earlier side, once the later one has run out. */
  bool later_next;
} tier_offers;

tier_offers berth_picker_offers(const tier_picker *picker, tier_wish wish, int32_t earliest,
                                int32_t end);
bool berth_next_offer(tier_offers *offers, int32_t *out_start);

#endif
