/* The corpus, where the command line cannot show enough. BERTH_SHARED names its folder. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "hlo/shape.h"
#include "lowered.h"
#include "program/timeline.h"

static char *read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  char *text = nullptr;
  size_t capacity = 0;
  assert_true(file && getdelim(&text, &capacity, '\0', file) > 0);
  if (file) fclose(file);
  return text;
}

static void for_each_file(const char *pattern, void (*test)(const char *path)) {
  const char *shared = getenv("BERTH_SHARED");
  if (!shared || !*shared) {
    print_message("BERTH_SHARED is not set\n");
    skip();
  }
  char full[4096];
  glob_t found;
  snprintf(full, sizeof full, "%s/%s", shared, pattern);
  assert_int_equal(glob(full, 0, nullptr, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) test(found.gl_pathv[i]);
  globfree(&found);
}

static char *reprint(const char *path, const char *text, int32_t *out_instructions) {
  berth_module *module;
  berth_error error;
  captured printed;
  if (berth_module_parse(text, strlen(text), nullptr, &module, &error))
    fail_msg("%s: %s", path, error.message);
  assert_ok(berth_module_print(module, capture(&printed), nullptr));
  *out_instructions = module ? module->instructions.count : 0;
  berth_module_destroy(module);
  return printed.text;
}

static void round_trip(const char *path) {
  int32_t before, after;
  char *text = read_file(path), *once = reprint(path, text, &before),
       *twice = reprint(path, once, &after);
  assert_int_equal(before, after);
  assert_string_equal(once, twice);
  free(text);
  free(once);
  free(twice);
}

static void every_syntax_sample_survives_printing(void **state) {
  for_each_file("corpus/syntax/*/*.hlo", round_trip);
}

static void compare_ranges(const char *path) {
  char other[4096];
  snprintf(other, sizeof other, "%.*s/xla-live-range.txt", (int)(strrchr(path, '/') - path), path);
  char *text = read_file(path), *expected = read_file(other), *rest;
  lowered made;
  lower_text(text, BERTH_TARGET_CPU, &made);
  const berth_program *program = &made.program;
  berth_timeline timeline;
  berth_live_range *ranges;
  assert_ok(berth_flatten(program, nullptr, &made.arena, &timeline));
  assert_ok(berth_live_ranges(program, &timeline, &made.arena, &ranges));

  berth_map lines = {.arena = &made.arena};
  for (char *line = strtok_r(expected, " \n", &rest); line;
       line = strtok_r(nullptr, " \n", &rest)) {
    int32_t unused;
    if (strstr(line, "}:") && strchr(strstr(line, "}:"), '-'))
      assert_ok(berth_map_add(&lines, berth_string_of(line), 0, &unused));
  }
  assert_int_equal(lines.entries.count, program->values.count);
  for (int32_t index = 0; index < program->values.count; index++) {
    const berth_value *value = &program->values.at[index];
    const berth_step *step = &program->steps.at[value->step];
    hlo_label label = berth_hlo_label(made.module, made.numbering.instructions.at[value->step],
                                      value->slot - step->slots.first);
    const char *braces = strchr(label.text, '{');
    snprintf(other, sizeof other, "%.*s%s:%d-%d", step->name.size, step->name.data,
             braces ? braces : "{}", ranges[index].start, ranges[index].end);
    if (berth_map_get(&lines, berth_string_of(other)) == BERTH_NONE)
      fail_msg("%s: XLA has no %s", path, other);
  }
  release_lowered(&made);
  free(text);
  free(expected);
}

static void live_ranges_are_xlas(void **state) {
  for_each_file("corpus/cases/*/module.hlo", compare_ranges);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_syntax_sample_survives_printing),
      cmocka_unit_test(live_ranges_are_xlas),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
