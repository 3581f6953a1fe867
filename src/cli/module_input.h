/* Opening the module that a command names. */
#ifndef BERTH_CLI_MODULE_INPUT_H
#define BERTH_CLI_MODULE_INPUT_H

#include "cli.h"

typedef struct cli_module {
  cli_input input;
  char *chosen; /* The path of the file, if a folder was named. */
  berth_module *module;
} cli_module;

/* A folder stands for the largest optimized module that XLA dumped there. Close it even on failure.
 */
cli_exit cli_module_open(const char *path, cli_module *out);
void cli_module_close(cli_module *module);

#endif
