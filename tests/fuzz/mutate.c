/* Mutations of words and lines. Most leave a text that parses, which a changed byte seldom does. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "hlo/opcodes.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

enum { MAX_PIECE = 2048, TRIES = 40 };

typedef struct editor {
  char *text;
  int32_t size, capacity;
  uint64_t seed;
} editor;

/* Each list of choices is one string, parted by '|'. */
static const char options[] =
    "--target=cpu|--target=gpu|--target=tpu|--alignment=1|--alignment=1073741824|--effort=0|"
    "--schedule=keep|--schedule=best|--schedule=list|--schedule=dfs|--schedule=post-order|"
    "--schedule=bfs|--heap=global-spatial|--heap=global-temporal|--heap=lazy-best-fit|"
    "--heap=decreasing-runs|--memory-limit=1000|--capacity=64|--recompute=50|--seed=20|"
    "--fast-memory=256|--fast-memory=4096|--fast-memory=512 --flops=1e9|"
    "--fast-memory=512 --tiering=greedy|--picker=count|--overlap=0,0,100|--copy-limit=1|"
    "--copy-test=ordering|--no-repacking|--cross-program-prefetch|--flops=1e9|--bandwidth=1e3";
static const char numbers[] =
    "0|0|1|1|2|3|4|8|16|64|256|1000|-1|65536|2147483647|2147483648|4294967296|72057594037927936|"
    "576460752303423488|2305843009213693952|9223372036854775807|-9223372036854775808";
static const char types[] = "f32|s32|pred|bf16|f64|s4|u8|c128|token|opaque";
static const char layouts[] = "|{0}|{0:S(1)}|{0:S(1)}|{:S(1)}|{0:S(5)}|{0:T(128)}|{0,1}|{0:E(4)}";
static const char phases[] = "||||||-start|-done|-update";

/* In these, $ is a name defined above, # its shape, and @ the new instruction's name. */
static const char attributes[] =
    ", control-predecessors={$}|, output_to_operand_aliasing={{}: (0, {})}|"
    ", output_to_operand_aliasing={{0}: (0, {})}|, output_to_operand_aliasing={{1}: (1, {})}|"
    ", custom_call_has_side_effect=true|, kind=kInput|, kind=kOutput|, dimensions={0}|"
    ", backend_config={\"known_trip_count\":{\"n\":\"9\"}}|, cross_program_prefetch_index=0|"
    ", metadata={op_name=\"a/b\" source_file=\"c.py\" source_line=1}";
static const char instructions[] =
    "@ = # negate($)|@ = # copy($)|@ = # bitcast($)|@ = # opt-barrier($)|@ = # all-reduce($)|"
    "@ = # custom-call($), output_to_operand_aliasing={{}: (0, {})}|@ = # sort($)|"
    "@ = # dynamic-update-slice($, $)|@ = # domain($)|@ = # reverse($), dimensions={0}|"
    "@s = (#, #) tuple($, $)\n@ = # get-tuple-element(@s), index=1|"
    "@s = (#, #, u32[]) copy-start($)\n@ = # copy-done(@s)|"
    "@s = (#, u32[]) copy-start($)\n@ = # copy-done(@s)|"
    "@s = # all-reduce-start($)\n@ = # all-reduce-done(@s)|"
    "@s = (#, #) all-gather-start($)\n@ = # all-gather-done(@s)|"
    "@s = (#, #) collective-permute-start($)\n@ = # collective-permute-done(@s)|"
    "@s = ((#), #, s32[]) negate-start($)\n@u = ((#), #, s32[]) negate-update(@s)\n"
    "@ = # negate-done(@u)|"
    "@s = ((#), #) async-start($), calls={ p = # parameter(0) n = # negate(p) }\n"
    "@ = # async-done(@s)|"
    "@s = (#, u32[], token[]) send($)\n@d = token[] send-done(@s)\n@ = # negate($)|"
    "@s = (#, u32[], token[]) recv($)\n@d = (#, token[]) recv-done(@s)\n"
    "@ = # get-tuple-element(@d), index=0|"
    "@ = # call($), to_apply={ p = # parameter(0) }|"
    "@ = # fusion($), kind=kLoop, calls={ p = # parameter(0) n = # negate(p) }|"
    "@ = # while($), condition={ p = # parameter(0) c = pred[] constant(true) }, "
    "body={ p = # parameter(0) n = # copy(p) }";

static int32_t below(editor *state, int32_t bound) {
  return berth_random_below(&state->seed, bound);
}

typedef struct piece {
  char text[MAX_PIECE];
} piece;

