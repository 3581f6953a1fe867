/* Explanations, diffs and pages through the public interface, and the plain text behind them. */
#include <stdlib.h>
#include <string.h>

#include "report/words.h"
#include "support.h"

/* It has a donation that takes a copy, one to suggest, and a conversion. */
static const char text[] =
    "HloModule m, is_scheduled=true, input_output_alias={ {0}: (0, {}) }\n"
    "ENTRY main {\n"
    "  x = f32[32,32] parameter(0)\n"
    "  w = bf16[32,32] parameter(1)\n"
    "  y = f32[32,32] parameter(2)\n"
    "  c = f32[32,32] convert(w), metadata={source_file=\"a\\\\b.py\" source_line=3}\n"
    "  d = f32[32,32] dot(x, c), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n"
    "  n = f32[32,32] negate(y)\n"
    "  ROOT t = (f32[32,32], f32[32,32]) tuple(d, n)\n"
    "}\n";

static bool refuse(void *context, const char *data, size_t size) { return false; }

static berth_status write_all(const berth_explanation *explanation,
                              const berth_allocator *allocator) {
  const berth_plan *plan = berth_explanation_plan(explanation);
  berth_sink sink = nowhere;
  berth_report_options as_json = {.format = BERTH_REPORT_JSON};
  BERTH_TRY(berth_explanation_write(explanation, nullptr, sink, nullptr));
  BERTH_TRY(berth_plan_explain_value(plan, "d", nullptr, sink, nullptr));
  BERTH_TRY(berth_plan_explain_value(plan, "d", &as_json, sink, nullptr));
  BERTH_TRY(berth_plan_write_html(plan, sink, nullptr));
  captured json = {};
  berth_profile *before = nullptr, *after = nullptr;
  berth_status status = berth_explanation_write(explanation, &as_json, capture(&json), nullptr);
  if (status == BERTH_OK)
    status = berth_profile_read(json.text, json.size, allocator, &before, nullptr);
  if (status == BERTH_OK) status = berth_profile_of_plan(plan, &after, nullptr);
  if (status == BERTH_OK) status = berth_diff_write(before, after, nullptr, sink, nullptr);
  if (status == BERTH_OK) status = berth_diff_write(before, after, &as_json, sink, nullptr);
  berth_profile_destroy(before);
  berth_profile_destroy(after);
  free(json.text);
  return status;
}

static berth_status explain_and_write(const berth_allocator *allocator, void *context) {
  berth_explain_options options = {.plan.search = {.effort = BERTH_EFFORT_0, .threads = 1}};
  berth_module *module;
  berth_explanation *explanation = nullptr;
  berth_status status = berth_module_parse(text, sizeof text - 1, allocator, &module, nullptr);
  if (status == BERTH_OK) status = berth_explain_module(module, &options, &explanation, nullptr);
  if (status == BERTH_OK) status = write_all(explanation, allocator);
  berth_explanation_destroy(explanation);
  berth_module_destroy(module);
  return status;
}

static berth_status draw_packing(const berth_allocator *allocator, void *offsets) {
  const int64_t lowers[] = {0, 1}, uppers[] = {4, 3}, sizes[] = {8, 8};
  berth_pack_problem problem = {.count = 2, .lowers = lowers, .uppers = uppers, .sizes = sizes};
  berth_pack_result result = {.height = 16, .lower_bound = 16};
  return berth_pack_write_html(&problem, offsets, &result, nullptr, allocator, nowhere, nullptr);
}

static void survives_each_failed_allocation(void **state) {
  fail_each_allocation(explain_and_write, nullptr);
  fail_each_allocation(draw_packing, (int64_t[]){0, 8});
}

static void refuses_to_draw_an_overlap(void **state) {
  assert_int_equal(draw_packing(nullptr, (int64_t[]){0, 4}), BERTH_INVALID_PLAN);
}

static void reports_bad_options_and_sinks(void **state) {
  berth_module *module;
  berth_explanation *explanation;
  berth_error error;
  assert_ok(berth_module_parse(text, sizeof text - 1, nullptr, &module, nullptr));
  assert_ok(berth_explain_module(module, nullptr, &explanation, nullptr));
  assert_int_equal(
      berth_explanation_write(explanation, nullptr, (berth_sink){refuse, nullptr}, &error),
      BERTH_WRITE_FAILED);
  assert_int_equal(
      berth_explanation_write(explanation, &(berth_report_options){.grouping = 3}, nowhere, &error),
      BERTH_INVALID_INPUT);
  assert_contains(error.message, "grouping");
  berth_explanation_destroy(explanation);
  berth_module_destroy(module);
}

static void explains_a_built_program(void **state) {
  berth_builder *builder = berth_builder_create(nullptr);
  berth_buffer_spec buffer = {.size = 4096};
  berth_ref input = berth_builder_argument(builder, "input", buffer);
  buffer.may_reuse = &input;
  buffer.may_reuse_count = 1;
  berth_step_spec step = {.name = "scale",
                          .inputs = &input,
                          .input_count = 1,
                          .outputs = &buffer,
                          .output_count = 1,
                          .file = "C:\\net.c",
                          .line = 7};
  berth_ref result = berth_builder_step(builder, &step, nullptr);
  berth_module *module;
  berth_explanation *explanation;
  captured out = {};
  assert_ok(berth_builder_finish(builder, &result, nullptr, 1, &module, nullptr));
  assert_ok(berth_explain_module(module, nullptr, &explanation, nullptr));
  assert_ok(berth_explanation_write(explanation, nullptr, capture(&out), nullptr));
  assert_contains(out.text, "4.00 KiB 100%  C:\\net.c:7");
  assert_contains(out.text, "4.00 KiB  50%  Donate argument 0 (input)");
  free(out.text);
  berth_explanation_destroy(explanation);
  berth_module_destroy(module);
}

static void makes_any_bytes_plain(void **state) {
  static const char *const cases[][2] = {
      {"caf\\303\\251 \\\"\\\\", "caf\xc3\xa9 \"\\"},
      {"\\033[2J\\n\x7f", "\\x1b[2J\\x0a\\x7f"},
      {"\xc2\x9b", "\\xc2\\x9b"},                            /* The one-character form of ESC [. */
      {"\\342\\200\\256", "\\xe2\\x80\\xae"},                /* Right to left. */
      {"\xc0\xaf\xed\xa0\x80", "\\xc0\\xaf\\xed\\xa0\\x80"}, /* Overlong, and a surrogate. */
      {"\xf0\x9f\x98\x80\xf0\x9f", "\xf0\x9f\x98\x80\\xf0\\x9f"},
      {"\\0end\\", "\\x00end\\"}};
  berth_arena arena = berth_arena_make(nullptr);
  berth_words words = {&arena, false};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_string_equal(berth_unquote(&words, berth_string_of(cases[i][0])), cases[i][1]);
  berth_arena_release(&arena);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(survives_each_failed_allocation),
      cmocka_unit_test(refuses_to_draw_an_overlap), cmocka_unit_test(reports_bad_options_and_sinks),
      cmocka_unit_test(explains_a_built_program), cmocka_unit_test(makes_any_bytes_plain)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
