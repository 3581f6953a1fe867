/* Each trial is a whole plan, so there are only a few of each kind, the largest first. Arrays are
 * tried together when they are leaves of one argument of the user's function, which is also how a
 * user would change them. */
#include "api/explain_trials.h"

#include "api/plan.h"
#include "base/threads.h"

/* Trials of one kind at effort 1: as many as STEPS_PER_KIND steps allow, within these limits. */
enum { LEAST_TRIALS = 3, MOST_TRIALS = 32, STEPS_PER_KIND = 20000, MOST_PAIRINGS = 64 };

enum { SHORT_PROGRAM = 1500 }; /* Steps. */

typedef struct bundle {
  const char *stem;
  hlo_arguments arguments;
} bundle;

typedef BERTH_VECTOR(bundle) bundles;

/* What one trial has to itself, since they run side by side. */
typedef struct bench {
  berth_arena arena;
  berth_error error;
} bench;

typedef struct laboratory {
  const berth_module *module;
  berth_plan_options options;
  berth_findings *findings;
  berth_words words;
  hlo_arguments arguments;
  int32_t allowance; /* Of trials, for each kind. */
  bench *benches;    /* By trial. */
} laboratory;

static berth_status add_trial(laboratory *lab, berth_change change, const bundle *subject) {
  BERTH_PUSH(
      lab->words.arena, lab->findings->trials,
      (berth_trial){.change = change, .subject = subject->stem, .arguments = subject->arguments});
  return BERTH_OK;
}

/* Largest first, and without the empty ones. */
static berth_status sort_bundles(berth_arena *arena, bundles *list) {
  berth_keyed *order;
  bundles sorted = {};
  BERTH_ALLOC(arena, order, list->count);
  for (int32_t i = 0; i < list->count; i++) {
    order[i].item = i;
    for (int32_t k = 0; k < list->at[i].arguments.count; k++)
      order[i].key -= list->at[i].arguments.at[k].bytes;
  }
  BERTH_TRY(berth_sort(arena, order, list->count));
  for (int32_t i = 0; i < list->count && order[i].key < 0; i++)
    BERTH_PUSH(arena, sorted, list->at[order[i].item]);
  *list = sorted;
  return BERTH_OK;
}

/* Gathers the arguments that `wanted` picks: all together, and by the function's argument. */
static berth_status bundle_up(laboratory *lab,
                              bool (*wanted)(const laboratory *, const hlo_argument *),
                              bundle *out_all, bundles *out) {
  berth_arena *arena = lab->words.arena;
  berth_map stems = {.arena = arena};
  *out_all = (bundle){.stem = ""};
  *out = (bundles){};
  BERTH_RESERVE(arena, *out, 1);
  for (int32_t i = 0, index; i < lab->arguments.count; i++) {
    const hlo_argument *argument = &lab->arguments.at[i];
    if (!wanted(lab, argument)) continue;
    int32_t stem_size;
    berth_string stem = berth_hlo_argument_name(lab->module, argument->parameter, &stem_size);
    stem.size = stem_size;
    BERTH_TRY(berth_map_add(&stems, stem, out->count, &index));
    if (index == out->count)
      BERTH_PUSH(arena, *out, (bundle){.stem = berth_unquote(&lab->words, stem)});
    BERTH_PUSH(arena, out->at[index].arguments, *argument);
    BERTH_PUSH(arena, out_all->arguments, *argument);
  }
  return sort_bundles(arena, out);
}

static berth_status add_bundles(laboratory *lab, berth_change change, const bundle *all,
                                const bundles *parts) {
  for (int32_t i = 0; i < parts->count && i < lab->allowance; i++)
    BERTH_TRY(add_trial(lab, change, &parts->at[i]));
  bool adds_more = parts->count > 1 && all->arguments.count > parts->at[0].arguments.count;
  return adds_more ? add_trial(lab, change, all) : BERTH_OK;
}

/* ---- Donating ---- */

static bool is_kept(const laboratory *lab, const hlo_argument *argument) {
  (void)lab;
  return argument->output == BERTH_NONE && !argument->returned;
}

/* Leaves only the arguments that found an output. Those offered in vain go to `unpaired`. */
static berth_status pair(laboratory *lab, hlo_arguments *arguments, hlo_arguments *unpaired) {
  berth_arena scratch = berth_arena_make(&lab->words.arena->allocator);
  berth_status status =
      berth_hlo_pair_outputs(lab->module, lab->options.target, arguments, &scratch);
  berth_arena_release(&scratch);
  BERTH_TRY(status);
  int32_t kept = 0;
  for (int32_t i = 0; i < arguments->count; i++) {
    if (arguments->at[i].output != BERTH_NONE) {
      arguments->at[kept++] = arguments->at[i];
    } else if (unpaired) {
      BERTH_PUSH(lab->words.arena, *unpaired, arguments->at[i]);
    }
  }
  arguments->count = kept;
  return BERTH_OK;
}

