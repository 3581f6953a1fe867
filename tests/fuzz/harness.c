#include "harness.h"

#include <sanitizer/common_interface_defs.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "cli/plan_options.h"

enum { MAX_WORDS = 32, MAX_POLLS = 200 };

captured fuzz_copy(const void *data, size_t size) {
  captured copy = {calloc(size + 1, 1), size};
  REQUIRE(copy.text, nullptr);
  if (size) memcpy(copy.text, data, size);
  return copy;
}

static bool polls_are_spent(void *context) { return --*(int64_t *)context < 0; }

berth_plan_options fuzz_options(captured input) {
  static const struct option known[] = {
      CLI_PLAN_OPTIONS, {"capacity", required_argument, nullptr, CLI_MEMORY_LIMIT}, {}};
  captured line = fuzz_copy(input.text, strcspn(input.text, "\n"));
  char *words[MAX_WORDS] = {}, *rest = line.text;
  int count = 0;
  while (count + 1 < MAX_WORDS && (words[count] = strsep(&rest, " "))) count++;
  berth_plan_options options = {};
  optind = 0;
  for (int code; (code = cli_next_option(count, words, known)) >= CLI_HEAP;) {
    berth_plan_options changed = options;
    if (cli_parse_plan_option(code, optarg, &changed)) options = changed;
  }
  free(line.text);

  /* A seed that is not 0 also says how soon to cancel. */
  static int64_t polls;
  polls = MAX_POLLS / (1 + (int64_t)(options.search.seed % MAX_POLLS));
  options.search = (berth_search_options){
      .effort = options.search.effort == BERTH_EFFORT_0 ? BERTH_EFFORT_0 : BERTH_EFFORT_1,
      .threads = 1,
      .seed = options.search.seed,
      .cancel = polls_are_spent,
      .context = &polls};
  return options;
}

long fuzz_spared(captured input, int bits) {
  uint64_t seed = 0;
  for (size_t i = 0; i < input.size; i++) seed = seed * 31 + (unsigned char)input.text[i];
  int32_t bound = 1 << (bits + berth_random_below(&seed, 6));
  return berth_random_below(&seed, bound);
}

void fuzz_require(bool holds, const char *claim, const berth_error *error) {
  if (holds) return;
  char text[1024];
  snprintf(text, sizeof text, "not true: %s: %s", claim, error ? error->message : "");
  __sanitizer_report_error_summary(text); /* Standard error is closed. */
  abort();
}

bool fuzz_accepted(berth_status status, const berth_error *error) {
  if (status == BERTH_OK) return true;
  bool refused =
      status == BERTH_INVALID_INPUT || status == BERTH_INVALID_PLAN || status == BERTH_CANNOT_FIT;
  REQUIRE(refused, error);
  REQUIRE(error->message[0] && (size_t)error->caret <= strlen(error->excerpt), error);
  return false;
}
