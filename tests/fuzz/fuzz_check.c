/* Checks a plan against a module, and compares it with itself. A form feed parts the two. The plan
 * is berth's JSON or XLA's dump: the seeds decide which reader a run explores. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static berth_error error;

static void check(captured text, captured plan) {
  berth_module *module;
  if (!fuzz_accepted(berth_module_parse(text.text, text.size, nullptr, &module, &error), &error))
    return;
  berth_plan_options given = fuzz_options(text);
  berth_check_options options = {given.target, given.alignment, given.fast_memory.capacity};
  berth_check_result result;
  if (fuzz_accepted(berth_check_plan(module, plan.text, plan.size, &options, &result, &error),
                    &error))
    REQUIRE(0 <= result.working_bytes && result.working_bytes <= result.total_bytes, nullptr);
  berth_module_destroy(module);
}

static void compare(captured plan) {
  berth_profile *profile;
  if (!fuzz_accepted(berth_profile_read(plan.text, plan.size, nullptr, &profile, &error), &error))
    return;
  berth_report_options options = {.format = plan.size % 2 ? BERTH_REPORT_JSON : BERTH_REPORT_TEXT};
  REQUIRE(berth_diff_write(profile, profile, &options, nowhere, &error) == BERTH_OK, &error);
  berth_profile_destroy(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint8_t *feed = size ? memchr(data, '\f', size) : nullptr;
  if (!feed) return 0;
  size_t before = (size_t)(feed - data);
  captured text = fuzz_copy(data, before), plan = fuzz_copy(feed + 1, size - before - 1);
  check(text, plan);
  if (size % 3 == 0) compare(plan);
  free(text.text);
  free(plan.text);
  return 0;
}
