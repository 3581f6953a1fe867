/* A module's own copy comes with no reason. Its cause is what would go wrong if its two sides had
 * the same bytes, which is the question that copy insertion asks. */
#include "report/copy_notes.h"

#include "program/classes.h"
#include "report/copy_reason.h"

typedef struct inquiry {
  const berth_survey *survey;
  berth_classes classes; /* The must-share groups. */
  berth_words words;
} inquiry;

static berth_status join_groups(inquiry *state) {
  const berth_program *program = &state->survey->plan->program;
  BERTH_TRY(
      berth_classes_init(&state->classes, program, &state->survey->liveness, state->words.arena));
  for (int32_t i = 0; i < program->ties.count; i++) {
    const berth_tie *tie = &program->ties.at[i];
    berth_clash clash;
    if (!berth_classes_clash(&state->classes, tie->input, tie->output, BERTH_REUSE_OTHER_SLOT,
                             &clash))
      BERTH_TRY(berth_classes_join(&state->classes, tie->input, tie->output));
  }
  return BERTH_OK;
}

static berth_status explain_clash(inquiry *state, berth_clash clash, berth_copy_note *note) {
  const berth_survey *survey = state->survey;
  const berth_program *program = &survey->plan->program;
  int32_t writer = program->values.at[clash.later].step,
          reader = survey->last_reader[clash.earlier];
  bool read_later =
      reader != BERTH_NONE && survey->timeline.time[reader] > survey->timeline.time[writer];
  if (clash.later == note->value) {
    const char *kept = berth_value_name(survey->plan, &state->words, clash.earlier);
    note->cause =
        read_later
            ? berth_say(&state->words, "'%s' cannot give up its bytes, since '%.*s' reads it later",
                        kept, BERTH_SHOW(program->steps.at[reader].name))
            : berth_say(&state->words, "'%s' is still needed as a result or as loop state", kept);
    return BERTH_OK;
  }
  berth_copy_reason reason = {read_later ? BERTH_COPY_READ_LATER : BERTH_COPY_KEPT, clash.earlier,
                              reader, BERTH_REUSE_ALLOWED};
  if (reader == writer) {
    reason.verdict = berth_reuse_verdict(program, clash.later, clash.earlier);
    if (!berth_verdict_is_safe(reason.verdict)) reason.cause = BERTH_COPY_SAME_STEP;
  }
  return berth_explain_copy(survey->plan, &(berth_edit){.step = writer}, &reason,
                            state->words.arena, &note->cause);
}

static berth_status find_cause(inquiry *state, berth_copy_note *note) {
  const berth_planned *plan = state->survey->plan;
  const berth_module *module = &plan->module;
  const berth_value *values = plan->program.values.at;
  const hlo_instruction *copy =
      hlo_at(module, plan->numbering.instructions.at[values[note->value].step]);
  berth_clash clash;
  if (!berth_hlo_same_array(module, copy->shape, hlo_operand_shape(module, copy, 0))) {
    note->cause = berth_say(&state->words, "it changes the layout of '%s' to %s",
                            berth_value_name(plan, &state->words, note->source),
                            berth_shape_text(module, &state->words, copy->shape));
  } else if (berth_is_permanent(&plan->program, note->source)) {
    note->cause = berth_say(&state->words, "'%s' is %s, so it cannot be overwritten or returned",
                            berth_value_name(plan, &state->words, note->source),
                            values[note->source].roles & BERTH_ROLE_CONSTANT
                                ? "a constant"
                                : "an argument that is not donated");
  } else if (berth_classes_clash(&state->classes, note->source, note->value,
                                 BERTH_REUSE_MIXED_OUTPUTS, &clash)) {
    return explain_clash(state, clash, note);
  } else {
    note->cause = "the module has it, but no reader in this order needs it";
  }
  return BERTH_OK;
}

berth_status berth_note_copies(const berth_survey *survey, berth_arena *arena,
                               berth_copy_notes *out) {
  const berth_planned *plan = survey->plan;
  const berth_program *program = &plan->program;
  inquiry state = {.survey = survey, .words = {arena, false}};
  BERTH_VECTOR(berth_keyed) steps = {};
  const char **reasons;
  *out = (berth_copy_notes){};
  BERTH_ALLOC(arena, reasons, program->steps.count);
  BERTH_ALLOC(arena, out->of_group, program->groups.count);
  for (int32_t group = 0; group < program->groups.count; group++) out->of_group[group] = BERTH_NONE;
  for (int32_t i = 0; i < plan->copies.count; i++)
    reasons[plan->numbering.step[plan->copies.at[i].instruction]] = plan->copies.at[i].reason;
  for (int32_t step = 0; step < program->steps.count; step++) {
    int64_t size = berth_place_of(plan, program->steps.at[step].slots.first).size;
    if (program->steps.at[step].kind == BERTH_STEP_COPY && size)
      BERTH_PUSH(arena, steps, (berth_keyed){-size, step});
  }
  BERTH_TRY(berth_sort(arena, steps.at, steps.count));
  if (steps.count) BERTH_TRY(join_groups(&state));
  for (int32_t i = 0; i < steps.count; i++) {
    const berth_step *step = &program->steps.at[steps.at[i].item];
    berth_copy_note note = {.source = berth_operand_value(program, steps.at[i].item, 0),
                            .value = program->slots.at[step->slots.first],
                            .size = -steps.at[i].key,
                            .inserted = reasons[steps.at[i].item],
                            .name = berth_plain(&state.words, step->name),
                            .cause = reasons[steps.at[i].item]};
    if (!note.inserted) BERTH_TRY(find_cause(&state, &note));
    const int32_t sides[] = {note.source, note.value};
    for (int side = 0; side < 2; side++) {
      int32_t *largest = &out->of_group[program->values.at[sides[side]].group];
      if (*largest == BERTH_NONE) *largest = i;
    }
    BERTH_PUSH(arena, out->list, note);
  }
  return berth_words_status(&state.words);
}
