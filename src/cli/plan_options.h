/* The options of every command that plans a module. */
#ifndef BERTH_CLI_PLAN_OPTIONS_H
#define BERTH_CLI_PLAN_OPTIONS_H

#include "cli.h"

/* A command's own codes start at CLI_AFTER_PLAN_OPTIONS. */
enum {
  CLI_TARGET = CLI_OWN_OPTIONS,
  CLI_ALIGNMENT,
  CLI_SCHEDULE,
  CLI_MEMORY_LIMIT,
  CLI_RECOMPUTE,
  CLI_FLOPS,
  CLI_BANDWIDTH,
  CLI_FAST_BANDWIDTH,
  CLI_FAST_MEMORY,
  CLI_TIERING,
  CLI_PICKER,
  CLI_OVERLAP,
  CLI_COPY_LIMIT,
  CLI_COPY_TEST,
  CLI_NO_REPACKING,
  CLI_CROSS_PROGRAM,
  CLI_AFTER_PLAN_OPTIONS
};

// clang-format off
#define CLI_PLAN_OPTIONS                                             \
  {"target", required_argument, nullptr, CLI_TARGET},                   \
  {"alignment", required_argument, nullptr, CLI_ALIGNMENT},             \
  {"schedule", required_argument, nullptr, CLI_SCHEDULE},               \
  {"memory-limit", required_argument, nullptr, CLI_MEMORY_LIMIT},       \
  {"recompute", required_argument, nullptr, CLI_RECOMPUTE},             \
  {"flops", required_argument, nullptr, CLI_FLOPS},                     \
  {"bandwidth", required_argument, nullptr, CLI_BANDWIDTH},             \
  {"fast-bandwidth", required_argument, nullptr, CLI_FAST_BANDWIDTH},   \
  {"fast-memory", required_argument, nullptr, CLI_FAST_MEMORY},         \
  {"tiering", required_argument, nullptr, CLI_TIERING},                 \
  {"picker", required_argument, nullptr, CLI_PICKER},                   \
  {"overlap", required_argument, nullptr, CLI_OVERLAP},                 \
  {"copy-limit", required_argument, nullptr, CLI_COPY_LIMIT},           \
  {"copy-test", required_argument, nullptr, CLI_COPY_TEST},             \
  {"no-repacking", no_argument, nullptr, CLI_NO_REPACKING},             \
  {"cross-program-prefetch", no_argument, nullptr, CLI_CROSS_PROGRAM},  \
  CLI_SEARCH_OPTIONS
// clang-format on

/* Printed before and after cli_search_help. */
extern const char cli_plan_help[], cli_fast_memory_help[];

bool cli_parse_target(const char *text, berth_target *out);
bool cli_parse_alignment(const char *text, int64_t *out);
bool cli_parse_plan_option(int code, const char *text, berth_plan_options *out);

#endif
