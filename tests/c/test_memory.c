/* Each allocation of each stage and writer fails in turn. Tests of one part have their own. */
#include <stdlib.h>
#include <string.h>

#include "support.h"

/* Its loop swaps its state, and so needs copies. Its branches need a clone. */
static const char control_flow[] =
    "HloModule m, input_output_alias={ {}: (0, {}) }\n"
    "FileNames\n1 \"a.py\"\n"
    "f { x = f32[64] parameter(0) y = f32[64] reverse(x) }\n"
    "c { s = (f32[64], f32[64]) parameter(0) go = pred[] constant(true) }\n"
    "b { s = (f32[64], f32[64]) parameter(0) l = get-tuple-element(s), index=0\n"
    "  r = get-tuple-element(s), index=1 n = negate(l) t = (f32[64], f32[64]) tuple(r, n) }\n"
    "e { p = f32[64] parameter(0) k = s32[] parameter(1) t = (f32[64], f32[64]) tuple(p, p)\n"
    "  w = (f32[64], f32[64]) while(t), condition=c, body=b g = get-tuple-element(w), index=0\n"
    "  u = f32[64] dynamic-update-slice(g, p, k) a = add(g, p)\n"
    "  i = f32[64] conditional(k, u, a), branch_computations={f, f} }";

static const char asynchronous[] =
    "e { p = f32[64] parameter(0) a = f32[64] reverse(p)\n"
    "  s = ((f32[64]), f32[64]) async-start(a), calls={ x = f32[64] parameter(0) y = f32[64] "
    "reverse(x) z = f32[64] reverse(y) }\n"
    "  c = (f32[64], f32[64], u32[]) copy-start(p) d = f32[64] async-done(s) q = f32[64] "
    "copy-done(c)\n"
    "  o = f32[64] novel(d, q) r = f32[64] reduce(o, p), to_apply={ x = f32[] parameter(0) } }";

/* It has a value to compute again, and time to prefetch the weight. */
static const char long_lived[] =
    "e { p = f32[64] parameter(0) w = f32[16,64] parameter(1)\n"
    "  a = f32[16,64] fusion(p), kind=kLoop, calls={ x = f32[64] parameter(0) y = f32[16,64] "
    "broadcast(x), dimensions={1} }\n"
    "  b = f32[64] custom-call(a) c = f32[16,64] exponential(b) d = f32[16,64] custom-call(c)\n"
    "  f = f32[64] custom-call(d) g = f32[64] custom-call(a, f) h = f32[64] dot(g, w) i = f32[64] "
    "dot(h, w) }";

/* Its order is bad, and the best one takes a search. Its donations are of no use. */
static const char badly_ordered[] =
    "HloModule m, is_scheduled=true, buffer_donor={ (1, {}) }\n"
    "e { p = f32[8] parameter(0) q = f32[3] parameter(1)\n"
    "  a = f32[900] pad(p), metadata={source_file=\"a.py\" source_line=1}\n"
    "  b = f32[500] pad(p) c = f32[700] pad(p) d = f32[300] pad(b) e = f32[200] pad(c)\n"
    "  f = f32[100] pad(a) g = f32[600] pad(d, f) h = f32[400] pad(e, f) i = f32[8] pad(g, h)\n"
    "  j = f32[8] pad(a, i) }";

typedef struct job {
  const char *text;
  berth_plan_options options;
  bool writes;
  berth_summary summary;
} job;

static berth_status write_and_check(const berth_plan *plan, const berth_allocator *allocator) {
  captured outputs[BERTH_FORMAT_INTERVALS + 1] = {{}};
  const captured *json = &outputs[BERTH_FORMAT_JSON], *hlo = &outputs[BERTH_FORMAT_HLO];
  berth_module *planned = nullptr;
  berth_profile *profile = nullptr;
  berth_status status = BERTH_OK;
  for (int format = 0; status == BERTH_OK && format <= BERTH_FORMAT_INTERVALS; format++)
    status = berth_plan_write(plan, (berth_format)format, capture(&outputs[format]), nullptr);
  if (status == BERTH_OK)
    status = berth_module_parse(hlo->text, hlo->size, allocator, &planned, nullptr);
  if (status == BERTH_OK)
    status = berth_check_plan(planned, json->text, json->size, nullptr, &(berth_check_result){},
                              nullptr);
  if (status == BERTH_OK)
    status = berth_profile_read(json->text, json->size, allocator, &profile, nullptr);
  berth_profile_destroy(profile);
  berth_module_destroy(planned);
  for (int format = 0; format <= BERTH_FORMAT_INTERVALS; format++) free(outputs[format].text);
  return status;
}

/* A short search takes the same memory as a long one. */
static bool after_some_polls(void *context) { return ++*(int *)context > 100; }

static berth_status run_job(const berth_allocator *allocator, void *context) {
  job *wanted = context;
  berth_plan_options options = wanted->options;
  options.search = (berth_search_options){options.search.effort, .threads = 1,
                                          .cancel = after_some_polls, .context = &(int){}};
  berth_module *module;
  berth_plan *plan = nullptr;
  berth_status status =
      berth_module_parse(wanted->text, strlen(wanted->text), allocator, &module, nullptr);
  if (status == BERTH_OK) status = berth_plan_module(module, &options, &plan, nullptr);
  if (status == BERTH_OK) wanted->summary = berth_plan_summary(plan);
  if (status == BERTH_OK && wanted->writes) status = write_and_check(plan, allocator);
  berth_plan_destroy(plan);
  berth_module_destroy(module);
  return status;
}

