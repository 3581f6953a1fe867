/* berth pack, and berth check for a solved CSV. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

static const char usage[] =
    "Usage: berth pack PROBLEM.csv [options]\n"
    "\n"
    "Places buffers whose lifetimes are given. The columns are id,lower,upper,size and,\n"
    "optionally, alignment, hint, gaps, offset (a pin), colocation and wall.\n"
    "\n"
    "  --output FILE        write the rows with their offsets (- is standard output)\n"
    "  --html FILE          write a page with the picture of the placement\n"
    "  --capacity SIZE      stop at the first placement that fits; without it, minimize\n";

static const char minimalloc_usage[] =
    "\n"
    "As in MiniMalloc:\n"
    "  --input FILE         the problem\n"
    "  --timeout TIME       the same as --time-limit\n"
    "  --minimize_capacity  go on lowering a placement that fits\n"
    "  --validate           report the check that every placement gets\n"
    "\n"
    "Exit status: 0 placed, 1 cannot fit, 2 unusable input or output, 3 undecided.\n";

enum { OUTPUT = CLI_OWN_OPTIONS, HTML, CAPACITY, INPUT, MINIMIZE, VALIDATE };

typedef struct request {
  const char *input, *output, *html;
  berth_pack_options options;
  bool validate, help;
} request;

static bool parse_switch(const char *option, const char *text, bool *out) {
  static const char *const words[] = {"false", "true", "0", "1", "no", "yes", nullptr};
  int choice = 1;
  if (text && !cli_parse_choice(option, text, words, &choice)) return false;
  *out = choice % 2;
  return true;
}

static bool set_input(request *wanted, const char *path) {
  if (wanted->input) cli_complain("pack takes one problem, but '%s' is a second", path);
  bool first = !wanted->input;
  wanted->input = path;
  return first;
}

static bool parse_option(int code, request *wanted) {
  berth_pack_options *options = &wanted->options;
  switch (code) {
    case 'h':
      return wanted->help = true;
    case OUTPUT:
      wanted->output = optarg;
      return true;
    case HTML:
      wanted->html = optarg;
      return true;
    case INPUT:
      return set_input(wanted, optarg);
    case CAPACITY:
      if (!cli_parse_size("--capacity", optarg, &options->capacity)) return false;
      if (options->capacity == 0) options->capacity = BERTH_ZERO_CAPACITY;
      return true;
    case MINIMIZE:
      return parse_switch("--minimize_capacity", optarg, &options->minimize);
    case VALIDATE:
      return parse_switch("--validate", optarg, &wanted->validate);
    default:
      return cli_parse_search_option(code, optarg, &options->algorithm, &options->search);
  }
}

static bool parse_arguments(int argc, char **argv, request *wanted) {
  static const struct option options[] = {
      {"output", required_argument, nullptr, OUTPUT},
      {"html", required_argument, nullptr, HTML},
      {"capacity", required_argument, nullptr, CAPACITY},
      {"input", required_argument, nullptr, INPUT},
      {"timeout", required_argument, nullptr, CLI_TIME_LIMIT},
      {"minimize_capacity", optional_argument, nullptr, MINIMIZE},
      {"validate", optional_argument, nullptr, VALIDATE},
      {"help", no_argument, nullptr, 'h'},
      CLI_SEARCH_OPTIONS,
      {}};
  for (int code; (code = cli_next_option(argc, argv, options)) != -1;) {
    if (!parse_option(code, wanted)) return false;
  }
  while (optind < argc) {
    if (!set_input(wanted, argv[optind++])) return false;
  }
  if (wanted->html && wanted->output && !strcmp(wanted->html, wanted->output))
    return !cli_complain("two outputs cannot both go to '%s'", wanted->html);
  if (!wanted->input && !wanted->help)
    cli_complain("pack needs a problem; see 'berth pack --help'");
  return wanted->input || wanted->help;
}

/* On failure it has complained, and the table is null. */
static cli_exit read_table(const char *path, bool solved, const char **out_name,
                           berth_pack_table **out_table) {
  cli_input input;
  berth_error error;
  *out_table = nullptr;
  if (!cli_read(path, &input)) return CLI_UNUSABLE;
  berth_status status =
      berth_pack_table_read(input.data, input.size, solved, nullptr, out_table, &error);
  *out_name = input.name;
  cli_input_release(&input);
  return status == BERTH_OK ? CLI_DONE : cli_report(*out_name, status, &error);
}

/* A line on the terminal, rewritten a few times a second once a run is no longer short. */
typedef struct progress_line {
  double started, shown;
} progress_line;

