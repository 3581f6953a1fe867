/* A place in HLO text that is being parsed, and the small steps from it. */
#ifndef BERTH_HLO_READER_H
#define BERTH_HLO_READER_H

#include "hlo/module.h"
#include "hlo/scan.h"

typedef struct hlo_reader {
  berth_module *module;
  berth_arena *scratch;
  berth_error *error;
  const char *at;
  berth_map arrays; /* Each spelling of an array shape is parsed once. */
  berth_map tilings;
  berth_indices elements; /* The shapes in the tuples that are open. */
} hlo_reader;

#define hlo_fail_at(reader, place, ...)                                            \
  berth_fail_at((reader)->error, BERTH_INVALID_INPUT, (reader)->module->text.data, \
                (reader)->module->text.size, place, __VA_ARGS__)

/* The first character of the next token. */
static inline char hlo_peek(hlo_reader *reader) {
  reader->at = hlo_skip_blank(reader->at);
  return *reader->at;
}

static inline bool hlo_accept(hlo_reader *reader, char c) {
  bool found = hlo_peek(reader) == c;
  reader->at += found;
  return found;
}

static inline hlo_span hlo_span_of(const hlo_reader *reader, const char *start, const char *end) {
  return (hlo_span){(int32_t)(start - reader->module->text.data), (int32_t)(end - start)};
}

/* Describes how the next token is not `what`. */
void berth_hlo_describe_unexpected(hlo_reader *reader, const char *what);

static inline berth_status hlo_expected(hlo_reader *reader, const char *what) {
  berth_hlo_describe_unexpected(reader, what);
  return BERTH_INVALID_INPUT;
}

static inline berth_status hlo_expect(hlo_reader *reader, char c, const char *what) {
  return hlo_accept(reader, c) ? BERTH_OK : hlo_expected(reader, what);
}

/* A name, with or without its `%`. */
static inline berth_status hlo_read_name(hlo_reader *reader, const char *what, berth_string *out) {
  hlo_accept(reader, '%');
  *out = hlo_word(reader->at);
  reader->at += out->size;
  return out->size ? BERTH_OK : hlo_expected(reader, what);
}

berth_status berth_hlo_read_number(hlo_reader *reader, int64_t most, int64_t *out);

/* Steps over the brackets that open at the reader's place. */
berth_status berth_hlo_read_brackets(hlo_reader *reader);

/* Whether a shape, rather than a name or an opcode, comes next. */
static inline bool hlo_at_shape(hlo_reader *reader) {
  char first = hlo_peek(reader);
  if (first == '%') return false;
  if (first == '(' || (first == 'b' && reader->at[1] == '(')) return true;
  return *hlo_skip_blank(hlo_end(hlo_word(reader->at))) == '[';
}

berth_status berth_hlo_read_shape(hlo_reader *reader, int32_t *out);
berth_status berth_hlo_skip_shape(hlo_reader *reader);

/* `{ {output}: (source, {index}[, kind]), ... }`. An alias of tuples covers all that is in them.
 * The output indices are within the subshape at ordinal `base`. */
berth_status berth_hlo_read_aliases(hlo_reader *reader, int32_t shape, int32_t base,
                                    const int32_t *sources, int32_t source_count, berth_range *out);

#endif
