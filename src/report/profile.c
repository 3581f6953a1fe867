/* Making a profile, from a plan or from JSON. */
#include <stdio.h>

#include "formats/claims.h"
#include "formats/json_load.h"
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

static bool read_bytes(const json_t *object, const char *member, int64_t *out) {
  const json_t *number = json_object_get(object, member);
  *out = json_integer_value(number);
  return json_is_integer(number) && *out >= 0 && *out <= BERTH_MAX_BYTES;
}

static berth_status read_ledger(const json_t *owner, const char *member, berth_ledger_kind kind,
                                berth_profile *profile, berth_error *error) {
  const json_t *rows = json_object_get(owner, member);
  bool names = kind == BERTH_LEDGER_NAMES;
  if (!json_is_array(rows))
    return berth_fail(error, BERTH_INVALID_INPUT, "'%s' is missing, or is not an array", member);
  open_ledger(profile, kind);
  for (size_t i = 0; i < json_array_size(rows); i++) {
    const json_t *row = json_array_get(rows, i);
    const char *key = json_string_value(json_object_get(row, names ? "instruction" : "key"));
    int64_t bytes;
    if (!key || !read_bytes(row, names ? "size" : "bytes", &bytes))
      return berth_fail(error, BERTH_INVALID_INPUT, "%s[%zu] lacks a name or a size", member, i);
    if (json_array_size(json_object_get(row, "index"))) continue;
    BERTH_TRY(names ? credit_name(profile, berth_string_of(key), bytes)
                    : credit(profile, kind, berth_string_of(key), bytes));
  }
  return BERTH_OK;
}

static berth_status read_profile(const json_t *root, berth_profile *profile, berth_error *error) {
  const char *format = json_string_value(json_object_get(root, "format"));
  bool is_plan = format && !strcmp(format, BERTH_PLAN_FORMAT);
  if (!is_plan && !(format && !strcmp(format, BERTH_EXPLANATION_FORMAT))) {
    return berth_fail(error, BERTH_INVALID_INPUT,
                      "this is not the JSON of 'berth plan' or of 'berth explain'");
  }
  int version = is_plan ? BERTH_PLAN_VERSION : BERTH_EXPLANATION_VERSION;
  const json_t *stated = json_object_get(root, "version");
  if (!json_is_integer(stated))
    return berth_fail(error, BERTH_INVALID_INPUT, "'version' is missing, or is not an integer");
  if (json_integer_value(stated) != version)
    return berth_fail(error, BERTH_INVALID_INPUT, "only version %d of %s is known", version,
                      format);
  for (int total = 0; total < BERTH_PROFILE_TOTALS; total++) {
    char member[32];
    snprintf(member, sizeof member, "%s_bytes", berth_total_name(total));
    if (!read_bytes(json_object_get(root, "summary"), member, &profile->totals[total]))
      return berth_fail(error, BERTH_INVALID_INPUT, "summary.%s is missing, or is not a size",
                        member);
  }
  if (is_plan) return read_ledger(root, "values", BERTH_LEDGER_NAMES, profile, error);
  const json_t *peak = json_object_get(root, "peak");
  BERTH_TRY(read_ledger(peak, "lines", BERTH_LEDGER_LINES, profile, error));
  return read_ledger(peak, "operations", BERTH_LEDGER_OPERATIONS, profile, error);
}

berth_status berth_profile_json(const char *text, size_t size, berth_profile *profile,
                                berth_error *error) {
  if (size > HLO_MAX_TEXT) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the JSON is larger than the limit of %d MiB",
                      HLO_MAX_TEXT >> 20);
  }
  json_t *root;
  BERTH_TRY(berth_json_load(text, size, &root, error));
  berth_status status = read_profile(root, profile, error);
  json_decref(root);
  return status;
}
