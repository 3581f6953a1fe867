/* An allocator of which one allocation fails. */
#ifndef BERTH_TESTS_COUNTDOWN_H
#define BERTH_TESTS_COUNTDOWN_H

#include <stdatomic.h>

#include "berth.h"

typedef struct countdown {
  atomic_long until_failure; /* Negative once it has failed. */
  atomic_long live;
} countdown;

berth_allocator counting_down(countdown *counts);

#endif
