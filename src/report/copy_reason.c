#include "report/copy_reason.h"

#include <stdio.h>

static hlo_label label_of(const berth_planned *plan, int32_t index) {
  const berth_value *value = &plan->program.values.at[index];
  return berth_hlo_label(&plan->module, plan->numbering.instructions.at[value->step],
                         value->slot - plan->program.steps.at[value->step].slots.first);
}

berth_status berth_explain_copy(const berth_planned *plan, const berth_edit *edit,
                                const berth_copy_reason *reason, berth_arena *arena,
                                const char **out) {
  const berth_program *program = &plan->program;
  const berth_step *step = &program->steps.at[edit->step];
  char writer[192], text[640];
  if (edit->operand == BERTH_NONE) {
    snprintf(writer, sizeof writer, "the result of '%.*s'",
             BERTH_SHOW(program->regions.at[step->region].name));
  } else {
    snprintf(writer, sizeof writer, "'%.*s'", BERTH_SHOW(step->name));
  }
  hlo_label value = label_of(plan, reason->value);
  berth_string reader =
      reason->reader == BERTH_NONE ? step->name : program->steps.at[reason->reader].name;
  unsigned roles = program->values.at[reason->value].roles;
  switch (reason->cause) {
    case BERTH_COPY_READ_LATER:
      snprintf(text, sizeof text, "%s would overwrite '%s', which '%.*s' reads later", writer,
               value.text, BERTH_SHOW(reader));
      break;
    case BERTH_COPY_KEPT:
      snprintf(text, sizeof text,
               "%s would overwrite '%s', which is still needed as a result or as loop state",
               writer, value.text);
      break;
    case BERTH_COPY_SAME_STEP:
      snprintf(text, sizeof text, "'%.*s' would overwrite its operand '%s', but %s",
               BERTH_SHOW(reader), value.text, berth_verdict_text(reason->verdict));
      break;
    case BERTH_COPY_READ_ONLY:
      snprintf(text, sizeof text, "%s would overwrite '%s', which is %s", writer, value.text,
               roles & BERTH_ROLE_CONSTANT ? "a constant"
               : roles & BERTH_ROLE_KEPT   ? "kept between runs"
                                           : "an argument that is not donated");
      break;
    default:
      snprintf(text, sizeof text,
               "%s cannot use the memory of '%s', which is donated to another result", writer,
               value.text);
  }
  char *kept;
  BERTH_ALLOC(arena, kept, strlen(text) + 1);
  *out = memcpy(kept, text, strlen(text) + 1);
  return BERTH_OK;
}
