/* Telling what a file is, when it is not what its reader wanted. */
#ifndef BERTH_FORMATS_FOREIGN_H
#define BERTH_FORMATS_FOREIGN_H

#include "base/error.h"

typedef enum berth_wanted {
  BERTH_WANT_HLO = 1,
  BERTH_WANT_CSV = 2,
  BERTH_WANT_PLAN = 4, /* berth's JSON or XLA's buffer assignment. */
  BERTH_WANT_JSON = 8
} berth_wanted;

/* If a reader's `status` is BERTH_INVALID_INPUT and `text` is another kind of file that people
 * have, replaces the reader's message with one that says so. Returns `status`. */
berth_status berth_name_foreign(berth_status status, berth_wanted wanted, const char *text,
                                size_t size, berth_error *error);

#endif
