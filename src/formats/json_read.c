#include "formats/json_read.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>

#include "base/numbers.h"

enum { MAX_MEMBERS = 12 };

static bool is_blank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Escapes and UTF-8 are left to Jansson, which takes a failed allocation for bad syntax, or drops a
 * character. */
static berth_status decode(const char *quote, const char *end, json_t **out,
                           json_error_t *problem) {
  errno = 0;
  *out = json_loadb(quote, (size_t)(end - quote), JSON_DECODE_ANY, problem);
  return errno == ENOMEM ? BERTH_NO_MEMORY : *out ? BERTH_OK : BERTH_INVALID_INPUT;
}

/* ---- Checking ---- */

typedef struct checker {
  const char *text, *at, *end;
  berth_error *error;
} checker;

static berth_status refuse(const checker *state, const char *problem) {
  bool cut = state->at == state->end;
  return berth_fail_at(state->error, BERTH_INVALID_INPUT, state->text, state->end - state->text,
                       state->at - (cut && state->at > state->text), "bad JSON: %s%s", problem,
                       cut ? "; is it cut short?" : "");
}

static bool take(checker *state, char wanted) {
  bool found = state->at < state->end && *state->at == wanted;
  state->at += found;
  return found;
}

static void take_blanks(checker *state) {
  while (state->at < state->end && is_blank(*state->at)) state->at++;
}

static bool take_digits(checker *state) {
  const char *first = state->at;
  while (state->at < state->end && is_digit(*state->at)) state->at++;
  return state->at > first;
}

static berth_status check_string(checker *state) {
  const char *quote = state->at;
  if (!take(state, '"')) return refuse(state, "expected a string");
  bool plain = true;
  const char *at = state->at;
  for (; at < state->end && *at != '"'; at++) {
    plain &= *at != '\\' && (unsigned char)(*at - ' ') < 96;
    if (*at == '\\' && at + 1 < state->end) at++;
  }
  state->at = at;
  if (!take(state, '"')) return refuse(state, "a string has no end");
  if (plain) return BERTH_OK;
  json_t *decoded;
  json_error_t problem;
  berth_status status = decode(quote, state->at, &decoded, &problem);
  json_decref(decoded);
  if (status != BERTH_INVALID_INPUT) return status;
  state->at = quote;
  return refuse(state, problem.text);
}

static berth_status check_number(checker *state) {
  take(state, '-');
  bool sound = take(state, '0') || take_digits(state);
  if (sound && take(state, '.')) sound = take_digits(state);
  if (sound && (take(state, 'e') || take(state, 'E'))) {
    if (!take(state, '+')) take(state, '-');
    sound = take_digits(state);
  }
  return sound ? BERTH_OK : refuse(state, "expected a value");
}

static berth_status check_word(checker *state, const char *word) {
  while (*word && take(state, *word)) word++;
  return *word ? refuse(state, "expected a value") : BERTH_OK;
}

static berth_status check_value(checker *state, int depth);

static berth_status check_items(checker *state, bool named, int depth) {
  if (depth > BERTH_JSON_MAX_DEPTH) return refuse(state, "it is nested more than 2048 deep");
  char close = named ? '}' : ']';
  state->at++;
  take_blanks(state);
  if (take(state, close)) return BERTH_OK;
  do {
    take_blanks(state);
    if (named) {
      BERTH_TRY(check_string(state));
      take_blanks(state);
      if (!take(state, ':')) return refuse(state, "expected ':'");
      take_blanks(state);
    }
    BERTH_TRY(check_value(state, depth));
    take_blanks(state);
  } while (take(state, ','));
  return take(state, close) ? BERTH_OK
                            : refuse(state, named ? "expected ',' or '}'" : "expected ',' or ']'");
}

static berth_status check_value(checker *state, int depth) {
  switch (state->at < state->end ? *state->at : 0) {
    case '{':
    case '[':
      return check_items(state, *state->at == '{', depth + 1);
    case '"':
      return check_string(state);
    case 't':
      return check_word(state, "true");
    case 'f':
      return check_word(state, "false");
    case 'n':
      return check_word(state, "null");
    default:
      return check_number(state);
  }
}

berth_status berth_json_open(const char *text, size_t size, const char **out_root,
                             berth_error *error) {
  const char *first = text + berth_mark_size(text, size);
  checker state = {first, first, text + size, error};
  take_blanks(&state);
  *out_root = state.at;
  if (state.at == state.end || (*state.at != '{' && *state.at != '['))
    return refuse(&state, "expected '{'");
  BERTH_TRY(check_value(&state, 0));
  take_blanks(&state);
  return state.at == state.end ? BERTH_OK : refuse(&state, "expected the end of the file");
}

/* ---- Walking. The root's closing bracket ends every scan. ---- */

static const char *past_blanks(const char *at) {
  while (is_blank(*at)) at++;
  return at;
}

static const char *past_string(const char *at) {
  for (at++; *at != '"'; at++) {
    if (*at == '\\') at++;
  }
  return at + 1;
}

const char *berth_json_first(const char *container) {
  const char *at = past_blanks(container + 1);
  return *at == '}' || *at == ']' ? NULL : at;
}

