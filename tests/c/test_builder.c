/* Programs made through the public API, without HLO. */
#include "support.h"

static const berth_buffer_spec block = {.size = 1024};

static berth_ref apply(berth_builder *builder, const char *name, berth_ref input,
                       berth_buffer_spec output) {
  berth_step_spec spec = {
      .name = name, .inputs = &input, .input_count = 1, .outputs = &output, .output_count = 1};
  return berth_builder_step(builder, &spec, nullptr);
}

static berth_place place_of(const berth_plan *plan, berth_ref value) {
  return berth_plan_place(plan, berth_plan_step_of(plan, value), 0);
}

static bool coincide(const berth_plan *plan, berth_ref a, berth_ref b) {
  return place_of(plan, a).allocation == place_of(plan, b).allocation &&
         place_of(plan, a).offset == place_of(plan, b).offset;
}

/* A loop that updates its state, which is an argument, and then a branch and a call. */
static berth_status plan_control_flow(const berth_allocator *allocator, void *context) {
  bool donate = *(bool *)context;
  berth_builder *builder = berth_builder_create(allocator);
  berth_ref x = berth_builder_argument(builder, "x", block), inner = 0, state = 0, chosen = 0,
            called = 0;
  berth_builder_begin(builder, "condition", &x, 1, &inner);
  berth_ref go = apply(builder, "go", inner, (berth_buffer_spec){.size = 1});
  int32_t condition = berth_builder_end(builder, &go, 1);
  berth_builder_begin(builder, "body", &x, 1, &inner);
  berth_ref next =
      apply(builder, "update", inner, (berth_buffer_spec){.size = 1024, .updates = inner});
  berth_builder_loop(builder, condition, berth_builder_end(builder, &next, 1), 10, &state);
  int32_t branches[2];
  for (int k = 0; k < 2; k++) {
    berth_builder_begin(builder, "branch", &state, 1, &inner);
    berth_ref result = apply(builder, "work", inner, block);
    branches[k] = berth_builder_end(builder, &result, 1);
  }
  berth_builder_branch(builder,
                       berth_builder_constant(builder, "which", (berth_buffer_spec){.size = 4}),
                       branches, 2, &chosen);
  berth_builder_begin(builder, "callee", &chosen, 1, &inner);
  inner = apply(builder, "work", inner, block);
  berth_builder_call(builder, berth_builder_end(builder, &inner, 1), &called);

  berth_module *module;
  berth_plan *plan = nullptr;
  berth_status status =
      berth_builder_finish(builder, &called, donate ? &x : nullptr, 1, &module, nullptr);
  if (status == BERTH_OK) status = berth_plan_module(module, nullptr, &plan, nullptr);
  if (status == BERTH_OK) {
    berth_summary summary = berth_plan_summary(plan);
    assert_int_equal(summary.region_count, 6);
    assert_int_equal(summary.copy_count, !donate);
    assert_int_equal(summary.working_bytes, donate ? 1024 : 2048);
    assert_true(coincide(plan, next, state) && coincide(plan, x, state) == donate);
  }
  berth_plan_destroy(plan);
  berth_module_destroy(module);
  return status;
}

static void control_flow_is_planned_whichever_allocation_fails(void **state) {
  fail_each_allocation(plan_control_flow, &(bool){false});
  fail_each_allocation(plan_control_flow, &(bool){true});
}

static void a_step_reads_the_copy_that_protects_its_input(void **state) {
  berth_builder *builder = berth_builder_create(nullptr);
  berth_ref x = berth_builder_argument(builder, "x", block), outputs[2];
  berth_buffer_spec specs[] = {{.size = 1024, .updates = x},
                               {.size = 8, .alignment = 4096, .memory_space = 1}};
  berth_builder_step(
      builder,
      &(berth_step_spec){
          .name = "two", .inputs = &x, .input_count = 1, .outputs = specs, .output_count = 2},
      outputs);
  berth_module *module;
  berth_plan *plan;
  assert_ok(berth_builder_finish(builder, outputs, nullptr, 1, &module, nullptr));
  assert_ok(berth_plan_module(module, nullptr, &plan, nullptr));
  int32_t step = berth_plan_operand(plan, berth_plan_step_of(plan, outputs[0]), 0);
  assert_memory_equal(berth_plan_step(plan, step).name, "two", 3);
  berth_step_info copy = berth_plan_step(plan, berth_plan_operand(plan, step, 0));
  assert_memory_equal(copy.opcode, "copy", 4);
  assert_contains(copy.reason, "not donated");
  berth_allocation fast = berth_plan_allocation(plan, place_of(plan, outputs[1]).allocation);
  assert_true(fast.memory_space == 1 && fast.alignment == 4096 && fast.size == 8);
  assert_int_equal(berth_plan_region(plan, 0).step_count, berth_plan_summary(plan).step_count);
  berth_plan_destroy(plan);
  berth_module_destroy(module);
}

