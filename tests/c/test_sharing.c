/* Whether an output may be written over an operand, and the reason kept when it may not. Numbered
 * tests are the behaviours that XLA's own tests establish. */
#include <stdio.h>

#include "lowered.h"

#define X "x = f32[8] parameter(0)\n"
#define Y "y = f32[8] parameter(1)\n"
#define SQUARE "x = f32[8,8] parameter(0)\n"
#define FUSE(shape, operands, kind) shape " fusion(" operands "), kind=" kind ", calls=f"

#define ALLOWED BERTH_REUSE_ALLOWED
#define REQUIRED BERTH_REUSE_REQUIRED
#define OTHER_SHAPE BERTH_REUSE_OTHER_SHAPE
#define NOT_ELEMENTWISE BERTH_REUSE_NOT_ELEMENTWISE

typedef struct question {
  const char *fused; /* The body of `f`, or null. */
  const char *user;  /* The instruction after its name. */
  const char *input;
  int32_t output; /* An ordinal. */
  berth_target target;
} question;

static berth_verdict ask(question asked) {
  char text[2048];
  snprintf(text, sizeof text,
           "sum { l = f32[] parameter(0) r = f32[] parameter(1) s = f32[] add(l, r) }\n"
           "f { %s }\n"
           "main { a = f32[8] iota() b = f32[8] iota() u = f32[2] iota() i = s32[] iota()\n"
           "  m = f32[8,8] iota() n = f32[8,8] iota() o = f32[8,8] iota() c = f32[8] constant(0)\n"
           "  flat = f32[8,8] bitcast(m) pair = (f32[8], f32[8]) tuple(a, b)\n"
           "  user = %s\n}",
           asked.fused ? asked.fused : X, asked.user);
  lowered made;
  lower_text(text, asked.target, &made);
  const berth_program *program = &made.program;
  berth_verdict verdict = berth_reuse_verdict(program, value_named(program, "user", asked.output),
                                              value_named(program, asked.input, 0));
  release_lowered(&made);
  return verdict;
}

#define assert_verdict(expected, ...) \
  assert_int_equal(ask((question){.fused = __VA_ARGS__}), expected)

static void case_25_elementwise(void **state) {
  assert_verdict(ALLOWED, nullptr, "f32[8] exponential(a)", "a");
  assert_verdict(ALLOWED, nullptr, "f32[8] log(a)", "a");
  assert_verdict(BERTH_REUSE_IS_COPY, nullptr, "f32[8] copy(a)", "a");
  assert_verdict(OTHER_SHAPE, nullptr, "pred[8] compare(a, b), direction=LT", "a");
  assert_verdict(OTHER_SHAPE, nullptr, "s32[8] convert(a)", "a");
  assert_verdict(OTHER_SHAPE, nullptr, "f32[8,8]{0,1} negate(m)", "m");
  assert_verdict(BERTH_REUSE_IS_CONSTANT, nullptr, "f32[8] negate(c)", "c");
}

static void case_26_loop_fusions(void **state) {
  const char *user = FUSE("f32[8]", "a", "kLoop");
  assert_verdict(ALLOWED, X "n = f32[8] negate(x) e = f32[8] exponential(n)", user, "a");
  assert_verdict(NOT_ELEMENTWISE, X "n = f32[8] negate(x) r = f32[8] reverse(n), dimensions={0}",
                 user, "a");
}

static void case_27_any_output_takes_any_operand(void **state) {
  const char *fused = X Y "p = f32[8] copy(y) q = f32[8] copy(x) t = (f32[8], f32[8]) tuple(p, q)";
  for (int pair = 0; pair < 4; pair++) {
    assert_verdict(ALLOWED, fused, FUSE("(f32[8], f32[8])", "a, b", "kLoop"), pair & 1 ? "a" : "b",
                   1 + pair / 2);
    assert_verdict(ALLOWED, fused, FUSE("(f32[8], f32[8])", "a, b", "kInput"), pair & 1 ? "a" : "b",
                   1 + pair / 2);
  }
}

static void case_28_update_slice(void **state) {
  assert_verdict(REQUIRED, nullptr, "f32[8] dynamic-update-slice(a, b, i)", "a");
  assert_verdict(NOT_ELEMENTWISE, nullptr, "f32[8] dynamic-update-slice(a, b, i)", "b");
  assert_verdict(OTHER_SHAPE, nullptr, "f32[8] dynamic-update-slice(a, b, i)", "i");
}

