/* Shapes and layouts, from text to their sizes. */
#include <stdckdint.h>

#include "hlo/reader.h"
#include "hlo/shape.h"

static const struct {
  const char *name;
  int32_t bits;
} types[] = {{"f32", 32},       {"s32", 32},
             {"bf16", 16},      {"pred", 8},
             {"u32", 32},       {"f16", 16},
             {"f64", 64},       {"s8", 8},
             {"u8", 8},         {"s16", 16},
             {"u16", 16},       {"s64", 64},
             {"u64", 64},       {"c64", 64},
             {"c128", 128},     {"s1", 1},
             {"u1", 1},         {"s2", 2},
             {"u2", 2},         {"s4", 4},
             {"u4", 4},         {"f4e2m1fn", 4},
             {"f6e2m3fn", 6},   {"f6e3m2fn", 6},
             {"f8e5m2", 8},     {"f8e4m3", 8},
             {"f8e4m3fn", 8},   {"f8e4m3b11fnuz", 8},
             {"f8e3m4", 8},     {"f8e5m2fnuz", 8},
             {"f8e4m3fnuz", 8}, {"f8e8m0fnu", 8},
             {"token", 0},      {"opaque", 8 * HLO_POINTER_BYTES}};

/* An array while it is read. */
typedef struct draft {
  hlo_array array;
  int32_t rank, tile_rank;
  int64_t dimensions[HLO_MAX_RANK], order[HLO_MAX_RANK], tile[HLO_MAX_RANK];
  int64_t multiple; /* L(n) */
  bool odd_tiling;  /* Of a kind that the size rule does not cover. */
} draft;

static berth_status read_dimensions(hlo_reader *reader, draft *made) {
  BERTH_TRY(hlo_expect(reader, '[', "'[' after the element type"));
  if (hlo_accept(reader, ']')) return BERTH_OK;
  do {
    if (made->rank == HLO_MAX_RANK) {
      return hlo_fail_at(reader, reader->at, "an array has at most %d dimensions", HLO_MAX_RANK);
    }
    int32_t k = made->rank++;
    if (hlo_accept(reader, '?')) {
      made->array.unplannable = "a dimension ('?') has no bound";
      made->dimensions[k] = 1;
      continue;
    }
    if (hlo_accept(reader, '<')) {
      BERTH_TRY(hlo_expect(reader, '=', "'<=' before a dimension's bound"));
      made->array.dynamic |= (uint64_t)1 << k;
    }
    BERTH_TRY(berth_hlo_read_number(reader, INT64_MAX, &made->dimensions[k]));
  } while (hlo_accept(reader, ','));
  return hlo_expect(reader, ']', "',' or ']'");
}

static berth_status read_tile(hlo_reader *reader, draft *made) {
  do {
    const char *start = reader->at;
    int64_t size = 1;
    if (hlo_accept(reader, '*')) {
      made->odd_tiling = true;
    } else {
      BERTH_TRY(berth_hlo_read_number(reader, INT32_MAX, &size));
    }
    if (size == 0 || made->tile_rank == HLO_MAX_RANK) {
      return hlo_fail_at(reader, start, "a tile has up to %d sizes, each above 0", HLO_MAX_RANK);
    }
    made->tile[made->tile_rank++] = size;
  } while (hlo_accept(reader, ','));
  return BERTH_OK;
}

static berth_status read_layout_item(hlo_reader *reader, draft *made) {
  const char *start = reader->at;
  berth_string name = *start == '#' || *start == '*' ? (berth_string){start, 1} : hlo_word(start);
  reader->at += name.size;
  if (hlo_peek(reader) != '(')
    return hlo_expected(reader, "a layout item such as T(8,128), or '}'");
  char letter = name.size == 1 ? *start : (char)0;
  if (!letter || !strchr("TLESM", letter)) {
    /* No name: one of the inner tiles, which never change the size. */
    if (berth_string_is(name, "D") || letter == '#' || letter == '*') {
      made->array.unplannable = "its layout is sparse";
    } else if (name.size) {
      made->odd_tiling = true;
    }
    return berth_hlo_read_brackets(reader);
  }
  reader->at++;
  int64_t number = 0;
  BERTH_TRY(letter == 'T' ? read_tile(reader, made)
                          : berth_hlo_read_number(reader, INT32_MAX, &number));
  if (letter == 'L' && number) made->multiple = number;
  if (letter == 'E' && number) made->array.bits = (int32_t)number;
  if (letter == 'S') made->array.space = (int32_t)number;
  if (letter == 'M') made->array.prefix_bytes = number;
  return hlo_expect(reader, ')', "')'");
}

