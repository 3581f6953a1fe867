#include "report/page.h"

/* Boxes are many and their texts repeat, so each box is a run of numbers in one array, and each
 * text is stored once. */
typedef struct picture {
  berth_words *words;
  berth_map known;
  json_t *texts;
  BERTH_VECTOR(int64_t) boxes;
} picture;

/* The order of both is page/data.js's. */
enum { NAME, SHAPE, LINE, OPERATION, ROLE, REMARKS, LABELS };

typedef struct box {
  int64_t lower, upper, address, size, space;
} box;

static picture open_picture(berth_words *words) {
  return (picture){words, {.arena = words->arena}, json_array(), {}};
}

static int32_t intern(picture *drawn, const char *text) {
  int32_t count = drawn->known.entries.count, index = 0;
  drawn->words->failed |=
      berth_map_add(&drawn->known, berth_string_of(text), count, &index) != BERTH_OK;
  if (index == count) berth_json_append(&drawn->texts, json_string(text));
  return index;
}

static berth_status add_numbers(picture *drawn, box placed, const char *const labels[LABELS]) {
  const int64_t numbers[] = {placed.lower, placed.upper, placed.address, placed.size, placed.space};
  for (int i = 0; i < BERTH_COUNT(numbers); i++)
    BERTH_PUSH(drawn->words->arena, drawn->boxes, numbers[i]);
  for (int i = 0; i < LABELS; i++)
    BERTH_PUSH(drawn->words->arena, drawn->boxes, intern(drawn, labels[i] ? labels[i] : ""));
  return BERTH_OK;
}

static void add_box(picture *drawn, box placed, const char *const labels[LABELS]) {
  if (placed.size && placed.lower < placed.upper)
    drawn->words->failed |= add_numbers(drawn, placed, labels) != BERTH_OK;
}

static const char head[] = {
#embed "page/head.html"
    , 0};
static const char style[] = {
#embed "page/page.css"
    , 0};
static const char body[] = {
#embed "page/body.html"
    , 0};
static const char script[] = {
#embed "page/data.js" suffix(, )
#embed "page/chart.js" suffix(, )
#embed "page/tables.js" suffix(, )
#embed "page/controls.js"
    , 0};

static void put_all(berth_writer *writer, const char *const *parts) {
  while (*parts) berth_put(writer, *parts++);
}

static berth_status write_page(picture *drawn, json_t *rest, berth_writer *writer) {
  put_all(writer, (const char *[]){head, "<style>\n", style, "</style>\n</head>\n", body,
                                   "<script id=\"data\" type=\"application/json\">", nullptr});
  berth_put(writer, "{\"boxes\":[");
  for (int32_t i = 0; i < drawn->boxes.count; i++) {
    if (i) berth_put(writer, ",");
    berth_put_int(writer, drawn->boxes.at[i]);
  }
  berth_put(writer, "],\"texts\":");
  berth_status status = berth_json_write(drawn->texts, true, writer);
  berth_put(writer, ",\"about\":");
  BERTH_TRY(berth_json_write(rest, true, writer));
  put_all(writer, (const char *[]){"}</script>\n<script>\n", script,
                                   "</script>\n</body>\n</html>\n", nullptr});
  return status;
}

/* ---- Plans ---- */

/* The allocations whose contents change are stacked in each space: temp, then the outputs, then
 * the donated arguments. `bases` is by allocation, and BERTH_NONE for the others. */
