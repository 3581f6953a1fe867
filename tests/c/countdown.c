#include "countdown.h"

#include <errno.h>
#include <stdlib.h>

static void *reallocate(void *context, void *block, size_t size) {
  countdown *counts = context;
  if (size == 0) {
    counts->live -= block != nullptr;
    free(block);
    return nullptr;
  }
  if (counts->until_failure-- == 0) {
    errno = ENOMEM;
    return nullptr;
  }
  counts->live += block == nullptr;
  return realloc(block, size);
}

berth_allocator counting_down(countdown *counts) { return (berth_allocator){reallocate, counts}; }
