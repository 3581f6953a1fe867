/* Reads, plans and explains a module. All that is written must read back, and check. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "../c/countdown.h"
#include "harness.h"

static berth_error error;

#define MUST(call) REQUIRE((call) == BERTH_OK, &error)

static captured written(const berth_plan *plan, berth_format format) {
  captured output;
  MUST(berth_plan_write(plan, format, capture(&output), &error));
  return output;
}

static void require_json(captured output) {
  json_error_t problem;
  json_t *root = json_loadb(output.text, output.size, JSON_ALLOW_NUL, &problem);
  fuzz_require(root, problem.text, nullptr);
  json_decref(root);
  free(output.text);
}

static void printing_is_stable(const berth_module *module) {
  captured once, twice;
  berth_module *again;
  MUST(berth_module_print(module, capture(&once), &error));
  MUST(berth_module_parse(once.text, once.size, nullptr, &again, &error));
  MUST(berth_module_print(again, capture(&twice), &error));
  REQUIRE(once.size == twice.size, nullptr);
  berth_module_destroy(again);
  free(once.text);
  free(twice.text);
}

static void outputs_read_back(const berth_plan *plan) {
  berth_summary summary = berth_plan_summary(plan);
  REQUIRE(summary.lower_bound_bytes <= summary.working_bytes, nullptr);
  REQUIRE(summary.any_order_bound_bytes <= summary.working_bytes, nullptr);
  captured hlo = written(plan, BERTH_FORMAT_HLO), json = written(plan, BERTH_FORMAT_JSON);
  berth_module *planned;
  berth_check_result checked;
  MUST(berth_module_parse(hlo.text, hlo.size, nullptr, &planned, &error));
  MUST(berth_check_plan(planned, json.text, json.size, nullptr, &checked, &error));
  REQUIRE(checked.total_bytes == summary.total_bytes, nullptr);
  berth_module_destroy(planned);
  free(hlo.text);
  free(json.text);

  captured intervals = written(plan, BERTH_FORMAT_INTERVALS);
  berth_pack_table *table;
  MUST(berth_pack_table_read(intervals.text, intervals.size, false, nullptr, &table, &error));
  berth_pack_table_destroy(table);
  free(intervals.text);

  require_json(written(plan, BERTH_FORMAT_TRACE));
  MUST(berth_plan_write(plan, BERTH_FORMAT_SUMMARY, nowhere, &error));
  MUST(berth_plan_write(plan, BERTH_FORMAT_BUFFER_INFO, nowhere, &error));
}

static void reports_are_written(const berth_explanation *explanation, size_t choice) {
  const berth_plan *plan = berth_explanation_plan(explanation);
  berth_report_options options = {.grouping = (berth_grouping)(choice % 3), .colour = choice % 2};
  MUST(berth_explanation_write(explanation, &options, nowhere, &error));

  captured json;
  berth_profile *before, *after;
  options.format = BERTH_REPORT_JSON;
  MUST(berth_explanation_write(explanation, &options, capture(&json), &error));
  MUST(berth_profile_read(json.text, json.size, nullptr, &before, &error));
  MUST(berth_profile_of_plan(plan, &after, &error));
  options.format = choice % 2 ? BERTH_REPORT_JSON : BERTH_REPORT_TEXT;
  MUST(berth_diff_write(before, after, &options, nowhere, &error));
  berth_profile_destroy(before);
  berth_profile_destroy(after);
  free(json.text);

  berth_step_info step =
      berth_plan_step(plan, (int32_t)(choice % (size_t)berth_plan_summary(plan).step_count));
  captured name = fuzz_copy(step.name, (size_t)step.name_size);
  fuzz_accepted(berth_plan_explain_value(plan, name.text, &options, nowhere, &error), &error);
  free(name.text);
  options.format = BERTH_REPORT_HTML;
  MUST(berth_explanation_write(explanation, &options, nowhere, &error));
}

/* The size makes the choices that no option does. Reports take longest, so few inputs get them. */
static void plan(const berth_module *module, berth_plan_options options, size_t size) {
  if (size % 5 == 0) {
    berth_explanation *explanation;
    berth_explain_options wanted = {options, .skip_what_ifs = size / 5 % 2};
    if (!fuzz_accepted(berth_explain_module(module, &wanted, &explanation, &error), &error)) return;
    outputs_read_back(berth_explanation_plan(explanation));
    reports_are_written(explanation, size / 10);
    berth_explanation_destroy(explanation);
    return;
  }
  berth_plan *made;
  if (fuzz_accepted(berth_plan_module(module, &options, &made, &error), &error))
    outputs_read_back(made);
  berth_plan_destroy(made);
}

static void any_allocation_may_fail(captured input) {
  countdown counts = {fuzz_spared(input, 8), 0};
  berth_allocator allocator = counting_down(&counts);
  berth_explain_options options = {fuzz_options(input), .skip_what_ifs = input.size % 3};
  berth_module *module;
  berth_explanation *explanation = nullptr;
  berth_status status = berth_module_parse(input.text, input.size, &allocator, &module, &error);
  if (status == BERTH_OK) status = berth_explain_module(module, &options, &explanation, &error);
  berth_explanation_destroy(explanation);
  berth_module_destroy(module);
  REQUIRE((status == BERTH_NO_MEMORY) == (counts.until_failure < 0) && counts.live == 0, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  captured input = fuzz_copy(data, size);
  berth_module *module;
  if (fuzz_accepted(berth_module_parse(input.text, size, nullptr, &module, &error), &error)) {
    printing_is_stable(module);
    plan(module, fuzz_options(input), size);
    if (size % 7 == 0) any_allocation_may_fail(input);
  }
  berth_module_destroy(module);
  free(input.text);
  return 0;
}
