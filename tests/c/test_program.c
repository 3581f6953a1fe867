/* The neutral program's fields, its edits, and planning through the public API. */
#include <stdlib.h>

#include "hlo/edit.h"
#include "lowered.h"

static const char loop_text[] =
    "HloModule m, input_output_alias={ {}: (0, {}) }\n"
    "FileNames\n1 \"model.py\"\nFunctionNames\n1 \"f\"\n"
    "FileLocations\n1 {file_name_id=1 function_name_id=1 end_line=9 line=7}\n"
    "StackFrames\n1 {file_location_id=1 parent_frame_id=1}\n"
    "fused { x = f32[4,4] parameter(0) t = f32[4,4] tanh(x) ROOT y = f32[4,4] add(t, x) }\n"
    "body { s = (f32[4,4], f32[4,4]) parameter(0)\n"
    "  h = f32[4,4] get-tuple-element(s), index=0\n"
    "  k = f32[4,4] get-tuple-element(s), index=1\n"
    "  d = f32[4,4] dot(h, k), lhs_contracting_dims={1}, rhs_contracting_dims={0},\n"
    "    metadata={op_name=\"layer stack_frame_id=5\" stack_frame_id=1}\n"
    "  f = f32[4,4] fusion(d), kind=kLoop, calls=fused, metadata={source_file=\"old.py\" "
    "source_line=3}\n"
    "  log = () custom-call(k), custom_call_has_side_effect=true, control-predecessors={d}\n"
    "  ROOT r = (f32[4,4], f32[4,4]) tuple(f, k) }\n"
    "cond { c = (f32[4,4], f32[4,4]) parameter(0) ROOT go = pred[] constant(true) }\n"
    "ENTRY main { p = f32[4,4] parameter(0) w = f32[4,4] parameter(1)\n"
    "  init = (f32[4,4], f32[4,4]) tuple(p, w)\n"
    "  loop = (f32[4,4], f32[4,4]) while(init), condition=cond, body=body,\n"
    "    backend_config=\"{\\\"known_trip_count\\\":{\\\"n\\\":\\\"12\\\"}}\"\n"
    "  ROOT out = f32[4,4] get-tuple-element(loop), index=0 }\n";

static void steps_know_their_cost_source_and_effects(void **state) {
  lowered made;
  lower_text(loop_text, BERTH_TARGET_DEFAULT, &made);
  const berth_program *program = &made.program;
  const berth_step *dot = &program->steps.at[step_named(program, "d")], *fusion = dot + 1,
                   *log = dot + 2;
  assert_int_equal(program->regions.at[dot->region].trip_count, 12);
  assert_true(dot->cost.flops == 128);
  float bytes = program->values.at[program->slots.at[dot->slots.first]].written;
  BERTH_EACH(use, dot->uses) bytes += program->uses.at[use].bytes;
  assert_true(bytes == 192);
  assert_true(fusion->cost.flops == 16 && fusion->cost.transcendentals == 16);
  const berth_source *now = &program->sources.at[dot->source],
                     *old = &program->sources.at[fusion->source];
  assert_true(berth_string_is(now->file, "model.py") && now->line == 7);
  assert_true(berth_string_is(now->operation, "layer stack_frame_id=5"));
  assert_true(berth_string_is(old->file, "old.py") && old->line == 3);
  assert_true(dot->repeatable && !dot->ordered && log->ordered && !log->repeatable);
  assert_true(program->steps.at[step_named(program, "loop")].ordered);
  assert_int_equal(program->edges.at[log->operands.first + log->operands.count],
                   step_named(program, "d"));
  release_lowered(&made);
}

static void only_changed_state_gets_phis(void **state) {
  lowered made;
  lower_text(loop_text, BERTH_TARGET_DEFAULT, &made);
  const berth_program *program = &made.program;
  assert_int_equal(value_named(program, "loop", 2), value_named(program, "w", 0));
  assert_int_equal(program->values.at[value_named(program, "w", 0)].roles, BERTH_ROLE_READ_ONLY);
  int32_t group = program->values.at[value_named(program, "f", 0)].group;
  assert_int_equal(berth_group_size(program, group), 5);
  assert_int_equal(program->groups.at[group].roles,
                   BERTH_ROLE_DONATED | BERTH_ROLE_OUTPUT | BERTH_ROLE_PHI);
  release_lowered(&made);
}

static berth_summary summary_of(const char *text) {
  berth_module *module;
  berth_plan *plan;
  assert_ok(berth_module_parse(text, strlen(text), nullptr, &module, nullptr));
  assert_ok(berth_plan_module(module, nullptr, &plan, nullptr));
  berth_summary summary = berth_plan_summary(plan);
  berth_plan_destroy(plan);
  berth_module_destroy(module);
  return summary;
}

static void an_inserted_copy_is_printed_and_planned_again(void **state) {
  lowered made;
  lower_text(loop_text, BERTH_TARGET_DEFAULT, &made);
  berth_edit copy = {BERTH_EDIT_COPY, step_named(&made.program, "loop"), 0, 2, BERTH_NONE};
  berth_edits edits = {&copy, 1, 1};
  assert_ok(berth_hlo_apply(made.module, &made.numbering, nullptr, &edits, &made.arena));
  captured printed;
  assert_ok(berth_module_print(made.module, capture(&printed), nullptr));
  assert_contains(printed.text,
                  "  %copy.1 = f32[4,4] copy(%w)\n"
                  "  %tuple.2 = (f32[4,4], f32[4,4]) tuple(%p, %copy.1)\n"
                  "  %loop = (f32[4,4], f32[4,4]) while(%tuple.2), condition=%cond");
  assert_int_equal(summary_of(printed.text).working_bytes,
                   summary_of(loop_text).working_bytes + 64);
  free(printed.text);
  release_lowered(&made);
}

/* Any prefix of a module, and the module with any one byte changed, is planned or refused. */
static void damaged_text_never_does_harm(void **state) {
  char text[sizeof loop_text];
  uint64_t seed = 3;
  int planned = 0;
  for (size_t at = 0; at < 4 * sizeof text; at++) {
    memcpy(text, loop_text, sizeof text);
    size_t size = at < sizeof text ? at : sizeof text - 1;
    text[size] = '\0';
    if (at >= sizeof text) text[at % size] = "(){}[],=\"/*0129x \n"[berth_random_below(&seed, 18)];
    berth_module *module;
    berth_plan *plan = nullptr;
    berth_status status = berth_module_parse(text, size, nullptr, &module, nullptr);
    if (status == BERTH_OK) assert_ok(berth_module_print(module, nowhere, nullptr));
    if (status == BERTH_OK) status = berth_plan_module(module, nullptr, &plan, nullptr);
    assert_in_range(status, BERTH_OK, BERTH_INVALID_INPUT);
    planned += status == BERTH_OK;
    berth_plan_destroy(plan);
    berth_module_destroy(module);
  }
  assert_true(planned > 100);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(steps_know_their_cost_source_and_effects),
      cmocka_unit_test(only_changed_state_gets_phis),
      cmocka_unit_test(an_inserted_copy_is_printed_and_planned_again),
      cmocka_unit_test(damaged_text_never_does_harm),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
