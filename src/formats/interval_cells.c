#include "formats/interval_cells.h"

#include <stdckdint.h>

static bool ends_cell(const berth_cell_reader *reader, const char *at) {
  return at == reader->end || *at == reader->separator || *at == '\n' || *at == '\r';
}

static bool is_blank(const berth_cell_reader *reader, char c) {
  return c == ' ' || (c == '\t' && reader->separator != '\t');
}

static const char *skip_blanks(const berth_cell_reader *reader, const char *at) {
  while (at < reader->end && is_blank(reader, *at)) at++;
  return at;
}

/* The quote that closes the one at `open`, or null. */
static const char *closing_quote(const berth_cell_reader *reader, const char *open) {
  for (const char *at = open + 1; (at = memchr(at, '"', (size_t)(reader->end - at))); at += 2) {
    if (at + 1 == reader->end || at[1] != '"') return at;
  }
  return nullptr;
}

/* Stops on the character that ends the cell. */
static berth_cell read_cell(berth_cell_reader *reader) {
  const char *start = skip_blanks(reader, reader->at), *at = start;
  if (at < reader->end && *at == '"') {
    const char *close = closing_quote(reader, start);
    reader->at = close ? skip_blanks(reader, close + 1) : start;
    if (close && ends_cell(reader, reader->at)) {
      return (berth_cell){{start + 1, (int32_t)(close - start - 1)}, true};
    }
    if (!reader->bad_quote) reader->bad_quote = start;
  }
  while (!ends_cell(reader, at)) at++;
  reader->at = at;
  while (at > start && is_blank(reader, at[-1])) at--;
  return (berth_cell){{start, (int32_t)(at - start)}, false};
}

berth_status berth_read_row(berth_cell_reader *reader) {
  reader->bad_quote = nullptr;
  reader->row.count = 0;
  for (bool has_text = false; reader->at < reader->end || reader->row.count;) {
    berth_cell cell = read_cell(reader);
    BERTH_PUSH(reader->arena, reader->row, cell);
    has_text |= cell.text.size > 0;
    bool more = reader->at < reader->end && *reader->at == reader->separator;
    reader->at += reader->at < reader->end;
    if (more) continue;
    if (has_text) break;
    reader->row.count = 0;
  }
  return BERTH_OK;
}

char *berth_copy_cell(berth_cell cell, char *out) {
  for (int32_t i = 0; i < cell.text.size; i++) {
    *out++ = cell.text.data[i];
    i += cell.quoted && cell.text.data[i] == '"';
  }
  return out;
}

static const char *skip_digits(const char *at, const char *end) {
  while (at < end && *at >= '0' && *at <= '9') at++;
  return at;
}

/* Digits are added with the number's sign, so that the least int64_t can be read. */
static bool append_digits(const char *at, const char *end, bool negative, int64_t *number) {
  for (; at < end; at++) {
    if (ckd_mul(number, *number, 10) ||
        ckd_add(number, *number, negative ? '0' - *at : *at - '0')) {
      return false;
    }
  }
  return true;
}

static const char too_large[] = "does not fit in 64 bits";

/* Reads what follows the `whole_digits` of a number, as in 4096.0 or 4.096E+03. */
static const char *parse_fraction(const char *at, const char *end, ptrdiff_t whole_digits,
                                  bool negative, int64_t *number) {
  static const char not_plain[] =
      "is not a plain whole number; write it with no unit, fraction or thousands separator";
  if (*at == ':') return "is a vector clock; only plain times can be packed";
  const char *fraction = at + (*at == '.' || *at == ','),
             *fraction_end = skip_digits(fraction, end);
  int64_t exponent = 0;
  if (fraction_end < end) {
    const char *digits = fraction_end + 1 + (fraction_end + 1 < end && fraction_end[1] == '+');
    if ((*fraction_end != 'e' && *fraction_end != 'E') || digits == end ||
        skip_digits(digits, end) != end || !append_digits(digits, end, false, &exponent)) {
      return not_plain;
    }
  } else if (fraction_end - fraction == 3 && whole_digits <= 3) {
    return not_plain; /* 1.000 may be one or a thousand. */
  }
  /* A size that a spreadsheet has rounded down would make buffers overlap. */
  if (exponent > fraction_end - fraction)
    return "may have been rounded; save it with all its digits";
  for (at = fraction + exponent; at < fraction_end; at++) {
    if (*at != '0') return not_plain;
  }
  return append_digits(fraction, fraction + exponent, negative, number) ? nullptr : too_large;
}

const char *berth_parse_cell_integer(berth_string text, int64_t *out) {
  const char *at = text.data, *end = at + text.size;
  while (at < end && *at == ' ') at++;
  while (at < end && end[-1] == ' ') end--;
  bool negative = at < end && *at == '-';
  at += at < end && (*at == '-' || *at == '+');
  const char *rest = skip_digits(at, end);
  int64_t number = 0;
  if (rest == at) return text.size ? "is not a whole number" : "is empty";
  if (!append_digits(at, rest, negative, &number)) return too_large;
  *out = number;
  return rest == end ? nullptr : parse_fraction(rest, end, rest - at, negative, out);
}