#define SLICED X "k = s32[] parameter(1) s = f32[4] dynamic-slice(x, k), dynamic_slice_sizes={4}\n"

static void case_29_slice_and_update(void **state) {
  assert_verdict(REQUIRED, SLICED "d = f32[8] dynamic-update-slice(x, s, k)",
                 FUSE("f32[8]", "a, i", "kLoop"), "a");
}

static void case_30_update_of_a_tuple_element(void **state) {
  const char *fused =
      "p = (f32[8], f32[8]) parameter(0) k = s32[] constant(2) v = f32[3] constant({1, 2, 3})\n"
      "x = f32[8] get-tuple-element(p), index=1 d = f32[8] dynamic-update-slice(x, v, k)";
  assert_verdict(REQUIRED, fused, FUSE("f32[8]", "pair", "kLoop"), "b");
  assert_verdict(NOT_ELEMENTWISE, fused, FUSE("f32[8]", "pair", "kLoop"), "a");
}

static void case_31_update_between_converts(void **state) {
  assert_verdict(ALLOWED,
                 X
                 "k = s32[] constant(2) v = bf16[3] constant({1, 2, 3}) h = bf16[8] convert(x)\n"
                 "d = bf16[8] dynamic-update-slice(h, v, k) w = f32[8] convert(d)",
                 FUSE("f32[8]", "a", "kLoop"), "a");
}

static void case_32_output_fusions(void **state) {
  const char *fused = SQUARE
      "y = f32[8,8] parameter(1) z = f32[8,8] parameter(2) d = f32[8,8] dot(x, y) s = f32[8,8] "
      "add(d, z)";
  assert_verdict(ALLOWED, fused, FUSE("f32[8,8]", "m, n, o", "kOutput"), "o");
  assert_verdict(NOT_ELEMENTWISE, fused, FUSE("f32[8,8]", "m, n, o", "kOutput"), "m");
  assert_verdict(
      NOT_ELEMENTWISE,
      X "r = f32[8] reverse(x), dimensions={0}\n k = f32[8] constant(1) s = f32[8] add(r, k)",
      FUSE("f32[8]", "a", "kOutput"), "a");
}

static void case_33_scatter_solve_and_sort(void **state) {
  const char *scatter = "f32[8,8] scatter(m, i, n), to_apply=sum";
  assert_verdict(REQUIRED, nullptr, scatter, "m");
  assert_verdict(OTHER_SHAPE, nullptr, scatter, "i");
  assert_verdict(NOT_ELEMENTWISE, nullptr, scatter, "n");
  assert_verdict(ALLOWED, nullptr, "f32[8,8] triangular-solve(o, n)", "n");
  assert_verdict(NOT_ELEMENTWISE, nullptr, "f32[8,8] triangular-solve(o, n)", "o");
  const char *sort = "(f32[8,8], f32[8,8]) sort(m, n), to_apply=sum";
  assert_verdict(ALLOWED, nullptr, sort, "n", 2);
  assert_verdict(NOT_ELEMENTWISE, nullptr, sort, "n", 1);
  assert_verdict(BERTH_REUSE_OTHER_READERS, nullptr, sort, "m", 1);
}

/* Holes 2 and 3 force their sharing, and so are refusals of the module; see test_copies.py. */
static void hole_1_the_root_must_be_the_update(void **state) {
  const char *user = FUSE("f32[8]", "a, i", "kLoop");
  assert_verdict(NOT_ELEMENTWISE,
                 SLICED "t = f32[4] dynamic-slice(x, k) c = f32[8] concatenate(s, t)", user, "a");
  assert_verdict(NOT_ELEMENTWISE,
                 SLICED "d = f32[8] dynamic-update-slice(x, s, k) r = f32[8] reverse(d)", user,
                 "a");
}

static void hole_4_the_output_matters(void **state) {
  const char *fused = SQUARE
      "y = f32[8,8] parameter(1) w = f32[8,8] parameter(2) z = f32[] constant(0)\n"
      "r = f32[8] reduce(w, z), dimensions={0}, to_apply=sum\n"
      "p = f32[8,8] negate(x) q = f32[8,8] add(y, y) e = f32[8,8] abs(y)\n"
      "t = (f32[8], f32[8,8], f32[8,8], f32[8,8]) tuple(r, p, q, e)";
  const char *user = FUSE("(f32[8], f32[8,8], f32[8,8], f32[8,8])", "m, n, o", "kInput");
  assert_verdict(ALLOWED, fused, user, "m", 2);
  assert_verdict(BERTH_REUSE_MIXED_OUTPUTS, fused, user, "m", 3);
  assert_verdict(BERTH_REUSE_MIXED_OUTPUTS, fused, user, "n", 3);
  assert_verdict(NOT_ELEMENTWISE, fused, user, "o", 2);
}

