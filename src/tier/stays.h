/* A plan for the fast memory: a set of stays, what it does to the time, and where there is room. */
#ifndef BERTH_TIER_STAYS_H
#define BERTH_TIER_STAYS_H

#include "tier/admission.h"
#include "tier/chart.h"
#include "tier/roster.h"

typedef enum tier_stay_kind {
  TIER_WHOLE,   /* A group's whole life. */
  TIER_KEPT,    /* The whole life of one of its values. */
  TIER_EVICTED, /* A value from its definition, until it has served `visits` and been copied out. */
  TIER_PREFETCH /* A copy, from its start until it has served `visits`. */
} tier_stay_kind;

typedef struct tier_stay {
  tier_stay_kind kind;
  int32_t group;
  int32_t value; /* Not of a whole stay. */
  int32_t track; /* Only of one with a copy. */
  berth_range visits;
  int32_t start, done; /* The steps that its copy's start and done go before. */
  int32_t until;       /* It holds its bytes at least up to this time. */
  int32_t follows;     /* The stay whose bytes it takes over in place, or BERTH_NONE. */
  int64_t offset;      /* BERTH_NONE until it has one. */
  bool tied;           /* It is at its group's address, as all such stays of the group are. */
  bool required;       /* The program marks it as fast. */
  bool preloaded;      /* The runtime keeps it between runs, so its copy is free. */
  bool dropped;
} tier_stay;

typedef BERTH_VECTOR(tier_stay) tier_stays;

typedef struct tier_plan {
  const tier_chart *chart;
  berth_arena *arena;
  tier_stays stays;
  int32_t *servers;      /* By read: 1 + the stay that serves it. */
  berth_demand *demands; /* By time. */
  berth_pace *paces;
  double *awaited;
  berth_transfers transfers;
  BERTH_VECTOR(berth_keyed) sorted;
  tier_roster roster; /* The stays that are not dropped, from their first time to their last. */
  berth_indices found;
  berth_indices changed; /* The times whose pace or copies differ since this was last emptied. */
  bool *is_changed;
  int64_t work; /* Done so far, in steps and stays visited. */
} tier_plan;

berth_status berth_tier_plan_init(tier_plan *plan, const tier_chart *chart, berth_arena *arena);

/* Makes the plan these stays, which may be its own. */
berth_status berth_reset_stays(tier_plan *plan, const tier_stay *stays, int32_t count);

berth_status berth_add_stay(tier_plan *plan, tier_stay stay);
void berth_drop_stay(tier_plan *plan, int32_t index);

/* Undoes a drop. The stay may have been changed meanwhile. */
void berth_restore_stay(tier_plan *plan, int32_t index);

void berth_forget_changes(tier_plan *plan);

/* Adds to plan->found the stays that hold bytes during `span`. */
berth_status berth_find_stays(tier_plan *plan, berth_span span);

/* The seconds of steps that a stay would save, leaving its copy aside. Negative if it would serve a
 * read that is served already. */
double berth_gain_of(tier_plan *plan, const tier_stay *stay);

/* The simulated time of the whole plan. */
berth_status berth_plan_seconds(tier_plan *plan, double *out);

/* When a stay holds its bytes. `single` is room for a stay that has one span. */
typedef struct tier_spans {
  const berth_span *at;
  int32_t count;
} tier_spans;

tier_spans berth_spans_of(const tier_chart *chart, const tier_stay *stay, berth_span *single);

/* From its first time to its last. */
berth_span berth_hull_of(const tier_chart *chart, const tier_stay *stay);

static inline bool tier_has_copy(const tier_stay *stay) { return stay->kind >= TIER_EVICTED; }

static inline int64_t tier_size(const tier_chart *chart, const tier_stay *stay) {
  return stay->kind == TIER_WHOLE || stay->tied ? chart->program->groups.at[stay->group].size
                                                : chart->program->values.at[stay->value].size;
}

/* Of its copy, over all trips. */
static inline double tier_copy_time(const tier_chart *chart, const tier_stay *stay) {
  return tier_has_copy(stay) && !stay->preloaded ? tier_copy_seconds(chart, stay->track) : 0;
}

static inline tier_stay tier_whole(int32_t group) {
  return (tier_stay){.kind = TIER_WHOLE,
                     .group = group,
                     .value = BERTH_NONE,
                     .track = BERTH_NONE,
                     .follows = BERTH_NONE,
                     .offset = BERTH_NONE};
}

static inline tier_stay tier_copied(const tier_chart *chart, tier_stay_kind kind, int32_t track,
                                    berth_range visits, int32_t start, int32_t done) {
  return (tier_stay){.kind = kind,
                     .group = tier_value(chart, track)->group,
                     .value = chart->tracks.at[track].value,
                     .track = track,
                     .visits = visits,
                     .start = start,
                     .done = done,
                     .follows = BERTH_NONE,
                     .offset = BERTH_NONE};
}

/* These two are as short as can be: the copy of a prefetch stalls its first visit. */
static inline tier_stay tier_prefetch(const tier_chart *chart, int32_t track, berth_range visits) {
  int32_t step = chart->visits.at[visits.first].step;
  return tier_copied(chart, TIER_PREFETCH, track, visits, step, step);
}

static inline tier_stay tier_eviction(const tier_chart *chart, int32_t track, int32_t visits) {
  const tier_track *at = &chart->tracks.at[track];
  int32_t done = visits ? chart->visits.at[at->visits.first + visits - 1].step : at->holder + 1;
  return tier_copied(chart, TIER_EVICTED, track, (berth_range){at->visits.first, visits},
                     at->holder + 1, done);
}

/* The copies of the stays that are not dropped, in the order in which they are queued. */
berth_status berth_list_transfers(tier_plan *plan);

/* Queues with the options' limits, holding the program's own copies and the plan's. */
berth_status berth_open_queues(tier_plan *plan, tier_queue *out_prefetches,
                               tier_queue *out_evictions);

/* ---- room.c ---- */

/* The tightest gap for the stay, or BERTH_NONE. If `stay` has an offset, only that one is tried.
 * It leaves the stays that are there at the same time in plan->sorted, by their offsets. */
berth_status berth_find_room(tier_plan *plan, const tier_stay *stay, int64_t *out_offset);

/* The same, as if it held its bytes during `spans`. */
berth_status berth_find_room_during(tier_plan *plan, const tier_stay *stay, tier_spans spans,
                                    int64_t *out_offset);

/* Gives every stay a new offset, which may lie above the capacity; those that are required or
 * preloaded and have one keep it. */
berth_status berth_pack_stays(tier_plan *plan, berth_heap_algorithm algorithm, int64_t *out_height);

/* ---- edits.c ---- */

berth_status berth_edits_of_stays(tier_plan *plan, berth_arena *arena, berth_tiers *out);

/* ---- greedy.c and search.c: each adds to a plan that has the stays it must keep ---- */

berth_status berth_tier_greedily(tier_plan *plan);
berth_status berth_tier_by_search(tier_plan *plan);

#endif
