#include "report/peak.h"

static berth_status find_tick(const berth_survey *survey, berth_arena *arena, int32_t *out) {
  const berth_program *program = &survey->plan->program;
  const int32_t *starts = survey->liveness.starts;
  int32_t ticks = 2 * survey->timeline.length;
  int64_t *load;
  BERTH_ALLOC(arena, load, ticks + 1);
  for (int32_t value = 0; value < program->values.count; value++) {
    if (berth_is_permanent(program, value)) continue;
    for (int32_t span = starts[value]; span < starts[value + 1]; span++) {
      berth_span held = berth_held_during(survey, value, span);
      load[held.lower] += program->values.at[value].size;
      load[held.upper] -= program->values.at[value].size;
    }
  }
  for (int32_t tick = 1; tick < ticks; tick++) load[tick] += load[tick - 1];
  *out = 1; /* Only the ticks in which steps write: no step holds less then than as it reads. */
  for (int32_t tick = 3; tick < ticks; tick += 2) {
    if (load[tick] > load[*out]) *out = tick;
  }
  berth_arena_free(arena, load);
  return BERTH_OK;
}

static berth_status list_values(const berth_survey *survey, berth_arena *arena, berth_peak *peak) {
  const berth_program *program = &survey->plan->program;
  BERTH_VECTOR(berth_keyed) live = {};
  for (int32_t value = 0; value < program->values.count; value++) {
    const berth_value *at = &program->values.at[value];
    bool held = berth_is_permanent(program, value) ? at->roles & BERTH_ROLE_GIVEN
                                                   : berth_is_held_at(survey, value, peak->tick);
    if (held && at->size) BERTH_PUSH(arena, live, (berth_keyed){-at->size, value});
  }
  BERTH_TRY(berth_sort(arena, live.at, live.count));
  berth_words words = {arena, false};
  for (int32_t i = 0; i < live.count; i++) {
    berth_fact fact = berth_fact_of(survey, &words, live.at[i].item);
    bool given = program->values.at[fact.value].roles & BERTH_ROLE_GIVEN;
    berth_facts *list = given ? &peak->given : &peak->computed;
    BERTH_PUSH(arena, *list, fact);
    *(given ? &peak->given_bytes : &peak->computed_bytes) += fact.size;
    peak->padding += fact.padding;
  }
  for (int32_t i = 0; i < program->locals.count; i++)
    peak->given_bytes += program->locals.at[i].size;
  return berth_words_status(&words);
}

berth_status berth_share_out(const berth_facts *facts, berth_grouping grouping, berth_arena *arena,
                             berth_shares *out) {
  berth_map keys = {.arena = arena};
  berth_shares found = {};
  BERTH_RESERVE(arena, found, facts->count);
  for (int32_t i = 0, share; i < facts->count; i++) {
    const char *key = berth_fact_key(&facts->at[i], grouping);
    share = found.count;
    if (grouping != BERTH_GROUP_BY_VALUE)
      BERTH_TRY(berth_map_add(&keys, berth_string_of(key), found.count, &share));
    if (share == found.count) BERTH_PUSH(arena, found, (berth_share){key, 0, 0, i});
    found.at[share].bytes += facts->at[i].size;
    found.at[share].count++;
  }
  berth_keyed *order;
  BERTH_ALLOC(arena, order, found.count);
  for (int32_t i = 0; i < found.count; i++) order[i] = (berth_keyed){-found.at[i].bytes, i};
  BERTH_TRY(berth_sort(arena, order, found.count));
  for (int32_t i = 0; i < found.count; i++) BERTH_PUSH(arena, *out, found.at[order[i].item]);
  return BERTH_OK;
}

berth_status berth_find_peak(const berth_survey *survey, berth_arena *arena, berth_peak *out) {
  *out = (berth_peak){};
  BERTH_TRY(find_tick(survey, arena, &out->tick));
  out->step = survey->timeline.step[out->tick / 2];
  BERTH_TRY(list_values(survey, arena, out));
  for (int grouping = 0; grouping < BERTH_COUNT(out->shares); grouping++)
    BERTH_TRY(
        berth_share_out(&out->computed, (berth_grouping)grouping, arena, &out->shares[grouping]));
  berth_summary summary = berth_summarise(survey->plan);
  int64_t unused = summary.total_bytes - out->given_bytes - out->computed_bytes;
  out->fragmentation = berth_min(unused, summary.working_bytes - summary.lower_bound_bytes);
  out->idle = unused - out->fragmentation;
  return BERTH_OK;
}

berth_status berth_write_peak(const berth_planned *plan, int32_t most, berth_arena *scratch,
                              berth_writer *writer) {
  berth_survey survey;
  berth_peak peak;
  BERTH_TRY(berth_survey_plan(plan, scratch, &survey));
  BERTH_TRY(berth_find_peak(&survey, scratch, &peak));
  berth_screen screen = berth_screen_make(&(berth_report_options){}, writer, scratch);
  berth_line(&screen, "The largest values at the peak, which is at '%.*s':",
             BERTH_SHOW(plan->program.steps.at[peak.step].name));
  most = berth_min32(most, peak.given.count + peak.computed.count);
  for (int32_t given = 0, computed = 0; given + computed < most;) {
    bool is_given =
        computed == peak.computed.count ||
        (given < peak.given.count && peak.given.at[given].size >= peak.computed.at[computed].size);
    const berth_fact *fact = is_given ? &peak.given.at[given++] : &peak.computed.at[computed++];
    const char *role = !is_given ? "" : *fact->argument ? "  (argument)" : "  (constant)";
    berth_line(&screen, "  %11s  %s%s%s%s%s%s", berth_format_size(fact->size).text, fact->name,
               *fact->shape ? "  " : "", fact->shape, role, *fact->line ? "  " : "", fact->line);
  }
  return berth_words_status(&screen.words);
}
