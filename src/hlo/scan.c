#include "hlo/scan.h"

#include <stdckdint.h>

#include "base/numbers.h"

enum { S = HLO_SPACE, D = HLO_DIGIT | HLO_WORD, W = HLO_WORD, N = HLO_NESTS, E = HLO_ENDS_VALUE };

// clang-format off
const uint8_t berth_hlo_classes[256] = {
  [' '] = S, ['\t'] = S, ['\r'] = S | E, ['\n'] = S | E, [','] = E, ['='] = E, [0] = N,
  ['('] = N, [')'] = N, ['['] = N, [']'] = N, ['{'] = N,
  ['}'] = N, ['"'] = N, ['\''] = N, ['/'] = N,
  ['0'] = D, ['1'] = D, ['2'] = D, ['3'] = D, ['4'] = D,
  ['5'] = D, ['6'] = D, ['7'] = D, ['8'] = D, ['9'] = D,
  ['_'] = W, ['.'] = W, ['-'] = W,
  ['a'] = W, ['b'] = W, ['c'] = W, ['d'] = W, ['e'] = W, ['f'] = W, ['g'] = W, ['h'] = W, ['i'] = W,
  ['j'] = W, ['k'] = W, ['l'] = W, ['m'] = W, ['n'] = W, ['o'] = W, ['p'] = W, ['q'] = W, ['r'] = W,
  ['s'] = W, ['t'] = W, ['u'] = W, ['v'] = W, ['w'] = W, ['x'] = W, ['y'] = W, ['z'] = W,
  ['A'] = W, ['B'] = W, ['C'] = W, ['D'] = W, ['E'] = W, ['F'] = W, ['G'] = W, ['H'] = W, ['I'] = W,
  ['J'] = W, ['K'] = W, ['L'] = W, ['M'] = W, ['N'] = W, ['O'] = W, ['P'] = W, ['Q'] = W, ['R'] = W,
  ['S'] = W, ['T'] = W, ['U'] = W, ['V'] = W, ['W'] = W, ['X'] = W, ['Y'] = W, ['Z'] = W,
};
// clang-format on

const char *berth_hlo_skip_comment(const char *at) {
  if (at[1] == '/') return at + strcspn(at, "\r\n");
  for (const char *end = at + 2; at[1] == '*' && *end; end++) {
    if (end[0] == '*' && end[1] == '/') return end + 2;
  }
  return at;
}

const char *berth_hlo_skip_string(const char *at) {
  for (const char *end = at; (end = strchr(end + 1, *at));) {
    const char *escapes = end;
    while (escapes[-1] == '\\') escapes--;
    if ((end - escapes) % 2 == 0) return end + 1;
  }
  return nullptr;
}

const char *berth_hlo_skip_brackets(const char *at) {
  for (int32_t depth = 0; at;) {
    while (!hlo_is(*at, HLO_NESTS)) at++;
    switch (*at) {
      case '(':
      case '[':
      case '{':
        depth++;
        at++;
        break;
      case ')':
      case ']':
      case '}':
        at++;
        if (--depth == 0) return at;
        break;
      case '/': {
        const char *after = berth_hlo_skip_comment(at);
        at = after != at ? after : at[1] == '*' ? nullptr : at + 1;
        break;
      }
      case '\0':
        return nullptr;
      default:
        at = berth_hlo_skip_string(at);
    }
  }
  return nullptr;
}

static const char *trim(const char *start, const char *end) {
  while (end > start && hlo_is(end[-1], HLO_SPACE)) end--;
  return end;
}

/* An `=` outside brackets belongs to the next instruction, written on the same line. */
static const char *before_next_instruction(const char *start, const char *equals) {
  const char *end = trim(start, equals);
  while (end > start && (hlo_is(end[-1], HLO_WORD) || end[-1] == '%')) end--;
  end = trim(start, end);
  if (end - start > 4 && memcmp(end - 4, "ROOT", 4) == 0) end = trim(start, end - 4);
  return end;
}

const char *berth_hlo_skip_value(const char *start) {
  for (const char *at = start; at;) {
    while (!hlo_is(*at, HLO_NESTS | HLO_ENDS_VALUE)) at++;
    switch (*at) {
      case '(':
      case '[':
      case '{':
        at = berth_hlo_skip_brackets(at);
        break;
      case '"':
      case '\'':
        at = berth_hlo_skip_string(at);
        break;
      case '/':
        if (at[1] == '/' || at[1] == '*') return trim(start, at);
        at++;
        break;
      case '=':
        if (at[-1] != '<') return before_next_instruction(start, at);
        at++;
        break;
      default:
        return trim(start, at);
    }
  }
  return nullptr;
}

bool berth_hlo_scan_number(const char **at, int64_t *out) {
  const char *next = *at;
  for (*out = 0; hlo_is(*next, HLO_DIGIT); next++) {
    if (ckd_mul(out, *out, 10) || ckd_add(out, *out, *next - '0')) {
      return false;
    }
  }
  bool found = next != *at;
  *at = next;
  return found;
}

bool berth_hlo_next_attribute(berth_string *rest, berth_string *out_name, berth_string *out_value) {
  if (rest->size <= 0) return false;
  const char *limit = hlo_end(*rest);
  *out_name = hlo_word(hlo_skip_blank(hlo_skip_blank(rest->data) + 1));
  const char *value = hlo_skip_blank(hlo_skip_blank(hlo_end(*out_name)) + 1);
  const char *end = berth_hlo_skip_value(value);
  if (!end || end > limit || *hlo_skip_blank(end) != ',') end = limit;
  *out_value = (berth_string){value, (int32_t)(end - value)};
  *rest = (berth_string){end, (int32_t)(limit - end)};
  return true;
}

berth_string berth_hlo_attribute(berth_string attributes, const char *name) {
  for (berth_string found, value; berth_hlo_next_attribute(&attributes, &found, &value);) {
    if (berth_string_is(found, name)) return value;
  }
  return (berth_string){nullptr, 0};
}

const char *berth_hlo_field(berth_string braces, const char *key) {
  if (!braces.data) return nullptr;
  /* In quoted JSON the inner strings' quotes are escaped; they are then stepped over singly. */
  bool quoted = *braces.data == '"';
  int32_t depth = 0;
  for (const char *at = braces.data + quoted; at && at < hlo_end(braces);) {
    berth_string word = hlo_word(at + (*at == '"'));
    if (depth == 1 && berth_string_is(word, key)) {
      const char *after = hlo_end(word) + strspn(hlo_end(word), "\\\" ");
      if (*after == '=' || *after == ':') return after + 1 + strspn(after + 1, " ");
    }
    depth += (*at == '{') - (*at == '}');
    at = *at == '"' && !quoted ? berth_hlo_skip_string(at) : word.size ? hlo_end(word) : at + 1;
  }
  return nullptr;
}

int32_t berth_hlo_callee_position(berth_string name, bool *out_list) {
  *out_list =
      berth_string_is(name, "branch_computations") || berth_string_is(name, "called_computations");
  if (*out_list || berth_string_is(name, "calls") || berth_string_is(name, "to_apply") ||
      berth_string_is(name, "condition") || berth_string_is(name, "true_computation") ||
      berth_string_is(name, "select")) {
    return 0;
  }
  bool second = berth_string_is(name, "body") || berth_string_is(name, "false_computation") ||
                berth_string_is(name, "scatter");
  return second ? 1 : BERTH_NONE;
}
