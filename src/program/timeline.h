/* An order flattened into one sequence, and when values are live in it. */
#ifndef BERTH_PROGRAM_TIMELINE_H
#define BERTH_PROGRAM_TIMELINE_H

#include "program/program.h"

/* Half-open. */
typedef struct berth_span {
  int32_t lower, upper;
} berth_span;

/* Every step takes one unit of time, and its callees come just before it. */
typedef struct berth_timeline {
  int32_t length;
  int32_t *time;     /* By step. */
  int32_t *step;     /* By time. */
  berth_span *spans; /* By region. */
} berth_timeline;

/* A null `order` is the given one. */
berth_status berth_flatten(const berth_program *program, const int32_t *order, berth_arena *arena,
                           berth_timeline *out);

/* When a step begins, its callees included. */
static inline int32_t berth_entry_time(const berth_program *program, const berth_timeline *timeline,
                                       int32_t step) {
  berth_range callees = program->steps.at[step].callees;
  return callees.count ? timeline->spans[callees.first].lower : timeline->time[step];
}

/* By region: the time of the last `done` that it may run until, or BERTH_NONE. */
berth_status berth_async_ends(const berth_program *program, const berth_timeline *timeline,
                              berth_arena *arena, int32_t **out);

/* XLA's live range, closed at both ends. */
typedef struct berth_live_range {
  int32_t start, end;
} berth_live_range;

/* One for each value, normalised so that those of a group meet only at their ends. */
berth_status berth_live_ranges(const berth_program *program, const berth_timeline *timeline,
                               berth_arena *arena, berth_live_range **out);

/* Exactly when each value holds data that will be read. Unlike XLA's ranges these leave out steps
 * that only forward a value, and branches that do not need it.
 *
 * They are in ticks: a step at time t reads in tick 2t and writes in tick 2t + 1. The spans of
 * value v are spans[starts[v]] up to spans[starts[v + 1]]; they ascend and none is empty. */
typedef struct berth_liveness {
  int32_t *starts;
  BERTH_VECTOR(berth_span) spans;
} berth_liveness;

berth_status berth_exact_liveness(const berth_program *program, const berth_timeline *timeline,
                                  berth_arena *arena, berth_liveness *out);

/* The last span of a value that starts at or before `tick`, or BERTH_NONE. */
int32_t berth_span_before(const berth_liveness *liveness, int32_t value, int32_t tick);

/* Whether a value's last read for now is at this time. */
static inline bool berth_dies_at(const berth_liveness *liveness, int32_t value, int32_t time) {
  int32_t span = berth_span_before(liveness, value, 2 * time);
  return span != BERTH_NONE && liveness->spans.at[span].upper == 2 * time + 1;
}

/* The steps during which each group occupies its bytes: those of group g are spans[starts[g]] up to
 * spans[starts[g + 1]]. They ascend and do not touch. Read-only and empty groups have none. */
typedef berth_liveness berth_occupancy;

berth_status berth_find_occupancy(const berth_program *program, const berth_timeline *timeline,
                                  const berth_liveness *liveness, berth_arena *arena,
                                  berth_occupancy *out);

/* Sorts spans and joins those that touch. *count shrinks. */
berth_status berth_merge_spans(berth_arena *scratch, berth_span *spans, int32_t *count);

#endif
