/* The public packer: validates, solves, verifies and judges. */
#include <stdio.h>
#include <string.h>

#include "pack/lower.h"
#include "pack/problem.h"
#include "report/pack_reason.h"
#include "verify/packing.h"

static berth_status check_options(const berth_pack_options *options, berth_error *error) {
  if ((unsigned)options->algorithm > BERTH_HEAP_DECREASING_RUNS) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the algorithm is not a berth_heap_algorithm");
  }
  if (options->capacity < BERTH_ZERO_CAPACITY) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the capacity is negative");
  }
  return BERTH_OK;
}

static berth_status check_lazy_is_usable(const berth_instance *instance, berth_error *error) {
  bool usable = instance->wall_count == 0;
  for (int32_t i = 0; usable && i < instance->item_count; i++) {
    const berth_item *item = &instance->items[i];
    usable = item->pin == BERTH_NONE && item->alignment == instance->items[0].alignment;
  }
  if (usable) return BERTH_OK;
  return berth_fail(error, BERTH_INVALID_INPUT,
                    "the lazy heaps cannot honour pinned offsets, walls or differing alignments");
}

/* Leaves the height at BERTH_NONE, and the reason in the result, if the pins rule out every
 * placement. */
static berth_status solve(berth_arena *arena, const berth_pack_problem *problem,
                          const berth_pack_goal *goal, int64_t *offsets, berth_pack_result *result,
                          berth_error *error) {
  berth_lowered lowered;
  BERTH_TRY(berth_problem_lower(arena, problem, &lowered, error));
  const berth_instance *instance = &lowered.instance;
  if (goal->algorithm >= BERTH_HEAP_LAZY_BEST_FIT) BERTH_TRY(check_lazy_is_usable(instance, error));
  if (problem->pins) {
    berth_error clash;
    int64_t height;
    for (int32_t i = 0; i < problem->count; i++)
      offsets[i] = instance->items[lowered.item_of[i]].pin;
    berth_status status =
        berth_verify_packing(&arena->allocator, problem, offsets, true, &height, &clash);
    if (status == BERTH_INVALID_PLAN) {
      snprintf(result->reason, sizeof result->reason, "as pinned, %.480s", clash.message);
      return BERTH_OK;
    }
    BERTH_TRY(status);
  }
  berth_pack_outcome outcome;
  BERTH_TRY(berth_pack_instance(arena, instance, goal, offsets, &outcome));
  /* No buffer has a lower number than its item, so this overwrites no offset before its use. */
  for (int32_t i = problem->count; i--;) offsets[i] = offsets[lowered.item_of[i]];
  result->height = outcome.height;
  result->lower_bound = outcome.lower_bound;
  if (goal->capacity == BERTH_ZERO_CAPACITY
          ? outcome.height > 0
          : goal->capacity && outcome.lower_bound > goal->capacity) {
    return berth_explain_overflow(arena, problem, &lowered, berth_max(goal->capacity, 0), result);
  }
  return BERTH_OK;
}

static berth_status verify(const berth_pack_problem *problem, const berth_allocator *allocator,
                           const int64_t *offsets, const berth_pack_result *result,
                           berth_error *error) {
  berth_error fault;
  int64_t height;
  berth_status status = berth_verify_packing(allocator, problem, offsets, false, &height, &fault);
  if (status == BERTH_INVALID_PLAN) return berth_fail(error, BERTH_INTERNAL, "%s", fault.message);
  if (status == BERTH_OK && (height != result->height || height < result->lower_bound)) {
    return berth_fail(error, BERTH_INTERNAL,
                      "a placement %" PRId64 " high was given as %" PRId64 ", at least %" PRId64,
                      height, result->height, result->lower_bound);
  }
  return status;
}

berth_status berth_pack(const berth_pack_problem *problem, const berth_pack_options *options,
                        int64_t *out_offsets, berth_pack_result *out_result, berth_error *error) {
  berth_pack_options chosen = options ? *options : (berth_pack_options){};
  berth_budget budget;
  int32_t culprit;
  BERTH_TRY(check_options(&chosen, error));
  BERTH_TRY(berth_budget_start(&chosen.search, &budget, error));
  BERTH_TRY(berth_problem_validate(problem, &culprit, error));
  berth_pack_goal goal = {.budget = &budget,
                          .algorithm = chosen.algorithm,
                          .capacity = chosen.capacity,
                          .minimize = chosen.minimize,
                          .progress = chosen.progress,
                          .context = chosen.search.context};
  *out_result = (berth_pack_result){BERTH_PACK_CANNOT_FIT, BERTH_NONE, BERTH_NONE, ""};
  berth_arena scratch = berth_arena_make(chosen.allocator);
  berth_status status = solve(&scratch, problem, &goal, out_offsets, out_result, error);
  berth_arena_release(&scratch);
  if (status == BERTH_OK && out_result->height != BERTH_NONE) {
    status = verify(problem, chosen.allocator, out_offsets, out_result, error);
  }
  if (status == BERTH_OK && !out_result->reason[0]) {
    int64_t height = out_result->height;
    out_result->verdict = chosen.capacity > 0 && height > chosen.capacity ? BERTH_PACK_UNDECIDED
                          : height == out_result->lower_bound             ? BERTH_PACK_OPTIMAL
                                                                          : BERTH_PACK_FITS;
  }
  return berth_finish(status, error);
}

berth_status berth_pack_check(const berth_pack_problem *problem, const int64_t *offsets,
                              const berth_allocator *allocator, int64_t *out_height,
                              berth_error *error) {
  int32_t culprit;
  BERTH_TRY(berth_problem_validate(problem, &culprit, error));
  return berth_finish(berth_verify_packing(allocator, problem, offsets, false, out_height, error),
                      error);
}
