/* What the public writers of reports share. */
#ifndef BERTH_API_REPORT_H
#define BERTH_API_REPORT_H

#include "report/words.h"

/* It points into itself, so it stays where it is opened. */
typedef struct berth_report {
  berth_arena scratch;
  berth_writer writer;
  berth_screen screen;
  berth_report_format format;
} berth_report;

/* `options` may be null, and may ask for any format up to `last`. Close it even on failure. */
berth_status berth_report_open(const berth_report_options *options, berth_report_format last,
                               const berth_allocator *allocator, berth_sink sink, berth_report *out,
                               berth_error *error);

/* Flushes unless `status` is a failure, and gives the status of the whole. */
berth_status berth_report_close(berth_report *report, berth_status status, berth_error *error);

#endif
