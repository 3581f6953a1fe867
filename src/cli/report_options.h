/* The options and the output that `explain` and `diff` share. */
#ifndef BERTH_CLI_REPORT_OPTIONS_H
#define BERTH_CLI_REPORT_OPTIONS_H

#include "plan_options.h"

/* A command's own codes start at CLI_AFTER_REPORT_OPTIONS. */
enum {
  CLI_JSON = CLI_AFTER_PLAN_OPTIONS,
  CLI_GROUP_BY,
  CLI_TOP,
  CLI_COLOUR,
  CLI_AFTER_REPORT_OPTIONS
};

// clang-format off
#define CLI_REPORT_OPTIONS                              \
  {"help", no_argument, nullptr, 'h'},                     \
  {"json", no_argument, nullptr, CLI_JSON},                \
  {"group-by", required_argument, nullptr, CLI_GROUP_BY},  \
  {"top", required_argument, nullptr, CLI_TOP},            \
  {"color", required_argument, nullptr, CLI_COLOUR},       \
  CLI_PLAN_OPTIONS
// clang-format on

typedef enum cli_colour { CLI_COLOUR_AUTO, CLI_COLOUR_ALWAYS, CLI_COLOUR_NEVER } cli_colour;

typedef struct cli_report_request {
  berth_plan_options plan;
  berth_report_options report;
  cli_colour colour;
} cli_report_request;

bool cli_parse_report_option(int code, const char *text, cli_report_request *out);

/* The request's options, with colour if that is wanted on `stream`. */
berth_report_options cli_options_for(const cli_report_request *request, FILE *stream);

/* `usage` ends with the command's own options. */
void cli_print_report_help(const char *usage, const char *examples);

/* Flushes what a writer wrote to `output`, and reports either's failure. */
cli_exit cli_finish_report(cli_output *output, const char *input, berth_status status,
                           const berth_error *error);

#endif
