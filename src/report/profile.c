/* Making a profile, from a plan or from JSON. */
#include <stdio.h>

#include "formats/claims.h"
#include "formats/json_read.h"
#include "report/diff.h"
#include "report/findings.h"

const char *berth_total_name(int total) {
  return total == BERTH_PROFILE_TOTAL     ? "total"
         : total == BERTH_PROFILE_WORKING ? "working"
                                          : berth_allocation_kind_names[total];
}

static void open_ledger(berth_profile *profile, berth_ledger_kind kind) {
  profile->ledgers[kind] = (berth_ledger){.known = true, .keys = {.arena = &profile->arena}};
}

static berth_status credit(berth_profile *profile, berth_ledger_kind kind, berth_string key,
                           int64_t bytes) {
  berth_ledger *ledger = &profile->ledgers[kind];
  BERTH_RESERVE(&profile->arena, ledger->bytes, 1);
  int32_t entry = berth_map_get(&ledger->keys, key);
  if (entry == BERTH_NONE) {
    berth_words words = {&profile->arena, false};
    const char *kept = berth_plain(&words, key);
    BERTH_TRY(berth_words_status(&words));
    BERTH_TRY(berth_map_add(&ledger->keys, berth_string_of(kept), ledger->bytes.count, &entry));
    if (entry == ledger->bytes.count) BERTH_PUSH(&profile->arena, ledger->bytes, 0);
  }
  ledger->bytes.at[entry] = berth_min(ledger->bytes.at[entry] + bytes, BERTH_MAX_BYTES);
  return BERTH_OK;
}

/* Names end in numbers and clone marks after a dot. Those that XLA gives to steps that only forward
 * a value are left out, as far as a name can tell. */
static berth_status credit_name(berth_profile *profile, berth_string name, int64_t bytes) {
  const char *dot = memchr(name.data, '.', (size_t)name.size);
  if (dot) name.size = (int32_t)(dot - name.data);
  bool forwards = berth_string_is(name, "get-tuple-element") || berth_string_is(name, "bitcast") ||
                  berth_string_is(name, "tuple");
  return forwards ? BERTH_OK : credit(profile, BERTH_LEDGER_NAMES, name, bytes);
}

berth_status berth_profile_planned(const berth_planned *plan, berth_arena *scratch,
                                   berth_profile *profile) {
  berth_summary summary = berth_summarise(plan);
  memcpy(profile->totals, summary.bytes, sizeof summary.bytes);
  profile->totals[BERTH_PROFILE_WORKING] = summary.working_bytes;
  profile->totals[BERTH_PROFILE_TOTAL] = summary.total_bytes;
  berth_survey survey;
  berth_peak peak;
  BERTH_TRY(berth_survey_plan(plan, scratch, &survey));
  BERTH_TRY(berth_find_peak(&survey, scratch, &peak));
  for (berth_ledger_kind kind = 0; kind < BERTH_LEDGERS; kind++) open_ledger(profile, kind);
  for (berth_ledger_kind kind = 0; kind < BERTH_LEDGER_NAMES; kind++) {
    const berth_shares *shares =
        &peak.shares[kind == BERTH_LEDGER_LINES ? BERTH_GROUP_BY_LINE : BERTH_GROUP_BY_OPERATION];
    for (int32_t i = 0; i < shares->count; i++)
      BERTH_TRY(credit(profile, kind, berth_string_of(shares->at[i].key), shares->at[i].bytes));
  }
  for (int32_t index = 0; index < plan->program.steps.count; index++) {
    const berth_step *step = &plan->program.steps.at[index];
    BERTH_TRY(credit_name(profile, step->name, berth_place_of(plan, step->slots.first).size));
  }
  return BERTH_OK;
}

static berth_status check_size(int64_t bytes, const char *name, berth_error *error) {
  if (bytes >= 0 && bytes <= BERTH_MAX_BYTES) return BERTH_OK;
  return berth_fail(error, BERTH_INVALID_INPUT, "'%s' is not a size", name);
}

