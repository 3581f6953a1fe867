/* The berth command: chooses a subcommand. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "cli.h"

static const char usage[] =
    "berth plans the memory of ML programs.\n"
    "\n"
    "Usage:\n"
    "  berth plan MODULE [options]       plan an HLO module, or an --xla_dump_to folder\n"
    "  berth pack PROBLEM.csv [options]  place buffers whose lifetimes are given\n"
    "  berth check INPUT [PLAN]          verify a plan, XLA's assignment or a solved CSV\n"
    "  berth explain MODULE [options]    what is live at the peak, why, and what would help\n"
    "  berth diff BEFORE AFTER           compare two modules or two plans\n"
    "  berth COMMAND --help              list a command's options\n"
    "  berth --version\n"
    "\n"
    "Examples:\n"
    "  XLA_FLAGS='--xla_dump_to=dump --xla_dump_hlo_as_text' python train.py\n"
    "  berth explain dump --html memory.html\n"
    "  berth plan dump --schedule best --json plan.json\n"
    "\n"
    "Exit status: 0 done, 1 the answer is no, 2 unusable input or output, 3 undecided.\n";

static cli_exit dispatch(int argc, char **argv) {
  if (argc < 2) {
    fputs(usage, stderr);
    return CLI_UNUSABLE;
  }
  const char *command = argv[1];
  if (!strcmp(command, "plan")) return cli_plan(argc - 1, argv + 1);
  if (!strcmp(command, "check")) return cli_check(argc - 1, argv + 1);
  if (!strcmp(command, "pack")) return cli_pack(argc - 1, argv + 1);
  if (!strcmp(command, "explain")) return cli_explain(argc - 1, argv + 1);
  if (!strcmp(command, "diff")) return cli_diff(argc - 1, argv + 1);
  if (!strcmp(command, "--help") || !strcmp(command, "-h") || !strcmp(command, "help")) {
    fputs(usage, stdout);
    return CLI_DONE;
  }
  if (!strcmp(command, "--version")) {
    puts("berth " BERTH_VERSION);
    return CLI_DONE;
  }
  return cli_complain("unknown command '%s'; see 'berth --help'", command);
}

/* An output file would take a closed stream's number, and get what is printed. Its stand-in is open
 * in the wrong direction, so that using it still fails. */
static void fill_closed_streams() {
  for (int stream = 0; stream < 3; stream++) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream ? O_RDONLY : O_WRONLY);
  }
}

int main(int argc, char **argv) {
  fill_closed_streams();
  cli_catch_signals();
  cli_exit result = dispatch(argc, argv);
  if ((fflush(stdout) != 0 || ferror(stdout)) && result != CLI_UNUSABLE) {
    result = cli_complain("cannot write standard output: %s", strerror(errno));
  }
  cli_die_if_interrupted();
  return (int)result;
}
