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

static void *allocate_json(size_t size) { return current.reallocate(current.context, NULL, size); }

static void free_json(void *block) { current.reallocate(current.context, block, 0); }

void fail_each_allocation(berth_status (*job)(const berth_allocator *allocator, void *context),
                          void *context) {
  for (long spared = 0;; spared++) {
    countdown counts = {spared, 0};
    current = counting_down(&counts);
    json_set_alloc_funcs(allocate_json, free_json);
    berth_status status = job(&current, context);
    json_set_alloc_funcs(malloc, free);
    bool failed = counts.until_failure < 0;
    assert_int_equal(counts.live, 0);
    assert_int_equal(status, failed ? BERTH_NO_MEMORY : BERTH_OK);
    if (!failed) {
      assert_true(spared > 0);
      return;
    }
  }
}
