#include "report/diff.h"

#include "base/sort.h"
#include "report/json.h"

enum { USUAL_CHANGES = 12 };

typedef struct change {
  const char *key;
  int64_t before, after;
  bool left, arrived; /* Its bytes went to another line of the file, or came from one. */
} change;

typedef struct comparison {
  BERTH_VECTOR(change) changes; /* The largest first. */
  int32_t moved;
} comparison;

static int64_t bytes_of(const berth_ledger *ledger, berth_string key) {
  int32_t entry = berth_map_get(&ledger->keys, key);
  return entry == BERTH_NONE ? 0 : ledger->bytes.at[entry];
}

static berth_status list_changes(const berth_ledger *before, const berth_ledger *after,
                                 berth_arena *arena, comparison *out) {
  const berth_ledger *sides[] = {before, after};
  for (int side = 0; side < 2; side++) {
    for (int32_t i = 0; i < sides[side]->bytes.count; i++) {
      const berth_map_entry *entry = &sides[side]->keys.entries.at[i];
      berth_string key = {entry->data, entry->size};
      change row = {key.data, bytes_of(before, key), bytes_of(after, key), false, false};
      bool listed = side == 1 && berth_map_get(&before->keys, key) != BERTH_NONE;
      if (!listed && row.before != row.after) BERTH_PUSH(arena, out->changes, row);
    }
  }
  return BERTH_OK;
}

static berth_string file_and_size(berth_words *words, const char *line, int64_t bytes) {
  const char *colon = strrchr(line, ':');
  return berth_string_of(
      berth_say(words, "%" PRId64 " %.*s", bytes, (int)(colon ? colon - line : INT32_MAX), line));
}

/* An edit shifts the lines below it. Equal bytes that leave one line of a file and appear at
 * another are taken to have moved. Lines with one file and size wait in a list. */
static berth_status discount_moves(comparison *found, berth_words *words) {
  change *changes = found->changes.at;
  berth_map lists = {.arena = words->arena};
  int32_t *first, *next;
  BERTH_ALLOC(words->arena, first, found->changes.count);
  BERTH_ALLOC(words->arena, next, found->changes.count);
  for (int32_t i = 0, list; i < found->changes.count; i++) {
    if (changes[i].before == 0) continue;
    BERTH_TRY(
        berth_map_add(&lists, file_and_size(words, changes[i].key, changes[i].before), i, &list));
    next[i] = list == i ? BERTH_NONE : first[list];
    first[list] = i;
  }
  for (int32_t i = 0; i < found->changes.count; i++) {
    int32_t list = berth_map_get(&lists, file_and_size(words, changes[i].key, changes[i].after));
    if (list == BERTH_NONE || first[list] == BERTH_NONE) continue;
    changes[first[list]].left = changes[i].arrived = true;
    first[list] = next[first[list]];
    found->moved++;
  }
  return BERTH_OK;
}

static berth_status compare(const berth_profile *before, const berth_profile *after,
                            berth_ledger_kind kind, berth_words *words, comparison *out) {
  comparison found = {};
  berth_keyed *order;
  BERTH_TRY(list_changes(&before->ledgers[kind], &after->ledgers[kind], words->arena, &found));
  if (kind == BERTH_LEDGER_LINES) BERTH_TRY(discount_moves(&found, words));
  BERTH_ALLOC(words->arena, order, found.changes.count);
  for (int32_t i = 0; i < found.changes.count; i++) {
    change *row = &found.changes.at[i];
    if (row->left) row->before = 0;
    if (row->arrived) row->after = 0;
    order[i] = (berth_keyed){berth_min(row->after - row->before, row->before - row->after), i};
  }
  BERTH_TRY(berth_sort(words->arena, order, found.changes.count));
  *out = (comparison){.moved = found.moved};
  for (int32_t i = 0; i < found.changes.count && order[i].key < 0; i++)
    BERTH_PUSH(words->arena, out->changes, found.changes.at[order[i].item]);
  return BERTH_OK;
}

static bool both_know(const berth_profile *before, const berth_profile *after,
                      berth_ledger_kind kind) {
  return before->ledgers[kind].known && after->ledgers[kind].known;
}

