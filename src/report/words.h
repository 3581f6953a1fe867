/* The text of reports. Whatever came from the input goes through berth_plain or berth_unquote
 * first, so every later string is valid UTF-8 that a terminal will only display. */
#ifndef BERTH_REPORT_WORDS_H
#define BERTH_REPORT_WORDS_H

#include "base/writer.h"

/* Makes strings in an arena. Running out of memory gives "", and is remembered. */
typedef struct berth_words {
  berth_arena *arena;
  bool failed;
} berth_words;

static inline berth_status berth_words_status(const berth_words *words) {
  return words->failed ? BERTH_NO_MEMORY : BERTH_OK;
}

[[gnu::format(printf, 2, 3)]] const char *berth_say(berth_words *words, const char *format, ...);

/* Control characters, changes of direction and bytes that are not UTF-8 become "\xNN". */
const char *berth_plain(berth_words *words, berth_string text);

/* The same for the inside of an HLO string, whose C escapes are read first. */
const char *berth_unquote(berth_words *words, berth_string text);

/* At most about `most` bytes from the end of plain text, where a path says the most. */
const char *berth_tail(berth_words *words, const char *text, size_t most);

static inline const char *berth_file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static inline const char *berth_plural(int64_t count) { return count == 1 ? "" : "s"; }

/* Rounded to the nearest; 0 of nothing. */
static inline int berth_percent(int64_t part, int64_t whole) {
  return whole > 0 ? (int)((double)part * 100 / (double)whole + 0.5) : 0;
}

/* Text for people: a writer, and how the reader wants it. */
typedef struct berth_screen {
  berth_writer *writer;
  berth_words words;
  berth_grouping grouping;
  int32_t rows;                                 /* 0 if the reader left it open. */
  const char *bold, *faint, *red, *green, *off; /* Escapes, or "" without colour. */
} berth_screen;

berth_screen berth_screen_make(const berth_report_options *options, berth_writer *writer,
                               berth_arena *scratch);

/* How many of `count` rows to show, where `usual` fit the screen. */
int32_t berth_rows_shown(const berth_screen *screen, int32_t count, int32_t usual);

/* Writes a line of any length. */
#define berth_line(screen, ...)                                           \
  (berth_put((screen)->writer, berth_say(&(screen)->words, __VA_ARGS__)), \
   berth_put((screen)->writer, "\n"))

/* Ends a line that has reached column `indent` with `text`, folded at spaces to stay under it. */
void berth_put_wrapped(berth_screen *screen, int indent, const char *text);

/* A blank line and a title. */
void berth_heading(berth_screen *screen, const char *title);

/* Ends a list that has `count` more rows, if any. */
void berth_left_out(berth_screen *screen, int32_t count);

#endif
