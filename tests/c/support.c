#include "support.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("'%s' is not in: %s", part, text);
}

typedef struct countdown {
  atomic_long until_failure, live;
} countdown;

static void *reallocate(void *context, void *block, size_t size) {
  countdown *counts = context;
  if (size == 0) {
    counts->live -= block != NULL;
    free(block);
    return NULL;
  }
  if (counts->until_failure-- == 0) return NULL;
  counts->live += block == NULL;
  return realloc(block, size);
}

void fail_each_allocation(berth_status (*job)(const berth_allocator *allocator, void *context),
                          void *context) {
  for (long spared = 0;; spared++) {
    countdown counts = {spared, 0};
    berth_status status = job(&(berth_allocator){reallocate, &counts}, context);
    bool failed = counts.until_failure < 0;
    assert_int_equal(counts.live, 0);
    assert_int_equal(status, failed ? BERTH_NO_MEMORY : BERTH_OK);
    if (!failed) {
      assert_true(spared > 0);
      return;
    }
  }
}
