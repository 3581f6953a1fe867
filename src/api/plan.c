/* The one place that chains the stages. */
#include "api/pipeline.h"
#include "copies/copies.h"
#include "hlo/edit.h"
#include "hlo/forwarding.h"
#include "hlo/lower.h"
#include "hlo/validate.h"
#include "program/timing.h"
#include "report/copy_reason.h"
#include "schedule/schedule.h"
#include "verify/replay.h"

/* Two rounds are usual: one inserts copies, and the next finds that none is missing. */
enum { MAX_COPY_ROUNDS = 16, MAX_ALIGNMENT = 1 << 30 };

berth_status berth_check_target(berth_target target, int64_t alignment, berth_error *error) {
  if (!berth_target_name(target))
    return berth_fail(error, BERTH_INVALID_INPUT, "the target is not a berth_target");
  if (alignment >= 0 && alignment <= MAX_ALIGNMENT && (alignment & (alignment - 1)) == 0)
    return BERTH_OK;
  return berth_fail(error, BERTH_INVALID_INPUT,
                    "the alignment must be a power of two up to 2^30, not %" PRId64, alignment);
}

static berth_status check_options(berth_pipeline *run) {
  berth_plan_options *options = &run->options;
  BERTH_TRY(berth_check_target(options->target, options->alignment, run->error));
  if ((unsigned)options->heap > BERTH_HEAP_DECREASING_RUNS) {
    return berth_fail(run->error, BERTH_INVALID_INPUT, "the heap is not a berth_heap_algorithm");
  }
  if (!berth_schedule_name(options->schedule) || options->memory_limit < 0) {
    return berth_fail(run->error, BERTH_INVALID_INPUT,
                      "the schedule is not a berth_schedule, or the memory limit is negative");
  }
  if (options->recompute_percent > 0) {
    if (options->schedule != BERTH_SCHEDULE_DEFAULT && options->schedule != BERTH_SCHEDULE_BEST) {
      return berth_fail(run->error, BERTH_INVALID_INPUT,
                        "recomputation chooses its own order, so the schedule cannot be '%s'",
                        berth_schedule_name(options->schedule));
    }
    options->schedule = BERTH_SCHEDULE_BEST;
  }
  if (!options->schedule)
    options->schedule = run->planned->was_scheduled ? BERTH_SCHEDULE_KEEP : BERTH_SCHEDULE_BEST;
  run->planned->schedule = options->schedule;
  run->planned->memory_limit = options->memory_limit;
  if (!options->alignment)
    options->alignment = options->target == BERTH_TARGET_GPU   ? 256
                         : options->target == BERTH_TARGET_TPU ? 512
                                                               : 64;
  BERTH_TRY(berth_settle_time_options(run));
  return berth_budget_start(&options->search, &run->budget, run->error);
}

berth_status berth_analyse(berth_pipeline *run) {
  berth_planned *planned = run->planned;
  berth_arena_release(&run->scratch);
  berth_arena_release(&run->plan->analysis);
  BERTH_TRY(
      berth_hlo_number(&planned->module, &run->plan->analysis, &planned->numbering, run->error));
  return berth_hlo_lower(&planned->module, &planned->numbering, planned->target,
                         (int32_t)run->options.alignment, &run->plan->analysis, &planned->program,
                         run->error);
}

berth_status berth_note_copy(berth_pipeline *run, int32_t instruction, const char *reason) {
  if (instruction != BERTH_NONE)
    BERTH_PUSH(&run->plan->arena, run->planned->copies, (berth_inserted){instruction, reason});
  return BERTH_OK;
}

/* So that what is known about a step can be looked up at once. */
static berth_status index_insertions(berth_pipeline *run) {
  berth_plan *plan = run->plan;
  const berth_planned *planned = run->planned;
  if (!planned->copies.count && !planned->clones.count) return BERTH_OK;
  BERTH_ALLOC(&plan->arena, plan->insertions, planned->program.steps.count);
  for (int32_t i = 0; i < planned->copies.count; i++)
    plan->insertions[planned->numbering.step[planned->copies.at[i].instruction]] = i + 1;
  for (int32_t i = 0; i < planned->clones.count; i++)
    plan->insertions[planned->numbering.step[planned->clones.at[i].instruction]] = -i - 1;
  return BERTH_OK;
}

/* A copy of memory that asynchronous work still uses would leave the work behind. */
static berth_status check_copyable(berth_pipeline *run, const berth_edit *edit) {
  const berth_module *module = &run->planned->module;
  int32_t user = run->planned->numbering.instructions.at[edit->step], ordinal = edit->ordinal;
  int32_t source =
      edit->operand == BERTH_NONE ? user : hlo_operand(module, hlo_at(module, user), edit->operand);
  if (!berth_hlo_in_flight(module, &source, &ordinal)) return BERTH_OK;
  return hlo_fail(module, source, run->error, BERTH_INVALID_INPUT,
                  "'%s' is in flight at '%.*s', and its place there holds a value that is still "
                  "needed; copy that value before the start",
                  berth_hlo_label(module, source, ordinal).text,
                  BERTH_SHOW(hlo_name(module, user)));
}

