#include "formats/json_load.h"

#include <errno.h>

#include "base/map.h"
#include "base/numbers.h"

berth_status berth_json_load(const char *text, size_t size, json_t **out_root, berth_error *error) {
  size_t mark = (size_t)berth_mark_size(text, size);
  text += mark;
  size -= mark;
  json_error_t problem;
  errno = 0;
  *out_root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
  if (*out_root) return BERTH_OK;
  /* Jansson reports most failed allocations as bad syntax, or with no text. */
  if (errno == ENOMEM) return BERTH_NO_MEMORY;
  bool at_end = (size_t)problem.position >= size && size && text[size - 1] != '}';
  bool cut = at_end || json_error_code(&problem) == json_error_premature_end_of_input;
  return berth_fail_at(error, BERTH_INVALID_INPUT, text, size,
                       text + berth_max32(problem.position - 1, 0), "bad JSON: %s%s", problem.text,
                       cut ? "; is it cut short?" : "");
}
