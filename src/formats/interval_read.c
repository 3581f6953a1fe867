#include <stdckdint.h>
#include <stdlib.h>
#include <strings.h>

#include "formats/interval_cells.h"
#include "formats/intervals.h"
#include "pack/problem.h"

/* The columns up to WALL hold numbers. */
typedef enum column {
  LOWER,
  UPPER,
  SIZE,
  ALIGNMENT,
  HINT,
  OFFSET,
  WALL,
  ID,
  GAPS,
  COLOCATION,
  COLUMN_COUNT
} column;

enum { NUMBER_COUNT = WALL + 1, MAX_TITLE_LINES = 50 };

typedef struct column_name {
  const char *text;
  column column;
  bool inclusive, from_xla;
} column_name;

/* The first of each column is its own name. */
static const column_name column_names[] = {
    {"lower", LOWER, false, false},  {"upper", UPPER, false, false},
    {"size", SIZE, false, false},    {"alignment", ALIGNMENT, false, false},
    {"hint", HINT, false, false},    {"offset", OFFSET, false, false},
    {"wall", WALL, false, false},    {"id", ID, false, false},
    {"gaps", GAPS, false, false},    {"colocation", COLOCATION, false, false},
    {"buffer", ID, false, false},    {"buffer_id", ID, false, false},
    {"start", LOWER, false, false},  {"begin", LOWER, false, false},
    {"end", UPPER, true, false},     {"definition_time", LOWER, false, true},
    {"end_time", UPPER, true, false}};

typedef struct header {
  int32_t places[COLUMN_COUNT]; /* In a row, or BERTH_NONE. */
  int32_t width;                /* Up to the last column that has a name. */
  int required_found;
  bool inclusive, from_xla;
  berth_string repeated; /* A name for a column that already has one. */
  const char *start;
} header;

typedef struct table_reader {
  const char *text;
  size_t size;
  bool solved;
  berth_error *error;
  berth_arena *arena;
  berth_cell_reader cells;
  header header;
  int32_t count;
  BERTH_VECTOR(int64_t) numbers[NUMBER_COUNT];
  BERTH_VECTOR(berth_gap) gaps;
  BERTH_VECTOR(const char *) names, colocation_names;
  berth_indices colocations;
  berth_map colocation_numbers;
  char *next_name; /* In a block as large as the text, of which little is ever touched. */
} table_reader;

#define REFUSE(reader, at, ...)                                                           \
  berth_fail_at((reader)->error, BERTH_INVALID_INPUT, (reader)->text, (reader)->size, at, \
                __VA_ARGS__)

static bool is_required(column which) { return which <= SIZE || which == ID; }

static const column_name *find_column(berth_string text) {
  for (int i = 0; i < BERTH_COUNT(column_names); i++) {
    const char *name = column_names[i].text;
    if (strlen(name) == (size_t)text.size && !strncasecmp(name, text.data, (size_t)text.size)) {
      return &column_names[i];
    }
  }
  return nullptr;
}

static header match_header(const berth_cell_reader *cells) {
  header found = {.start = cells->row.at[0].text.data};
  for (int i = 0; i < COLUMN_COUNT; i++) found.places[i] = BERTH_NONE;
  for (int32_t place = 0; place < cells->row.count; place++) {
    berth_string text = cells->row.at[place].text;
    if (text.size) found.width = place + 1;
    const column_name *name = find_column(text);
    if (!name) continue;
    if (found.places[name->column] != BERTH_NONE) {
      found.repeated = text;
      continue;
    }
    found.places[name->column] = place;
    found.required_found += is_required(name->column);
    found.inclusive |= name->inclusive;
    found.from_xla |= name->from_xla;
  }
  return found;
}

/* The header is the first line that names the most required columns, under any separator. */
static berth_status find_header(table_reader *reader) {
  berth_cell_reader *cells = &reader->cells;
  const char *end = cells->end, *line = cells->at, *body = line;
  char separator = ',';
  for (int lines = 0; line < end && lines < MAX_TITLE_LINES && reader->header.required_found < 4;) {
    const char *line_end = line;
    while (line_end < end && *line_end != '\n' && *line_end != '\r') line_end++;
    for (const char *candidate = ",;\t|"; *candidate; candidate++) {
      cells->at = line;
      cells->end = line_end;
      cells->separator = *candidate;
      BERTH_TRY(berth_read_row(cells));
      if (cells->row.count == 0) continue;
      header found = match_header(cells);
      if (found.required_found <= reader->header.required_found) continue;
      reader->header = found;
      separator = *candidate;
      body = line_end;
    }
    lines += line_end > line;
    line = line_end + (line_end < end);
  }
  cells->at = body;
  cells->end = end;
  cells->separator = separator;
  return BERTH_OK;
}