static berth_status apply_copies(berth_pipeline *run, berth_copies *copies) {
  berth_planned *planned = run->planned;
  const char **reasons;
  BERTH_ALLOC(&run->scratch, reasons, copies->edits.count);
  for (int32_t i = 0; i < copies->edits.count; i++) {
    BERTH_TRY(check_copyable(run, &copies->edits.at[i]));
    BERTH_TRY(berth_explain_copy(planned, &copies->edits.at[i], &copies->reasons.at[i],
                                 &run->plan->arena, &reasons[i]));
  }
  BERTH_TRY(berth_hlo_apply(&planned->module, &planned->numbering, nullptr, &copies->edits,
                            &run->scratch));
  for (int32_t i = 0; i < copies->edits.count; i++)
    BERTH_TRY(berth_note_copy(run, copies->edits.at[i].made, reasons[i]));
  return berth_analyse(run);
}

static berth_status reorder(berth_pipeline *run, const int32_t *order) {
  run->planned->reordered = true;
  BERTH_TRY(berth_hlo_reorder(&run->planned->module, &run->planned->numbering, order));
  return berth_analyse(run);
}

/* Where the order is free, moving a reader is tried before copying for it. */
static berth_status find_copies(berth_pipeline *run, int round, berth_copies *out) {
  const berth_program *program = &run->planned->program;
  BERTH_TRY(berth_find_copies(program, round == 0, &run->scratch, out));
  if (round > 0 || out->edits.count == 0 || run->options.schedule == BERTH_SCHEDULE_KEEP)
    return BERTH_OK;
  int32_t *order;
  BERTH_TRY(berth_order_to_avoid_copies(program, &run->scratch, &order));
  if (!order) return BERTH_OK;
  BERTH_TRY(reorder(run, order));
  return berth_find_copies(program, true, &run->scratch, out);
}

berth_status berth_insert_copies(berth_pipeline *run) {
  berth_planned *planned = run->planned;
  for (int round = 0;; round++) {
    berth_copies copies;
    BERTH_TRY(find_copies(run, round, &copies));
    if (copies.edits.count == 0) break;
    if (round == MAX_COPY_ROUNDS) {
      int32_t instruction = planned->numbering.instructions.at[copies.edits.at[0].step];
      return hlo_fail(&planned->module, instruction, run->error, BERTH_INVALID_INPUT,
                      "the sharing that '%.*s' demands is unsafe, and no copy cures it",
                      BERTH_SHOW(hlo_name(&planned->module, instruction)));
    }
    BERTH_TRY(apply_copies(run, &copies));
  }
  berth_arena_release(&run->scratch);
  return BERTH_OK;
}

/* Reordering renumbers the values, so each is found again by where it is defined. */
static berth_status carry_placement(berth_pipeline *run, const berth_planned *old,
                                    berth_placement *placement) {
  const berth_planned *planned = run->planned;
  berth_placement from = *placement;
  BERTH_ALLOC(&run->plan->arena, placement->allocation, planned->program.values.count);
  BERTH_ALLOC(&run->plan->arena, placement->offset, planned->program.values.count);
  for (int32_t index = 0; index < planned->program.values.count; index++) {
    const berth_value *value = &planned->program.values.at[index];
    int32_t ordinal = value->slot - planned->numbering.first_slot[value->step];
    int32_t was =
        old->program.slots
            .at[hlo_first_slot(&old->numbering, planned->numbering.instructions.at[value->step]) +
                ordinal];
    placement->allocation[index] = from.allocation[was];
    placement->offset[index] = from.offset[was];
  }
  return BERTH_OK;
}

berth_status berth_schedule_and_assign(berth_pipeline *run) {
  berth_planned *planned = run->planned;
  berth_schedule_goal goal = {run->options.schedule, run->options.heap, &run->budget,
                              run->options.memory_limit};
  berth_scheduled result;
  BERTH_TRY(berth_schedule_program(&planned->program, &goal, &run->plan->arena, &result));
  planned->placement = result.placement;
  planned->any_order_bound = result.any_order_bound;
  if (!result.order) return BERTH_OK;
  berth_planned old = *planned;
  berth_arena old_analysis = berth_arena_make(&run->scratch.allocator);
  berth_arena_adopt(&old_analysis, &run->plan->analysis);
  berth_status status = reorder(run, result.order);
  if (status == BERTH_OK) status = carry_placement(run, &old, &planned->placement);
  berth_arena_release(&old_analysis);
  return status;
}

