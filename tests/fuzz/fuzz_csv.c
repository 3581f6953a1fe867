/* Reads an interval table, solved and not, and packs it. What is written must read back, and check.
 */
#include <stdlib.h>

#include "../c/countdown.h"
#include "harness.h"

static berth_error error;

#define MUST(call) REQUIRE((call) == BERTH_OK, &error)

static void output_checks(const berth_pack_table *table, const int64_t *offsets, int64_t height) {
  captured output;
  berth_pack_table *solved;
  int64_t checked;
  MUST(berth_pack_table_write(table, offsets, capture(&output), &error));
  MUST(berth_pack_table_read(output.text, output.size, true, nullptr, &solved, &error));
  REQUIRE(berth_pack_table_problem(solved)->count == berth_pack_table_problem(table)->count,
          nullptr);
  MUST(berth_pack_check(berth_pack_table_problem(solved), berth_pack_table_offsets(solved), nullptr,
                        &checked, &error));
  REQUIRE(checked == height, nullptr);
  berth_pack_table_destroy(solved);
  free(output.text);
}

static void pack(const berth_pack_table *table, berth_plan_options given, size_t size) {
  const berth_pack_problem *problem = berth_pack_table_problem(table);
  berth_pack_options options = {given.heap, given.memory_limit, size % 2, given.search};
  berth_pack_result result;
  int64_t *offsets = calloc((size_t)problem->count + 1, sizeof *offsets);
  if (fuzz_accepted(berth_pack(problem, &options, offsets, &result, &error), &error) &&
      result.height >= 0) {
    output_checks(table, offsets, result.height);
    if (size % 3 == 0)
      MUST(berth_pack_write_html(problem, offsets, &result, nullptr, nullptr, nowhere, &error));
  }
  free(offsets);
}

static void any_allocation_may_fail(const berth_pack_problem *problem, captured input) {
  countdown counts = {fuzz_spared(input, 5), 0};
  berth_allocator allocator = counting_down(&counts);
  berth_plan_options given = fuzz_options(input);
  berth_pack_options options = {given.heap, given.memory_limit, .search = given.search,
                                .allocator = &allocator};
  int64_t *offsets = calloc((size_t)problem->count + 1, sizeof *offsets);
  berth_status status = berth_pack(problem, &options, offsets, &(berth_pack_result){}, &error);
  REQUIRE((status == BERTH_NO_MEMORY) == (counts.until_failure < 0) && counts.live == 0, &error);
  free(offsets);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *text = (const char *)data;
  berth_pack_table *table;
  if (fuzz_accepted(berth_pack_table_read(text, size, false, nullptr, &table, &error), &error)) {
    captured input = fuzz_copy(data, size);
    pack(table, fuzz_options(input), size);
    if (size % 7 == 0) any_allocation_may_fail(berth_pack_table_problem(table), input);
    free(input.text);
  }
  berth_pack_table_destroy(table);

  int64_t height;
  if (fuzz_accepted(berth_pack_table_read(text, size, true, nullptr, &table, &error), &error)) {
    fuzz_accepted(berth_pack_check(berth_pack_table_problem(table), berth_pack_table_offsets(table),
                                   nullptr, &height, &error),
                  &error);
  }
  berth_pack_table_destroy(table);
  return 0;
}
