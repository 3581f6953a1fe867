/* berth plan */
#include <string.h>

#include "module_input.h"
#include "plan_options.h"

static const char usage[] =
    "Usage: berth plan MODULE [options] [outputs]\n"
    "\n"
    "Plans the memory of an HLO module, verifies the plan and prints a summary. MODULE is HLO\n"
    "text, - for standard input, or an --xla_dump_to folder.\n"
    "\n"
    "Options:\n";

static const char outputs_help[] =
    "\n"
    "Outputs (any number; - is standard output):\n"
    "  --json FILE          the plan\n"
    "  --hlo FILE           the module that the plan describes\n"
    "  --buffer-info FILE   XLA's liveness CSV\n"
    "  --intervals FILE     the temp allocation, as a problem for 'berth pack'\n"
    "  --html FILE          a page with the picture of memory over time\n"
    "  --trace FILE         the modelled timeline, for Perfetto\n"
    "\n"
    "Examples:\n"
    "  berth plan module.hlo --json plan.json --hlo planned.hlo\n"
    "  berth plan xla_dump/ --schedule best --memory-limit 16GiB\n";

/* An output's code is OUTPUTS plus its format. */
enum { FORMATS = BERTH_FORMAT_INTERVALS + 1, OUTPUTS = CLI_AFTER_PLAN_OPTIONS };

typedef struct request {
  berth_plan_options options;
  const char *module;
  const char *paths[FORMATS];
  bool help;
} request;

static bool parse_output(int format, request *out) {
  if (out->paths[format])
    return !cli_complain("one format cannot go to both %s and %s", out->paths[format], optarg);
  for (int other = 0; other < FORMATS; other++) {
    if (out->paths[other] && strcmp(out->paths[other], optarg) == 0 &&
        strcmp(optarg, "/dev/null") != 0) {
      return !cli_complain("two outputs cannot both go to '%s'", optarg);
    }
  }
  out->paths[format] = optarg;
  return true;
}

static bool parse_request(int argc, char **argv, request *out) {
  static const struct option options[] = {
      {"help", no_argument, nullptr, 'h'},
      {"json", required_argument, nullptr, OUTPUTS + BERTH_FORMAT_JSON},
      {"hlo", required_argument, nullptr, OUTPUTS + BERTH_FORMAT_HLO},
      {"buffer-info", required_argument, nullptr, OUTPUTS + BERTH_FORMAT_BUFFER_INFO},
      {"intervals", required_argument, nullptr, OUTPUTS + BERTH_FORMAT_INTERVALS},
      {"html", required_argument, nullptr, OUTPUTS + BERTH_FORMAT_HTML},
      {"trace", required_argument, nullptr, OUTPUTS + BERTH_FORMAT_TRACE},
      CLI_PLAN_OPTIONS,
      {nullptr, 0, nullptr, 0}};
  for (int code; (code = cli_next_option(argc, argv, options)) != -1;) {
    if (code == 'h') return out->help = true;
    if (!(code >= OUTPUTS ? parse_output(code - OUTPUTS, out)
                          : cli_parse_plan_option(code, optarg, &out->options)))
      return false;
  }
  if (argc - optind != 1) return !cli_complain("plan takes one module; see 'berth plan --help'");
  out->module = argv[optind];
  return true;
}

/* No file appears until all have been written. The summary makes way for data on standard output.
 */
static cli_exit write_outputs(const berth_plan *plan, cli_output *outputs) {
  cli_output summary = {.path = "the summary", .stream = stdout};
  for (int format = 0; format < FORMATS; format++) {
    if (outputs[format].stream == stdout) summary.stream = stderr;
  }
  for (int format = FORMATS - 1; format >= 0; format--) {
    cli_output *output = format == BERTH_FORMAT_SUMMARY ? &summary : &outputs[format];
    if (!output->stream) continue;
    berth_error error;
    berth_status status =
        berth_plan_write(plan, (berth_format)format, cli_output_sink(output), &error);
    if (!cli_output_flush(output)) return CLI_UNUSABLE;
    if (status != BERTH_OK) return cli_report(output->path, status, &error);
  }
  return cli_output_commit(outputs, FORMATS) ? CLI_DONE : CLI_UNUSABLE;
}

/* A plan that does not fit is written nowhere; its summary says what it needs. */
static cli_exit refuse(const berth_plan *plan) {
  cli_output message = {.stream = stderr};
  berth_error error;
  berth_status status =
      berth_plan_write(plan, BERTH_FORMAT_SUMMARY, cli_output_sink(&message), &error);
  return status == BERTH_OK ? CLI_NO : cli_report("the summary", status, &error);
}

static cli_exit plan_module(request *asked, const cli_module *module, cli_output *outputs) {
  for (int format = 0; format < FORMATS; format++) {
    if (asked->paths[format] && !cli_output_open(asked->paths[format], &outputs[format]))
      return CLI_UNUSABLE;
  }
  cli_cancel_on_interrupt(&asked->options.search);
  berth_plan *plan;
  berth_error error;
  berth_status status = berth_plan_module(module->module, &asked->options, &plan, &error);
  cli_exit result = status != BERTH_OK              ? cli_report(module->input.name, status, &error)
                    : berth_plan_summary(plan).fits ? write_outputs(plan, outputs)
                                                    : refuse(plan);
  berth_plan_destroy(plan);
  return result;
}

cli_exit cli_plan(int argc, char **argv) {
  request asked = {};
  if (!parse_request(argc, argv, &asked)) return CLI_UNUSABLE;
  if (asked.help) {
    printf("%s%s%s%s%s", usage, cli_plan_help, cli_search_help, cli_fast_memory_help, outputs_help);
    return CLI_DONE;
  }
  cli_module module;
  cli_output outputs[FORMATS] = {};
  cli_exit result = cli_module_open(asked.module, &module);
  if (result == CLI_DONE) result = plan_module(&asked, &module, outputs);
  for (int format = 0; format < FORMATS; format++) cli_output_discard(&outputs[format]);
  cli_module_close(&module);
  return result;
}
