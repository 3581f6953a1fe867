/* Modules whose reuse of operands is fixed. tests/python runs such plans on XLA. */
#include "support.h"

static const char text[] =
    "HloModule m, is_scheduled=true\n"
    "ENTRY main {\n"
    "  p = f32[64] parameter(0)\n"
    "  a = f32[64] negate(p)\n"
    "  b = f32[64] sine(p)\n"
    "  c = (f32[64], f32[64]) custom-call(a, b), custom_call_target=\"f\",\n"
    "      output_to_operand_aliasing={{1}: (0, {})}\n"
    "  d = f32[64] get-tuple-element(c), index=0\n"
    "  e = f32[64] cosine(d)\n"
    "  ROOT f = f32[1] slice(e), slice={[0:1]}\n"
    "}\n";

enum { A = 1, B, C, D, E };

static bool coincide(berth_place a, berth_place b) {
  return a.allocation == b.allocation && a.offset == b.offset;
}

/* The new pair sorts before the alias that the text declares, which must still be found. */
static berth_status plan_with_a_pair(const berth_allocator *allocator, void *context) {
  (void)context;
  const berth_in_place_pair pair = {"main", "c", .output = 1, .operand = 1};
  berth_module *module, *fixed = nullptr;
  berth_plan *plan = nullptr;
  berth_status status = berth_module_parse(text, sizeof text - 1, allocator, &module, nullptr);
  if (status == BERTH_OK) status = berth_module_fix_reuse(module, &pair, 1, &fixed, nullptr);
  if (status == BERTH_OK) status = berth_plan_module(fixed, nullptr, &plan, nullptr);
  if (status == BERTH_OK) {
    assert_true(coincide(berth_plan_place(plan, C, 1), berth_plan_place(plan, B, 0)));
    assert_true(coincide(berth_plan_place(plan, C, 2), berth_plan_place(plan, A, 0)));
    assert_false(coincide(berth_plan_place(plan, E, 0), berth_plan_place(plan, D, 0)));
  }
  berth_plan_destroy(plan);
  berth_module_destroy(fixed);
  berth_module_destroy(module);
  return status;
}

static void only_the_pairs_share_whichever_allocation_fails(void **state) {
  (void)state;
  fail_each_allocation(plan_with_a_pair, nullptr);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_the_pairs_share_whichever_allocation_fails)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
