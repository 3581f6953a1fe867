/* Running tasks on several cores. */
#ifndef BERTH_BASE_THREADS_H
#define BERTH_BASE_THREADS_H

#include "base/budget.h"

/* Calls task(context, i) for each i below `count`, in any order, on at most `threads` threads
 * (0: one for each core), the caller's among them. Returns the failure of the lowest i. */
berth_status berth_run_tasks(int threads, int32_t count,
                             berth_status (*task)(void *context, int32_t index), void *context);

/* The number of threads that `threads` stands for. */
int berth_thread_count(int threads);

/* The threads for tasks of this much work each. Starting one costs more than a short task does. */
int berth_threads_for(const berth_budget *budget, int64_t work);

#endif