static piece piece_of(const char *text, int32_t size) {
  piece made;
  snprintf(made.text, sizeof made.text, "%.*s", size, text);
  return made;
}

static piece choose(editor *state, const char *choices) {
  const char *chosen = choices;
  int32_t seen = 1;
  for (const char *at = choices; (at = strchr(at, '|')); at++) {
    if (below(state, ++seen) == 0) chosen = at + 1;
  }
  return piece_of(chosen, (int32_t)strcspn(chosen, "|"));
}

static int32_t end_of(berth_range range) { return range.first + range.count; }

static char char_at(const editor *state, int32_t at) {
  return at >= 0 && at < state->size ? state->text[at] : '\0';
}

static piece text_of(const editor *state, berth_range range) {
  return piece_of(state->text + range.first, range.count);
}

static bool replace(editor *state, berth_range range, const char *with) {
  int32_t size = (int32_t)strlen(with);
  if (state->size - range.count + size > state->capacity) return false;
  memmove(state->text + range.first + size, state->text + end_of(range),
          (size_t)(state->size - end_of(range)));
  for (int32_t i = 0; i < size; i++) state->text[range.first + i] = with[i];
  state->size += size - range.count;
  return true;
}

/* Replaces `old` wherever it stands from `from` on, or only now and then. */
static void replace_later(editor *state, int32_t from, const char *old, const char *with) {
  int32_t size = (int32_t)strlen(old), odds = 1 + below(state, 2);
  for (int32_t at = from; size && at + size <= state->size; at++) {
    if (memcmp(state->text + at, old, (size_t)size) != 0 || below(state, odds)) continue;
    if (isalnum((unsigned char)char_at(state, at + size))) continue;
    if (replace(state, (berth_range){at, size}, with)) at += (int32_t)strlen(with);
  }
}

static bool in_word(char c) { return isalnum((unsigned char)c) || (c && strchr("_.-", c)); }

static berth_range word_at(const editor *state, int32_t at) {
  int32_t end = at;
  while (in_word(char_at(state, at - 1))) at--;
  while (in_word(char_at(state, end))) end++;
  return (berth_range){at, end - at};
}

/* With its line feed. */
static berth_range line_at(const editor *state, int32_t at) {
  int32_t end = at;
  while (at > 0 && state->text[at - 1] != '\n') at--;
  while (end < state->size && state->text[end] != '\n') end++;
  end += end < state->size;
  return (berth_range){at, end - at};
}

static berth_range line_above(editor *state, berth_range line) {
  for (int32_t lines = 1 + below(state, 1 + below(state, 10)); lines && line.first; lines--)
    line = line_at(state, line.first - 1);
  return line;
}

/* Finds the name and the shape in "name = shape opcode(". */
static bool read_definition(const editor *state, berth_range line, piece *name, piece *shape) {
  piece whole = text_of(state, line);
  const char *sign = strstr(whole.text, " = ");
  if (!sign) return false;
  *name = text_of(state, word_at(state, line.first + (int32_t)(sign - whole.text)));
  const char *start = sign + 3, *end = start;
  for (int depth = 0; *end && (depth || *end != ' '); end++) depth += (*end == '(') - (*end == ')');
  *shape = piece_of(start, (int32_t)(end - start));
  return true;
}

static piece fill_in(const char *form, const char *name, const char *shape, const char *fresh) {
  piece made = {""};
  for (size_t used = 0; *form && used < sizeof made.text; form++) {
    char plain[2] = {*form, '\0'};
    const char *part = *form == '$' ? name : *form == '#' ? shape : *form == '@' ? fresh : plain;
    used += (size_t)snprintf(made.text + used, sizeof made.text - used, "%s", part);
  }
  return made;
}

static bool change_options(editor *state) {
  if (char_at(state, 0) != '/') return replace(state, (berth_range){0, 0}, "//\n");
  berth_range line = line_at(state, 0), last = {line.count - 1, 0};
  if (below(state, 3))
    return replace(state, last, fill_in(" $", choose(state, options).text, "", "").text);
  return replace(state, (berth_range){0, below(state, line.count)}, "// ");
}

