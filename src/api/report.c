#include "api/report.h"

berth_status berth_report_open(const berth_report_options *options, berth_report_format last,
                               const berth_allocator *allocator, berth_sink sink, berth_report *out,
                               berth_error *error) {
  berth_report_options wanted = options ? *options : (berth_report_options){};
  out->scratch = berth_arena_make(allocator);
  berth_writer_init(&out->writer, sink);
  out->screen = berth_screen_make(&wanted, &out->writer, &out->scratch);
  out->format = wanted.format;
  if ((unsigned)wanted.format > last)
    return berth_fail(error, BERTH_INVALID_INPUT, "this report cannot be written in that format");
  if ((unsigned)wanted.grouping > BERTH_GROUP_BY_VALUE)
    return berth_fail(error, BERTH_INVALID_INPUT, "the grouping is not a berth_grouping");
  return BERTH_OK;
}

berth_status berth_report_close(berth_report *report, berth_status status, berth_error *error) {
  if (report->screen.words.failed) status = BERTH_NO_MEMORY;
  if (status == BERTH_OK) status = berth_writer_flush(&report->writer);
  berth_arena_release(&report->scratch);
  return berth_finish(status, error);
}
