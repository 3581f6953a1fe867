#include "lowered.h"

#include "hlo/validate.h"

void lower_text(const char *text, berth_target target, lowered *out) {
  berth_error error;
  out->arena = berth_arena_make(nullptr);
  if (berth_module_parse(text, strlen(text), nullptr, &out->module, &error) ||
      berth_hlo_validate(out->module, target, &out->arena, &error) ||
      berth_hlo_flatten(out->module, &out->arena, &error) ||
      berth_hlo_number(out->module, &out->arena, &out->numbering, &error) ||
      berth_hlo_lower(out->module, &out->numbering, target, 64, &out->arena, &out->program,
                      &error)) {
    fail_msg("%s: %s", error.message, error.excerpt);
  }
}

void release_lowered(lowered *done) {
  berth_arena_release(&done->arena);
  berth_module_destroy(done->module);
}

int32_t step_named(const berth_program *program, const char *name) {
  for (int32_t step = 0; step < program->steps.count; step++) {
    if (berth_string_is(program->steps.at[step].name, name)) return step;
  }
  fail_msg("no step is named %s", name);
  return 0;
}

int32_t value_named(const berth_program *program, const char *name, int32_t ordinal) {
  return program->slots.at[program->steps.at[step_named(program, name)].slots.first + ordinal];
}
