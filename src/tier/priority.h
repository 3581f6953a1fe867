/* The order in which XLA's greedy method takes the buffers. */
#ifndef BERTH_TIER_PRIORITY_H
#define BERTH_TIER_PRIORITY_H

#include "tier/chart.h"

/* The pace of one trip of a step, with all its operands where they were. */
static inline berth_demand tier_one_trip(const tier_chart *chart, int32_t time) {
  berth_demand demand = chart->workload.demands[time];
  double trips =
      chart->workload.trips[chart->program->steps.at[chart->workload.timeline.step[time]].region];
  return trips > 0 ? (berth_demand){demand.compute / trips, demand.slow_bytes / trips,
                                    demand.fast_bytes / trips}
                   : demand;
}

/* Lists the groups that could move, most memory-bound first. `weights` is by region. With the count
 * picker there is no cost model, and the order is the heap's: largest, then longest. */
berth_status berth_rank_groups(const tier_chart *chart, const double *weights, berth_arena *arena,
                               berth_keyed *groups, int32_t *out_count);

#endif
