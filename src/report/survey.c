#include "report/survey.h"

#include "hlo/what_if.h"

enum { OVERWRITTEN = 1, OVERWRITES = 2 };

static void find_handovers(berth_survey *survey) {
  const berth_placement *placement = &survey->plan->placement;
  const berth_program *program = &survey->plan->program;
  for (int32_t i = 0; i < program->reuses.count; i++) {
    berth_reuse reuse = program->reuses.at[i];
    if (reuse.output == BERTH_NONE ||
        placement->allocation[reuse.input] != placement->allocation[reuse.output] ||
        placement->offset[reuse.input] != placement->offset[reuse.output])
      continue;
    survey->handovers[reuse.input] |= OVERWRITTEN;
    survey->handovers[reuse.output] |= OVERWRITES;
  }
}

static void keep_later(const berth_survey *survey, int32_t *reader, int32_t step) {
  if (*reader == BERTH_NONE || survey->timeline.time[step] > survey->timeline.time[*reader])
    *reader = step;
}

static void find_readers(berth_survey *survey) {
  const berth_program *program = &survey->plan->program;
  for (int32_t i = 0; i < program->values.count; i++) survey->last_reader[i] = BERTH_NONE;
  for (int32_t i = 0; i < program->groups.count; i++) survey->group_reader[i] = BERTH_NONE;
  for (int32_t i = 0; i < program->uses.count; i++) {
    const berth_use *use = &program->uses.at[i];
    const berth_step *step = &program->steps.at[use->step];
    /* A loop hands its state to its body, where the real readers are. */
    if (!use->reads || step->kind == BERTH_STEP_LOOP) continue;
    keep_later(survey, &survey->last_reader[use->value], use->step);
    keep_later(survey, &survey->group_reader[program->values.at[use->value].group], use->step);
  }
}

berth_status berth_survey_plan(const berth_planned *plan, berth_arena *arena, berth_survey *out) {
  const berth_program *program = &plan->program;
  out->plan = plan;
  BERTH_TRY(berth_flatten(program, nullptr, arena, &out->timeline));
  BERTH_TRY(berth_exact_liveness(program, &out->timeline, arena, &out->liveness));
  BERTH_TRY(berth_trace_origins(plan, arena, &out->origins));
  BERTH_ALLOC(arena, out->handovers, program->values.count);
  BERTH_ALLOC(arena, out->last_reader, program->values.count);
  BERTH_ALLOC(arena, out->group_reader, program->groups.count);
  find_handovers(out);
  find_readers(out);
  return BERTH_OK;
}

berth_span berth_held_during(const berth_survey *survey, int32_t value, int32_t span) {
  berth_span held = survey->liveness.spans.at[span];
  if (!(survey->handovers[value] & OVERWRITES)) held.lower -= held.lower % 2;
  if (!(survey->handovers[value] & OVERWRITTEN)) held.upper += held.upper % 2;
  return held;
}

bool berth_is_held_at(const berth_survey *survey, int32_t value, int32_t tick) {
  int32_t span = berth_span_before(&survey->liveness, value, tick | 1);
  if (span == BERTH_NONE) return false;
  berth_span held = berth_held_during(survey, value, span);
  return held.lower <= tick && tick < held.upper;
}

static bool writes_group(const berth_program *program, int32_t step, int32_t group) {
  BERTH_EACH(slot, program->steps.at[step].slots) {
    if (program->values.at[program->slots.at[slot]].group == group) return true;
  }
  return false;
}

/* The tick until which a step may read again: its own end, or that of the loops around it. */
static int32_t last_turn_of(const berth_survey *survey, int32_t step) {
  const berth_program *program = &survey->plan->program;
  int32_t tick = 2 * survey->timeline.time[step] + 1;
  while ((step = berth_caller_of(program, step)) != BERTH_NONE) {
    if (program->steps.at[step].kind == BERTH_STEP_LOOP) tick = 2 * survey->timeline.time[step];
  }
  return tick;
}

int32_t berth_keeper_of(const berth_survey *survey, int32_t value) {
  const berth_program *program = &survey->plan->program;
  const berth_liveness *liveness = &survey->liveness;
  int32_t group = program->values.at[value].group, reader = survey->last_reader[value];
  if (program->values.at[value].roles & BERTH_ROLE_GIVEN) return reader;
  if (liveness->starts[value] == liveness->starts[value + 1]) return BERTH_NONE;
  int32_t end = liveness->spans.at[liveness->starts[value + 1] - 1].upper;
  if (reader != BERTH_NONE && end <= 2 * survey->timeline.time[reader] + 1 &&
      (berth_group_size(program, group) == 1 || !writes_group(program, reader, group)))
    return reader;
  reader = survey->group_reader[group];
  bool outlasts = (program->groups.at[group].roles & BERTH_ROLE_OUTPUT) || reader == BERTH_NONE ||
                  end > last_turn_of(survey, reader);
  return outlasts ? BERTH_NONE : reader;
}

