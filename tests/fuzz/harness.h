/* What the fuzz targets share. An input is a line of options, such as "// --target=gpu", and then
 * the text. The readers skip that line, so the command can be given the same file. */
#ifndef BERTH_TESTS_FUZZ_HARNESS_H
#define BERTH_TESTS_FUZZ_HARNESS_H

#include "../c/sinks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Text with a zero byte after it and nothing more, so that ASan sees a read past that. */
captured fuzz_copy(const void *data, size_t size);

/* The options of the first line, as the command parses them, held to a short search on one thread.
 * A packing's capacity is their memory limit. */
berth_plan_options fuzz_options(captured input);

/* How many allocations succeed before one fails: up to 32 times 2^bits, by a hash of the input. */
long fuzz_spared(captured input, int bits);

/* Ends the run with a finding, unless `holds`. `error` may be null. */
void fuzz_require(bool holds, const char *claim, const berth_error *error);

#define REQUIRE(holds, error) fuzz_require(holds, #holds, error)

/* Whether a call succeeded. Anything else must be a refusal with a message. */
bool fuzz_accepted(berth_status status, const berth_error *error);

#endif
