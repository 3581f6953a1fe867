/* Interval problems as CSV. docs/pack.md describes the columns. */
#ifndef BERTH_FORMATS_INTERVALS_H
#define BERTH_FORMATS_INTERVALS_H

#include "base/map.h"

struct berth_pack_table {
  berth_arena arena;
  berth_pack_problem problem;
  const int64_t *offsets;        /* Of a solved table. */
  const int64_t *row_walls;      /* Each row's wall or BERTH_NONE; null without the column. */
  const char **colocation_names; /* By number. */
};

/* Fills in a table that has only its arena, and validates the problem. */
berth_status berth_read_intervals(const char *text, size_t size, bool solved,
                                  berth_pack_table *table, berth_error *error);

berth_status berth_write_intervals(const berth_pack_table *table, const int64_t *offsets,
                                   berth_sink sink);

/* Whether a spreadsheet would take `text`, less any apostrophes ahead of it, for a formula. Such a
 * cell is written with one more apostrophe, and read with one fewer. */
bool berth_looks_like_formula(berth_string text);

#endif
