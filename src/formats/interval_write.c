#include "base/numbers.h"
#include "base/writer.h"
#include "formats/interval_cells.h"
#include "formats/intervals.h"

bool berth_looks_like_formula(berth_string text) {
  while (text.size && *text.data == '\'') text.data++, text.size--;
  int64_t number;
  return text.size && (unsigned char)*text.data <= '@' && strchr("=+-@\t\r", *text.data) &&
         berth_parse_cell_integer(text, &number) != nullptr;
}

static void put_text(berth_writer *writer, const char *text) {
  berth_string whole = berth_string_of(text);
  bool quoted = whole.size && (*text == ' ' || text[whole.size - 1] == ' ');
  for (const char *at = text; *at; at++) {
    quoted |= *at == ',' || *at == ';' || *at == '"' || (unsigned char)*at < ' ';
  }
  if (quoted) berth_put(writer, "\"");
  if (berth_looks_like_formula(whole)) berth_put(writer, "'");
  for (const char *quote; quoted && (quote = strchr(text, '"')); text = quote + 1) {
    berth_put_string(writer, (berth_string){text, (int32_t)(quote - text)});
    berth_put(writer, "\"\"");
  }
  berth_put(writer, text);
  if (quoted) berth_put(writer, "\"");
}

static void put_number(berth_writer *writer, const char *before, int64_t number) {
  berth_put(writer, before);
  berth_put_int(writer, number);
}

/* Returns the first gap of a later row. */
static int32_t put_gaps(berth_writer *writer, const berth_pack_problem *problem, int32_t row,
                        int32_t first) {
  int32_t next = first;
  berth_put(writer, ",");
  for (; next < problem->gap_count && problem->gaps[next].buffer == row; next++) {
    const berth_gap *gap = &problem->gaps[next];
    put_number(writer, next == first ? "" : " ", gap->lower);
    put_number(writer, "-", gap->upper);
    if (gap->window_end == 0) continue;
    put_number(writer, "@", gap->window_begin);
    put_number(writer, ":", gap->window_end);
  }
  return next;
}

static bool any_differs(const int64_t *numbers, int32_t count, int64_t usual) {
  for (int32_t i = 0; numbers && i < count; i++) {
    if (numbers[i] != usual) return true;
  }
  return false;
}

berth_status berth_write_intervals(const berth_pack_table *table, const int64_t *offsets,
                                   berth_sink sink) {
  const berth_pack_problem *problem = &table->problem;
  bool alignments = any_differs(problem->alignments, problem->count, 1);
  bool hints = any_differs(problem->hints, problem->count, BERTH_NONE);
  berth_writer writer;
  berth_writer_init(&writer, sink);
  berth_put_format(&writer, "id,lower,upper,size%s%s%s%s,offset%s\n",
                   alignments ? ",alignment" : "", hints ? ",hint" : "",
                   problem->gap_count ? ",gaps" : "", table->colocation_names ? ",colocation" : "",
                   problem->wall_count ? ",wall" : "");
  for (int32_t row = 0, next_gap = 0; row < problem->count && !writer.failed; row++) {
    put_text(&writer, problem->names[row]);
    put_number(&writer, ",", problem->lowers[row]);
    put_number(&writer, ",", problem->uppers[row]);
    put_number(&writer, ",", problem->sizes[row]);
    if (alignments) put_number(&writer, ",", problem->alignments[row]);
    if (hints) put_number(&writer, ",", problem->hints[row]);
    if (problem->gap_count) next_gap = put_gaps(&writer, problem, row, next_gap);
    if (table->colocation_names) {
      int32_t number = problem->colocations[row];
      berth_put(&writer, ",");
      if (number != BERTH_NONE) put_text(&writer, table->colocation_names[number]);
    }
    put_number(&writer, ",", offsets[row]);
    if (problem->wall_count) {
      berth_put(&writer, ",");
      if (table->row_walls[row] != BERTH_NONE) berth_put_int(&writer, table->row_walls[row]);
    }
    berth_put(&writer, "\n");
  }
  return berth_writer_flush(&writer);
}
