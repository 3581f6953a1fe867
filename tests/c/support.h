/* What every C test needs. */
#ifndef BERTH_TESTS_SUPPORT_H
#define BERTH_TESTS_SUPPORT_H

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include "sinks.h"

#define assert_ok(call) assert_int_equal(call, BERTH_OK)

void assert_contains(const char *text, const char *part);

/* Runs `job` with its first allocation failing, then its second, and so on until it succeeds.
 * Jansson's count too. Each failed run must return BERTH_NO_MEMORY, and no run may leak. */
void fail_each_allocation(berth_status (*job)(const berth_allocator *allocator, void *context),
                          void *context);

#endif
