/* Running tasks on several cores, and knowing when a search must stop. */
#ifndef BERTH_BASE_THREADS_H
#define BERTH_BASE_THREADS_H

#include "base/error.h"

/* Calls task(context, i) for each i below `count`, in any order, on at most `threads` threads
 * (0: one for each core), the caller's among them. Returns the failure of the lowest i. */
berth_status berth_run_tasks(int threads, int32_t count,
                             berth_status (*task)(void *context, int32_t index), void *context);

/* The number of threads that `threads` stands for. */
int berth_thread_count(int threads);

/* Seconds on a monotonic clock. */
double berth_now(void);

/* A search's options once it has started. */
typedef struct berth_budget {
  berth_search_options options;
  int level;       /* The effort, 0 to 3. */
  double deadline; /* By berth_now(); 0 if there is no time limit. */
} berth_budget;

/* Checks the options and starts the clock. */
berth_status berth_budget_start(const berth_search_options *options, berth_budget *out,
                                berth_error *error);

/* `work`, or less for a small program at the usual effort, which should take no noticeable time. */
int64_t berth_scale_work(const berth_budget *budget, int32_t steps, int64_t work);

/* The threads for tasks of this much work each. Starting one costs more than a short task does. */
int berth_threads_for(const berth_budget *budget, int64_t work);

/* Whether the time is up or the caller has cancelled. Safe from any thread. */
bool berth_budget_interrupted(const berth_budget *budget);

#endif