static berth_status read_row(const char *row, berth_ledger_kind kind, berth_profile *profile,
                             berth_error *error) {
  bool names = kind == BERTH_LEDGER_NAMES;
  berth_string key = {"", 0};
  const char *index = NULL;
  int64_t bytes = 0;
  const berth_json_member members[] = {
      {names ? "instruction" : "key", BERTH_JSON_STRING, false, &key},
      {"index", BERTH_JSON_ARRAY, true, &index},
      {names ? "size" : "bytes", BERTH_JSON_INTEGER, false, &bytes},
      {0}};
  BERTH_TRY(berth_json_unpack(row, members, &profile->arena, error));
  BERTH_TRY(check_size(bytes, members[2].name, error));
  if (index && berth_json_first(index)) return BERTH_OK;
  return names ? credit_name(profile, key, bytes) : credit(profile, kind, key, bytes);
}

static berth_status read_ledger(const char *rows, const char *name, berth_ledger_kind kind,
                                berth_profile *profile, berth_error *error) {
  if (!rows) return berth_fail(error, BERTH_INVALID_INPUT, "'%s' is missing", name);
  open_ledger(profile, kind);
  int32_t number = 0;
  for (const char *row = berth_json_first(rows); row; row = berth_json_next(row))
    BERTH_TRY(berth_json_within(read_row(row, kind, profile, error), name, number++, error));
  return BERTH_OK;
}

static berth_status read_totals(const char *summary, berth_profile *profile, berth_error *error) {
  for (int total = 0; total < BERTH_PROFILE_TOTALS; total++) {
    char name[32];
    snprintf(name, sizeof name, "%s_bytes", berth_total_name(total));
    const berth_json_member members[] = {{name, BERTH_JSON_INTEGER, false, &profile->totals[total]},
                                         {0}};
    BERTH_TRY(berth_json_unpack(summary, members, &profile->arena, error));
    BERTH_TRY(check_size(profile->totals[total], name, error));
  }
  return BERTH_OK;
}

berth_status berth_profile_json(const char *text, size_t size, berth_profile *profile,
                                berth_error *error) {
  if (size > HLO_MAX_TEXT) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the JSON is larger than the limit of %d MiB",
                      HLO_MAX_TEXT >> 20);
  }
  const char *root, *summary = NULL, *values = NULL, *peak = NULL, *lines = NULL,
                    *operations = NULL;
  berth_string format = {"", 0};
  int64_t version = BERTH_NONE;
  const berth_json_member members[] = {{"format", BERTH_JSON_STRING, false, &format},
                                       {"version", BERTH_JSON_INTEGER, false, &version},
                                       {"summary", BERTH_JSON_OBJECT, false, &summary},
                                       {"values", BERTH_JSON_ARRAY, true, &values},
                                       {"peak", BERTH_JSON_OBJECT, true, &peak},
                                       {0}};
  BERTH_TRY(berth_json_open(text, size, &root, error));
  berth_status status = berth_json_unpack(root, members, &profile->arena, error);
  bool is_plan = berth_string_is(format, BERTH_PLAN_FORMAT);
  if (status != BERTH_NO_MEMORY && !is_plan && !berth_string_is(format, BERTH_EXPLANATION_FORMAT)) {
    return berth_fail(error, BERTH_INVALID_INPUT,
                      "this is not the JSON of 'berth plan' or of 'berth explain'");
  }
  int known = is_plan ? BERTH_PLAN_VERSION : BERTH_EXPLANATION_VERSION;
  if (version != known && (status == BERTH_OK || version != BERTH_NONE))
    return berth_fail(error, BERTH_INVALID_INPUT, "only version %d of %.*s is known", known,
                      BERTH_SHOW(format));
  BERTH_TRY(status);
  BERTH_TRY(berth_json_within(read_totals(summary, profile, error), "summary", BERTH_NONE, error));
  if (is_plan) return read_ledger(values, "values", BERTH_LEDGER_NAMES, profile, error);
  const berth_json_member lists[] = {{"lines", BERTH_JSON_ARRAY, true, &lines},
                                     {"operations", BERTH_JSON_ARRAY, true, &operations},
                                     {0}};
  if (peak) BERTH_TRY(berth_json_unpack(peak, lists, &profile->arena, error));
  BERTH_TRY(read_ledger(lines, "lines", BERTH_LEDGER_LINES, profile, error));
  return read_ledger(operations, "operations", BERTH_LEDGER_OPERATIONS, profile, error);
}
