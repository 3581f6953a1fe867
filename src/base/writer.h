/* Buffered text output to a sink. A failure sticks, and is reported once, by the flush. */
#ifndef BERTH_BASE_WRITER_H
#define BERTH_BASE_WRITER_H

#include "base/map.h"

typedef struct berth_writer {
  berth_sink sink;
  bool failed;
  size_t used;
  char buffer[16384];
} berth_writer;

void berth_writer_init(berth_writer *writer, berth_sink sink);
berth_status berth_writer_flush(berth_writer *writer);

void berth_put_string(berth_writer *writer, berth_string text);
void berth_put_int(berth_writer *writer, int64_t number);

/* As JSON has it, whatever the locale. The number is finite. */
void berth_put_real(berth_writer *writer, double number);

static inline void berth_put(berth_writer *writer, const char *text) {
  berth_put_string(writer, berth_string_of(text));
}

/* Slower, and for at most 1023 bytes. */
[[gnu::format(printf, 2, 3)]] void berth_put_format(berth_writer *writer, const char *format, ...);

/* A size for people, such as "1.50 GiB". */
typedef struct berth_size_text {
  char text[24];
} berth_size_text;

berth_size_text berth_format_size(int64_t bytes);

#endif