/* A forward chain whose values all wait for a backward one. */
static berth_summary plan_layers(const berth_plan_options *options) {
  enum { LAYERS = 16 };
  berth_builder *builder = berth_builder_create(nullptr);
  berth_ref values[LAYERS + 1] = {berth_builder_argument(builder, "x", block)}, inputs[2];
  berth_step_spec spec = {
      .inputs = inputs, .input_count = 1, .outputs = &block, .output_count = 1, .repeatable = true};
  for (int k = 0; k < LAYERS; k++) {
    inputs[0] = values[k];
    values[k + 1] = berth_builder_step(builder, &spec, nullptr);
  }
  spec.input_count = 2;
  inputs[0] = values[LAYERS];
  for (int k = LAYERS - 1; k >= 0; k--) {
    inputs[1] = values[k];
    inputs[0] = berth_builder_step(builder, &spec, nullptr);
  }
  berth_module *module;
  berth_plan *plan;
  assert_ok(berth_builder_finish(builder, inputs, nullptr, 1, &module, nullptr));
  assert_ok(berth_plan_module(module, options, &plan, nullptr));
  berth_summary summary = berth_plan_summary(plan);
  int32_t clones = 0;
  for (int32_t step = 0; step < summary.step_count; step++)
    clones += berth_plan_step(plan, step).original != nullptr;
  assert_int_equal(clones, summary.clone_count);
  berth_plan_destroy(plan);
  berth_module_destroy(module);
  return summary;
}

static void built_programs_get_clones_and_fast_memory(void **state) {
  berth_summary plain = plan_layers(nullptr),
                small = plan_layers(&(berth_plan_options){.recompute_percent = 40});
  assert_true(small.clone_count > 0 && small.working_bytes <= plain.working_bytes / 2);
  berth_summary fast = plan_layers(&(berth_plan_options){.fast_memory.capacity = 4096});
  assert_in_range(fast.fast_bytes, 1024, 4096);
  assert_true(fast.modelled_seconds < plain.modelled_seconds &&
              fast.baseline_seconds == plain.modelled_seconds);
}

static void a_built_programs_argument_can_stay_in_fast_memory_between_runs(void **state) {
  berth_builder *builder = berth_builder_create(nullptr);
  berth_ref result = apply(builder, "work", berth_builder_argument(builder, "w", block), block);
  berth_module *module;
  assert_ok(berth_builder_finish(builder, &result, nullptr, 1, &module, nullptr));
  for (int kept = 0; kept < 2; kept++) {
    berth_plan_options options = {.fast_memory = {4096, .cross_program_prefetch = kept}};
    berth_plan *plan;
    assert_ok(berth_plan_module(module, &options, &plan, nullptr));
    berth_summary summary = berth_plan_summary(plan);
    assert_int_equal(summary.prefetch_count, kept);
    assert_int_equal(summary.modelled_seconds < summary.baseline_seconds, kept);
    berth_plan_destroy(plan);
  }
  berth_module_destroy(module);
}

