/* Errors, as people see them. */
#include <inttypes.h>
#include <stdarg.h>

#include "cli.h"

/* Paths and arguments are quoted in messages, and must not steer the terminal. */
static void put_plain(const char *text) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    bool is_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
    if (is_c1) fprintf(stderr, "\\x%02x", *at++);
    if (is_c1 || *at < ' ' || *at == 0x7f) {
      fprintf(stderr, "\\x%02x", *at);
    } else {
      fputc(*at, stderr);
    }
  }
}

cli_exit cli_complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char text[8192];
  vsnprintf(text, sizeof text, format, arguments);
  fputs("berth: ", stderr);
  put_plain(text);
  fputc('\n', stderr);
  va_end(arguments);
  return CLI_UNUSABLE;
}

cli_exit cli_report(const char *path, berth_status status, const berth_error *error) {
  const char *label = status == BERTH_INVALID_PLAN ? "invalid"
                      : status == BERTH_INTERNAL   ? "internal error"
                                                   : "error";
  put_plain(path);
  if (error->line > 0) fprintf(stderr, ":%" PRId64, error->line);
  if (error->column > 0) fprintf(stderr, ":%" PRId64, error->column);
  fprintf(stderr, ": %s: %s\n", label, error->message);
  if (error->excerpt[0]) fprintf(stderr, "  %s\n  %*s^\n", error->excerpt, error->caret, "");
  return status == BERTH_INVALID_PLAN || status == BERTH_CANNOT_FIT ? CLI_NO : CLI_UNUSABLE;
}