const char *berth_value_name(const berth_planned *plan, berth_words *words, int32_t value) {
  const berth_value *at = &plan->program.values.at[value];
  hlo_label label = berth_hlo_label(&plan->module, plan->numbering.instructions.at[at->step],
                                    at->slot - plan->program.steps.at[at->step].slots.first);
  return berth_plain(words, berth_string_of(label.text));
}

const char *berth_shape_text(const berth_module *module, berth_words *words, int32_t shape) {
  const hlo_array *array = hlo_array_of(module, shape);
  return array ? berth_plain(words, hlo_text(module, array->text)) : "tuple";
}

/* HLO's strings have escapes, and the builder's do not. */
static const char *source_text(const berth_module *module, berth_words *words, berth_string text) {
  return module->built ? berth_plain(words, text) : berth_unquote(words, text);
}

static const char *line_of(const berth_planned *plan, berth_words *words,
                           const berth_source *source) {
  if (source->file.size == 0) return "";
  return berth_say(words, "%s:%d", source_text(&plan->module, words, source->file), source->line);
}

const char *berth_step_line(const berth_planned *plan, berth_words *words, int32_t step) {
  int32_t source = plan->program.steps.at[step].source;
  return source == BERTH_NONE ? "" : line_of(plan, words, &plan->program.sources.at[source]);
}

const char *berth_argument_name(const berth_module *module, berth_words *words, int32_t parameter,
                                int32_t ordinal) {
  int32_t stem_size;
  if (ordinal)
    return berth_plain(words, berth_string_of(berth_hlo_label(module, parameter, ordinal).text));
  return source_text(module, words, berth_hlo_argument_name(module, parameter, &stem_size));
}

const char *berth_module_name(const berth_planned *plan, berth_words *words) {
  return berth_plain(words, plan->module.name.count ? hlo_text(&plan->module, plan->module.name)
                                                    : plan->program.regions.at[0].name);
}

/* JAX names the steps of a backward pass "transpose(jvp(...))". */
static bool is_backward(const berth_source *source) {
  static const char mark[] = "transpose(jvp(";
  return source->operation.size &&
         memmem(source->operation.data, (size_t)source->operation.size, mark, sizeof mark - 1);
}

static const char *role_of(const berth_program *program, const berth_value *value) {
  if (value->roles & BERTH_ROLE_CONSTANT) return "constant";
  if (value->roles & BERTH_ROLE_READ_ONLY) return "argument";
  if (value->roles & BERTH_ROLE_DONATED) return "donated";
  return program->groups.at[value->group].roles & BERTH_ROLE_OUTPUT ? "result" : "temporary";
}

berth_fact berth_fact_of(const berth_survey *survey, berth_words *words, int32_t value) {
  const berth_planned *plan = survey->plan;
  const berth_program *program = &plan->program;
  const berth_value *at = &program->values.at[value];
  const berth_origin *origin = &survey->origins[value];
  int32_t shape =
      berth_shape_of(plan, at->step) + at->slot - program->steps.at[at->step].slots.first;
  const hlo_array *array = hlo_array_of(&plan->module, shape);
  bool tiled = array && array->tiled_bytes > array->bytes && at->size >= array->tiled_bytes;
  berth_fact fact = {.value = value,
                     .size = at->size,
                     .padding = tiled ? array->tiled_bytes - array->bytes : 0,
                     .stacked = origin->stacked,
                     .line_is_readers = origin->is_readers,
                     .name = berth_value_name(plan, words, value),
                     .shape = berth_shape_text(&plan->module, words, shape),
                     .role = role_of(program, at),
                     .line = line_of(plan, words, &origin->source),
                     .operation = source_text(&plan->module, words, origin->source.operation),
                     .argument = "",
                     .reader = "",
                     .reader_line = ""};
  int32_t argument = at->roles & BERTH_ROLE_ARGUMENT ? value : origin->argument;
  if (argument != BERTH_NONE) {
    const berth_value *given = &program->values.at[argument];
    fact.argument =
        berth_argument_name(&plan->module, words, plan->numbering.instructions.at[given->step],
                            given->slot - program->steps.at[given->step].slots.first);
  }
  int32_t keeper = berth_keeper_of(survey, value);
  if (keeper == BERTH_NONE) return fact;
  const berth_step *reader = &program->steps.at[keeper];
  fact.reader = berth_plain(words, reader->name);
  fact.reader_line = berth_step_line(plan, words, keeper);
  fact.residual = !(at->roles & BERTH_ROLE_GIVEN) && *fact.operation &&
                  !is_backward(&origin->source) && reader->source != BERTH_NONE &&
                  is_backward(&program->sources.at[reader->source]);
  return fact;
}

const char *berth_fact_key(const berth_fact *fact, berth_grouping grouping) {
  const char *key = grouping == BERTH_GROUP_BY_LINE        ? fact->line
                    : grouping == BERTH_GROUP_BY_OPERATION ? fact->operation
                                                           : fact->name;
  if (*key) return key;
  if (*fact->argument) return "(made from arguments)";
  return *fact->operation ? fact->operation : "(no source)";
}
