/* Improving a draft by simulated annealing, with the simulator as the judge. Each function needs
 * the draft's ledger to be up to date, and leaves it so. */
#ifndef BERTH_TIER_ANNEAL_H
#define BERTH_TIER_ANNEAL_H

#include "tier/draft.h"

typedef struct tier_annealer {
  tier_draft *draft;
  const tier_chart *chart;
  /* A move begins at a seed: a visit or, after those, the definition of a track's value. */
  int32_t seeds;
  double *weight_sum; /* By seed. */
  tier_stays pushed;
  uint64_t random;
} tier_annealer;

berth_status berth_annealer_init(tier_annealer *annealer, tier_draft *draft);

/* Adds as much of a stay that was dropped as has room and saves time. */
berth_status berth_offer_again(tier_annealer *state, const tier_stay *stay);

/* Cools from `heat` to nothing, in so much of the plan's work. A move may lose up to `heat` times
 * the time of one copy of its value. */
berth_status berth_anneal_draft(tier_annealer *annealer, double heat, int64_t work);

#endif
