/* The simulated time of a plan, kept up to date as stays come and go. A change is simulated only
 * from where it is made until the queues are again as they were. */
#ifndef BERTH_TIER_LEDGER_H
#define BERTH_TIER_LEDGER_H

#include "tier/stays.h"

typedef struct tier_line {
  double backlog[2]; /* Of each queue as this time comes. */
  double seconds;    /* Of the step and the stall before it. */
  double spare;      /* The idle time that no copy took. */
} tier_line;

typedef struct tier_old_line {
  int32_t time;
  tier_line line;
} tier_old_line;

/* In the list of the copies that start at one time. Both count from 1. */
typedef struct tier_neighbours {
  int32_t previous, next;
} tier_neighbours;

typedef struct tier_ledger {
  tier_plan *plan;
  double seconds;
  tier_line *lines;                    /* By time. */
  int32_t *first;                      /* By time: 1 + the first stay whose copy starts then. */
  BERTH_VECTOR(tier_neighbours) links; /* By stay. */
  BERTH_VECTOR(berth_keyed) batch;
  berth_indices marked; /* Entries of plan->awaited. */
  BERTH_VECTOR(tier_old_line) journal;
} tier_ledger;

berth_status berth_ledger_init(tier_ledger *ledger, tier_plan *plan);

/* For a plan with no stays. */
void berth_ledger_clear(tier_ledger *ledger);

/* Tells it of a stay's copy. The plan itself notes the steps whose pace has changed. */
berth_status berth_ledger_add(tier_ledger *ledger, int32_t stay);
void berth_ledger_remove(tier_ledger *ledger, int32_t stay);

/* Brings `seconds` and the lines up to date. */
berth_status berth_ledger_update(tier_ledger *ledger);

/* Puts the lines back as they were when the journal had `count` entries. */
void berth_ledger_rewind(tier_ledger *ledger, int32_t count);

#endif
