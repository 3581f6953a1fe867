#include "report/words.h"

#include <stdio.h>

enum { SCREEN_WIDTH = 100 };

static char *reserve(berth_words *words, size_t size) {
  char *text = berth_arena_alloc(words->arena, size + 1, 1);
  words->failed |= !text;
  return text;
}

const char *berth_say(berth_words *words, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments);
  va_end(arguments);
  char *text = size < INT32_MAX ? reserve(words, size) : nullptr;
  if (!text) return "";
  va_start(arguments, format);
  vsnprintf(text, size + 1, format, arguments);
  va_end(arguments);
  return text;
}

/* The bytes of the harmless character at `at`, or 0 if there is none. */
static int harmless_size(const unsigned char *at, const unsigned char *end) {
  static const uint32_t least[] = {0, ' ', 0xa0, 0x800, 0x10000};
  int size = *at < 0x80 ? 1 : *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf8 ? 4 : 0;
  if (size == 0 || size > end - at) return 0;
  uint32_t code = size == 1 ? *at : *at & (0x7fU >> size);
  for (int i = 1; i < size; i++) {
    if (at[i] >> 6 != 2) return 0;
    code = code << 6 | (at[i] & 0x3fU);
  }
  bool steers = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  bool exists = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return code >= least[size] && code != 0x7f && exists && !steers ? size : 0;
}

/* Returns the size of the plain form, and writes it unless `out` is null. */
static size_t make_plain(berth_string text, char *out) {
  size_t used = 0;
  const unsigned char *at = (const unsigned char *)text.data, *end = at + text.size;
  while (at < end) {
    size_t size = (size_t)harmless_size(at, end);
    if (out && size) memcpy(out + used, at, size);
    if (out && !size) snprintf(out + used, 5, "\\x%02x", *at);
    used += size ? size : 4;
    at += size ? size : 1;
  }
  return used;
}

const char *berth_plain(berth_words *words, berth_string text) {
  char *plain = text.size ? reserve(words, make_plain(text, nullptr)) : nullptr;
  if (!plain) return "";
  make_plain(text, plain);
  return plain;
}

/* Reads the escape after a backslash. */
static char read_escape(const char **at, const char *end) {
  unsigned code = 0;
  int digits = 0;
  for (; digits < 3 && *at < end && **at >= '0' && **at <= '7'; digits++)
    code = code * 8 + (unsigned)(*(*at)++ - '0');
  if (digits) return (char)code;
  char letter = *(*at)++;
  return (char)(letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter);
}

const char *berth_unquote(berth_words *words, berth_string text) {
  if (text.size == 0 || !memchr(text.data, '\\', (size_t)text.size))
    return berth_plain(words, text);
  char *bytes = reserve(words, (size_t)text.size);
  if (!bytes) return "";
  int32_t size = 0;
  for (const char *at = text.data, *end = at + text.size; at < end; size++) {
    bytes[size] = *at++;
    if (bytes[size] == '\\' && at < end) bytes[size] = read_escape(&at, end);
  }
  const char *plain = berth_plain(words, (berth_string){bytes, size});
  berth_arena_free(words->arena, bytes);
  return plain;
}

const char *berth_tail(berth_words *words, const char *text, size_t most) {
  size_t size = strlen(text);
  if (size <= most) return text;
  const char *rest = text + size - most + 3, *folder = strchr(rest, '/');
  while ((*rest & 0xc0) == 0x80) rest++;
  return berth_say(words, "...%s", folder ? folder : rest);
}

berth_screen berth_screen_make(const berth_report_options *options, berth_writer *writer,
                               berth_arena *scratch) {
  bool colour = options->colour;
  return (berth_screen){.writer = writer,
                        .words = {scratch, false},
                        .grouping = options->grouping,
                        .rows = options->rows < 0 ? INT32_MAX : options->rows,
                        .bold = colour ? "\033[1m" : "",
                        .faint = colour ? "\033[2m" : "",
                        .red = colour ? "\033[31m" : "",
                        .green = colour ? "\033[32m" : "",
                        .off = colour ? "\033[0m" : ""};
}

int32_t berth_rows_shown(const berth_screen *screen, int32_t count, int32_t usual) {
  int32_t most = screen->rows ? screen->rows : usual;
  return count < most ? count : most;
}

void berth_heading(berth_screen *screen, const char *title) {
  berth_line(screen, "\n%s%s%s", screen->bold, title, screen->off);
}

void berth_left_out(berth_screen *screen, int32_t count) {
  if (count) berth_line(screen, "  %sand %d more (--top all)%s", screen->faint, count, screen->off);
}

void berth_put_wrapped(berth_screen *screen, int indent, const char *text) {
  for (size_t room = (size_t)(SCREEN_WIDTH - indent); strlen(text) > room;) {
    const char *gap = memrchr(text, ' ', room + 1);
    if (!gap) gap = strchr(text, ' ');
    if (!gap) break;
    berth_put_string(screen->writer, (berth_string){text, (int32_t)(gap - text)});
    berth_put_format(screen->writer, "\n%*s", indent, "");
    text = gap + 1;
  }
  berth_line(screen, "%s", text);
}