static berth_status choose_donations(laboratory *lab) {
  bundle all;
  bundles parts;
  BERTH_TRY(bundle_up(lab, is_kept, &all, &parts));
  hlo_arguments offered = {};
  for (int32_t i = 0; i < all.arguments.count; i++) {
    if (all.arguments.at[i].offered) BERTH_PUSH(lab->words.arena, offered, all.arguments.at[i]);
  }
  BERTH_TRY(pair(lab, &offered, &lab->findings->unpaired));
  BERTH_TRY(pair(lab, &all.arguments, nullptr));
  parts.count = berth_min32(parts.count, MOST_PAIRINGS);
  for (int32_t i = 0; i < parts.count; i++) BERTH_TRY(pair(lab, &parts.at[i].arguments, nullptr));
  BERTH_TRY(sort_bundles(lab->words.arena, &parts));
  return add_bundles(lab, BERTH_CHANGE_DONATE, &all, &parts);
}

/* ---- Judging the module's donations ---- */

/* One that is returned as it came would otherwise be copied, and a tiny one is lost in alignment.
 */
static bool is_in_doubt(const laboratory *lab, const hlo_argument *argument) {
  return argument->output != BERTH_NONE && !argument->returned &&
         argument->bytes > lab->findings->survey.plan->program.alignment;
}

/* A leaf that takes a copy is also tried alone, since its siblings' savings would hide it. */
static berth_status choose_withdrawals(laboratory *lab) {
  bundle all;
  bundles parts, suspects = {};
  BERTH_TRY(bundle_up(lab, is_in_doubt, &all, &parts));
  for (int32_t i = 0; i < parts.count; i++) {
    const hlo_arguments *leaves = &parts.at[i].arguments;
    for (int32_t k = 0; k < leaves->count && leaves->count > 1; k++) {
      if (berth_copy_for_donation(lab->findings, &leaves->at[k]))
        BERTH_PUSH(lab->words.arena, suspects, (bundle){parts.at[i].stem, {leaves->at + k, 1, 1}});
    }
  }
  BERTH_TRY(sort_bundles(lab->words.arena, &suspects));
  const bundles *lists[] = {&parts, &suspects};
  for (int list = 0; list < BERTH_COUNT(lists); list++) {
    for (int32_t i = 0; i < lists[list]->count && i < lab->allowance; i++)
      BERTH_TRY(add_trial(lab, BERTH_CHANGE_WITHDRAW, &lists[list]->at[i]));
    lab->findings->unjudged += berth_max32(0, lists[list]->count - lab->allowance);
  }
  return BERTH_OK;
}

/* ---- Converting ahead ---- */

/* A conversion that widens its argument costs bytes all the time, so it must be live at the peak.
 */
static bool is_worth_converting(const laboratory *lab, const hlo_argument *argument) {
  if (argument->conversion == BERTH_NONE || argument->output != BERTH_NONE || argument->returned)
    return false;
  const berth_planned *plan = lab->findings->survey.plan;
  int32_t value = plan->program.slots.at[hlo_first_slot(&plan->numbering, argument->conversion)];
  return plan->program.values.at[value].size <= argument->bytes ||
         berth_is_held_at(&lab->findings->survey, value, lab->findings->peak.tick);
}

static berth_status choose_conversions(laboratory *lab) {
  bundle all;
  bundles parts;
  BERTH_TRY(bundle_up(lab, is_worth_converting, &all, &parts));
  return add_bundles(lab, BERTH_CHANGE_CONVERT, &all, &parts);
}

/* ---- Recomputing ---- */

/* Even the greedy search can take seconds on a long program, and gains little without residuals. */
static bool is_worth_recomputing(const berth_findings *findings) {
  for (int32_t i = 0; i < findings->peak.computed.count; i++) {
    if (findings->peak.computed.at[i].residual) return true;
  }
  return findings->summary.step_count <= SHORT_PROGRAM;
}

/* Computing a whole forward pass again costs about a third more time. A search for clones takes
 * seconds where the other trials take milliseconds, so these get one level less effort. */
static berth_status choose_recomputations(laboratory *lab) {
  static const double percents[] = {3, 10, 35};
  int level = berth_max32(0, (int)lab->options.search.effort - BERTH_EFFORT_1);
  lab->findings->recomputation = level                                 ? BERTH_TRIED_FULLY
                                 : is_worth_recomputing(lab->findings) ? BERTH_TRIED_GREEDILY
                                                                       : BERTH_NOT_TRIED;
  for (int i = 0; i < BERTH_COUNT(percents) && lab->findings->recomputation != BERTH_NOT_TRIED;
       i++) {
    if (percents[i] <= lab->options.recompute_percent) continue;
    BERTH_PUSH(lab->words.arena, lab->findings->trials,
               (berth_trial){.change = BERTH_CHANGE_RECOMPUTE,
                             .subject = "",
                             .percent = percents[i],
                             .level = level});
  }
  return BERTH_OK;
}

