/* How much a search may do, and when it must stop. */
#ifndef BERTH_BASE_BUDGET_H
#define BERTH_BASE_BUDGET_H

#include "base/error.h"

/* A search's options once it has started. */
typedef struct berth_budget {
  berth_search_options options;
  int level;       /* The effort, 0 to 3. */
  double deadline; /* On a monotonic clock; 0 if there is no time limit. */
} berth_budget;

/* Checks the options and starts the clock. */
berth_status berth_budget_start(const berth_search_options *options, berth_budget *out,
                                berth_error *error);

/* `work`, or less for a small program at the usual effort, which should take no noticeable time. */
int64_t berth_scale_work(const berth_budget *budget, int32_t steps, int64_t work);

/* Whether the time is up or the caller has cancelled. Safe from any thread. */
bool berth_budget_interrupted(const berth_budget *budget);

#endif