static berth_status read_order(hlo_reader *reader, draft *made) {
  const char *start = reader->at;
  uint64_t seen = 0;
  int32_t count = 0;
  bool valid;
  do {
    int64_t dimension;
    BERTH_TRY(berth_hlo_read_number(reader, INT32_MAX, &dimension));
    valid = dimension >= 0 && dimension < made->rank && !(seen >> dimension & 1);
    if (!valid) break;
    seen |= (uint64_t)1 << dimension;
    made->order[count++] = dimension;
  } while (hlo_accept(reader, ','));
  if (valid && count == made->rank) return BERTH_OK;
  return hlo_fail_at(reader, start, "the layout must list each of the %d dimensions once",
                     made->rank);
}

static berth_status read_layout(hlo_reader *reader, draft *made) {
  if (hlo_is(hlo_peek(reader), HLO_DIGIT)) BERTH_TRY(read_order(reader, made));
  if (hlo_accept(reader, ':')) {
    const char *items = reader->at;
    while (hlo_peek(reader) != '}') BERTH_TRY(read_layout_item(reader, made));
    /* The memory space is no part of the tiling, and XLA prints it after all that is. */
    const char *space = memchr(items, 'S', (size_t)(reader->at - items));
    berth_string text = {
        items, (int32_t)((space && !made->odd_tiling && strchr(space, ')') + 1 == reader->at
                              ? space
                              : reader->at) -
                         items)};
    if (text.size)
      BERTH_TRY(berth_map_add(&reader->tilings, text, reader->tilings.entries.count + 1,
                              &made->array.tiling));
  }
  return hlo_expect(reader, '}', "'}' after the layout");
}

/* Sizes saturate just above the limit, so that a later zero still gives zero. */
static int64_t times(int64_t a, int64_t b) {
  int64_t product;
  bool over = ckd_mul(&product, a, b) || product > BERTH_MAX_BYTES;
  return over ? BERTH_MAX_BYTES + 1 : product;
}

static int64_t bytes_of(int64_t elements, int64_t bits) {
  return elements > BERTH_MAX_BYTES ? elements
                                    : times(elements / 8, bits) + (elements % 8 * bits + 7) / 8;
}

static void measure(draft *made) {
  hlo_array *array = &made->array;
  int64_t padded = array->elements = 1;
  for (int32_t k = 0; k < berth_max32(made->rank, made->tile_rank); k++) {
    int64_t size = k < made->rank ? times(made->dimensions[made->order[k]], 1) : 1;
    array->elements = times(array->elements, size);
    if (k < made->tile_rank) size = berth_align_up(size, made->tile[made->tile_rank - 1 - k]);
    padded = times(padded, size);
  }
  if (made->tile_rank) padded = berth_align_up(padded, made->multiple);
  array->bytes = bytes_of(array->elements, array->bits);
  array->tiled_bytes = bytes_of(padded, array->bits);
  if (array->tiled_bytes > BERTH_MAX_BYTES) array->unplannable = "it has more than 2^61 bytes";
  if (made->odd_tiling) array->tiled_bytes = BERTH_NONE;
}

/* After a shape, a brace opens a layout unless it opens a computation's body. */
static bool opens_layout(const char *at) {
  if (*at != '{') return false;
  char next = *hlo_skip_blank(at + 1);
  return hlo_is(next, HLO_DIGIT) || next == ':' || next == '}';
}