static void put_change(berth_screen *screen, const char *label, int64_t before, int64_t after) {
  int64_t growth = after - before;
  const char *amount = growth ? berth_say(&screen->words, "%c%s", growth > 0 ? '+' : '-',
                                          berth_format_size(berth_max(growth, -growth)).text)
                              : "same";
  berth_line(screen, "  %11s %11s %s%12s%s  %s", berth_format_size(before).text,
             berth_format_size(after).text,
             growth > 0 ? screen->red
             : growth   ? screen->green
                        : screen->faint,
             amount, screen->off, label);
}

static berth_status put_text(const berth_profile *before, const berth_profile *after,
                             berth_screen *screen) {
  static const char *const labels[BERTH_PROFILE_TOTALS] = {
      "arguments", "outputs", "constants", "thread-local", "temp", "working (outputs and temp)",
      "total"};
  static const char *const titles[BERTH_LEDGERS] = {
      "Live at the peak, by source line", "Live at the peak, by operation",
      "Bytes defined, by instruction name (for source lines, compare modules or explanations)"};
  berth_line(screen, "  %s%11s %11s %12s%s", screen->bold, "before", "after", "change",
             screen->off);
  for (int total = 0; total < BERTH_PROFILE_TOTALS; total++) {
    if (total != BERTH_ALLOCATION_THREAD_LOCAL || before->totals[total] != after->totals[total])
      put_change(screen, labels[total], before->totals[total], after->totals[total]);
  }
  berth_ledger_kind kind =
      screen->grouping == BERTH_GROUP_BY_OPERATION ? BERTH_LEDGER_OPERATIONS : BERTH_LEDGER_LINES;
  if (!both_know(before, after, kind)) kind = BERTH_LEDGER_NAMES;
  if (!both_know(before, after, kind)) {
    berth_line(screen, "\nA plan and an explanation have only their totals in common.");
    return BERTH_OK;
  }
  comparison found;
  BERTH_TRY(compare(before, after, kind, &screen->words, &found));
  berth_heading(screen, titles[kind]);
  int32_t shown = berth_rows_shown(screen, found.changes.count, USUAL_CHANGES);
  for (int32_t i = 0; i < shown; i++) {
    const change *row = &found.changes.at[i];
    put_change(screen, berth_tail(&screen->words, row->key, 90), row->before, row->after);
  }
  if (shown == 0) berth_line(screen, "  Nothing grew or shrank.");
  berth_left_out(screen, found.changes.count - shown);
  if (found.moved)
    berth_line(screen, "  %d line%s only moved.", found.moved, berth_plural(found.moved));
  return BERTH_OK;
}

static json_t *change_json(const char *key, int64_t before, int64_t after) {
  return json_pack("{ss sI sI}", "key", key, "before_bytes", BERTH_JSON_INT(before), "after_bytes",
                   BERTH_JSON_INT(after));
}

static berth_status put_json(const berth_profile *before, const berth_profile *after,
                             berth_screen *screen) {
  comparison found[BERTH_LEDGERS] = {};
  for (berth_ledger_kind kind = 0; kind < BERTH_LEDGERS; kind++) {
    if (both_know(before, after, kind))
      BERTH_TRY(compare(before, after, kind, &screen->words, &found[kind]));
  }
  json_t *totals = json_array(), *lists[BERTH_LEDGERS];
  for (int total = 0; total < BERTH_PROFILE_TOTALS; total++) {
    berth_json_append(
        &totals, change_json(berth_total_name(total), before->totals[total], after->totals[total]));
  }
  for (berth_ledger_kind kind = 0; kind < BERTH_LEDGERS; kind++) {
    lists[kind] = both_know(before, after, kind) ? json_array() : json_null();
    for (int32_t i = 0; i < found[kind].changes.count; i++) {
      const change *row = &found[kind].changes.at[i];
      berth_json_append(&lists[kind], change_json(row->key, row->before, row->after));
    }
  }
  return berth_json_write(
      json_pack("{ss si so so so so}", "format", "berth-diff", "version", 1, "totals", totals,
                "lines", lists[BERTH_LEDGER_LINES], "operations", lists[BERTH_LEDGER_OPERATIONS],
                "names", lists[BERTH_LEDGER_NAMES]),
      false, screen->writer);
}

berth_status berth_put_diff(const berth_profile *before, const berth_profile *after, bool as_json,
                            berth_screen *screen) {
  return as_json ? put_json(before, after, screen) : put_text(before, after, screen);
}
