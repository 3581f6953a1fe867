/* The findings for scripts and for the page. docs/explain.md lists the members. */
#include "report/findings.h"

#define INT BERTH_JSON_INT

json_t *berth_fact_json(const berth_fact *fact) {
  return json_pack("{ss ss? sI sI ss ss? ss? ss? sI ss? ss? sb}", "name", fact->name, "shape",
                   berth_json_text(fact->shape), "bytes", INT(fact->size), "padding_bytes",
                   INT(fact->padding), "role", fact->role, "line", berth_json_text(fact->line),
                   "operation", berth_json_text(fact->operation), "argument",
                   berth_json_text(fact->argument), "stacked", INT(fact->stacked), "last_reader",
                   berth_json_text(fact->reader), "last_reader_line",
                   berth_json_text(fact->reader_line), "kept_for_backward_pass", fact->residual);
}

static json_t *facts_json(const berth_facts *facts) {
  json_t *rows = json_array();
  for (int32_t i = 0; i < facts->count; i++)
    berth_json_append(&rows, berth_fact_json(&facts->at[i]));
  return rows;
}

static json_t *shares_json(const berth_shares *shares) {
  json_t *rows = json_array();
  for (int32_t i = 0; i < shares->count; i++) {
    const berth_share *share = &shares->at[i];
    berth_json_append(&rows, json_pack("{ss sI si}", "key", share->key, "bytes", INT(share->bytes),
                                       "count", share->count));
  }
  return rows;
}

static json_t *summary_json(const berth_summary *summary, berth_words *words) {
  json_t *object =
      json_pack("{sI sI sI}", "total_bytes", INT(summary->total_bytes), "working_bytes",
                INT(summary->working_bytes), "lower_bound_bytes", INT(summary->lower_bound_bytes));
  for (int kind = 0; kind < BERTH_ALLOCATION_KINDS; kind++) {
    const char *key = berth_say(words, "%s_bytes", berth_allocation_kind_names[kind]);
    words->failed |= json_object_set_new(object, key, json_integer(summary->bytes[kind])) != 0;
  }
  return object;
}

static json_t *peak_json(const berth_findings *findings, berth_words *words) {
  const berth_peak *peak = &findings->peak;
  const berth_planned *plan = findings->survey.plan;
  return json_pack("{si ss ss? sI sI sI sI sI so so so so}", "step", peak->tick / 2, "instruction",
                   berth_plain(words, plan->program.steps.at[peak->step].name), "line",
                   berth_json_text(berth_step_line(plan, words, peak->step)), "given_bytes",
                   INT(peak->given_bytes), "live_bytes", INT(peak->computed_bytes), "idle_bytes",
                   INT(peak->idle), "fragmentation_bytes", INT(peak->fragmentation),
                   "padding_bytes", INT(peak->padding), "lines",
                   shares_json(&peak->shares[BERTH_GROUP_BY_LINE]), "operations",
                   shares_json(&peak->shares[BERTH_GROUP_BY_OPERATION]), "values",
                   facts_json(&peak->computed), "given", facts_json(&peak->given));
}

static json_t *argument_json(const berth_module *module, const berth_trial *trial,
                             const hlo_argument *argument, berth_words *words) {
  int32_t number = hlo_at(module, argument->parameter)->number;
  const char *name = berth_argument_name(module, words, argument->parameter, argument->ordinal);
  if (trial->change == BERTH_CHANGE_CONVERT) {
    return json_pack("{si ss ss}", "parameter", number, "name", name, "shape",
                     berth_shape_text(module, words, hlo_at(module, argument->conversion)->shape));
  }
  hlo_index index;
  berth_hlo_index_of(module, hlo_result_shape(module), argument->output, &index);
  json_t *output = json_array();
  for (int32_t k = 0; k < index.count; k++) berth_json_append(&output, json_integer(index.at[k]));
  return json_pack("{si ss so}", "parameter", number, "name", name, "output", output);
}

static json_t *advice_json(const berth_findings *findings, berth_words *words) {
  static const char *const changes[] = {"order", "donate", "convert", "recompute"};
  json_t *rows = json_array();
  for (int32_t i = 0; i < findings->advice.count; i++) {
    const berth_advice *advice = &findings->advice.at[i];
    const berth_trial *trial = advice->trial;
    json_t *arguments = json_array();
    for (int32_t k = 0; k < trial->arguments.count; k++) {
      berth_json_append(&arguments, argument_json(&findings->survey.plan->module, trial,
                                                  &trial->arguments.at[k], words));
    }
    berth_json_append(
        &rows, json_pack("{ss ss sI sI so}", "change", changes[trial->change], "text", advice->text,
                         "saved_bytes", INT(advice->saved), "total_bytes",
                         INT(trial->result.total_bytes), "arguments", arguments));
  }
  return rows;
}

static json_t *curve_json(const berth_findings *findings) {
  json_t *rows = json_array();
  for (int32_t i = 0; i < findings->curve.count; i++) {
    const berth_point *point = &findings->curve.at[i];
    const berth_trial *trial = point->trial ? point->trial : &(berth_trial){};
    berth_json_append(&rows,
                      json_pack("{sf so sf sI so}", "recompute_percent", trial->percent, "effort",
                                trial->percent > 0 ? json_integer(trial->level) : json_null(),
                                "slowdown_percent", point->slowdown, "total_bytes",
                                INT(point->total_bytes), "lines", shares_json(&trial->recomputed)));
  }
  return rows;
}

static json_t *donations_json(const berth_findings *findings) {
  json_t *rows = json_array();
  for (int32_t i = 0; i < findings->useless.count; i++) {
    const berth_useless_donation *donation = &findings->useless.at[i];
    berth_json_append(&rows, json_pack("{ss sI ss}", "argument", donation->argument, "bytes",
                                       INT(donation->bytes), "cause", donation->cause));
  }
  return rows;
}

static json_t *copies_json(const berth_findings *findings) {
  json_t *rows = json_array();
  for (int32_t i = 0; i < findings->copies.list.count; i++) {
    const berth_copy_note *note = &findings->copies.list.at[i];
    berth_json_append(
        &rows, json_pack("{ss sI sb ss}", "name", note->name, "bytes", INT(note->size), "inserted",
                         note->inserted, "cause", note->cause));
  }
  return rows;
}

json_t *berth_findings_json(const berth_findings *findings, berth_words *words) {
  const berth_blame *blame = &findings->blame;
  return json_pack("{ss si ss so so s{sI sI sI sI sb} so so so si so}", "format",
                   BERTH_EXPLANATION_FORMAT, "version", BERTH_EXPLANATION_VERSION, "module",
                   berth_module_name(findings->survey.plan, words), "summary",
                   summary_json(&findings->summary, words), "peak", peak_json(findings, words),
                   "verdict", "unavoidable_bytes", INT(blame->unavoidable), "order_bytes",
                   INT(blame->order), "fragmentation_bytes", INT(blame->fragmentation),
                   "undecided_bytes", INT(blame->undecided), "orders_searched", blame->searched,
                   "advice", advice_json(findings, words), "curve", curve_json(findings),
                   "useless_donations", donations_json(findings), "unjudged_donations",
                   findings->unjudged, "copies", copies_json(findings));
}
