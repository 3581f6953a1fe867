#include "report/findings.h"

enum { NAMED_LINES = 3 };

berth_status berth_findings_open(const berth_planned *plan, berth_arena *arena,
                                 berth_findings *out) {
  *out = (berth_findings){.summary = berth_summarise(plan)};
  BERTH_TRY(berth_survey_plan(plan, arena, &out->survey));
  BERTH_TRY(berth_find_peak(&out->survey, arena, &out->peak));
  return berth_note_copies(&out->survey, arena, &out->copies);
}

berth_status berth_list_recomputed(const berth_planned *plan, berth_arena *arena,
                                   berth_shares *out) {
  berth_words words = {arena, false};
  berth_facts clones = {};
  for (int32_t i = 0; i < plan->clones.count; i++) {
    int32_t step = plan->numbering.step[plan->clones.at[i].instruction];
    berth_fact fact = {.argument = "",
                       .operation = "",
                       .line = berth_step_line(plan, &words, step),
                       .size = berth_place_of(plan, plan->program.steps.at[step].slots.first).size};
    if (*fact.line) BERTH_PUSH(arena, clones, fact);
  }
  BERTH_TRY(berth_words_status(&words));
  return berth_share_out(&clones, BERTH_GROUP_BY_LINE, arena, out);
}

static int32_t value_of(const berth_planned *plan, const hlo_argument *argument) {
  return plan->program.slots
      .at[hlo_first_slot(&plan->numbering, argument->parameter) + argument->ordinal];
}

const berth_copy_note *berth_copy_for_donation(const berth_findings *findings,
                                               const hlo_argument *argument) {
  const berth_planned *plan = findings->survey.plan;
  int32_t note = findings->copies.of_group[plan->program.values.at[value_of(plan, argument)].group];
  return note == BERTH_NONE ? nullptr : &findings->copies.list.at[note];
}

static const hlo_argument *largest_of(const hlo_arguments *arguments) {
  const hlo_argument *largest = arguments->at;
  for (int32_t i = 1; i < arguments->count; i++) {
    if (arguments->at[i].bytes > largest->bytes) largest = &arguments->at[i];
  }
  return largest;
}

static const char *name_of(const berth_planned *plan, berth_words *words,
                           const hlo_argument *argument) {
  return berth_argument_name(&plan->module, words, argument->parameter, argument->ordinal);
}

static double slowdown_of(const berth_summary *summary) {
  return summary->clone_count && summary->baseline_seconds > 0
             ? 100 * (summary->modelled_seconds / summary->baseline_seconds - 1)
             : 0;
}

static const char *advise_recomputing(const berth_trial *trial, berth_words *words) {
  const char *text = berth_say(words, "Recompute %d value%s: --recompute %d --effort %d",
                               trial->result.clone_count, berth_plural(trial->result.clone_count),
                               (int)trial->percent, trial->level);
  for (int32_t i = 0; i < trial->recomputed.count && i < NAMED_LINES; i++) {
    text = berth_say(words, "%s%s %s", text, i ? "," : ", or jax.checkpoint around",
                     berth_file_name(trial->recomputed.at[i].key));
  }
  return text;
}

static const char *advise(const berth_planned *plan, const berth_trial *trial, berth_words *words) {
  if (trial->change == BERTH_CHANGE_ORDER)
    return "Run the steps in a better order: --schedule best";
  if (trial->change == BERTH_CHANGE_RECOMPUTE) return advise_recomputing(trial, words);
  const hlo_argument *largest = largest_of(&trial->arguments);
  int32_t count = trial->arguments.count;
  const char *name = name_of(plan, words, largest);
  const char *subject =
      count == 1        ? berth_say(words, "argument %d (%s)",
                                    hlo_at(&plan->module, largest->parameter)->number, name)
      : *trial->subject ? berth_say(words, "%d arrays of %s", count, trial->subject)
                        : berth_say(words, "%d arguments", count);
  if (trial->change == BERTH_CHANGE_DONATE) return berth_say(words, "Donate %s", subject);
  const char *shape =
      berth_shape_text(&plan->module, words, hlo_at(&plan->module, largest->conversion)->shape);
  return count == 1 ? berth_say(words, "Pass %s already converted to %s", subject, shape)
                    : berth_say(words, "Pass %s already converted, such as %s to %s", subject,
                                berth_tail(words, name, 36), shape);
}

static const char *why_useless(const berth_findings *findings, const hlo_argument *argument,
                               berth_words *words) {
  const berth_survey *survey = &findings->survey;
  const berth_copy_note *copy = berth_copy_for_donation(findings, argument);
  if (copy) return berth_say(words, "it takes a copy, '%s': %s", copy->name, copy->cause);
  int32_t value = value_of(survey->plan, argument);
  berth_fact fact = berth_fact_of(survey, words, value);
  if (berth_is_held_at(survey, value, findings->peak.tick) && *fact.reader) {
    return berth_say(
        words,
        "'%s' reads it after the peak, when an output of its own would be holding temporaries",
        fact.reader);
  }
  return "an output of its own would be holding temporaries at the peak";
}

