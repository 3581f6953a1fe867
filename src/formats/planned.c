#include "formats/planned.h"

const char *const berth_allocation_kind_names[BERTH_ALLOCATION_KINDS] = {
    "parameter", "output", "constant", "thread_local", "temp"};

const char *berth_target_name(berth_target target) {
  static const char *const names[] = {"default", "cpu", "gpu", "tpu"};
  return (unsigned)target < BERTH_COUNT(names) ? names[target] : nullptr;
}

const char *berth_schedule_name(berth_schedule schedule) {
  static const char *const names[] = {"default", "keep",       "best", "list",
                                      "dfs",     "post-order", "bfs"};
  return (unsigned)schedule < BERTH_COUNT(names) ? names[schedule] : nullptr;
}

berth_summary berth_summarise(const berth_planned *plan) {
  const berth_allocations *allocations = &plan->placement.allocations;
  berth_summary summary = {.working_bytes = berth_working_bytes(allocations),
                           .lower_bound_bytes = plan->placement.lower_bound,
                           .any_order_bound_bytes = plan->any_order_bound,
                           .allocation_count = allocations->count,
                           .region_count = plan->program.regions.count,
                           .step_count = plan->program.steps.count,
                           .copy_count = plan->copies.count,
                           .clone_count = plan->clones.count,
                           .prefetch_count = plan->prefetch_count,
                           .eviction_count = plan->eviction_count,
                           .fast_bytes = berth_fast_bytes(allocations),
                           .modelled_seconds = plan->modelled_seconds,
                           .baseline_seconds = plan->baseline_seconds,
                           .lower_bound_seconds = plan->lower_bound_seconds};
  for (int32_t i = 0; i < allocations->count; i++) {
    summary.bytes[allocations->at[i].kind] += allocations->at[i].size;
    summary.total_bytes += allocations->at[i].size;
  }
  summary.fits = plan->memory_limit == 0 || summary.total_bytes <= plan->memory_limit;
  return summary;
}
