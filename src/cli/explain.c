/* berth explain */
#include "module_input.h"
#include "report_options.h"

static const char usage[] =
    "Usage: berth explain MODULE [options]\n"
    "\n"
    "Says what is live at the peak, which source lines made it, and what would help. Each saving\n"
    "comes from planning the change. MODULE is HLO text, - or an --xla_dump_to folder.\n"
    "\n"
    "Options:\n"
    "  --value NAME         one value instead: its life, who shares its bytes, and why it did\n"
    "                       not reuse an operand\n"
    "  --html FILE          also write a page with the picture of memory over time\n"
    "  --memory-limit SIZE  say which changes would fit; exit 1 if the total does not\n"
    "  --check-donations    exit 1 if a donation saves nothing\n"
    "  --no-what-if         plan only once, and give no advice\n";

static const char examples[] =
    "  berth explain xla_dump/ --html memory.html\n"
    "  berth explain module.hlo --group-by operation --top 20\n"
    "  berth explain module.hlo --value fusion.12\n";

enum { VALUE = CLI_AFTER_REPORT_OPTIONS, HTML, CHECK_DONATIONS, NO_WHAT_IF };

typedef struct request {
  cli_report_request common;
  const char *module, *value, *html;
  bool check_donations, no_what_if, help;
} request;

static bool parse_request(int argc, char **argv, request *out) {
  static const struct option options[] = {
      {"value", required_argument, nullptr, VALUE},
      {"html", required_argument, nullptr, HTML},
      {"check-donations", no_argument, nullptr, CHECK_DONATIONS},
      {"no-what-if", no_argument, nullptr, NO_WHAT_IF},
      CLI_REPORT_OPTIONS,
      {nullptr, 0, nullptr, 0}};
  for (int code; (code = cli_next_option(argc, argv, options)) != -1;) {
    if (code == 'h') return out->help = true;
    if (code == VALUE) out->value = optarg;
    if (code == HTML) out->html = optarg;
    out->check_donations |= code == CHECK_DONATIONS;
    out->no_what_if |= code == NO_WHAT_IF;
    if (code < CLI_AFTER_REPORT_OPTIONS && !cli_parse_report_option(code, optarg, &out->common))
      return false;
  }
  if (argc - optind != 1)
    return !cli_complain("explain takes one module; see 'berth explain --help'");
  if (out->check_donations && out->no_what_if)
    return !cli_complain("--check-donations needs the plans that --no-what-if leaves out");
  out->module = argv[optind];
  return true;
}

/* The text makes way for a page on standard output. */
static cli_exit write_reports(const request *asked, const char *name,
                              const berth_explanation *explanation, cli_output *page) {
  cli_output text = {.path = "the explanation", .stream = page->stream == stdout ? stderr : stdout};
  berth_report_options options = cli_options_for(&asked->common, text.stream);
  berth_error error;
  berth_status status =
      asked->value ? berth_plan_explain_value(berth_explanation_plan(explanation), asked->value,
                                              &options, cli_output_sink(&text), &error)
                   : berth_explanation_write(explanation, &options, cli_output_sink(&text), &error);
  cli_exit result = cli_finish_report(&text, name, status, &error);
  if (result != CLI_DONE || !asked->html) return result;
  options.format = BERTH_REPORT_HTML;
  status = berth_explanation_write(explanation, &options, cli_output_sink(page), &error);
  result = cli_finish_report(page, name, status, &error);
  return result == CLI_DONE && !cli_output_commit(page, 1) ? CLI_UNUSABLE : result;
}

static cli_exit judge(const request *asked, const berth_explanation *explanation) {
  int64_t limit = asked->common.plan.memory_limit;
  bool too_large =
      limit && berth_plan_summary(berth_explanation_plan(explanation)).total_bytes > limit;
  bool wasteful = asked->check_donations && berth_explanation_useless_donations(explanation);
  return too_large || wasteful ? CLI_NO : CLI_DONE;
}

static cli_exit explain_module(const request *asked, const cli_module *module, cli_output *page) {
  if (asked->html && !cli_output_open(asked->html, page)) return CLI_UNUSABLE;
  bool only_value = asked->value && !asked->html && !asked->check_donations;
  berth_explain_options options = {asked->common.plan, asked->no_what_if || only_value};
  berth_explanation *explanation;
  berth_error error;
  berth_status status = berth_explain_module(module->module, &options, &explanation, &error);
  if (status != BERTH_OK) return cli_report(module->input.name, status, &error);
  cli_exit result = write_reports(asked, module->input.name, explanation, page);
  if (result == CLI_DONE) result = judge(asked, explanation);
  berth_explanation_destroy(explanation);
  return result;
}

cli_exit cli_explain(int argc, char **argv) {
  request asked = {};
  if (!parse_request(argc, argv, &asked)) return CLI_UNUSABLE;
  if (asked.help) {
    cli_print_report_help(usage, examples);
    return CLI_DONE;
  }
  cli_module module;
  cli_output page = {};
  cli_exit result = cli_module_open(asked.module, &module);
  if (result == CLI_DONE) result = explain_module(&asked, &module, &page);
  cli_output_discard(&page);
  cli_module_close(&module);
  return result;
}