static berth_status stack_allocations(const berth_planned *plan, berth_arena *arena,
                                      int64_t **out_bases, berth_keyed **out_order) {
  const berth_allocations *allocations = &plan->placement.allocations;
  berth_keyed *order;
  int64_t *bases;
  BERTH_ALLOC(arena, order, allocations->count);
  BERTH_ALLOC(arena, bases, allocations->count);
  for (int32_t i = 0; i < allocations->count; i++) {
    int64_t space = allocations->at[i].memory_space;
    order[i] = (berth_keyed){space * BERTH_ALLOCATION_KINDS - allocations->at[i].kind, i};
    bases[i] = BERTH_NONE;
  }
  BERTH_TRY(berth_sort(arena, order, allocations->count));
  for (int32_t value = 0; value < plan->program.values.count; value++) {
    if (!berth_is_permanent(&plan->program, value)) bases[plan->placement.allocation[value]] = 0;
  }
  int64_t top = 0;
  for (int32_t i = 0, space = 0; i < allocations->count; i++) {
    const berth_allocation *allocation = &allocations->at[order[i].item];
    if (bases[order[i].item] == BERTH_NONE) continue;
    if (allocation->memory_space != space) top = 0;
    space = allocation->memory_space;
    bases[order[i].item] = top;
    top += allocation->size;
  }
  *out_bases = bases;
  *out_order = order;
  return BERTH_OK;
}

static json_t *allocations_json(const berth_allocations *allocations, const int64_t *bases,
                                const berth_keyed *order) {
  json_t *rows = json_array();
  for (int32_t i = 0; i < allocations->count; i++) {
    int32_t id = order[i].item;
    const berth_allocation *allocation = &allocations->at[id];
    if (bases[id] == BERTH_NONE || allocation->size == 0) continue;
    berth_json_append(&rows, json_pack("{si ss si sI sI}", "id", id, "kind",
                                       berth_allocation_kind_names[allocation->kind], "space",
                                       allocation->memory_space, "base", BERTH_JSON_INT(bases[id]),
                                       "size", BERTH_JSON_INT(allocation->size)));
  }
  return rows;
}

static void add_values(picture *drawn, const berth_survey *survey, const int64_t *bases) {
  const berth_planned *plan = survey->plan;
  const int32_t *starts = survey->liveness.starts;
  for (int32_t value = 0; value < plan->program.values.count; value++) {
    if (berth_is_permanent(&plan->program, value) || starts[value] == starts[value + 1]) continue;
    berth_fact fact = berth_fact_of(survey, drawn->words, value);
    bool is_argument = plan->program.values.at[value].roles & BERTH_ROLE_ARGUMENT;
    const char *labels[LABELS] = {
        fact.name,
        fact.shape,
        is_argument ? "(donated arguments)" : berth_fact_key(&fact, BERTH_GROUP_BY_LINE),
        fact.operation,
        fact.role,
        berth_fact_remarks(&fact, drawn->words)};
    int32_t allocation = plan->placement.allocation[value];
    for (int32_t span = starts[value]; span < starts[value + 1]; span++) {
      berth_span held = berth_held_during(survey, value, span);
      add_box(drawn,
              (box){held.lower, held.upper, bases[allocation] + plan->placement.offset[value],
                    fact.size, plan->placement.allocations.at[allocation].memory_space},
              labels);
    }
  }
}

static json_t *steps_json(picture *drawn, const berth_survey *survey) {
  json_t *names = json_array();
  for (int32_t time = 0; time < survey->timeline.length; time++) {
    berth_string name = survey->plan->program.steps.at[survey->timeline.step[time]].name;
    berth_json_append(&names, json_integer(intern(drawn, berth_plain(drawn->words, name))));
  }
  return names;
}

static json_t *loops_json(const berth_survey *survey, berth_words *words) {
  const berth_program *program = &survey->plan->program;
  json_t *rows = json_array();
  for (int32_t index = 0; index < program->steps.count; index++) {
    const berth_step *step = &program->steps.at[index];
    if (step->kind != BERTH_STEP_LOOP) continue;
    berth_json_append(
        &rows, json_pack("{ss si si sI}", "name", berth_plain(words, step->name), "lower",
                         2 * berth_entry_time(program, &survey->timeline, index), "upper",
                         2 * survey->timeline.time[index] + 2, "trips",
                         BERTH_JSON_INT(program->regions.at[step->callees.first + 1].trip_count)));
  }
  return rows;
}

