#include "module_input.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Dumps of single passes have names such as `...after_fusion.before_x.txt`. */
static int is_optimized_module(const struct dirent *entry) {
  return fnmatch("*after_optimizations.txt", entry->d_name, 0) == 0 ||
         fnmatch("*after_optimizations.hlo", entry->d_name, 0) == 0;
}

static bool choose_module(const char *folder, cli_module *out) {
  struct dirent **entries;
  int count = scandir(folder, &entries, is_optimized_module, alphasort);
  if (count < 0) return !cli_complain("cannot read %s: %s", folder, strerror(errno));
  off_t largest = -1;
  for (int i = 0; i < count; i++) {
    char *path;
    struct stat info;
    if (asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                 entries[i]->d_name) < 0)
      path = nullptr;
    if (path && stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > largest) {
      largest = info.st_size;
      free(out->chosen);
      out->chosen = path;
    } else {
      free(path);
    }
    free(entries[i]);
  }
  free(entries);
  if (!out->chosen) {
    return !cli_complain(
        "%s has no *after_optimizations.txt; make one with XLA_FLAGS='--xla_dump_to=FOLDER "
        "--xla_dump_hlo_as_text'",
        folder);
  }
  cli_complain("using %s, the largest of %d optimized module%s", out->chosen, count,
               count == 1 ? "" : "s");
  return true;
}

cli_exit cli_module_open(const char *path, cli_module *out) {
  *out = (cli_module){};
  struct stat info;
  if (stat(path, &info) == 0 && S_ISDIR(info.st_mode) && !choose_module(path, out))
    return CLI_UNUSABLE;
  if (!cli_read(out->chosen ? out->chosen : path, &out->input)) return CLI_UNUSABLE;
  berth_error error;
  berth_status status =
      berth_module_parse(out->input.data, out->input.size, nullptr, &out->module, &error);
  return status == BERTH_OK ? CLI_DONE : cli_report(out->input.name, status, &error);
}

void cli_module_close(cli_module *module) {
  berth_module_destroy(module->module);
  cli_input_release(&module->input);
  free(module->chosen);
}
