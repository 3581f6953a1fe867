/* berth diff */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "module_input.h"
#include "report_options.h"

static const char usage[] =
    "Usage: berth diff BEFORE AFTER [options]\n"
    "\n"
    "Compares the memory of two programs: the totals, and the source lines that grew or shrank.\n"
    "Each is an HLO module, an --xla_dump_to folder, or the JSON of 'berth explain' or 'berth "
    "plan'.\n"
    "\n"
    "Options:\n"
    "  --max-growth LIMIT   exit 1 if the total grew by more than this size or percentage\n"
    "  --memory-limit SIZE  exit 1 if the total of AFTER is above this\n";

static const char examples[] =
    "  berth diff old_dump/ new_dump/\n"
    "  berth explain module.hlo --json > budget.json\n"
    "  berth diff budget.json module.hlo --max-growth 2%\n";

enum { MAX_GROWTH = CLI_AFTER_REPORT_OPTIONS };

typedef struct request {
  cli_report_request common;
  char **paths;
  const char *max_growth; /* As given, and as one of: */
  int64_t growth_bytes;
  double growth_percent;
  int64_t memory_limit;
  bool help;
} request;

static bool parse_growth(const char *text, request *out) {
  out->max_growth = text;
  out->growth_bytes = 0;
  out->growth_percent = 0;
  if (!strchr(text, '%')) return cli_parse_size("--max-growth", text, &out->growth_bytes);
  char *end;
  out->growth_percent = strtod(text, &end);
  return (end != text && !strcmp(end, "%") && out->growth_percent >= 0) ||
         !cli_complain("--max-growth takes a size or a percentage such as 2.5%%, not '%s'", text);
}

static bool parse_request(int argc, char **argv, request *out) {
  static const struct option options[] = {{"max-growth", required_argument, nullptr, MAX_GROWTH},
                                          CLI_REPORT_OPTIONS,
                                          {nullptr, 0, nullptr, 0}};
  for (int code; (code = cli_next_option(argc, argv, options)) != -1;) {
    if (code == 'h') return out->help = true;
    bool valid = code == MAX_GROWTH ? parse_growth(optarg, out)
                                    : cli_parse_report_option(code, optarg, &out->common);
    if (!valid) return false;
  }
  out->paths = argv + optind;
  if (argc - optind != 2) return !cli_complain("diff takes two inputs; see 'berth diff --help'");
  if (!strcmp(out->paths[0], "-") && !strcmp(out->paths[1], "-"))
    return !cli_complain("diff can read only one input from standard input");
  if (out->common.report.grouping == BERTH_GROUP_BY_VALUE)
    return !cli_complain(
        "diff groups by line or operation: names of values differ between compiles");
  /* A search that stopped at the limit would hide the difference. */
  out->memory_limit = out->common.plan.memory_limit;
  out->common.plan.memory_limit = 0;
  return true;
}

static berth_status profile_module(const berth_module *module, const berth_plan_options *options,
                                   berth_profile **out, berth_error *error) {
  berth_plan *plan;
  berth_status status = berth_plan_module(module, options, &plan, error);
  if (status == BERTH_OK) status = berth_profile_of_plan(plan, out, error);
  berth_plan_destroy(plan);
  return status;
}

/* No HLO text starts with a brace. Blanks and a byte-order mark may come before it. */
static berth_status profile_text(cli_module *opened, const berth_plan_options *options,
                                 berth_profile **out, berth_error *error) {
  const cli_input *input = &opened->input;
  if (input->data[strspn(input->data, " \t\r\n\xef\xbb\xbf")] == '{')
    return berth_profile_read(input->data, input->size, nullptr, out, error);
  berth_status status = opened->module ? BERTH_OK
                                       : berth_module_parse(input->data, input->size, nullptr,
                                                            &opened->module, error);
  return status == BERTH_OK ? profile_module(opened->module, options, out, error) : status;
}

static cli_exit load_profile(const char *path, const berth_plan_options *options,
                             berth_profile **out) {
  cli_module opened = {};
  struct stat info;
  bool is_folder = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
  cli_exit result = is_folder                       ? cli_module_open(path, &opened)
                    : cli_read(path, &opened.input) ? CLI_DONE
                                                    : CLI_UNUSABLE;
  berth_error error;
  berth_status status = result == CLI_DONE ? profile_text(&opened, options, out, &error) : BERTH_OK;
  if (status != BERTH_OK) result = cli_report(opened.input.name, status, &error);
  cli_module_close(&opened);
  return result;
}

static cli_exit judge(const request *asked, int64_t before, int64_t after) {
  int64_t growth = after - before;
  if (asked->max_growth && growth > asked->growth_bytes &&
      !((double)growth * 100 <= asked->growth_percent * (double)before)) {
    cli_complain("the total grew by %" PRId64 " bytes, which is more than %s", growth,
                 asked->max_growth);
    return CLI_NO;
  }
  if (asked->memory_limit == 0 || after <= asked->memory_limit) return CLI_DONE;
  cli_complain("the total of %" PRId64 " bytes is above the limit of %" PRId64, after,
               asked->memory_limit);
  return CLI_NO;
}

static cli_exit compare(const request *asked, const berth_profile *before,
                        const berth_profile *after) {
  cli_output text = {.path = "the comparison", .stream = stdout};
  berth_report_options options = cli_options_for(&asked->common, stdout);
  berth_error error;
  berth_status status = berth_diff_write(before, after, &options, cli_output_sink(&text), &error);
  cli_exit result = cli_finish_report(&text, text.path, status, &error);
  if (result != CLI_DONE) return result;
  return judge(asked, berth_profile_total_bytes(before), berth_profile_total_bytes(after));
}

cli_exit cli_diff(int argc, char **argv) {
  request asked = {};
  if (!parse_request(argc, argv, &asked)) return CLI_UNUSABLE;
  if (asked.help) {
    cli_print_report_help(usage, examples);
    return CLI_DONE;
  }
  berth_profile *before = nullptr, *after = nullptr;
  cli_exit result = load_profile(asked.paths[0], &asked.common.plan, &before);
  if (result == CLI_DONE) result = load_profile(asked.paths[1], &asked.common.plan, &after);
  if (result == CLI_DONE) result = compare(&asked, before, after);
  berth_profile_destroy(before);
  berth_profile_destroy(after);
  return result;
}