/* A chain of steps, in which each in turn is aligned more strictly than the plan. */
static void a_strict_alignment_is_kept_beside_an_idle_output(void **state) {
  enum { STEPS = 4, STRICT = 256 };
  for (int64_t size = 64; size <= 1024; size *= 4) {
    for (int strict = 0; strict < STEPS; strict++) {
      berth_builder *builder = berth_builder_create(nullptr);
      berth_ref values[STEPS], last = berth_builder_argument(builder, "x", block);
      for (int k = 0; k < STEPS; k++) {
        berth_buffer_spec spec = {.size = size, .alignment = k == strict ? STRICT : 0};
        last = values[k] = apply(builder, "step", last, spec);
      }
      berth_module *module;
      berth_plan *plan;
      assert_ok(berth_builder_finish(builder, &last, nullptr, 1, &module, nullptr));
      assert_ok(berth_plan_module(module, nullptr, &plan, nullptr));
      berth_place place = place_of(plan, values[strict]);
      assert_int_equal(place.offset % STRICT, 0);
      assert_int_equal(berth_plan_allocation(plan, place.allocation).alignment, STRICT);
      berth_plan_destroy(plan);
      berth_module_destroy(module);
    }
  }
}

static void an_input_in_fast_memory_goes_only_to_the_output_that_updates_it(void **state) {
  berth_builder *builder = berth_builder_create(nullptr);
  berth_buffer_spec fast = {.size = 1024, .memory_space = 1}, specs[] = {fast, fast};
  berth_ref input = apply(builder, "input", berth_builder_argument(builder, "x", block), fast),
            outputs[2];
  specs[0].may_reuse = &input;
  specs[0].may_reuse_count = 1;
  specs[1].updates = input;
  berth_builder_step(
      builder,
      &(berth_step_spec){.inputs = &input, .input_count = 1, .outputs = specs, .output_count = 2},
      outputs);
  berth_ref result = apply(builder, "result", outputs[0], block);
  berth_module *module;
  berth_plan *plan;
  assert_ok(berth_builder_finish(builder, &result, nullptr, 1, &module, nullptr));
  assert_ok(berth_plan_module(module, &(berth_plan_options){.fast_memory.capacity = 16384}, &plan,
                              nullptr));
  assert_true(coincide(plan, input, outputs[1]) && !coincide(plan, input, outputs[0]));
  berth_plan_destroy(plan);
  berth_module_destroy(module);
}

static void the_first_mistake_is_reported(void **state) {
  static const char *const messages[] = {"not a value",     "another region", "never ended",
                                         "out of range",    "of its size",    "the name",
                                         "not an argument", "loop's state",   "no region is open"};
  for (int mistake = 0; mistake < 9; mistake++) {
    berth_builder *builder = berth_builder_create(nullptr);
    berth_ref x = berth_builder_argument(builder, "x", block), y = apply(builder, "y", x, block),
              inner;
    if (mistake == 0) apply(builder, "a", 99, block);
    if (mistake == 1 || mistake == 2 || mistake == 7)
      berth_builder_begin(builder, "open", &x, 1, &inner);
    if (mistake == 1) apply(builder, "a", x, block);
    if (mistake == 3) apply(builder, "a", x, (berth_buffer_spec){.size = -1});
    if (mistake == 4) apply(builder, "a", x, (berth_buffer_spec){.size = 8, .updates = x});
    if (mistake == 5) apply(builder, "a\"b", x, block);
    if (mistake == 7 || mistake == 8) {
      int32_t empty = berth_builder_end(builder, nullptr, 0);
      berth_builder_loop(builder, empty, empty, -1, &inner);
    }
    berth_module *module;
    berth_error error;
    assert_int_equal(
        berth_builder_finish(builder, &y, mistake == 6 ? &y : nullptr, 1, &module, &error),
        BERTH_INVALID_INPUT);
    assert_contains(error.message, messages[mistake]);
    assert_null(module);
  }
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(control_flow_is_planned_whichever_allocation_fails),
      cmocka_unit_test(a_step_reads_the_copy_that_protects_its_input),
      cmocka_unit_test(built_programs_get_clones_and_fast_memory),
      cmocka_unit_test(a_built_programs_argument_can_stay_in_fast_memory_between_runs),
      cmocka_unit_test(a_strict_alignment_is_kept_beside_an_idle_output),
      cmocka_unit_test(an_input_in_fast_memory_goes_only_to_the_output_that_updates_it),
      cmocka_unit_test(the_first_mistake_is_reported),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