static berth_status check_header(table_reader *reader) {
  header *found = &reader->header;
  if (found->required_found == 0) {
    return REFUSE(reader, reader->text,
                  "%s; the first row must name the columns id,lower,upper,size",
                  reader->size ? "there is no header" : "the file is empty");
  }
  if (found->repeated.data) {
    return REFUSE(reader, found->repeated.data, "column '%.*s' repeats an earlier one",
                  BERTH_SHOW(found->repeated));
  }
  if (found->from_xla && reader->solved) {
    return REFUSE(reader, found->start,
                  "XLA's buffer info cannot be checked: it does not say which allocation an offset "
                  "is in");
  }
  if (found->from_xla) found->places[OFFSET] = BERTH_NONE;
  for (column which = 0; which < COLUMN_COUNT; which++) {
    bool required = is_required(which) || (which == OFFSET && reader->solved);
    if (required && found->places[which] == BERTH_NONE) {
      return REFUSE(reader, found->start, "there is no '%s' column", column_names[which].text);
    }
  }
  return BERTH_OK;
}

static berth_cell cell_of(const table_reader *reader, column which) {
  return reader->cells.row.at[reader->header.places[which]];
}

static const char *parse_end(const table_reader *reader, berth_string text, int64_t *out) {
  const char *fault = berth_parse_cell_integer(text, out);
  if (fault || !reader->header.inclusive) return fault;
  return ckd_add(out, *out, 1) ? "does not fit in 64 bits" : nullptr;
}

static berth_status read_number(table_reader *reader, column which) {
  berth_string text = cell_of(reader, which).text;
  int64_t number = which == ALIGNMENT ? 1 : BERTH_NONE;
  bool placed = which == OFFSET && reader->solved;
  if (text.size || is_required(which) || placed) {
    const char *fault =
        which == UPPER ? parse_end(reader, text, &number) : berth_parse_cell_integer(text, &number);
    if (!fault && number < 0 && !placed && (which == OFFSET || which == WALL)) {
      fault = "is negative; leave the cell empty for none";
    }
    if (fault) {
      return REFUSE(reader, text.data, "%s '%.*s' %s", column_names[which].text, BERTH_SHOW(text),
                    fault);
    }
  }
  BERTH_PUSH(reader->arena, reader->numbers[which],
             which == HINT && number < 0 ? BERTH_NONE : number);
  return BERTH_OK;
}

/* Takes the text up to `separator` off `rest`. With no separator, the rest's data becomes null. */
static berth_string cut(berth_string *rest, char separator) {
  if (!rest->data) return berth_string_of("");
  const char *found = memchr(rest->data, separator, (size_t)rest->size);
  berth_string head = {rest->data, found ? (int32_t)(found - rest->data) : rest->size};
  *rest =
      found ? (berth_string){found + 1, rest->size - head.size - 1} : (berth_string){nullptr, 0};
  return head;
}

static int compare_gaps(const void *left, const void *right) {
  const berth_gap *a = left, *b = right;
  if (a->lower != b->lower) return a->lower < b->lower ? -1 : 1;
  return (a->upper > b->upper) - (a->upper < b->upper);
}

static berth_status read_gaps(table_reader *reader) {
  int32_t first = reader->gaps.count;
  for (berth_string rest = cell_of(reader, GAPS).text; rest.data;) {
    berth_string whole = cut(&rest, ' '), text = whole;
    if (whole.size == 0) continue;
    berth_gap gap = {.buffer = reader->count};
    bool faulty = berth_parse_cell_integer(cut(&text, '-'), &gap.lower) ||
                  parse_end(reader, cut(&text, '@'), &gap.upper);
    if (!faulty && text.data) {
      faulty = berth_parse_cell_integer(cut(&text, ':'), &gap.window_begin) || !text.data ||
               berth_parse_cell_integer(text, &gap.window_end);
    }
    if (faulty) {
      return REFUSE(reader, whole.data, "gap '%.*s' is not of the form L-U or L-U@A:B",
                    BERTH_SHOW(whole));
    }
    BERTH_PUSH(reader->arena, reader->gaps, gap);
  }
  size_t count = (size_t)(reader->gaps.count - first);
  if (count > 1) qsort(reader->gaps.at + first, count, sizeof *reader->gaps.at, compare_gaps);
  return BERTH_OK;
}

static berth_string keep_text(table_reader *reader, column which) {
  char *start = reader->next_name, *end = berth_copy_cell(cell_of(reader, which), start);
  *end = '\0';
  reader->next_name = end + 1;
  berth_string text = {start, (int32_t)(end - start)};
  bool guarded = *start == '\'' && berth_looks_like_formula(text);
  return (berth_string){start + guarded, text.size - guarded};
}

static berth_status read_colocation(table_reader *reader) {
  berth_string name = keep_text(reader, COLOCATION);
  int32_t number = BERTH_NONE, unused = reader->colocation_names.count;
  if (name.size) BERTH_TRY(berth_map_add(&reader->colocation_numbers, name, unused, &number));
  if (number == unused) BERTH_PUSH(reader->arena, reader->colocation_names, name.data);
  BERTH_PUSH(reader->arena, reader->colocations, number);
  return BERTH_OK;
}

