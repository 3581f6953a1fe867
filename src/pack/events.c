#include "pack/events.h"

#include "pack/best_fit.h"
#include "pack/groups.h"
#include "pack/lazy.h"

typedef struct simulation {
  berth_arena *arena;
  berth_trace trace;
  const berth_heap_options *options;
  int64_t to_beat;
  bool too_dear; /* Best-fit ran out of work, as it would in another order. */
  berth_groups groups;
  int64_t *offsets; /* Of the groups, in the latest attempt. */
  int32_t *heaps;
} simulation;

static berth_status measure_peak(berth_arena *arena, berth_trace trace, int64_t *out_peak) {
  int64_t *sizes, live = 0;
  BERTH_ALLOC(arena, sizes, trace.buffer_count);
  *out_peak = 0;
  for (int32_t at = 0; at < trace.event_count; at++) {
    const berth_event *event = &trace.events[at];
    int64_t callee = 0;
    if (event->kind == BERTH_EVENT_CALL) {
      callee = event->size;
      for (const berth_event *result = event - event->with; result < event; result++) {
        if (result->kind == BERTH_EVENT_ALLOC) callee -= result->size;
      }
    } else if (event->kind == BERTH_EVENT_FREE) {
      live -= sizes[event->buffer];
    } else {
      live += sizes[event->buffer] = event->size;
    }
    *out_peak = berth_max(*out_peak, live + callee);
  }
  berth_arena_free(arena, sizes);
  return BERTH_OK;
}

/* It may stop early once the size reaches `to_beat`. */
static berth_status run_global(simulation *run, bool temporal, int64_t to_beat,
                               berth_heap_result *out) {
  const berth_model *model = &run->groups.model;
  berth_keyed *order;
  BERTH_ALLOC(run->arena, order, model->item_count);
  BERTH_TRY(
      berth_order_items(run->arena, model, temporal ? BERTH_BY_DURATION : BERTH_BY_SIZE, order));
  berth_fit fit = {
      .rule = run->options->rules_of_2018 ? BERTH_FIT_TIGHTEST_2018 : BERTH_FIT_TIGHTEST,
      .postpone_above = run->options->heap_limit,
      .give_up_work = run->to_beat == INT64_MAX ? 0 : berth_generous_fit_work(model)};
  for (int32_t waiting = model->item_count; waiting > 0; out->heap_count++) {
    berth_fit_result heap;
    fit.give_up_height = to_beat - out->size;
    BERTH_TRY(
        berth_best_fit(&run->arena->allocator, model, order, waiting, &fit, run->offsets, &heap));
    run->too_dear = fit.give_up_work && heap.work >= fit.give_up_work;
    out->size = heap.finished ? out->size + heap.height : to_beat;
    if (!heap.finished) break;
    int32_t tried = waiting;
    waiting = 0;
    for (int32_t i = 0; i < tried; i++) {
      run->heaps[order[i].item] = out->heap_count;
      if (run->offsets[order[i].item] == BERTH_NONE) order[waiting++] = order[i];
    }
  }
  berth_arena_free(run->arena, order);
  return BERTH_OK;
}

/* Runs one algorithm, and replaces the outputs if it is strictly better. */
static berth_status attempt(simulation *run, berth_heap_algorithm algorithm, int64_t *offsets,
                            int32_t *heaps, berth_heap_result *best) {
  berth_heap_result result = {.no_fragmentation_size = best->no_fragmentation_size};
  if (algorithm == BERTH_HEAP_GLOBAL_SPATIAL || algorithm == BERTH_HEAP_GLOBAL_TEMPORAL) {
    BERTH_TRY(run_global(run, algorithm == BERTH_HEAP_GLOBAL_TEMPORAL, best->size, &result));
  } else {
    BERTH_TRY(berth_lazy_best_fit(run->arena, &run->groups.model,
                                  algorithm == BERTH_HEAP_DECREASING_RUNS, run->offsets,
                                  &result.size));
    result.heap_count = result.size > 0;
  }
  if (result.size >= best->size) return BERTH_OK;
  *best = result;
  for (int32_t buffer = 0; buffer < run->trace.buffer_count; buffer++) {
    int32_t group = run->groups.of_buffer[buffer];
    offsets[buffer] = group == BERTH_NONE ? 0 : run->offsets[group];
    if (heaps) heaps[buffer] = group == BERTH_NONE ? 0 : run->heaps[group];
  }
  return BERTH_OK;
}

static berth_status simulate(simulation *run, int64_t *offsets, int32_t *heaps,
                             berth_heap_result *result) {
  const berth_heap_options *options = run->options;
  *result = (berth_heap_result){.size = run->to_beat};
  BERTH_TRY(measure_peak(run->arena, run->trace, &result->no_fragmentation_size));
  BERTH_TRY(berth_group_trace(run->arena, run->trace, options->alignment, &run->groups));
  if (run->groups.model.lower_bound >= run->to_beat) return BERTH_OK;
  BERTH_ALLOC(run->arena, run->offsets, run->groups.model.item_count);
  BERTH_ALLOC(run->arena, run->heaps, run->groups.model.item_count);
  if (options->algorithm != BERTH_HEAP_BEST) {
    return attempt(run, options->algorithm, offsets, heaps, result);
  }
  bool old = options->rules_of_2018;
  BERTH_TRY(attempt(run, old ? BERTH_HEAP_DECREASING_RUNS : BERTH_HEAP_GLOBAL_SPATIAL, offsets,
                    heaps, result));
  if (run->too_dear || (!options->heap_limit && result->size <= run->groups.model.lower_bound))
    return BERTH_OK;
  return attempt(run, old ? BERTH_HEAP_GLOBAL_SPATIAL : BERTH_HEAP_GLOBAL_TEMPORAL, offsets, heaps,
                 result);
}

berth_status berth_replay_trace(berth_arena *scratch, berth_trace trace,
                                const berth_heap_options *options, int64_t to_beat,
                                int64_t *out_offsets, int32_t *out_heaps,
                                berth_heap_result *out_result) {
  berth_arena arena = berth_arena_make(&scratch->allocator);
  simulation run = {.arena = &arena, .trace = trace, .options = options, .to_beat = to_beat};
  berth_status status = simulate(&run, out_offsets, out_heaps, out_result);
  berth_arena_release(&arena);
  return status;
}
