/* The portfolio: greedy passes, then rounds of exact search and repair until the job is done. */
#include "pack/pack.h"

#include "pack/core.h"
#include "pack/greedy.h"
#include "pack/interlock.h"
#include "pack/lanes.h"
#include "pack/repair.h"

static constexpr int64_t MILLISECOND = 1'000'000; /* Of work, roughly. */
static constexpr int64_t UNLIMITED = INT64_MAX / 4;

enum {
  SKYLINE_PASSES = 12,
  CORE_WINDOW_ITEMS = 24000, /* In the narrowest window that is solved by its core. */
  CORE_ITEM_WORK = 12000,    /* Allowed for each item of such a window. */
  HIGH_ITEM_WORK = 20000,    /* About what it takes to bring down one item that is too high. */
  REPAIR_FROM = 600          /* Items. With fewer, the search of the whole does better. */
};

static int64_t allowance(const berth_pack_goal *goal, const berth_model *model) {
  if (goal->work > 0) return goal->work;
  int64_t work = 300 * MILLISECOND + 1100 * (int64_t)model->item_count;
  for (int level = 1; level < goal->budget->level; level++) work *= 10;
  return work;
}

/* Greedy passes soon stop gaining, but where there is little work to spend they gain the most. */
static int64_t greedy_allowance(const berth_pack_goal *goal, const berth_model *model) {
  double seconds = goal->budget->options.time_limit;
  int64_t work =
      seconds > 0 ? (int64_t)(seconds < 1e6 ? seconds * 1e9 : 1e15) : allowance(goal, model);
  return berth_min(work, 30 * MILLISECOND + work / 12);
}

/* Whoever gives a capacity needs a yes or a no more than a quick "undecided". */
static int64_t work_limit(const berth_pack_goal *goal, const berth_job *job) {
  if (goal->budget->deadline > 0) return UNLIMITED;
  bool undecided = goal->work <= 0 && job->height > job->capacity;
  return allowance(goal, job->model) * (undecided ? 10 : 1);
}

/* The count must not depend on the threads unless the outcome already depends on the clock. */
static int32_t lane_count(const berth_budget *budget) {
  if (budget->deadline > 0) return berth_max32(4, berth_thread_count(budget->options.threads));
  return 2 << budget->level;
}

typedef enum method { INTERLOCK, SEARCH, CORES, WINDOWS, METHOD_COUNT } method;

typedef struct schedule {
  berth_job *job;
  berth_lanes lanes;
  int64_t spent[METHOD_COUNT];
  int32_t misses[METHOD_COUNT]; /* Turns that gained nothing. Each makes the next one larger. */
} schedule;

static bool is_searchable(const schedule *plan, int64_t limit) {
  return berth_descent_work(plan->job->model) <
         berth_min(limit / 2 / plan->lanes.count, 500 * MILLISECOND);
}

/* Repairs are local. They cannot lower a placement that is too high nearly everywhere. */
static bool is_repairable(const berth_job *job, int64_t limit) {
  int64_t high = 0;
  for (int32_t i = 0; i < job->model->item_count; i++) {
    high += job->offsets[i] + job->model->items[i].size > berth_job_target(job);
  }
  return high * HIGH_ITEM_WORK < limit - job->work;
}

/* The method, of those that suit the model, that has had the least of its share of the work. */
static method choose_method(const schedule *plan, int64_t limit) {
  const berth_model *model = plan->job->model;
  bool searchable = is_searchable(plan, limit);
  bool large = !searchable || model->item_count >= REPAIR_FROM;
  int shares[METHOD_COUNT] = {
      [INTERLOCK] =
          model->has_raised_pieces && model->piece_count <= BERTH_INTERLOCK_MAX_PIECES ? 4 : 0,
      [SEARCH] = searchable ? 4 : 0,
      [CORES] = large ? 4 : 0,
      [WINDOWS] = large ? 1 : 0};
  method best = searchable ? SEARCH : CORES;
  for (method next = 0; next < METHOD_COUNT; next++) {
    if (shares[next] && plan->spent[next] / shares[next] < plan->spent[best] / shares[best])
      best = next;
  }
  return best;
}

static berth_status repair_cores(berth_job *job, int32_t misses, int threads, int64_t work) {
  const berth_model *model = job->model;
  int64_t items = (int64_t)CORE_WINDOW_ITEMS << misses % 3;
  int64_t each = berth_min(items, model->item_count) * CORE_ITEM_WORK * (1 + misses / 3);
  if (2 * items > model->item_count)
    return berth_solve_by_core(job, job->work + berth_min(each, work));
  int32_t margin = (int32_t)(items * model->section_count / model->item_count / 2) + 1;
  return berth_repair_windows(job, (berth_repair){margin, true, each, work}, threads);
}

