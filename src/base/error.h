/* Statuses and the messages that go with them. */
#ifndef BERTH_BASE_ERROR_H
#define BERTH_BASE_ERROR_H

#include <inttypes.h>
#include <stdarg.h>

#include "berth.h"

/* Returns from the calling function unless `call` succeeds. */
#define BERTH_TRY(call)                      \
  do {                                       \
    berth_status status_ = (call);           \
    if (status_ != BERTH_OK) return status_; \
  } while (0)

/* Sets the message, with control characters replaced, and clears the place. */
[[gnu::format(printf, 2, 3)]] void berth_describe(berth_error *error, const char *format, ...);

/* Describes a failure and yields its status. A macro, so that analysers see which status it is. */
#define berth_fail(error, status, ...) (berth_describe(error, __VA_ARGS__), (berth_status)(status))

/* Adds the line, column and excerpt of byte `offset` of `text` to a described error. */
void berth_locate(berth_error *error, const char *text, size_t size, size_t offset);

/* berth_fail(), placed at the pointer `at` into `text`. */
#define berth_fail_at(error, status, text, size, at, ...) \
  (berth_describe(error, __VA_ARGS__),                    \
   berth_locate(error, text, (size_t)(size), (size_t)((at) - (text))), (berth_status)(status))

/* The last call of a public function. BERTH_NO_MEMORY and BERTH_WRITE_FAILED travel without a
 * message until here. */
berth_status berth_finish(berth_status status, berth_error *error);

#endif