static berth_status read_new_array(hlo_reader *reader, int32_t *out) {
  const char *start = reader->at;
  bool buffer = start[0] == 'b' && start[1] == '(';
  berth_string type = hlo_word(buffer ? hlo_skip_blank(start + 2) : start);
  draft made = {.multiple = 1};
  while (!berth_string_is(type, types[made.array.type].name)) {
    if (++made.array.type < BERTH_COUNT(types)) continue;
    if (*hlo_end(type) != '[' || !type.size) return hlo_expected(reader, "a shape");
    return hlo_fail_at(reader, type.data, "unknown element type '%.*s'", BERTH_SHOW(type));
  }
  made.array.bits = (int32_t)berth_align_up(types[made.array.type].bits, 8);
  reader->at = hlo_end(type);
  BERTH_TRY(read_dimensions(reader, &made));
  for (int32_t k = 0; k < made.rank; k++) made.order[k] = made.rank - 1 - k;
  const char *next = hlo_skip_blank(reader->at);
  if (berth_string_is(hlo_word(next), "sparse") && next[6] == '{') {
    return hlo_fail_at(reader, next, "sparse layouts are gone from XLA, and cannot be planned");
  }
  if (opens_layout(next)) {
    reader->at = next + 1;
    BERTH_TRY(read_layout(reader, &made));
  }
  if (buffer) BERTH_TRY(hlo_expect(reader, ')', "')' after the buffer's shape"));
  measure(&made);

  berth_module *module = reader->module;
  made.array.text = hlo_span_of(reader, start, reader->at);
  made.array.dimensions = (berth_range){module->numbers.count, made.rank};
  BERTH_RESERVE(&module->arena, module->numbers, 2 * made.rank);
  for (int32_t k = 0; k < 2 * made.rank; k++) {
    module->numbers.at[module->numbers.count++] =
        k < made.rank ? made.dimensions[k] : made.order[k - made.rank];
  }
  return berth_hlo_add_array(module, made.array, out);
}

/* Where the array shape at `at` ends if it is written as XLA prints it; otherwise null. */
static const char *plain_array_end(const char *at) {
  while (!hlo_is(*at, HLO_NESTS)) at++;
  if (*at != '[') return nullptr;
  do at++;
  while (!hlo_is(*at, HLO_NESTS));
  if (*at++ != ']') return nullptr;
  if (*at != '{') {
    const char *next = hlo_skip_blank(at);
    return opens_layout(next) || (*next == 's' && strncmp(next, "sparse{", 7) == 0) ? nullptr : at;
  }
  if (!opens_layout(at)) return nullptr;
  do at++;
  while (!hlo_is(*at, HLO_NESTS) || *at == '(' || *at == ')');
  return *at == '}' ? at + 1 : nullptr;
}

static berth_status read_array(hlo_reader *reader, int32_t *out) {
  const char *start = reader->at, *end = plain_array_end(start);
  if (!end) return read_new_array(reader, out);
  berth_string text = {start, (int32_t)(end - start)};
  *out = berth_map_get(&reader->arrays, text);
  if (*out != BERTH_NONE) {
    reader->at = end;
    return BERTH_OK;
  }
  BERTH_TRY(read_new_array(reader, out));
  return berth_map_add(&reader->arrays, text, *out, out);
}

static berth_status read_nested(hlo_reader *reader, int32_t depth, int32_t *out) {
  if (!hlo_accept(reader, '(')) return read_array(reader, out);
  if (depth == HLO_MAX_TUPLE_DEPTH) {
    return hlo_fail_at(reader, reader->at - 1, "tuples are nested deeper than the limit of %d",
                       HLO_MAX_TUPLE_DEPTH);
  }
  int32_t first = reader->elements.count;
  BERTH_RESERVE(reader->scratch, reader->elements, 1);
  if (!hlo_accept(reader, ')')) {
    do {
      int32_t element;
      BERTH_TRY(read_nested(reader, depth + 1, &element));
      BERTH_PUSH(reader->scratch, reader->elements, element);
    } while (hlo_accept(reader, ','));
    BERTH_TRY(hlo_expect(reader, ')', "',' or ')' in the tuple shape"));
  }
  int32_t count = reader->elements.count - first;
  reader->elements.count = first;
  return berth_hlo_add_tuple(reader->module, reader->elements.at + first, count, out);
}

berth_status berth_hlo_read_shape(hlo_reader *reader, int32_t *out) {
  return read_nested(reader, 0, out);
}

berth_status berth_hlo_skip_shape(hlo_reader *reader) {
  int32_t unused;
  return hlo_peek(reader) == '(' ? berth_hlo_read_brackets(reader) : read_array(reader, &unused);
}