static void hole_5_every_slot_counts(void **state) {
  const char *fused = SQUARE
      "y = f32[8,8] parameter(1) t = f32[8,8] transpose(y), dimensions={1,0}\n s = f32[8,8] add(x, "
      "t)";
  assert_verdict(ALLOWED, fused, FUSE("f32[8,8]", "m, n", "kLoop"), "m");
  assert_verdict(BERTH_REUSE_OTHER_SLOT, fused, FUSE("f32[8,8]", "m, m", "kLoop"), "m");
  assert_verdict(BERTH_REUSE_OTHER_SLOT, fused, FUSE("f32[8,8]", "m, flat", "kLoop"), "m");
}

static void bitcasts_in_a_fusion_depend_on_the_target(void **state) {
  const char *fused = SQUARE "b = f32[64] bitcast(x) n = f32[64] negate(b)",
             *user = FUSE("f32[64]", "m", "kLoop");
  assert_verdict(BERTH_REUSE_RESHAPED, fused, user, "m", 0, BERTH_TARGET_CPU);
  assert_verdict(ALLOWED, fused, user, "m", 0, BERTH_TARGET_GPU);
  assert_verdict(OTHER_SHAPE, fused, user, "m", 0, BERTH_TARGET_TPU);
  fused = SQUARE "t = f32[8,8]{0,1} bitcast(x) c = f32[8,8]{1,0} copy(t) b = f32[64] bitcast(c)";
  assert_verdict(OTHER_SHAPE, fused, user, "m", 0, BERTH_TARGET_CPU);
  assert_verdict(NOT_ELEMENTWISE, fused, user, "m", 0, BERTH_TARGET_GPU);
}

static void the_gpu_has_rules_of_its_own(void **state) {
  const berth_target gpu = BERTH_TARGET_GPU;
  assert_verdict(ALLOWED, X "c = s32[8] convert(x)", FUSE("s32[8]", "a", "kLoop"), "a", 0, gpu);
  assert_verdict(NOT_ELEMENTWISE, X Y "n = f32[8] negate(y)", FUSE("f32[8]", "a, b", "kLoop"), "a",
                 0, gpu);
  assert_verdict(ALLOWED, nullptr, "(f32[8], f32[8]) all-reduce(a, b), to_apply=sum", "b", 2, gpu);
  assert_verdict(NOT_ELEMENTWISE, nullptr, "(f32[8], f32[8]) all-reduce(a, b), to_apply=sum", "b",
                 2);
#define MATMUL(beta)                                                                    \
  "(f32[8,8], s8[4]) custom-call(m, n, o), custom_call_target=\"__cublas$lt$matmul\", " \
  "backend_config={\"gemm_backend_config\":{\"alpha_real\":1,\"beta\":" beta "}}"
  assert_verdict(ALLOWED, nullptr, MATMUL("0.5"), "o", 1, gpu);
  assert_verdict(NOT_ELEMENTWISE, nullptr, MATMUL("0"), "o", 1, gpu);
  assert_verdict(NOT_ELEMENTWISE, nullptr, MATMUL("1"), "n", 1, gpu);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(case_25_elementwise),
      cmocka_unit_test(case_26_loop_fusions),
      cmocka_unit_test(case_27_any_output_takes_any_operand),
      cmocka_unit_test(case_28_update_slice),
      cmocka_unit_test(case_29_slice_and_update),
      cmocka_unit_test(case_30_update_of_a_tuple_element),
      cmocka_unit_test(case_31_update_between_converts),
      cmocka_unit_test(case_32_output_fusions),
      cmocka_unit_test(case_33_scatter_solve_and_sort),
      cmocka_unit_test(hole_1_the_root_must_be_the_update),
      cmocka_unit_test(hole_4_the_output_matters),
      cmocka_unit_test(hole_5_every_slot_counts),
      cmocka_unit_test(bitcasts_in_a_fusion_depend_on_the_target),
      cmocka_unit_test(the_gpu_has_rules_of_its_own),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
