/* The cells of a CSV file, as RFC 4180 has them and as spreadsheets save them. */
#ifndef BERTH_FORMATS_INTERVAL_CELLS_H
#define BERTH_FORMATS_INTERVAL_CELLS_H

#include "base/map.h"

typedef struct berth_cell {
  berth_string text; /* Without outer blanks or quotes; inner quotes are still doubled. */
  bool quoted;
} berth_cell;

typedef struct berth_cell_reader {
  berth_arena *arena;
  const char *at, *end;
  char separator;
  BERTH_VECTOR(berth_cell) row; /* The latest. */
  const char *bad_quote;        /* In that row, a quote that does not enclose a cell; or null. */
} berth_cell_reader;

/* Reads the next row that has any text. At the end the row has no cells. */
berth_status berth_read_row(berth_cell_reader *reader);

/* Copies a cell's text to `out`, with its quotes undoubled. Returns the end of the copy. */
char *berth_copy_cell(berth_cell cell, char *out);

/* Reads a whole number, which may have a fraction or an exponent if no digit is missing. Returns
 * what is wrong, or null. */
const char *berth_parse_cell_integer(berth_string text, int64_t *out);

#endif
