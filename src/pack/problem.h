/* Checking the public form of a problem. */
#ifndef BERTH_PACK_PROBLEM_H
#define BERTH_PACK_PROBLEM_H

#include "base/error.h"
#include "base/numbers.h"

/* A buffer's quoted name, or its index, for a message. */
typedef struct berth_buffer_name {
  char text[72];
} berth_buffer_name;

berth_buffer_name berth_name_buffer(const berth_pack_problem *problem, int32_t buffer);

/* For a function that has `problem`, `buffer` and `error`. */
#define BERTH_REFUSE_BUFFER(format, ...)                      \
  berth_fail(error, BERTH_INVALID_INPUT, "buffer %s " format, \
             berth_name_buffer(problem, buffer).text, __VA_ARGS__)

/* Counts `bytes` against a limit, unless they are too many. */
static inline bool berth_take_room(int64_t *room, int64_t bytes) {
  if (bytes > *room) return false;
  *room -= bytes;
  return true;
}

/* Refuses a problem that makes no sense or is too large. *out_buffer is the one at fault, or
 * BERTH_NONE. */
berth_status berth_problem_validate(const berth_pack_problem *problem, int32_t *out_buffer,
                                    berth_error *error);

#endif