const char *berth_json_next(const char *item) {
  static const bool matters[256] = {
      ['"'] = 1, [','] = 1, ['{'] = 1, ['}'] = 1, ['['] = 1, [']'] = 1};
  for (int depth = 0;;) {
    while (!matters[(unsigned char)*item]) item++;
    char c = *item;
    item = c == '"' ? past_string(item) : item + 1;
    if (c == ',' && depth == 0) return past_blanks(item);
    depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    if (depth < 0) return NULL;
  }
}

const char *berth_json_value(const char *name) {
  return past_blanks(past_blanks(past_string(name)) + 1);
}

bool berth_json_integer(const char *value, int64_t *out) {
  int sign = *value == '-' ? -1 : 1;
  value += sign < 0;
  bool sound = is_digit(*value);
  for (*out = 0; sound && is_digit(*value); value++) {
    sound = !__builtin_mul_overflow(*out, 10, out) &&
            !__builtin_add_overflow(*out, sign * (*value - '0'), out);
  }
  return sound && *value != '.' && *value != 'e' && *value != 'E';
}

berth_json_type berth_json_type_of(const char *value) {
  int64_t unused;
  switch (*value) {
    case '{':
      return BERTH_JSON_OBJECT;
    case '[':
      return BERTH_JSON_ARRAY;
    case '"':
      return BERTH_JSON_STRING;
    case 't':
    case 'f':
      return BERTH_JSON_BOOLEAN;
    case 'n':
      return BERTH_JSON_NULL;
    default:
      return berth_json_integer(value, &unused) ? BERTH_JSON_INTEGER : BERTH_JSON_REAL;
  }
}

berth_status berth_json_string(const char *value, berth_arena *arena, berth_string *out) {
  const char *end = value + 1;
  while (*end != '"' && *end != '\\') end++;
  *out = (berth_string){value + 1, (int32_t)(end - value - 1)};
  if (*end == '"') return BERTH_OK;
  json_t *decoded;
  bool whole = decode(value, past_string(value), &decoded, NULL) == BERTH_OK;
  size_t size = json_string_length(decoded);
  char *kept = whole ? berth_arena_alloc(arena, size, 1) : NULL;
  if (kept) *out = (berth_string){memcpy(kept, json_string_value(decoded), size), (int32_t)size};
  json_decref(decoded);
  return kept ? BERTH_OK : BERTH_NO_MEMORY;
}

static berth_status expect(const char *value, berth_json_type type, berth_error *error) {
  static const char *const names[] = {"object", "array",         "string", "integer",
                                      "real",   "true or false", "null"};
  berth_json_type found = berth_json_type_of(value);
  if (found == type) return BERTH_OK;
  return berth_fail(error, BERTH_INVALID_INPUT, "Expected %s, got %s", names[type], names[found]);
}

static berth_status read_member(const berth_json_member *member, const char *value, bool twice,
                                berth_arena *arena, berth_error *error) {
  if (twice) return berth_fail(error, BERTH_INVALID_INPUT, "'%s' is given twice", member->name);
  if (!value && member->optional) return BERTH_OK;
  if (!value) return berth_fail(error, BERTH_INVALID_INPUT, "'%s' is missing", member->name);
  BERTH_TRY(berth_json_within(expect(value, member->type, error), member->name, BERTH_NONE, error));
  if (member->type == BERTH_JSON_STRING) return berth_json_string(value, arena, member->out);
  if (member->type == BERTH_JSON_INTEGER) {
    berth_json_integer(value, member->out);
  } else if (member->type == BERTH_JSON_BOOLEAN) {
    *(bool *)member->out = *value == 't';
  } else {
    *(const char **)member->out = value;
  }
  return BERTH_OK;
}

berth_status berth_json_unpack(const char *object, const berth_json_member *members,
                               berth_arena *arena, berth_error *error) {
  BERTH_TRY(expect(object, BERTH_JSON_OBJECT, error));
  const char *values[MAX_MEMBERS] = {0};
  uint32_t repeated = 0;
  int count = 0;
  while (members[count].name) count++;
  /* The search starts after the last match, since members usually come in order. */
  int at = 0;
  for (const char *key = berth_json_first(object), *value; key; key = berth_json_next(value)) {
    berth_string name;
    BERTH_TRY(berth_json_string(key, arena, &name));
    value = berth_json_value(key);
    for (int tried = 0; tried < count; tried++) {
      int member = at;
      at = at + 1 < count ? at + 1 : 0;
      if (!berth_string_is(name, members[member].name)) continue;
      repeated |= (uint32_t)(values[member] != NULL) << member;
      values[member] = value;
      break;
    }
  }
  berth_status first = BERTH_OK;
  while (count--) {
    berth_status status =
        read_member(&members[count], values[count], repeated >> count & 1, arena, error);
    if (status == BERTH_NO_MEMORY) return status;
    if (status != BERTH_OK) first = status;
  }
  return first;
}

berth_status berth_json_within(berth_status status, const char *name, int32_t row,
                               berth_error *error) {
  if (status != BERTH_INVALID_INPUT || !error) return status;
  berth_error cause = *error;
  char index[16] = "";
  if (row != BERTH_NONE) snprintf(index, sizeof index, "[%d]", row);
  return berth_fail(error, status, "%s%s: %s", name, index, cause.message);
}
