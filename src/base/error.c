#include "base/error.h"

#include <stdio.h>
#include <string.h>

/* Messages quote the input, and are shown on terminals. */
static void blank_controls(char *text, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if ((unsigned char)text[i] < ' ' || text[i] == 0x7f) text[i] = ' ';
  }
}

void berth_describe(berth_error *error, const char *format, ...) {
  if (!error) return;
  berth_error described = {}; /* The arguments may point into *error. */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(described.message, sizeof described.message, format, arguments);
  va_end(arguments);
  blank_controls(described.message, strlen(described.message));
  *error = described;
}

void berth_locate(berth_error *error, const char *text, size_t size, size_t offset) {
  if (!error || offset > size) return;
  size_t start = 0;
  error->line = 1;
  for (size_t i = 0; i < offset; i++) {
    bool bare_return = text[i] == '\r' && (i + 1 == size || text[i + 1] != '\n');
    if (text[i] != '\n' && !bare_return) continue;
    error->line++;
    start = i + 1;
  }
  error->column = (int64_t)(offset - start) + 1;

  enum { WIDTH = 100, BEFORE = 70 };
  if (offset - start > BEFORE) start = offset - BEFORE;
  size_t end = offset;
  while (end < size && end - start < WIDTH && text[end] != '\n' && text[end] != '\r') end++;
  memcpy(error->excerpt, text + start, end - start);
  blank_controls(error->excerpt, end - start);
  error->excerpt[end - start] = '\0';
  error->caret = (int)(offset - start);
}

berth_status berth_finish(berth_status status, berth_error *error) {
  if (status == BERTH_NO_MEMORY) berth_describe(error, "out of memory");
  if (status == BERTH_WRITE_FAILED) berth_describe(error, "the output could not be written");
  return status;
}