/* The verifier trusts shapes, so those of what was inserted are checked first. */
static berth_status verify(berth_pipeline *run, bool edited) {
  const berth_planned *planned = run->planned;
  berth_status status =
      edited ? berth_hlo_validate(&planned->module, planned->target, &run->scratch, run->error)
             : BERTH_OK;
  BERTH_TRY(status == BERTH_INVALID_INPUT ? BERTH_INTERNAL : status);
  berth_claim claim = {.target = planned->target,
                       .alignment = run->options.alignment,
                       .allocations = planned->placement.allocations,
                       .fast_memory = planned->fast_memory};
  BERTH_ALLOC(&run->scratch, claim.places, planned->program.slots.count);
  for (int32_t slot = 0; slot < planned->program.slots.count; slot++)
    claim.places[slot] = berth_place_of(planned, slot);
  status = berth_verify(&planned->module, &planned->numbering, &claim, &run->scratch, run->error);
  return status == BERTH_INVALID_PLAN ? BERTH_INTERNAL : status;
}

static berth_status run_stages(berth_pipeline *run) {
  berth_planned *planned = run->planned;
  BERTH_TRY(check_options(run));
  BERTH_TRY(berth_hlo_validate(&planned->module, planned->target, &run->scratch, run->error));
  BERTH_TRY(berth_hlo_flatten(&planned->module, &run->scratch, run->error));
  int32_t given_count = planned->module.instructions.count;
  BERTH_TRY(berth_analyse(run));
  BERTH_TRY(berth_insert_copies(run));
  bool has_fast_memory = planned->fast_memory.capacity > 0;
  BERTH_TRY(berth_modelled_seconds(&planned->program, &planned->machine, true, &run->scratch,
                                   &planned->baseline_seconds));
  berth_arena_release(&run->scratch);
  /* The first search leaves most of a time limit to the stages after it. */
  double deadline = run->budget.deadline;
  if (deadline > 0 && (has_fast_memory || run->options.recompute_percent > 0))
    run->budget.deadline -= 0.75 * run->options.search.time_limit;
  if (!has_fast_memory || planned->schedule != BERTH_SCHEDULE_KEEP)
    BERTH_TRY(berth_schedule_and_assign(run));
  run->budget.deadline = deadline;
  if (run->options.recompute_percent > 0) BERTH_TRY(berth_recompute_values(run));
  if (has_fast_memory) BERTH_TRY(berth_fill_fast_memory(run));
  BERTH_TRY(berth_modelled_seconds(&planned->program, &planned->machine, false, &run->scratch,
                                   &planned->modelled_seconds));
  berth_arena_release(&run->scratch);
  planned->module.scheduled = true;
  BERTH_TRY(index_insertions(run));
  return verify(run, planned->module.instructions.count > given_count);
}

berth_status berth_try_out(const berth_pipeline *run,
                           berth_status (*trial)(berth_pipeline *copy, void *context),
                           void *context) {
  berth_arena empty = berth_arena_make(&run->scratch.allocator);
  berth_plan plan = {*run->planned, empty, empty, nullptr};
  plan.planned.module = berth_hlo_borrow(&run->planned->module);
  memset(&plan.planned.copies, 0, sizeof plan.planned.copies);
  memset(&plan.planned.clones, 0, sizeof plan.planned.clones);
  berth_pipeline copy = {&plan, &plan.planned, run->options, run->budget, empty, run->error};
  berth_status status = trial(&copy, context);
  berth_arena_release(&copy.scratch);
  berth_plan_destroy(&plan);
  return status;
}

berth_status berth_plan_module(const berth_module *module, const berth_plan_options *options,
                               berth_plan **out_plan, berth_error *error) {
  *out_plan = nullptr;
  berth_arena arena = berth_arena_make(&module->arena.allocator);
  berth_pipeline run = {
      .options = options ? *options : (berth_plan_options){}, .scratch = arena, .error = error};
  berth_plan *plan = run.plan = berth_arena_alloc(&arena, 1, sizeof *plan);
  if (!plan) return berth_finish(BERTH_NO_MEMORY, error);
  *plan = (berth_plan){.planned = {.module = berth_hlo_borrow(module),
                                   .target = run.options.target,
                                   .was_scheduled = module->scheduled},
                       .arena = arena,
                       .analysis = run.scratch};
  run.planned = &plan->planned;
  berth_status status = run_stages(&run);
  berth_arena_release(&run.scratch);
  if (status == BERTH_OK) {
    *out_plan = plan;
  } else {
    berth_plan_destroy(plan);
  }
  return berth_finish(status, error);
}

void berth_plan_destroy(berth_plan *plan) {
  if (!plan) return;
  berth_arena_release(&plan->analysis);
  berth_arena_release(&plan->planned.module.arena);
  berth_arena_release(&plan->arena);
}
