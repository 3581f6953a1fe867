/* Places for a writer's output. */
#ifndef BERTH_TESTS_SINKS_H
#define BERTH_TESTS_SINKS_H

#include "berth.h"

/* Collects what a sink receives as a terminated string, which the caller frees. */
typedef struct captured {
  char *text;
  size_t size;
} captured;

berth_sink capture(captured *into);

extern const berth_sink nowhere;

#endif