static berth_status read_buffer(table_reader *reader) {
  const berth_cell_reader *cells = &reader->cells;
  const header *columns = &reader->header;
  if (cells->bad_quote) {
    return REFUSE(reader, cells->bad_quote, "this quote is not closed at the end of its cell");
  }
  int32_t width = cells->row.count;
  while (width > columns->width && cells->row.at[width - 1].text.size == 0) width--;
  if (width != columns->width) {
    return REFUSE(reader, cells->row.at[0].text.data,
                  "the header has %d columns, but this row has %d", columns->width, width);
  }
  for (column which = 0; which <= WALL; which++) {
    if (columns->places[which] != BERTH_NONE) BERTH_TRY(read_number(reader, which));
  }
  BERTH_PUSH(reader->arena, reader->names, keep_text(reader, ID).data);
  if (columns->places[GAPS] != BERTH_NONE) BERTH_TRY(read_gaps(reader));
  if (columns->places[COLOCATION] != BERTH_NONE) BERTH_TRY(read_colocation(reader));
  reader->count++;
  return BERTH_OK;
}

static berth_status fill_table(table_reader *reader, berth_pack_table *table) {
  int64_t *walls, *offsets = reader->numbers[OFFSET].at;
  BERTH_ALLOC(reader->arena, walls, reader->numbers[WALL].count);
  table->problem = (berth_pack_problem){.count = reader->count,
                                        .lowers = reader->numbers[LOWER].at,
                                        .uppers = reader->numbers[UPPER].at,
                                        .sizes = reader->numbers[SIZE].at,
                                        .alignments = reader->numbers[ALIGNMENT].at,
                                        .pins = reader->solved ? nullptr : offsets,
                                        .hints = reader->numbers[HINT].at,
                                        .colocations = reader->colocations.at,
                                        .names = reader->names.at,
                                        .gaps = reader->gaps.at,
                                        .gap_count = reader->gaps.count,
                                        .walls = walls};
  table->offsets = reader->solved ? offsets : nullptr;
  table->row_walls = reader->numbers[WALL].at;
  table->colocation_names = reader->colocation_names.at;
  for (int32_t row = 0; row < reader->numbers[WALL].count; row++) {
    if (table->row_walls[row] >= 0) walls[table->problem.wall_count++] = table->row_walls[row];
  }
  return BERTH_OK;
}

/* A spreadsheet's row of sums would otherwise be packed as one more buffer. */
static bool ends_with_a_total(const berth_pack_problem *problem) {
  int32_t last = problem->count - 1;
  if (last < 2 || strcasecmp(problem->names[last], "total") != 0) return false;
  int64_t sizes = 0;
  for (int32_t row = 0; row < last; row++) {
    sizes += problem->sizes[row];
  }
  return sizes == problem->sizes[last];
}

berth_status berth_read_intervals(const char *text, size_t size, bool solved,
                                  berth_pack_table *table, berth_error *error) {
  if (size > INT32_MAX) return berth_fail(error, BERTH_INVALID_INPUT, "the limit is 2 GiB of CSV");
  if (memchr(text, '\0', size)) {
    return berth_fail(error, BERTH_INVALID_INPUT,
                      "this is not UTF-8 text (a workbook, or UTF-16?); save it as CSV in UTF-8");
  }
  size_t mark = (size_t)berth_mark_size(text, size);
  text += mark;
  size -= mark;
  berth_arena *arena = &table->arena;
  table_reader reader = {.text = text,
                         .size = size,
                         .solved = solved,
                         .error = error,
                         .arena = arena,
                         .cells = {.arena = arena, .at = text, .end = text + size},
                         .colocation_numbers = {.arena = arena}};
  BERTH_TRY(find_header(&reader));
  BERTH_TRY(check_header(&reader));
  BERTH_ALLOC(arena, reader.next_name, size + 1);
  const char *body = reader.cells.at;
  for (;;) {
    BERTH_TRY(berth_read_row(&reader.cells));
    if (reader.cells.row.count == 0) break;
    BERTH_TRY(read_buffer(&reader));
  }
  BERTH_TRY(fill_table(&reader, table));

  int32_t culprit;
  berth_status status = berth_problem_validate(&table->problem, &culprit, error);
  if (status == BERTH_OK && ends_with_a_total(&table->problem)) {
    culprit = reader.count - 1;
    status = berth_fail(error, BERTH_INVALID_INPUT,
                        "this row sums the others; remove it or, if it is a buffer, rename it");
  }
  if (status == BERTH_OK || culprit == BERTH_NONE) return status;
  reader.cells.at = body;
  for (int32_t row = 0; row <= culprit; row++) BERTH_TRY(berth_read_row(&reader.cells));
  berth_locate(error, text, size, (size_t)(reader.cells.row.at[0].text.data - text));
  return status;
}
