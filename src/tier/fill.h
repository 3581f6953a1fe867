/* Filling the fast memory in one go, by what each stay saves for the bytes and time it holds. */
#ifndef BERTH_TIER_FILL_H
#define BERTH_TIER_FILL_H

#include "base/tree.h"
#include "tier/draft.h"

typedef struct tier_filler {
  tier_draft *draft;
  tier_stays options; /* The whole stays come first. */
  berth_trees trees;
  int32_t queue; /* The options that wait, by their ratios. */
  int64_t *keys;
  double *ratios;
  double *price; /* By time. */
  double *price_sum, *idle_sum;
  berth_keyed *deadlines; /* Every movable visit, latest first. */
  int32_t deadline_count;
  uint64_t random;
} tier_filler;

berth_status berth_filler_init(tier_filler *filler, tier_draft *draft);

/* Fills the draft afresh. Attempts are numbered from 0, and each learns from those before. */
berth_status berth_fill(tier_filler *filler, int32_t number);

#endif
