/* The time model: how long steps take, and how long they wait for copies between memory spaces.
 *
 * Times are totals over all the trips of the loops around a step. Every branch counts in full. */
#ifndef BERTH_PROGRAM_TIMING_H
#define BERTH_PROGRAM_TIMING_H

#include "program/timeline.h"

/* As XLA assumes. */
static constexpr int BERTH_UNKNOWN_TRIPS = 5;

/* What one step does, in seconds of arithmetic and in bytes moved to and from each memory. */
typedef struct berth_demand {
  double compute, slow_bytes, fast_bytes;
} berth_demand;

typedef struct berth_pace {
  double elapsed;
  double idle; /* The part of it in which slow memory is free for copies. */
} berth_pace;

static inline berth_pace berth_pace_of(const berth_machine *machine, berth_demand demand) {
  double slow = demand.slow_bytes / machine->bandwidth,
         memory = slow + demand.fast_bytes / machine->fast_bandwidth;
  double elapsed = demand.compute > memory ? demand.compute : memory;
  return (berth_pace){elapsed, elapsed - slow};
}

/* A copy that is queued just before time `start`, and awaited just before time `done`. */
typedef struct berth_transfer {
  int32_t start, done;
  double seconds; /* At the slow memory's whole bandwidth. */
  bool evicts;
  int32_t owner;       /* The caller's. */
  double began, ended; /* When the queue served it; set only when a timeline is recorded. */
} berth_transfer;

typedef BERTH_VECTOR(berth_transfer) berth_transfers;

/* The two queues, prefetches first, each measured in the seconds that its copies need alone. */
typedef struct berth_engine {
  double now, queued[2], served[2];
} berth_engine;

/* Runs a step, and gives the queues the slow memory's idle time. */
static inline void berth_engine_run(berth_engine *state, berth_pace pace) {
  double seconds = pace.idle;
  state->now += pace.elapsed;
  if (state->served[0] >= state->queued[0] && state->served[1] >= state->queued[1]) return;
  double left[2] = {state->queued[0] - state->served[0], state->queued[1] - state->served[1]};
  int shorter = left[1] < left[0];
  double first = left[shorter] < seconds / 2 ? left[shorter] : seconds / 2;
  state->served[shorter] =
      first < left[shorter] ? state->served[shorter] + first : state->queued[shorter];
  state->served[!shorter] = seconds - first < left[!shorter]
                                ? state->served[!shorter] + seconds - first
                                : state->queued[!shorter];
}

/* Stalls until each queue is served up to its mark, and clears the marks. */
static inline void berth_engine_await(berth_engine *state, double *marks) {
  if (marks[0] == 0 && marks[1] == 0) return;
  for (int side = 0; side < 2; side++) {
    double missing = marks[side] - state->served[side],
           other = state->queued[!side] - state->served[!side];
    if (missing > 0) {
      state->now += missing + (other < missing ? other : missing);
      state->served[!side] =
          other <= missing ? state->queued[!side] : state->served[!side] + missing;
      state->served[side] = marks[side];
    }
    marks[side] = 0;
  }
}

/* A program as the simulator sees it. */
typedef struct berth_workload {
  berth_timeline timeline;
  double *trips;             /* By region. */
  berth_demand *demands;     /* By time. */
  berth_pace *paces;         /* By time. */
  berth_transfers transfers; /* Each owned by the step that starts it. */
} berth_workload;

/* Of a step that copies an array or starts to: whether the source or the copy is in fast memory. */
bool berth_copy_touches_fast_memory(const berth_program *program, const berth_step *copy);

/* With `all_slow`, as if there were no fast memory. */
berth_status berth_workload_of(const berth_program *program, const berth_machine *machine,
                               bool all_slow, berth_arena *arena, berth_workload *out);

/* Runs one first-in, first-out queue for each direction; while both are busy each gets half the
 * bandwidth. `transfers` is sorted by start. `awaited` is scratch: two zeros for each time, which
 * it leaves as zeros. `out_begins`, if given, receives when each step begins. Returns the total
 * time. */
double berth_simulate(const berth_pace *paces, int32_t length, berth_transfers *transfers,
                      double *awaited, double *out_begins);

berth_status berth_modelled_seconds(const berth_program *program, const berth_machine *machine,
                                    bool all_slow, berth_arena *scratch, double *out);

#endif
