#include "pack/greedy.h"

#include "pack/best_fit.h"
#include "pack/lazy.h"
#include "pack/skyline.h"

enum { SORT_WORK = 40, LEAST_FIT_WORK = 400 }; /* For each piece. */

/* It is given up once it has done `allowance` of work, unless that is 0. */
static berth_status run_fit(berth_arena *scratch, berth_job *job, berth_order kind,
                            berth_fit_rule rule, int64_t allowance, int64_t *offsets) {
  const berth_model *model = job->model;
  berth_fit fit = {.rule = rule,
                   .give_up_height = job->height,
                   .give_up_work = allowance,
                   .budget = allowance ? job->budget : nullptr};
  berth_keyed *order;
  berth_fit_result result;
  BERTH_ALLOC(scratch, order, model->item_count);
  BERTH_TRY(berth_order_items(scratch, model, kind, order));
  BERTH_TRY(
      berth_best_fit(job->allocator, model, order, model->item_count, &fit, offsets, &result));
  berth_arena_free(scratch, order);
  job->work += result.work + SORT_WORK * (int64_t)model->piece_count;
  if (result.finished) berth_job_offer(job, offsets, result.height);
  return BERTH_OK;
}

static berth_status run_heap(berth_arena *scratch, berth_job *job, berth_heap_algorithm algorithm) {
  int64_t *offsets, height;
  BERTH_ALLOC(scratch, offsets, job->model->item_count);
  if (algorithm == BERTH_HEAP_LAZY_BEST_FIT || algorithm == BERTH_HEAP_DECREASING_RUNS) {
    BERTH_TRY(berth_lazy_best_fit(scratch, job->model, algorithm == BERTH_HEAP_DECREASING_RUNS,
                                  offsets, &height));
    berth_job_offer(job, offsets, height);
    return BERTH_OK;
  }
  /* An algorithm that is asked for by name runs to its end. */
  int64_t allowance = algorithm == BERTH_HEAP_BEST ? berth_generous_fit_work(job->model) : 0;
  if (algorithm != BERTH_HEAP_GLOBAL_TEMPORAL) {
    BERTH_TRY(run_fit(scratch, job, BERTH_BY_SIZE, BERTH_FIT_TIGHTEST, allowance, offsets));
    if (job->height == INT64_MAX) {
      berth_skyline *skyline;
      BERTH_TRY(berth_skyline_create(scratch, job->model, &skyline));
      BERTH_TRY(berth_skyline_pass(skyline, berth_job_target(job), &job->work, offsets, &height));
      berth_job_offer(job, offsets, height);
      return BERTH_OK;
    }
  }
  if (algorithm == BERTH_HEAP_GLOBAL_SPATIAL || job->height <= berth_job_target(job))
    return BERTH_OK;
  return run_fit(scratch, job, BERTH_BY_DURATION, BERTH_FIT_TIGHTEST, allowance, offsets);
}

berth_status berth_run_heap(berth_job *job, berth_heap_algorithm algorithm) {
  berth_arena scratch = berth_arena_make(job->allocator);
  berth_status status = run_heap(&scratch, job, algorithm);
  berth_arena_release(&scratch);
  return status;
}

/* What the passes of one call share. The skyline is made when it is first needed. */
typedef struct greedy {
  berth_arena arena;
  berth_job *job;
  int64_t work_limit;
  int64_t *offsets;
  berth_skyline *skyline;
  bool was_generous;
} greedy;

static berth_status run_passes(greedy *run, int32_t count) {
  berth_job *job = run->job;
  for (int32_t pass = 0; pass < count && berth_job_goes_on(job, run->work_limit); pass++) {
    if (!run->skyline) {
      BERTH_TRY(berth_skyline_create(&run->arena, job->model, &run->skyline));
    }
    int64_t height;
    BERTH_TRY(
        berth_skyline_pass(run->skyline, berth_job_target(job), &job->work, run->offsets, &height));
    berth_job_offer(job, run->offsets, height);
  }
  return BERTH_OK;
}

static berth_status try_fit(greedy *run, berth_order order, berth_fit_rule rule) {
  berth_job *job = run->job;
  if (!berth_job_goes_on(job, run->work_limit)) return BERTH_OK;
  int64_t pieces = job->model->piece_count, allowance = run->work_limit - job->work;
  /* Best-fit comes first only where the skyline is a poor substitute. It gets one generous try. */
  if (job->height == INT64_MAX && !run->was_generous) {
    allowance = berth_max(allowance, berth_generous_fit_work(job->model));
  }
  run->was_generous = true;
  if (allowance < LEAST_FIT_WORK * pieces) return BERTH_OK;
  return run_fit(&run->arena, job, order, rule, allowance, run->offsets);
}

/* The skyline is the faster, but only best-fit fills gaps and the space beneath pinned items. */
static bool suits_skyline(const berth_model *model) {
  int64_t hulls = 0;
  for (int32_t i = 0; i < model->item_count; i++) {
    hulls += berth_item_upper(model, &model->items[i]) - berth_item_lower(model, &model->items[i]);
  }
  return !model->has_pins && hulls - model->area <= model->area / 8;
}

static berth_status run_greedy(greedy *run, int32_t passes) {
  const berth_model *model = run->job->model;
  BERTH_ALLOC(&run->arena, run->offsets, model->item_count);
  if (model->has_hints) BERTH_TRY(try_fit(run, BERTH_BY_HINT, BERTH_FIT_HINTED));
  int32_t early = suits_skyline(model) ? passes / 2 : 0;
  BERTH_TRY(run_passes(run, early));
  BERTH_TRY(try_fit(run, BERTH_BY_SIZE, BERTH_FIT_TIGHTEST));
  BERTH_TRY(try_fit(run, BERTH_BY_DURATION, BERTH_FIT_TIGHTEST));
  BERTH_TRY(try_fit(run, BERTH_BY_AREA, BERTH_FIT_LOWEST));
  BERTH_TRY(try_fit(run, BERTH_BY_SIZE, BERTH_FIT_LOWEST));
  return run_passes(run, berth_max32(passes - early, run->job->height == INT64_MAX));
}

berth_status berth_run_greedy(berth_job *job, int32_t passes, int64_t work_limit) {
  greedy run = {.arena = berth_arena_make(job->allocator), .job = job, .work_limit = work_limit};
  berth_status status = run_greedy(&run, passes);
  berth_arena_release(&run.arena);
  return status;
}
