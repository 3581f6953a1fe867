#include "support.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "countdown.h"

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("'%s' is not in: %s", part, text);
}

/* Jansson's hooks take no context. */
static berth_allocator current;
static bool failed_in_json;

/* Jansson's lexer drops a character if its buffer, which doubles from 16 bytes, cannot grow. No
 * caller can tell, so those sizes are spared. */
static void *allocate_json(size_t size) {
  countdown *counts = current.context;
  if (size > 16 && !(size & (size - 1))) counts->until_failure += counts->until_failure >= 0;
  void *block = current.reallocate(current.context, nullptr, size);
  failed_in_json |= !block;
  return block;
}

static void free_json(void *block) { current.reallocate(current.context, block, 0); }

void fail_each_allocation(berth_status (*job)(const berth_allocator *allocator, void *context),
                          void *context) {
  for (long spared = 0;; spared++) {
    countdown counts = {spared, 0};
    current = counting_down(&counts);
    failed_in_json = false;
    json_set_alloc_funcs(allocate_json, free_json);
    berth_status status = job(&current, context);
    json_set_alloc_funcs(malloc, free);
    bool failed = counts.until_failure < 0;
    assert_int_equal(counts.live, 0);
    /* Jansson does without some of what it asks for. */
    if (failed_in_json && status == BERTH_OK) continue;
    assert_int_equal(status, failed ? BERTH_NO_MEMORY : BERTH_OK);
    if (!failed) {
      assert_true(spared > 0);
      return;
    }
  }
}
