/* The HTML page: the files of page/ around one JSON object, which page/data.js describes. */
#ifndef BERTH_REPORT_PAGE_H
#define BERTH_REPORT_PAGE_H

#include "report/findings.h"

berth_status berth_write_plan_page(const berth_findings *findings, berth_words *words,
                                   berth_writer *writer);

/* The placement is valid. */
berth_status berth_write_pack_page(const berth_pack_problem *problem, const int64_t *offsets,
                                   const berth_pack_result *result, const char *title,
                                   berth_words *words, berth_writer *writer);

#endif
