/* The tokens of HLO text. Every function relies on the zero byte that ends the text. */
#ifndef BERTH_HLO_SCAN_H
#define BERTH_HLO_SCAN_H

#include "base/map.h"

enum { HLO_SPACE = 1, HLO_DIGIT = 2, HLO_WORD = 4, HLO_NESTS = 8, HLO_ENDS_VALUE = 16 };

extern const uint8_t berth_hlo_classes[256];

static inline bool hlo_is(char c, unsigned classes) {
  return berth_hlo_classes[(unsigned char)c] & classes;
}

/* Past the comment at `at`, or `at` itself if there is none or it never ends. */
const char *berth_hlo_skip_comment(const char *at);

/* Past the string that opens at `at`, or null if it never ends. */
const char *berth_hlo_skip_string(const char *at);

/* Past the bracket that closes the one at `at`, or null. */
const char *berth_hlo_skip_brackets(const char *at);

/* The end of the attribute value at `start`, or null if it never ends. */
const char *berth_hlo_skip_value(const char *start);

/* Past white space and comments. */
static inline const char *hlo_skip_blank(const char *at) {
  for (;;) {
    while (hlo_is(*at, HLO_SPACE)) at++;
    const char *after = *at == '/' ? berth_hlo_skip_comment(at) : at;
    if (after == at) return at;
    at = after;
  }
}

/* The word at `at`, which is empty if there is none. */
static inline berth_string hlo_word(const char *at) {
  const char *end = at;
  while (hlo_is(*end, HLO_WORD)) end++;
  return (berth_string){at, (int32_t)(end - at)};
}

static inline const char *hlo_end(berth_string text) { return text.data + text.size; }

/* Reads digits and moves *at past them. False if there are none, or too many for an int64_t. */
bool berth_hlo_scan_number(const char **at, int64_t *out);

/* Takes the first attribute off `rest`, the attributes of something that has been parsed. */
bool berth_hlo_next_attribute(berth_string *rest, berth_string *out_name, berth_string *out_value);

/* The value of one of those attributes; its data is null if there is none. */
berth_string berth_hlo_attribute(berth_string attributes, const char *name);

/* The text from the value of `key` on, in `{key=value ...}` or in JSON, whether raw or quoted.
 * Only keys of the outermost braces count. Null if there is none. */
const char *berth_hlo_field(berth_string braces, const char *key);

/* Where the attribute `name` puts its computations among an instruction's callees: the position of
 * the first, or BERTH_NONE if it names none. */
int32_t berth_hlo_callee_position(berth_string name, bool *out_list);

#endif
