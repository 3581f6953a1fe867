/* The public functions of explanations and pages. */
#include "api/explain_trials.h"
#include "api/plan.h"
#include "api/report.h"
#include "report/page.h"
#include "report/value.h"

struct berth_explanation {
  berth_arena arena;
  berth_plan *plan;
  berth_findings findings;
};

/* A limit would stop each search as soon as it fits, and the plans could not be compared. */
static berth_status explain(const berth_module *module, berth_explain_options options,
                            berth_explanation *made, berth_error *error) {
  int64_t limit = options.plan.memory_limit;
  options.plan.memory_limit = berth_min(limit, 0);
  BERTH_TRY(berth_plan_module(module, &options.plan, &made->plan, error));
  BERTH_TRY(berth_findings_open(&made->plan->planned, &made->arena, &made->findings));
  made->findings.memory_limit = limit;
  if (!options.skip_what_ifs)
    BERTH_TRY(berth_run_trials(module, &options.plan, &made->findings, &made->arena, error));
  return berth_findings_judge(&made->findings, &made->arena);
}

berth_status berth_explain_module(const berth_module *module, const berth_explain_options *options,
                                  berth_explanation **out_explanation, berth_error *error) {
  berth_arena arena = berth_arena_make(&module->arena.allocator);
  berth_explanation *made = berth_arena_alloc(&arena, 1, sizeof *made);
  *out_explanation = nullptr;
  if (!made) return berth_finish(BERTH_NO_MEMORY, error);
  made->arena = arena;
  berth_status status =
      explain(module, options ? *options : (berth_explain_options){}, made, error);
  if (status == BERTH_OK) {
    *out_explanation = made;
  } else {
    berth_explanation_destroy(made);
  }
  return berth_finish(status, error);
}

const berth_plan *berth_explanation_plan(const berth_explanation *explanation) {
  return explanation->plan;
}

int32_t berth_explanation_useless_donations(const berth_explanation *explanation) {
  return explanation->findings.useless.count;
}

void berth_explanation_destroy(berth_explanation *explanation) {
  if (!explanation) return;
  berth_plan_destroy(explanation->plan);
  berth_arena_release(&explanation->arena);
}

static berth_status write_findings(const berth_findings *findings, berth_report *report) {
  berth_words *words = &report->screen.words;
  switch (report->format) {
    case BERTH_REPORT_JSON:
      return berth_json_write(berth_findings_json(findings, words), false, &report->writer);
    case BERTH_REPORT_HTML:
      return berth_write_plan_page(findings, words, &report->writer);
    default:
      berth_put_findings(findings, &report->screen);
      return BERTH_OK;
  }
}

berth_status berth_explanation_write(const berth_explanation *explanation,
                                     const berth_report_options *options, berth_sink sink,
                                     berth_error *error) {
  berth_report report;
  berth_status status = berth_report_open(options, BERTH_REPORT_HTML, &explanation->arena.allocator,
                                          sink, &report, error);
  if (status == BERTH_OK) status = write_findings(&explanation->findings, &report);
  return berth_report_close(&report, status, error);
}

berth_status berth_plan_explain_value(const berth_plan *plan, const char *name,
                                      const berth_report_options *options, berth_sink sink,
                                      berth_error *error) {
  berth_report report;
  berth_survey survey;
  berth_status status =
      berth_report_open(options, BERTH_REPORT_JSON, &plan->arena.allocator, sink, &report, error);
  if (status == BERTH_OK) status = berth_survey_plan(&plan->planned, &report.scratch, &survey);
  if (status == BERTH_OK) {
    status = berth_put_value(&survey, name ? name : "", report.format == BERTH_REPORT_JSON,
                             &report.screen, error);
  }
  return berth_report_close(&report, status, error);
}

berth_status berth_plan_write_html(const berth_plan *plan, berth_sink sink, berth_error *error) {
  berth_report report;
  berth_findings findings;
  berth_status status =
      berth_report_open(&(berth_report_options){.format = BERTH_REPORT_HTML}, BERTH_REPORT_HTML,
                        &plan->arena.allocator, sink, &report, error);
  if (status == BERTH_OK) status = berth_findings_open(&plan->planned, &report.scratch, &findings);
  if (status == BERTH_OK) status = berth_findings_judge(&findings, &report.scratch);
  if (status == BERTH_OK) status = write_findings(&findings, &report);
  return berth_report_close(&report, status, error);
}

berth_status berth_pack_write_html(const berth_pack_problem *problem, const int64_t *offsets,
                                   const berth_pack_result *result, const char *title,
                                   const berth_allocator *allocator, berth_sink sink,
                                   berth_error *error) {
  berth_report report;
  int64_t height;
  berth_status status =
      berth_report_open(nullptr, BERTH_REPORT_HTML, allocator, sink, &report, error);
  if (status == BERTH_OK) status = berth_pack_check(problem, offsets, allocator, &height, error);
  if (status == BERTH_OK) {
    status = berth_write_pack_page(problem, offsets, result, title ? title : "placement",
                                   &report.screen.words, &report.writer);
  }
  return berth_report_close(&report, status, error);
}