static double seconds_now() {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double percent_above(int64_t height, int64_t bound) {
  return bound > 0 ? 100 * (double)(height - bound) / (double)bound : 0;
}

static void show_progress(void *context, int64_t height, int64_t lower_bound) {
  progress_line *line = context;
  double elapsed = seconds_now() - line->started;
  if (elapsed < 1 || elapsed < line->shown + 0.2) return;
  line->shown = elapsed;
  fprintf(stderr, "\r%.0f s: height %" PRId64 ", %.2f%% above the bound (Ctrl-C keeps it)\033[K",
          elapsed, height, percent_above(height, lower_bound));
}

static void print_result(FILE *stream, const request *wanted, const berth_pack_result *result) {
  static const char *const verdicts[] = {"optimal", "fits", "cannot fit", "undecided"};
  fprintf(stream, "%s: ", verdicts[result->verdict]);
  if (result->reason[0]) fprintf(stream, "%s\n", result->reason);
  if (result->height < 0) return;
  fprintf(stream, "%sheight %" PRId64 ", lower bound %" PRId64,
          result->verdict >= BERTH_PACK_CANNOT_FIT ? "best " : "", result->height,
          result->lower_bound);
  if (result->height > result->lower_bound) {
    fprintf(stream, " (%.3g%% apart)", percent_above(result->height, result->lower_bound));
  }
  int64_t capacity = wanted->options.capacity;
  if (capacity) fprintf(stream, ", capacity %" PRId64, capacity > 0 ? capacity : 0);
  fputc('\n', stream);
  if (result->verdict == BERTH_PACK_UNDECIDED) {
    fputs("A higher --effort or a longer --time-limit may decide it.\n", stream);
  } else if (wanted->validate && result->verdict != BERTH_PACK_CANNOT_FIT) {
    fprintf(stderr, "Validation PASS, height %" PRId64 "\n", result->height);
  }
}

static cli_exit pack_table(request *wanted, const char *name, const berth_pack_table *table,
                           int64_t *offsets, cli_output outputs[2]) {
  cli_output *output = &outputs[0], *page = &outputs[1];
  if (wanted->output && !cli_output_open(wanted->output, output)) return CLI_UNUSABLE;
  if (wanted->html && !cli_output_open(wanted->html, page)) return CLI_UNUSABLE;
  cli_output summary = {
      .path = "the summary",
      .stream = output->stream == stdout || page->stream == stdout ? stderr : stdout};
  progress_line line = {.started = seconds_now()};
  berth_pack_options options = wanted->options;
  cli_cancel_on_interrupt(&options.search);
  options.search.context = &line;
  if (isatty(STDERR_FILENO)) options.progress = show_progress;

  berth_pack_result result;
  berth_error error;
  berth_status status =
      berth_pack(berth_pack_table_problem(table), &options, offsets, &result, &error);
  if (line.shown > 0) fputs("\r\033[K", stderr);
  if (status != BERTH_OK) return cli_report(name, status, &error);
  bool placed = result.verdict != BERTH_PACK_CANNOT_FIT;
  if (placed && wanted->html) {
    status = berth_pack_write_html(berth_pack_table_problem(table), offsets, &result, name, nullptr,
                                   cli_output_sink(page), &error);
    if (!cli_output_flush(page)) return CLI_UNUSABLE;
    if (status != BERTH_OK) return cli_report(page->path, status, &error);
  }
  if (placed && wanted->output) {
    /* The flush reports a write that failed. */
    berth_pack_table_write(table, offsets, cli_output_sink(output), nullptr);
    if (!cli_output_flush(output)) return CLI_UNUSABLE;
  }
  print_result(summary.stream, wanted, &result);
  if (!cli_output_flush(&summary) || (placed && !cli_output_commit(outputs, 2)))
    return CLI_UNUSABLE;
  return result.verdict == BERTH_PACK_CANNOT_FIT  ? CLI_NO
         : result.verdict == BERTH_PACK_UNDECIDED ? CLI_UNDECIDED
                                                  : CLI_DONE;
}

cli_exit cli_pack(int argc, char **argv) {
  request wanted = {};
  if (!parse_arguments(argc, argv, &wanted)) return CLI_UNUSABLE;
  if (wanted.help) {
    printf("%s%s%s", usage, cli_search_help, minimalloc_usage);
    return CLI_DONE;
  }
  const char *name = nullptr;
  berth_pack_table *table;
  cli_exit result = read_table(wanted.input, false, &name, &table);
  if (!table) return result;
  cli_output outputs[2] = {};
  int64_t *offsets = calloc((size_t)berth_pack_table_problem(table)->count + 1, sizeof *offsets);
  result =
      offsets ? pack_table(&wanted, name, table, offsets, outputs) : cli_complain("out of memory");
  cli_output_discard(&outputs[0]);
  cli_output_discard(&outputs[1]);
  free(offsets);
  berth_pack_table_destroy(table);
  return result;
}

cli_exit cli_check_packing(const char *path) {
  const char *name = nullptr;
  berth_pack_table *table;
  cli_exit result = read_table(path, true, &name, &table);
  if (!table) return result;
  const berth_pack_problem *problem = berth_pack_table_problem(table);
  berth_error error;
  int64_t height;
  berth_status status =
      berth_pack_check(problem, berth_pack_table_offsets(table), nullptr, &height, &error);
  if (status == BERTH_OK) printf("valid: %d buffers, height %" PRId64 "\n", problem->count, height);
  berth_pack_table_destroy(table);
  return status == BERTH_OK ? CLI_DONE : cli_report(name, status, &error);
}