/* ---- Planning ---- */

static berth_status make_change(const berth_trial *trial, berth_module *module,
                                berth_plan_options *options) {
  switch (trial->change) {
    case BERTH_CHANGE_RECOMPUTE:
      options->recompute_percent = trial->percent;
      options->search.effort = (berth_effort)(BERTH_EFFORT_0 + trial->level);
      options->schedule = BERTH_SCHEDULE_BEST;
      return BERTH_OK;
    case BERTH_CHANGE_ORDER:
      options->schedule = BERTH_SCHEDULE_BEST;
      return BERTH_OK;
    case BERTH_CHANGE_DONATE:
      return berth_hlo_donate(module, &trial->arguments);
    case BERTH_CHANGE_CONVERT:
      return berth_hlo_convert_ahead(module, options->target, &trial->arguments, &module->arena);
    default:
      return berth_hlo_withdraw(module, options->target, &trial->arguments, &module->arena);
  }
}

static berth_status run_trial(void *context, int32_t index) {
  laboratory *lab = context;
  berth_trial *trial = &lab->findings->trials.at[index];
  bench *own = &lab->benches[index];
  berth_module changed = berth_hlo_borrow(lab->module);
  berth_plan_options options = lab->options;
  berth_plan *plan = nullptr;
  options.search.threads = 1;
  berth_status status = make_change(trial, &changed, &options);
  if (status == BERTH_OK) status = berth_plan_module(&changed, &options, &plan, &own->error);
  if (status == BERTH_OK) trial->result = berth_plan_summary(plan);
  if (status == BERTH_OK && trial->change == BERTH_CHANGE_RECOMPUTE)
    status = berth_list_recomputed(&plan->planned, &own->arena, &trial->recomputed);
  berth_plan_destroy(plan);
  berth_arena_release(&changed.arena);
  if (status != BERTH_CANNOT_FIT) return status;
  /* A change that overfills the fast memory is no help, and a donation that averts this is one. */
  trial->result = lab->findings->summary;
  trial->result.total_bytes = INT64_MAX;
  own->error.message[0] = '\0';
  return BERTH_OK;
}

static berth_status run_all(laboratory *lab, berth_error *error) {
  berth_arena *arena = lab->words.arena;
  int32_t count = lab->findings->trials.count;
  BERTH_ALLOC(arena, lab->benches, count);
  for (int32_t i = 0; i < count; i++) lab->benches[i].arena = berth_arena_make(&arena->allocator);
  berth_status status = berth_run_tasks(lab->options.search.threads, count, run_trial, lab);
  for (int32_t i = count - 1; i >= 0; i--) {
    berth_arena_adopt(arena, &lab->benches[i].arena);
    if (status != BERTH_OK && lab->benches[i].error.message[0])
      berth_describe(error, "while trying a change: %.400s", lab->benches[i].error.message);
  }
  return status;
}

static int32_t allowance_for(const berth_planned *plan, berth_effort effort) {
  int32_t allowance =
      plan->schedule == BERTH_SCHEDULE_BEST ? 0 : STEPS_PER_KIND / plan->program.steps.count;
  allowance = berth_min32(berth_max32(allowance, LEAST_TRIALS), MOST_TRIALS);
  return allowance * (effort == BERTH_EFFORT_3 ? 16 : effort == BERTH_EFFORT_2 ? 4 : 1);
}

berth_status berth_run_trials(const berth_module *module, const berth_plan_options *options,
                              berth_findings *findings, berth_arena *arena, berth_error *error) {
  const berth_planned *plan = findings->survey.plan;
  laboratory lab = {.module = module,
                    .options = *options,
                    .findings = findings,
                    .words = {arena, false},
                    .allowance = allowance_for(plan, options->search.effort)};
  findings->tried = true;
  if (plan->schedule != BERTH_SCHEDULE_BEST)
    BERTH_TRY(add_trial(&lab, BERTH_CHANGE_ORDER, &(bundle){.stem = ""}));
  BERTH_TRY(berth_hlo_list_arguments(module, options->target, arena, &lab.arguments));
  BERTH_TRY(choose_recomputations(&lab));
  BERTH_TRY(choose_donations(&lab));
  BERTH_TRY(choose_conversions(&lab));
  BERTH_TRY(choose_withdrawals(&lab));
  BERTH_TRY(berth_words_status(&lab.words));
  return run_all(&lab, error);
}
