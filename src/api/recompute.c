/* The stage that computes values again. Each candidate is applied, scheduled and packed, and must
 * beat the plan that has no clones. */
#include "recompute/recompute.h"

#include "api/pipeline.h"
#include "hlo/edit.h"
#include "program/timing.h"

enum { RUNS = 2, TARGETS = 3 };

/* At effort 1, for one search. */
static constexpr int64_t WORK = 1'200'000'000;

typedef struct attempt {
  berth_recompute_goal goal;
  berth_arena arena;
  berth_recomputation found;
  int64_t total_bytes;
  double seconds;
} attempt;

typedef struct rivals {
  const berth_pipeline *run;
  attempt runs[RUNS], best;
  double allowed_seconds;
} rivals;

static berth_status apply_attempt(berth_pipeline *run, void *context) {
  attempt *made = context;
  berth_planned *planned = run->planned;
  berth_edits *edits = &made->found.edits;
  BERTH_TRY(berth_hlo_reorder(&planned->module, &planned->numbering, made->found.order));
  BERTH_TRY(berth_hlo_apply(&planned->module, &planned->numbering, made->found.order, edits,
                            &run->scratch));
  planned->reordered = true;
  for (int32_t i = 0; i < edits->count; i++) {
    if (edits->at[i].kind != BERTH_EDIT_CLONE) continue;
    BERTH_PUSH(
        &run->plan->arena, planned->clones,
        (berth_clone){edits->at[i].made, planned->numbering.instructions.at[edits->at[i].holder]});
  }
  BERTH_TRY(berth_analyse(run));
  BERTH_TRY(berth_insert_copies(run));
  BERTH_TRY(berth_schedule_and_assign(run));
  /* The bound is for the orders of this program, not for other choices of clones. */
  planned->any_order_bound = BERTH_NONE;
  made->total_bytes = berth_total_bytes(&planned->placement.allocations);
  return berth_modelled_seconds(&planned->program, &planned->machine, true, &run->scratch,
                                &made->seconds);
}

static berth_status search(void *context, int32_t index) {
  rivals *state = context;
  attempt *made = &state->runs[index];
  return berth_recompute(&state->run->planned->program, &made->goal, &made->arena, &made->found);
}

static bool changes_nothing(const berth_recomputation *found, int32_t step_count) {
  int32_t kept = 0;
  while (kept < step_count && found->order[kept] == kept) kept++;
  return kept == step_count && found->edits.count == 0;
}

/* Of two plans that fit in the limit, the faster is the better. */
static bool is_better(const attempt *a, const attempt *b, int64_t limit) {
  int64_t first = berth_max(a->total_bytes, limit), second = berth_max(b->total_bytes, limit);
  return first != second ? first < second : a->seconds < b->seconds;
}

/* The searches differ in whether they count on idle outputs. *out_least is their smallest total. */
static berth_status run_searches(berth_pipeline *run, rivals *state, berth_recompute_goal goal,
                                 int64_t *out_least) {
  for (int32_t i = 0; i < RUNS; i++) {
    goal.seed = berth_random(&goal.seed);
    goal.least_host = i ? BERTH_MAX_BYTES : 0;
    state->runs[i].goal = goal;
  }
  BERTH_TRY(berth_run_tasks(berth_threads_for(&run->budget, goal.work / 2), RUNS, search, state));
  *out_least = INT64_MAX;
  for (int32_t i = 0; i < RUNS; i++) {
    attempt *made = &state->runs[i];
    if (changes_nothing(&made->found, run->planned->program.steps.count)) {
      made->total_bytes = berth_total_bytes(&run->planned->placement.allocations);
      made->seconds = run->planned->baseline_seconds;
    } else {
      BERTH_TRY(berth_try_out(run, apply_attempt, made));
    }
    *out_least = berth_min(*out_least, made->total_bytes);
    if (made->seconds <= state->allowed_seconds &&
        is_better(made, &state->best, run->options.memory_limit)) {
      attempt loser = state->best;
      state->best = *made;
      *made = loser;
    }
    berth_arena_release(&made->arena);
  }
  return BERTH_OK;
}

static berth_status recompute(berth_pipeline *run, rivals *state, const berth_budget *budget) {
  berth_planned *planned = run->planned;
  const berth_allocations *allocations = &planned->placement.allocations;
  int64_t limit = run->options.memory_limit, least;
  state->best.total_bytes = berth_total_bytes(allocations);
  state->best.seconds = planned->baseline_seconds;
  double extra = planned->baseline_seconds *
                 (run->options.recompute_percent < 1e9 ? run->options.recompute_percent : 1e9) /
                 100;
  state->allowed_seconds = planned->baseline_seconds + extra;
  if (state->best.total_bytes <= limit || state->allowed_seconds <= planned->baseline_seconds)
    return BERTH_OK;

  /* The margin is for rebuilt tuples, and for rounding. */
  berth_recompute_goal goal = {budget, planned->machine,    0.999 * extra, BERTH_NONE, 0,
                               WORK,   budget->options.seed};
  /* This search needs more steps than that for an order, and each costs less. */
  goal.work = 8 * berth_scale_work(budget, planned->program.steps.count, goal.work / 8);
  for (int level = 1; level < budget->level; level++) goal.work *= 10;
  if (!limit) {
    BERTH_TRY(run_searches(run, state, goal, &least));
  } else {
    /* Packing costs a little, so the target comes down by what a try overshoots. The last has none.
     */
    goal.temp_bytes = berth_max(0, limit - state->best.total_bytes +
                                       berth_bytes_of_kind(allocations, BERTH_ALLOCATION_TEMP));
    goal.work /= 2;
    for (int i = 0; i < TARGETS && state->best.total_bytes > limit; i++) {
      if (i == TARGETS - 1) goal.temp_bytes = BERTH_NONE;
      BERTH_TRY(run_searches(run, state, goal, &least));
      goal.temp_bytes = berth_max(0, goal.temp_bytes - (least - limit) - goal.temp_bytes / 128);
    }
  }
  if (state->best.found.order) return apply_attempt(run, &state->best);
  return BERTH_OK;
}

berth_status berth_recompute_values(berth_pipeline *run) {
  berth_arena empty = berth_arena_make(&run->scratch.allocator);
  rivals state = {.run = run, .best = {.arena = empty}};
  for (int32_t i = 0; i < RUNS; i++) state.runs[i].arena = empty;
  /* A candidate must come out the same when it is applied for good, so the clock plays no part
   * there. */
  berth_budget budget = run->budget;
  run->budget.deadline = run->budget.options.time_limit = 0;
  run->budget.level = berth_min32(budget.level, 1);
  berth_status status = recompute(run, &state, &budget);
  run->budget = budget;
  for (int32_t i = 0; i < RUNS; i++) berth_arena_release(&state.runs[i].arena);
  berth_arena_release(&state.best.arena);
  return status;
}