/* A number, a type, an opcode or an operand becomes another. */
static bool change_word(editor *state, berth_range word) {
  char before = char_at(state, word.first - 1), after = char_at(state, end_of(word));
  piece with, shape;
  if (!word.count) return false;
  if (isdigit((unsigned char)state->text[word.first])) {
    with = choose(state, numbers);
    berth_range other = word_at(state, below(state, state->size));
    for (int i = 0; i < TRIES && !isdigit((unsigned char)char_at(state, other.first)); i++)
      other = word_at(state, below(state, state->size));
    if (below(state, 2)) with = text_of(state, other);
  } else if (after == '[') {
    with = choose(state, types);
  } else if (after == '(') {
    int32_t count = 0;
    while (berth_hlo_opcodes[count].name) count++;
    with =
        fill_in("$#", berth_hlo_opcodes[below(state, count)].name, choose(state, phases).text, "");
  } else if (before == '"') {
    berth_range other = word_at(state, below(state, state->size));
    if (char_at(state, other.first - 1) != '"' || char_at(state, end_of(word) + 1) == ':')
      return false;
    with = text_of(state, other);
  } else if ((after != ',' && after != ')') ||
             !read_definition(state, line_above(state, line_at(state, word.first)), &with,
                              &shape)) {
    return false;
  } else if (below(state, 4) == 0) {
    with = fill_in("$, #", text_of(state, word).text, with.text, "");
  }
  return replace(state, word, with.text);
}

/* An array's size or layout changes here and, so that the shapes still agree, further on. */
static bool change_shape(editor *state, berth_range word) {
  piece old = text_of(state, (berth_range){word.first, berth_min32(64, state->size - word.first)});
  char *close = strchr(old.text, ']'), *layout_end = close ? strchr(close, '}') : nullptr;
  if (char_at(state, end_of(word)) != '[' || !close) return false;
  *(close[1] == '{' && layout_end ? layout_end + 1 : close + 1) = '\0';
  piece with = below(state, 2)
                   ? piece_of(old.text, (int32_t)(close + 1 - old.text))
                   : fill_in("$[#]", text_of(state, word).text, choose(state, numbers).text, "");
  with = fill_in("$#", with.text, choose(state, layouts).text, "");
  if (below(state, 3) == 0)
    return replace(state, (berth_range){word.first, (int32_t)strlen(old.text)}, with.text);
  replace_later(state, below(state, 2) * word.first, old.text, with.text);
  return true;
}

/* A new instruction takes an earlier value, and stands in for it from then on. */
static bool add_instruction(editor *state, berth_range line) {
  piece name, shape;
  char fresh[16];
  snprintf(fresh, sizeof fresh, "n%d", below(state, 100000));
  if (!read_definition(state, line, &name, &shape) ||
      !read_definition(state, line_above(state, line), &name, &shape))
    return false;
  piece added = fill_in(choose(state, instructions).text, name.text, shape.text, fresh);
  if (!replace(state, (berth_range){line.first, 0}, fill_in("$\n", added.text, "", "").text))
    return false;
  replace_later(state, line.first + (int32_t)strlen(added.text), name.text, fresh);
  return true;
}

static bool add_attribute(editor *state, berth_range line) {
  piece name, shape;
  return line.count && read_definition(state, line_above(state, line), &name, &shape) &&
         replace(state, (berth_range){end_of(line) - 1, 0},
                 fill_in(choose(state, attributes).text, name.text, "", "").text);
}

/* Removes a line, repeats it with another name, or moves it up. */
static bool change_line(editor *state, berth_range line) {
  piece text = text_of(state, line);
  int32_t choice = below(state, 3);
  if (choice == 0) return replace(state, line, "");
  if (choice == 1) {
    int32_t indent = (int32_t)strspn(text.text, " %");
    return replace(state, (berth_range){line.first, 0}, text.text) &&
           (!isalpha((unsigned char)text.text[indent]) ||
            replace(state, (berth_range){end_of(line) + indent, 0}, "r"));
  }
  berth_range above = {line_above(state, line).first, 0};
  return replace(state, line, "") && replace(state, above, text.text);
}

static bool mutate(editor *state) {
  int32_t choice = below(state, 10);
  for (int i = 0; i < TRIES && state->size; i++) {
    int32_t at = below(state, state->size);
    bool changed = choice < 1   ? change_options(state)
                   : choice < 2 ? change_shape(state, word_at(state, at))
                   : choice < 3 ? add_attribute(state, line_at(state, at))
                   : choice < 5 ? add_instruction(state, line_at(state, at))
                   : choice < 7 ? change_line(state, line_at(state, at))
                                : change_word(state, word_at(state, at));
    if (changed) return true;
  }
  return false;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  editor state = {(char *)data, (int32_t)size, (int32_t)capacity, seed};
  bool changed = below(&state, 5) && mutate(&state);
  return changed && state.size ? (size_t)state.size : LLVMFuzzerMutate(data, size, capacity);
}
