/* Each search on several threads, and several calls at once on one module. Meant for TSan too. */
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "base/writer.h"
#include "support.h"

enum { LAYERS = 12, CALLERS = 4 };

/* A forward pass whose results a backward pass reads, and a callee that must be cloned. */
static captured training_step() {
  captured text;
  berth_writer writer;
  berth_writer_init(&writer, capture(&text));
  berth_put(&writer,
            "f { x = f32[64] parameter(0) y = f32[64] reverse(x) }\n"
            "e { p = f32[64] parameter(0) a0 = f32[64] call(p), to_apply=f\n");
  for (int i = 0; i < LAYERS; i++) {
    berth_put_format(
        &writer,
        "w%d = f32[%d,64] broadcast(a%d) s%d = f32[%d] pad(a%d) a%d = f32[64] dot(w%d, s%d)\n", i,
        3 + i * 7 % 11, i, i, 100 + i * 370 % 900, i, i + 1, i, i);
  }
  berth_put_format(&writer, "g%d = f32[64] call(a%d), to_apply=f\n", LAYERS, LAYERS);
  for (int i = LAYERS - 1; i >= 0; i--)
    berth_put_format(&writer, "g%d = f32[64] dot(g%d, w%d)\n", i, i + 1, i);
  berth_put(&writer, "}");
  assert_ok(berth_writer_flush(&writer));
  return text;
}

typedef struct callers {
  const berth_module *module;
  const berth_plan *shared;
  int threads;
  captured outputs[CALLERS];
} callers;

static berth_status call(void *context, int32_t index) {
  callers *state = context;
  berth_explain_options options = {{.schedule = BERTH_SCHEDULE_BEST,
                                    .search.threads = state->threads,
                                    .recompute_percent = index == 1 ? 30 : 0,
                                    .fast_memory.capacity = index == 2 ? 4096 : 0},
                                   .skip_what_ifs = index < 3};
  berth_sink sink = capture(&state->outputs[index]);
  berth_explanation *explanation;
  BERTH_TRY(berth_explain_module(state->module, &options, &explanation, nullptr));
  berth_status status = berth_explanation_write(
      explanation, &(berth_report_options){BERTH_REPORT_JSON}, sink, nullptr);
  for (int format = 0; status == BERTH_OK && format <= BERTH_FORMAT_INTERVALS; format++) {
    status =
        berth_plan_write(berth_explanation_plan(explanation), (berth_format)format, sink, nullptr);
    if (status == BERTH_OK)
      status = berth_plan_write(state->shared, (berth_format)format, sink, nullptr);
  }
  berth_explanation_destroy(explanation);
  return status;
}

static void plans_made_at_once_are_those_made_alone(void **state) {
  captured text = training_step();
  berth_module *module;
  berth_plan *shared;
  assert_ok(berth_module_parse(text.text, text.size, nullptr, &module, nullptr));
  assert_ok(berth_plan_module(module, nullptr, &shared, nullptr));
  callers together = {module, shared, 3}, alone = {module, shared, 1};
  assert_ok(berth_run_tasks(CALLERS, CALLERS, call, &together));
  assert_ok(berth_run_tasks(1, CALLERS, call, &alone));
  for (int i = 0; i < CALLERS; i++) {
    assert_string_equal(together.outputs[i].text, alone.outputs[i].text);
    free(together.outputs[i].text);
    free(alone.outputs[i].text);
  }
  berth_plan_destroy(shared);
  berth_module_destroy(module);
  free(text.text);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(plans_made_at_once_are_those_made_alone)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
