/* Writing files so that none is ever left half done. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

/* Those with a temporary file, for the signal handler. */
static cli_output *volatile open_outputs;

void cli_remove_temporaries() {
  for (cli_output *output = open_outputs; output; output = output->next_open) {
    unlink(output->temporary);
  }
}

/* Returns the mask to restore. */
static sigset_t hold_signals() {
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  return before;
}

static bool give_up(cli_output *output, int failure) {
  cli_complain("cannot write %s: %s", output->path, strerror(failure));
  cli_output_discard(output);
  return false;
}

/* The temporary file lies beside the target, so that renaming it is atomic. */
static bool open_temporary(cli_output *output, const struct stat *existing) {
  output->target = existing ? realpath(output->path, nullptr) : strdup(output->path);
  if (!output->target) return false;
  size_t size = strlen(output->target) + sizeof ".XXXXXX";
  char *name = malloc(size);
  if (!name) return false;
  snprintf(name, size, "%s.XXXXXX", output->target);
  sigset_t signals = hold_signals();
  int file = mkstemp(name);
  if (file >= 0) {
    output->temporary = name;
    output->next_open = open_outputs;
    open_outputs = output;
  }
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  if (file < 0) {
    free(name);
    return false;
  }
  mode_t mask = umask(0);
  umask(mask);
  fchmod(file, existing ? existing->st_mode & 0777 : 0666 & ~mask);
  output->stream = fdopen(file, "wb");
  return output->stream != nullptr;
}

bool cli_output_open(const char *path, cli_output *out) {
  *out = (cli_output){.path = path};
  struct stat info;
  if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
    out->path = "standard output";
    out->stream = stdout;
  } else if (stat(path, &info) != 0) {
    open_temporary(out, nullptr);
  } else if (S_ISREG(info.st_mode)) {
    if (access(path, W_OK) == 0) open_temporary(out, &info);
  } else {
    out->stream = fopen(path, "wb"); /* A pipe or a device cannot be replaced. */
  }
  return out->stream || give_up(out, errno);
}

static bool write_output(void *context, const char *data, size_t size) {
  cli_output *output = context;
  if (fwrite(data, 1, size, output->stream) != size) output->failure = errno;
  return !output->failure;
}

berth_sink cli_output_sink(cli_output *output) { return (berth_sink){write_output, output}; }

bool cli_output_flush(cli_output *output) {
  if (!output->failure && (fflush(output->stream) != 0 || ferror(output->stream)))
    output->failure = errno ? errno : EIO;
  return !output->failure || give_up(output, output->failure);
}

static void forget_temporary(cli_output *output) {
  cli_output *volatile *link = &open_outputs;
  while (*link && *link != output) link = &(*link)->next_open;
  if (*link) *link = output->next_open;
  free(output->temporary);
  free(output->target);
  output->temporary = output->target = nullptr;
}

static bool close_stream(cli_output *output) {
  FILE *stream = output->stream;
  output->stream = nullptr;
  return !stream || stream == stdout || fclose(stream) == 0;
}

bool cli_output_commit(cli_output *outputs, int count) {
  for (cli_output *output = outputs; output < outputs + count; output++) {
    if (output->stream && !cli_output_flush(output)) return false;
    if (!close_stream(output)) return give_up(output, errno);
  }
  sigset_t signals = hold_signals();
  bool renamed = true;
  for (cli_output *output = outputs; renamed && output < outputs + count; output++) {
    renamed = !output->temporary || rename(output->temporary, output->target) == 0 ||
              give_up(output, errno);
    forget_temporary(output);
  }
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  return renamed;
}

void cli_output_discard(cli_output *output) {
  close_stream(output);
  if (output->temporary) unlink(output->temporary);
  forget_temporary(output);
}