static berth_status run_method(schedule *plan, method chosen, int64_t left) {
  berth_job *job = plan->job;
  int32_t misses = plan->misses[chosen];
  /* Starting threads costs more than a short job does. */
  int threads = job->work < 4 * MILLISECOND ? 1 : job->budget->options.threads;
  int64_t slice = berth_min(MILLISECOND / 2 + job->work / 8, 5 * MILLISECOND * plan->lanes.count);
  switch (chosen) {
    case INTERLOCK:
      return berth_search_interlocks(job, berth_min(MILLISECOND + plan->spent[chosen], left));
    case SEARCH:
      return berth_lanes_run(&plan->lanes, threads, berth_min(slice, left));
    case CORES:
      return repair_cores(job, misses, threads, berth_min(left, 1000 * MILLISECOND + job->work));
    default: {
      int32_t margin = 8 << misses % 6;
      int64_t each = margin * (MILLISECOND / 10) * (1 + misses / 6);
      return berth_repair_windows(
          job, (berth_repair){margin, false, each, berth_min(left, 4 * slice)}, threads);
    }
  }
}

static berth_status improve(berth_arena *arena, const berth_pack_goal *goal, berth_job *job) {
  BERTH_TRY(berth_run_greedy(job, SKYLINE_PASSES, greedy_allowance(goal, job->model)));
  schedule plan = {.job = job};
  berth_status status = berth_lanes_init(&plan.lanes, arena, job, lane_count(goal->budget));
  bool hopeful = status == BERTH_OK && (is_searchable(&plan, work_limit(goal, job)) ||
                                        is_repairable(job, work_limit(goal, job)));
  while (hopeful && status == BERTH_OK && berth_job_goes_on(job, work_limit(goal, job))) {
    if (goal->progress) goal->progress(goal->context, job->height, job->lower_bound);
    int64_t limit = work_limit(goal, job), start = job->work, height = job->height;
    method chosen = choose_method(&plan, limit);
    status = run_method(&plan, chosen, limit - start);
    plan.spent[chosen] += job->work - start;
    plan.misses[chosen] += job->height == height;
  }
  berth_lanes_release(&plan.lanes);
  return status;
}

static berth_status pack(berth_arena *arena, const berth_instance *instance,
                         const berth_pack_goal *goal, int64_t *offsets, berth_pack_outcome *out) {
  berth_model model;
  BERTH_TRY(berth_model_build(arena, instance, &model));
  /* Items that are never live meet nothing but the walls. */
  int64_t idle_height = 0;
  for (int32_t id = 0; id < instance->item_count; id++) {
    const berth_item *item = &instance->items[id];
    if (item->pieces.count) continue;
    offsets[id] = berth_lowest_offset(&model, item);
    if (item->size) idle_height = berth_max(idle_height, offsets[id] + item->size);
  }
  berth_job job;
  BERTH_TRY(berth_job_init(&job, arena, &model, goal->budget, goal->budget->options.seed));
  if (goal->lower_bound > idle_height) {
    job.lower_bound = berth_max(job.lower_bound, berth_align_up(goal->lower_bound, model.step));
  }
  job.good_enough = berth_max(goal->minimize ? 0 : goal->capacity, idle_height);
  if (goal->capacity) job.capacity = idle_height > goal->capacity ? BERTH_NONE : goal->capacity;
  if (goal->algorithm != BERTH_HEAP_BEST || goal->budget->level == 0) {
    BERTH_TRY(berth_run_heap(&job, goal->algorithm));
  } else {
    BERTH_TRY(improve(arena, goal, &job));
  }
  for (int32_t i = 0; i < model.item_count; i++) offsets[model.lives[i].id] = job.offsets[i];
  out->lower_bound = berth_max(job.lower_bound, idle_height);
  out->height = berth_max(job.height, idle_height);
  return BERTH_OK;
}

berth_status berth_pack_instance(berth_arena *scratch, const berth_instance *instance,
                                 const berth_pack_goal *goal, int64_t *out_offsets,
                                 berth_pack_outcome *out) {
  berth_arena arena = berth_arena_make(&scratch->allocator);
  berth_status status = pack(&arena, instance, goal, out_offsets, out);
  berth_arena_release(&arena);
  return status;
}
