/* What there is to decide: each value's reads, and the places where a copy could serve them.
 *
 * A copy starts and is done in one region. So a value has a *track* in each region where it is
 * needed, made of *visits*: the steps of that region that read it, themselves or in their callees.
 */
#ifndef BERTH_TIER_CHART_H
#define BERTH_TIER_CHART_H

#include "program/timing.h"
#include "tier/tier.h"

typedef struct tier_read {
  int32_t time;
  double bytes; /* Over all trips. */
} tier_read;

typedef struct tier_visit {
  int32_t track, step;
  berth_range reads;
  bool movable; /* The step can be given a prefetched copy instead. */
} tier_visit;

typedef struct tier_track {
  int32_t value, region;
  int32_t holder; /* The first step whose result is the value, or BERTH_NONE. */
  berth_range visits;
  int32_t loose;  /* How many visits come before one that needs the value at its group's address. */
  bool evictable; /* The value is made here, and every later step can be given an evicted copy. */
  bool born_tied; /* It is a phi or an update in place, and so appears at its group's address. */
} tier_track;

typedef struct tier_chart {
  const berth_program *program;
  const berth_tier_goal *goal;
  berth_workload workload;
  berth_liveness liveness;
  berth_occupancy occupancy;
  berth_span *lives; /* The spans of `liveness`, in steps. */
  int64_t capacity;  /* Less the arguments, constants and outputs that are marked as fast. */
  BERTH_VECTOR(tier_read) reads;
  BERTH_VECTOR(tier_visit) visits;
  BERTH_VECTOR(tier_track) tracks;
  berth_range *reads_of,
      *tracks_of;      /* By value; its reads are in time order, its tracks outermost first. */
  bool *can_live_fast; /* By group: for its whole life. */
} tier_chart;

berth_status berth_make_chart(const berth_program *program, const berth_tier_goal *goal,
                              berth_arena *arena, tier_chart *out);

/* No use of the fast memory takes less. */
double berth_least_seconds(const tier_chart *chart);

static inline int32_t tier_entry(const tier_chart *chart, int32_t step) {
  return berth_entry_time(chart->program, &chart->workload.timeline, step);
}

static inline int32_t tier_time(const tier_chart *chart, int32_t step) {
  return chart->workload.timeline.time[step];
}

static inline const berth_value *tier_value(const tier_chart *chart, int32_t track) {
  return &chart->program->values.at[chart->tracks.at[track].value];
}

/* From its definition to its last need. Only of a value that has one. */
static inline berth_span tier_life(const tier_chart *chart, int32_t value) {
  const int32_t *starts = &chart->liveness.starts[value];
  return (berth_span){chart->lives[starts[0]].lower, chart->lives[starts[1] - 1].upper};
}

/* Whether a stay that began with the value's definition can serve this visit too. */
static inline bool tier_can_wait_for(const tier_chart *chart, const tier_track *track,
                                     int32_t visit) {
  const berth_step *step = &chart->program->steps.at[chart->visits.at[visit].step];
  return visit < track->visits.first + track->loose && step->kind != BERTH_STEP_FORWARD &&
         (chart->visits.at[visit].movable || !step->callees.count);
}

/* Of one copy of a track's value, over all trips. */
static inline double tier_copy_seconds(const tier_chart *chart, int32_t track) {
  return (double)tier_value(chart, track)->size / chart->goal->machine.bandwidth *
         chart->workload.trips[chart->tracks.at[track].region];
}

/* The first step of `region` from `first` on that begins at `time` or later, or the region's end.
 */
int32_t berth_step_from(const tier_chart *chart, int32_t first, int32_t time);

/* Whether a step has a result in this group, which then outlasts the step's reads even if unused.
 */
static inline bool tier_yields_group(const berth_program *program, const berth_step *step,
                                     int32_t group) {
  BERTH_EACH(slot, step->slots) {
    if (program->values.at[program->slots.at[slot]].group == group) return true;
  }
  return false;
}

#endif