/* Each copy-start, from the step that starts it to the one that waits for it. */
static json_t *transfers_json(const berth_survey *survey, berth_words *words) {
  const berth_planned *plan = survey->plan;
  const berth_program *program = &plan->program;
  json_t *rows = json_array();
  for (int32_t index = 0; index < program->steps.count; index++) {
    const berth_step *step = &program->steps.at[index];
    if (step->done == BERTH_NONE ||
        hlo_at(&plan->module, plan->numbering.instructions.at[index])->kind != HLO_COPY_START)
      continue;
    int32_t source = berth_operand_value(program, index, 0);
    const berth_value *made =
        &program->values.at[program->slots.at[program->steps.at[step->done].slots.first]];
    berth_json_append(
        &rows, json_pack("{ss si si si si sI}", "name", berth_value_name(plan, words, source),
                         "lower", 2 * survey->timeline.time[index], "upper",
                         2 * survey->timeline.time[step->done] + 2, "from",
                         program->values.at[source].space, "to", made->space, "bytes",
                         BERTH_JSON_INT(made->size)));
  }
  return rows;
}

berth_status berth_write_plan_page(const berth_findings *findings, berth_words *words,
                                   berth_writer *writer) {
  const berth_survey *survey = &findings->survey;
  int64_t *bases;
  berth_keyed *order;
  BERTH_TRY(stack_allocations(survey->plan, words->arena, &bases, &order));
  picture drawn = open_picture(words);
  add_values(&drawn, survey, bases);
  json_t *steps = steps_json(&drawn, survey);
  /* The page finds the values at the peak among its boxes. */
  berth_findings brief = *findings;
  brief.peak.computed.count = 0;
  json_t *about =
      json_pack("{ss si so so so so so}", "title", berth_module_name(survey->plan, words), "peak",
                findings->peak.tick, "steps", steps, "allocations",
                allocations_json(&survey->plan->placement.allocations, bases, order), "loops",
                loops_json(survey, words), "transfers", transfers_json(survey, words), "findings",
                berth_findings_json(&brief, words));
  return write_page(&drawn, about, writer);
}

/* ---- Packings ---- */

/* A buffer with gaps is drawn in pieces. Returns the index of the first gap that is not its own. */
static int32_t add_buffer(picture *drawn, const berth_pack_problem *problem, int32_t buffer,
                          int64_t offset, int32_t gap) {
  const char *name = problem->names ? problem->names[buffer] : nullptr;
  bool pinned = problem->pins && problem->pins[buffer] >= 0;
  const char *labels[LABELS] = {[NAME] = name ? berth_plain(drawn->words, berth_string_of(name))
                                              : berth_say(drawn->words, "%d", buffer),
                                [ROLE] = pinned ? "pinned" : ""};
  box whole = {problem->lowers[buffer], 0, offset, problem->sizes[buffer], 0};
  for (; gap < problem->gap_count && problem->gaps[gap].buffer == buffer; gap++) {
    const berth_gap *at = &problem->gaps[gap];
    whole.upper = at->lower;
    add_box(drawn, whole, labels);
    add_box(drawn,
            (box){at->lower, at->upper, offset + at->window_begin,
                  at->window_end - at->window_begin, 0},
            labels);
    whole.lower = at->upper;
  }
  whole.upper = problem->uppers[buffer];
  add_box(drawn, whole, labels);
  return gap;
}

berth_status berth_write_pack_page(const berth_pack_problem *problem, const int64_t *offsets,
                                   const berth_pack_result *result, const char *title,
                                   berth_words *words, berth_writer *writer) {
  picture drawn = open_picture(words);
  for (int32_t buffer = 0, gap = 0; buffer < problem->count; buffer++)
    gap = add_buffer(&drawn, problem, buffer, offsets[buffer], gap);
  json_t *about = json_pack(
      "{ss s{si sI sI sb}}", "title", berth_plain(words, berth_string_of(title)), "packing",
      "buffers", problem->count, "height", BERTH_JSON_INT(result->height), "lower_bound",
      BERTH_JSON_INT(result->lower_bound), "optimal", result->verdict == BERTH_PACK_OPTIMAL);
  return write_page(&drawn, about, writer);
}