static berth_summary survive(const char *text, berth_plan_options options, bool writes) {
  job wanted = {text, options, writes};
  fail_each_allocation(run_job, &wanted);
  return wanted.summary;
}

static const berth_plan_options plain = {BERTH_SCHEDULE_KEEP, .search.effort = BERTH_EFFORT_0};

static void copies_and_orders(void **state) {
  assert_true(survive(control_flow, (berth_plan_options){}, false).copy_count > 0);
  assert_true(survive(control_flow, plain, true).copy_count > 0);
  survive(asynchronous, (berth_plan_options){.heap = BERTH_HEAP_LAZY_BEST_FIT}, false);
  assert_false(survive(asynchronous, (berth_plan_options){.memory_limit = 900}, true).fits);
}

static void searched_orders(void **state) {
  berth_plan_options options = {BERTH_SCHEDULE_BEST};
  int64_t least = survive(badly_ordered, options, false).total_bytes;
  options.memory_limit = least + 100;
  assert_true(survive(badly_ordered, options, false).fits);
}

static void recomputation(void **state) {
  berth_plan_options options = {.recompute_percent = 100};
  assert_true(survive(long_lived, options, false).clone_count > 0);
  options.search.effort = BERTH_EFFORT_0;
  options.memory_limit = 13000;
  assert_true(survive(long_lived, options, false).clone_count > 0);
}

static void fast_memory(void **state) {
  berth_plan_options options = plain;
  options.machine.flops = 1e9;
  options.fast_memory = (berth_fast_memory){8192, BERTH_TIERING_GREEDY, .ordered_copies = true};
  assert_true(survive(long_lived, options, true).prefetch_count > 0);
  options.search.effort = BERTH_EFFORT_1;
  options.fast_memory = (berth_fast_memory){8192, .cross_program_prefetch = true};
  assert_true(survive(long_lived, options, false).prefetch_count > 0);
  options.fast_memory = (berth_fast_memory){512};
  assert_true(survive(control_flow, options, false).fast_bytes > 0);
}

static berth_status check_dump(const berth_allocator *allocator, void *context) {
  static const char
      text[] = "e { p = f32[64] parameter(0) n = negate(p) }",
      dump[] =
          "allocation 0: size 256, parameter 0:\n value: <0 p @0> (size=256,offset=0)\n"
          "allocation 1: size 256, maybe-live-out:\n value: <1 n @0> (size=256,offset=0)\n";
  berth_module *module;
  berth_status status = berth_module_parse(text, strlen(text), allocator, &module, nullptr);
  if (status == BERTH_OK) status = berth_module_print(module, nowhere, nullptr);
  if (status == BERTH_OK)
    status =
        berth_check_plan(module, dump, strlen(dump), nullptr, &(berth_check_result){}, nullptr);
  berth_module_destroy(module);
  return status;
}

static berth_status explain(const berth_allocator *allocator, void *context) {
  berth_explain_options options = {.plan.search = {BERTH_EFFORT_0, .threads = 2}};
  berth_module *module;
  berth_explanation *explanation = nullptr;
  berth_status status =
      berth_module_parse(badly_ordered, strlen(badly_ordered), allocator, &module, nullptr);
  if (status == BERTH_OK) status = berth_explain_module(module, &options, &explanation, nullptr);
  if (status == BERTH_OK) status = berth_explanation_write(explanation, nullptr, nowhere, nullptr);
  berth_explanation_destroy(explanation);
  berth_module_destroy(module);
  return status;
}

static void advice_on_two_threads(void **state) { fail_each_allocation(explain, nullptr); }

typedef struct packing {
  const char *text;
  berth_heap_algorithm algorithm;
} packing;

static berth_status pack(const berth_allocator *allocator, void *context) {
  const packing *wanted = context;
  berth_pack_options options = {wanted->algorithm, .search.threads = 1, .allocator = allocator};
  berth_pack_table *table;
  berth_pack_result result;
  int64_t offsets[8];
  berth_status status =
      berth_pack_table_read(wanted->text, strlen(wanted->text), false, allocator, &table, nullptr);
  if (status == BERTH_OK)
    status = berth_pack(berth_pack_table_problem(table), &options, offsets, &result, nullptr);
  if (status == BERTH_OK) status = berth_pack_table_write(table, offsets, nowhere, nullptr);
  berth_pack_table_destroy(table);
  return status;
}

static void packings(void **state) {
  packing cases[] = {
      {"id,lower,upper,size\na,0,2,3\nb,1,5,2\nc,3,6,4\n", BERTH_HEAP_LAZY_BEST_FIT},
      {"id,lower,upper,size,offset\na,0,4,3,2\nb,1,5,3,\nc,3,6,4,\nd,0,9,5,\n"},
      {"id,lower,upper,size,gaps,alignment\na,0,6,4,2-4@1:3,3\nb,1,5,4,2-3@2:4,5\nc,2,4,3,,7\n"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) fail_each_allocation(pack, &cases[i]);
}

static void xla_dumps(void **state) { fail_each_allocation(check_dump, nullptr); }

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(copies_and_orders), cmocka_unit_test(recomputation),
      cmocka_unit_test(fast_memory),       cmocka_unit_test(xla_dumps),
      cmocka_unit_test(searched_orders),   cmocka_unit_test(advice_on_two_threads),
      cmocka_unit_test(packings),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
