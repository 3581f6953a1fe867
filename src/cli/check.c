/* berth check */
#include <inttypes.h>
#include <string.h>

#include "module_input.h"
#include "plan_options.h"

static const char usage[] =
    "Usage: berth check MODULE PLAN [options]\n"
    "       berth check SOLVED.csv\n"
    "\n"
    "Verifies a plan for an HLO module, or the offsets in a solved interval problem. PLAN is what\n"
    "'berth plan --json' wrote, or XLA's *-buffer-assignment.txt. Exits 1 if it is wrong.\n"
    "\n"
    "Options:\n"
    "  --target NAME        cpu, gpu or tpu (default: the one that the plan names)\n"
    "  --alignment SIZE     default: the plan's, or 16 for XLA's\n"
    "  --fast-memory SIZE   the capacity of memory space 1 (default: the plan's)\n"
    "\n"
    "Example:\n"
    "  berth check planned.hlo plan.json\n";

static cli_exit check_plan(const cli_module *module, const char *path,
                           const berth_check_options *options) {
  cli_input plan;
  if (!cli_read(path, &plan)) return CLI_UNUSABLE;
  berth_check_result result;
  berth_error error;
  berth_status status =
      berth_check_plan(module->module, plan.data, plan.size, options, &result, &error);
  cli_input_release(&plan);
  if (status != BERTH_OK)
    return cli_report(result.error_in_plan ? plan.name : module->input.name, status, &error);
  printf("valid: %" PRId64 " working bytes, %" PRId64 " in all\n", result.working_bytes,
         result.total_bytes);
  return CLI_DONE;
}

cli_exit cli_check(int argc, char **argv) {
  enum { TARGET = CLI_OWN_OPTIONS, ALIGNMENT, FAST_MEMORY };
  static const struct option known[] = {{"help", no_argument, nullptr, 'h'},
                                        {"target", required_argument, nullptr, TARGET},
                                        {"alignment", required_argument, nullptr, ALIGNMENT},
                                        {"fast-memory", required_argument, nullptr, FAST_MEMORY},
                                        {nullptr, 0, nullptr, 0}};
  berth_check_options options = {};
  for (int code; (code = cli_next_option(argc, argv, known)) != -1;) {
    if (code == 'h') {
      fputs(usage, stdout);
      return CLI_DONE;
    }
    bool valid = code == TARGET ? cli_parse_target(optarg, &options.target)
                 : code == FAST_MEMORY
                     ? cli_parse_size("--fast-memory", optarg, &options.fast_memory)
                     : code == ALIGNMENT && cli_parse_alignment(optarg, &options.alignment);
    if (!valid) return CLI_UNUSABLE;
  }
  char **paths = argv + optind;
  if (argc - optind == 1) return cli_check_packing(paths[0]);
  if (argc - optind != 2)
    return cli_complain(
        "check takes a module and its plan, or one solved CSV; see 'berth check --help'");
  if (!strcmp(paths[0], "-") && !strcmp(paths[1], "-"))
    return cli_complain("only one of the two can be standard input");
  cli_module module;
  cli_exit result = cli_module_open(paths[0], &module);
  if (result == CLI_DONE) result = check_plan(&module, paths[1], &options);
  cli_module_close(&module);
  return result;
}
