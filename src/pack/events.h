/* XLA's heap algorithms, driven by alloc, free and share events. */
#ifndef BERTH_PACK_EVENTS_H
#define BERTH_PACK_EVENTS_H

#include "base/arena.h"

/* Each buffer has one alloc or share, and later one free. */
typedef struct berth_trace {
  const berth_event *events;
  int32_t event_count, buffer_count;
} berth_trace;

/* berth_heap_simulate() for a trace and options known to be valid, with a positive alignment. It
 * leaves nothing in `scratch` when it succeeds.
 *
 * Unless `to_beat` is INT64_MAX, the caller has a placement of that size and wants only a smaller
 * one. Best-fit, which at worst is quadratic, then gets a limited amount of work, and if it ends
 * without a smaller placement the result has that size and no offsets. */
berth_status berth_replay_trace(berth_arena *scratch, berth_trace trace,
                                const berth_heap_options *options, int64_t to_beat,
                                int64_t *out_offsets, int32_t *out_heaps,
                                berth_heap_result *out_result);

#endif
