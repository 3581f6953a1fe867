#include "report_options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cli_parse_report_option(int code, const char *text, cli_report_request *out) {
  static const char *const groupings[] = {"line", "operation", "value", nullptr};
  static const char *const colours[] = {"auto", "always", "never", nullptr};
  int choice;
  int64_t rows = -1;
  switch (code) {
    case CLI_JSON:
      out->report.format = BERTH_REPORT_JSON;
      return true;
    case CLI_GROUP_BY:
      if (!cli_parse_choice("--group-by", text, groupings, &choice)) return false;
      out->report.grouping = (berth_grouping)choice;
      return true;
    case CLI_TOP:
      if (strcmp(text, "all") != 0 && !cli_parse_integer("--top", text, 1, INT32_MAX, &rows))
        return false;
      out->report.rows = (int32_t)rows;
      return true;
    case CLI_COLOUR:
      if (!cli_parse_choice("--color", text, colours, &choice)) return false;
      out->colour = (cli_colour)choice;
      return true;
    default:
      return cli_parse_plan_option(code, text, &out->plan);
  }
}

static bool shows_colour(FILE *stream) {
  const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
  return isatty(fileno(stream)) && !(refusal && *refusal) &&
         !(terminal && !strcmp(terminal, "dumb"));
}

berth_report_options cli_options_for(const cli_report_request *request, FILE *stream) {
  berth_report_options options = request->report;
  options.colour = request->colour == CLI_COLOUR_AUTO ? shows_colour(stream)
                                                      : request->colour == CLI_COLOUR_ALWAYS;
  return options;
}

void cli_print_report_help(const char *usage, const char *examples) {
  printf(
      "%s"
      "  --json               write JSON instead of text\n"
      "  --group-by KEY       line (default), operation or value\n"
      "  --top N|all          rows in each list\n"
      "  --color WHEN         auto (on a terminal, unless NO_COLOR is set), always or never\n"
      "\n"
      "How to plan: --target, --schedule, --effort and the other options of 'berth plan --help'.\n"
      "\n"
      "Examples:\n"
      "%s",
      usage, examples);
}

cli_exit cli_finish_report(cli_output *output, const char *input, berth_status status,
                           const berth_error *error) {
  if (!cli_output_flush(output)) return CLI_UNUSABLE;
  return status == BERTH_OK ? CLI_DONE : cli_report(input, status, error);
}
