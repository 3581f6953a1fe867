/* Building reports with Jansson. A failed allocation gives null, which every builder passes up. */
#ifndef BERTH_REPORT_JSON_H
#define BERTH_REPORT_JSON_H

#include <jansson.h>

#include "base/writer.h"

/* Gives `item` to *array. If either is null or memory runs out, *array ends up null. */
void berth_json_append(json_t **array, json_t *item);

/* Writes `root` and releases it. In a page it is compact and has no `<`, so no text in it can end
 * the script element. */
berth_status berth_json_write(json_t *root, bool in_page, berth_writer *writer);

/* For json_pack's "I". */
#define BERTH_JSON_INT(number) ((json_int_t)(number))

/* For json_pack's "s?": null stands for empty text. */
static inline const char *berth_json_text(const char *text) { return *text ? text : nullptr; }

#endif