/* Alignment and tuple tables move the total by a few bytes, so under 1% counts as nothing. */
static berth_status judge_donations(berth_findings *findings, berth_words *words) {
  const berth_planned *plan = findings->survey.plan;
  for (int32_t i = 0; i < findings->unpaired.count; i++) {
    const hlo_argument *argument = &findings->unpaired.at[i];
    BERTH_PUSH(words->arena, findings->useless,
               (berth_useless_donation){name_of(plan, words, argument),
                                        "no output of that size is left for it", argument->bytes});
  }
  for (int32_t i = 0; i < findings->trials.count; i++) {
    const berth_trial *trial = &findings->trials.at[i];
    if (trial->change != BERTH_CHANGE_WITHDRAW) continue;
    int64_t bytes = 0;
    for (int32_t k = 0; k < trial->arguments.count; k++) bytes += trial->arguments.at[k].bytes;
    if (trial->result.total_bytes - findings->summary.total_bytes > bytes / 100) continue;
    const hlo_argument *largest = largest_of(&trial->arguments);
    BERTH_PUSH(words->arena, findings->useless,
               (berth_useless_donation){
                   trial->arguments.count == 1 ? name_of(plan, words, largest) : trial->subject,
                   why_useless(findings, largest, words), bytes});
  }
  return BERTH_OK;
}

static berth_blame assign_blame(const berth_findings *findings) {
  const berth_summary *given = &findings->summary, *best = given;
  for (int32_t i = 0; i < findings->trials.count; i++) {
    if (findings->trials.at[i].change == BERTH_CHANGE_ORDER) best = &findings->trials.at[i].result;
  }
  int64_t least = berth_min(given->lower_bound_bytes, best->lower_bound_bytes);
  int64_t proved = berth_min(least, berth_max(0, best->any_order_bound_bytes));
  return (berth_blame){
      .unavoidable = proved,
      .order = given->lower_bound_bytes - least,
      .fragmentation = given->working_bytes - given->lower_bound_bytes,
      .undecided = least - proved,
      .searched = best != given || findings->survey.plan->schedule == BERTH_SCHEDULE_BEST};
}

/* The curve starts from the best order. Its trials come in the order of their allowances. */
static berth_status trace_curve(berth_findings *findings, berth_arena *arena) {
  BERTH_PUSH(
      arena, findings->curve,
      (berth_point){nullptr, findings->summary.total_bytes, slowdown_of(&findings->summary)});
  for (int32_t i = 0; i < findings->trials.count; i++) {
    const berth_trial *trial = &findings->trials.at[i];
    berth_point point = {trial, trial->result.total_bytes, slowdown_of(&trial->result)};
    if (point.total_bytes >= findings->curve.at[findings->curve.count - 1].total_bytes) continue;
    if (trial->change == BERTH_CHANGE_ORDER) findings->curve.at[0] = point;
    if (trial->change != BERTH_CHANGE_RECOMPUTE || trial->result.clone_count == 0) continue;
    while (findings->curve.count > 1 &&
           findings->curve.at[findings->curve.count - 1].slowdown >= point.slowdown)
      findings->curve.count--;
    BERTH_PUSH(arena, findings->curve, point);
  }
  if (findings->curve.count == 1) findings->curve.count = 0;
  return BERTH_OK;
}

/* Of the curve, only the first point that fits the limit is advice, or else the last. */
static bool is_advice(const berth_findings *findings, const berth_trial *trial) {
  if (trial->change != BERTH_CHANGE_RECOMPUTE) return trial->change != BERTH_CHANGE_WITHDRAW;
  int32_t count = findings->curve.count, chosen = 1;
  while (chosen < count - 1 && findings->curve.at[chosen].total_bytes > findings->memory_limit)
    chosen++;
  return count && findings->curve.at[chosen].trial == trial;
}

berth_status berth_findings_judge(berth_findings *findings, berth_arena *arena) {
  berth_words words = {arena, false};
  BERTH_VECTOR(berth_keyed) helpful = {};
  BERTH_TRY(trace_curve(findings, arena));
  for (int32_t i = 0; i < findings->trials.count; i++) {
    const berth_trial *trial = &findings->trials.at[i];
    int64_t growth = trial->result.total_bytes - findings->summary.total_bytes;
    if (growth < 0 && is_advice(findings, trial))
      BERTH_PUSH(arena, helpful, (berth_keyed){growth, i});
  }
  BERTH_TRY(berth_sort(arena, helpful.at, helpful.count));
  for (int32_t i = 0; i < helpful.count; i++) {
    const berth_trial *trial = &findings->trials.at[helpful.at[i].item];
    BERTH_PUSH(
        arena, findings->advice,
        (berth_advice){trial, -helpful.at[i].key, advise(findings->survey.plan, trial, &words)});
  }
  BERTH_TRY(judge_donations(findings, &words));
  findings->blame = assign_blame(findings);
  return berth_words_status(&words);
}

static const char *add_clause(berth_words *words, const char *text, const char *clause) {
  return *text ? berth_say(words, "%s; %s", text, clause) : clause;
}

const char *berth_fact_remarks(const berth_fact *fact, berth_words *words) {
  const char *text = "";
  bool computed = !strcmp(fact->role, "temporary") || !strcmp(fact->role, "result");
  if (fact->padding) {
    text = berth_say(words, "tiles pad %s of data",
                     berth_format_size(fact->size - fact->padding).text);
  }
  if (fact->stacked)
    text = add_clause(words, text, berth_say(words, "a loop stacks %" PRId64, fact->stacked));
  if (computed && *fact->argument) {
    text = add_clause(words, text,
                      berth_say(words, "made from %s", berth_tail(words, fact->argument, 36)));
  }
  if (fact->line_is_readers) text = add_clause(words, text, "no line of its own");
  if (fact->residual) text = add_clause(words, text, "kept for the backward pass");
  if (*fact->reader) {
    return add_clause(
        words, text,
        berth_say(words, "last read by '%s'%s%s", fact->reader, *fact->reader_line ? " at " : "",
                  berth_file_name(fact->reader_line)));
  }
  if (!computed) return text;
  return add_clause(words, text, *fact->role == 'r' ? "a result" : "no later reader");
}
