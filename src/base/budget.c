#include "base/budget.h"

#include <time.h>

#include "base/numbers.h"

enum { LEAST_WORK = 40000 };

/* Seconds on a monotonic clock. */
static double now() {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

berth_status berth_budget_start(const berth_search_options *options, berth_budget *out,
                                berth_error *error) {
  if ((unsigned)options->effort > BERTH_EFFORT_3) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the effort is not a berth_effort");
  }
  if (!(options->time_limit >= 0) || options->threads < 0) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the time limit and threads cannot be negative");
  }
  out->options = *options;
  out->level = options->effort == BERTH_EFFORT_DEFAULT ? 1 : (int)options->effort - BERTH_EFFORT_0;
  out->deadline = options->time_limit > 0 ? now() + options->time_limit : 0;
  return BERTH_OK;
}

int64_t berth_scale_work(const berth_budget *budget, int32_t steps, int64_t work) {
  if (budget->level > 1 || budget->deadline > 0 || steps > 1 << 12) return work;
  int64_t square = (int64_t)steps * steps;
  return berth_min(work, LEAST_WORK + square * square / 8);
}

bool berth_budget_interrupted(const berth_budget *budget) {
  if (budget->options.cancel && budget->options.cancel(budget->options.context)) return true;
  return budget->deadline > 0 && now() >= budget->deadline;
}
