/* The public heap simulator: checks the events, then replays them. */
#include "base/numbers.h"
#include "pack/events.h"

typedef enum buffer_state { UNSEEN, LIVE, FREED } buffer_state;

static berth_status check_options(const berth_heap_options *options, berth_error *error) {
  berth_heap_algorithm algorithm = options->algorithm;
  if ((unsigned)algorithm > BERTH_HEAP_DECREASING_RUNS) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the algorithm is not a berth_heap_algorithm");
  }
  if (options->alignment < 0 || options->alignment > BERTH_MAX_BYTES || options->heap_limit < 0) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the alignment or heap limit is out of range");
  }
  bool lazy = algorithm >= BERTH_HEAP_LAZY_BEST_FIT ||
              (algorithm == BERTH_HEAP_BEST && options->rules_of_2018);
  if (lazy && options->heap_limit) {
    return berth_fail(error, BERTH_INVALID_INPUT, "only global best-fit takes a heap limit");
  }
  return BERTH_OK;
}

/* What is wrong with event `at`, or null. */
static const char *find_fault(berth_trace trace, int32_t at, const uint8_t *states) {
  const berth_event *event = &trace.events[at];
  if ((unsigned)event->kind > BERTH_EVENT_CALL) return "has no berth_event_kind";
  if (event->kind != BERTH_EVENT_FREE && event->size < 0) return "has a negative size";
  if (event->kind == BERTH_EVENT_CALL) {
    bool valid = event->with >= 0 && event->with <= at;
    for (int32_t back = 1; valid && back <= event->with; back++) {
      valid = event[-back].kind == BERTH_EVENT_ALLOC || event[-back].kind == BERTH_EVENT_SHARE;
    }
    return valid ? nullptr : "is a call whose results are not allocs or shares just before it";
  }
  if (event->buffer < 0 || event->buffer >= trace.buffer_count) return "names no buffer";
  if (event->kind == BERTH_EVENT_FREE) {
    return states[event->buffer] == LIVE ? nullptr : "frees a buffer that is not live";
  }
  if (states[event->buffer] != UNSEEN) return "allocates a buffer for the second time";
  if (event->kind == BERTH_EVENT_SHARE &&
      (event->with < 0 || event->with >= trace.buffer_count || states[event->with] == UNSEEN)) {
    return "shares with a buffer that has not been allocated";
  }
  return nullptr;
}

static berth_status check_trace(berth_arena *scratch, berth_trace trace, int64_t alignment,
                                berth_error *error) {
  if (trace.event_count < 0 || trace.buffer_count < 0 ||
      trace.buffer_count > trace.event_count / 2) {
    return berth_fail(error, BERTH_INVALID_INPUT, "%d events cannot allocate and free %d buffers",
                      trace.event_count, trace.buffer_count);
  }
  uint8_t *states;
  BERTH_ALLOC(scratch, states, trace.buffer_count);
  int64_t room = BERTH_MAX_BYTES;
  for (int32_t at = 0; at < trace.event_count; at++) {
    const berth_event *event = &trace.events[at];
    const char *fault = find_fault(trace, at, states);
    if (!fault && event->kind != BERTH_EVENT_FREE) {
      room = event->size > room ? -1 : room - berth_align_up(event->size, alignment);
      if (room < 0) fault = "brings the sum of the sizes above the limit of 2^61 bytes";
    }
    if (fault) return berth_fail(error, BERTH_INVALID_INPUT, "event %d %s", at, fault);
    if (event->kind != BERTH_EVENT_CALL) states[event->buffer]++;
  }
  for (int32_t buffer = 0; buffer < trace.buffer_count; buffer++) {
    if (states[buffer] == FREED) continue;
    return berth_fail(error, BERTH_INVALID_INPUT, "buffer %d is never %s", buffer,
                      states[buffer] == LIVE ? "freed" : "allocated");
  }
  return BERTH_OK;
}

berth_status berth_heap_simulate(const berth_event *events, int32_t event_count,
                                 int32_t buffer_count, const berth_heap_options *options,
                                 int64_t *out_offsets, int32_t *out_heaps,
                                 berth_heap_result *out_result, berth_error *error) {
  berth_heap_options chosen = options ? *options : (berth_heap_options){};
  BERTH_TRY(check_options(&chosen, error));
  chosen.alignment = berth_max(chosen.alignment, 1);
  berth_trace trace = {events, event_count, buffer_count};
  berth_arena scratch = berth_arena_make(chosen.allocator);
  berth_status status = check_trace(&scratch, trace, chosen.alignment, error);
  if (status == BERTH_OK) {
    status =
        berth_replay_trace(&scratch, trace, &chosen, INT64_MAX, out_offsets, out_heaps, out_result);
  }
  berth_arena_release(&scratch);
  return berth_finish(status, error);
}
