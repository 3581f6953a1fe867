/* What the commands share. The command line uses only the public header. */
#ifndef BERTH_CLI_CLI_H
#define BERTH_CLI_CLI_H

#include <getopt.h>
#include <stdio.h>

#include "berth.h"

typedef enum cli_exit { CLI_DONE, CLI_NO, CLI_UNUSABLE, CLI_UNDECIDED } cli_exit;

/* Each gets the arguments from its own name on. */
cli_exit cli_plan(int argc, char **argv);
cli_exit cli_pack(int argc, char **argv);
cli_exit cli_check(int argc, char **argv);
cli_exit cli_explain(int argc, char **argv);
cli_exit cli_diff(int argc, char **argv);

/* Checks a solved interval problem. */
cli_exit cli_check_packing(const char *path);

/* ---- messages.c ---- */

/* Prints "berth: MESSAGE" on standard error, and returns CLI_UNUSABLE. */
[[gnu::format(printf, 1, 2)]] cli_exit cli_complain(const char *format, ...);

/* Prints a failure of the library, with its place in `path`, and returns its exit status. */
cli_exit cli_report(const char *path, berth_status status, const berth_error *error);

/* ---- options.c: each parser complains about `option` and returns false on bad text ---- */

bool cli_parse_size(const char *option, const char *text, int64_t *out);
bool cli_parse_seconds(const char *option, const char *text, double *out);
bool cli_parse_integer(const char *option, const char *text, int64_t least, int64_t most,
                       int64_t *out);

/* `choices` ends with null. */
bool cli_parse_choice(const char *option, const char *text, const char *const *choices, int *out);

/* The codes of the options that `plan` and `pack` share. A command's own follow CLI_OWN_OPTIONS. */
enum { CLI_HEAP = 256, CLI_EFFORT, CLI_TIME_LIMIT, CLI_THREADS, CLI_SEED, CLI_OWN_OPTIONS };

// clang-format off
#define CLI_SEARCH_OPTIONS                                  \
  {"heap", required_argument, nullptr, CLI_HEAP},              \
  {"effort", required_argument, nullptr, CLI_EFFORT},          \
  {"time-limit", required_argument, nullptr, CLI_TIME_LIMIT},  \
  {"threads", required_argument, nullptr, CLI_THREADS},        \
  {"seed", required_argument, nullptr, CLI_SEED}
// clang-format on

extern const char cli_search_help[];

bool cli_parse_search_option(int code, const char *text, berth_heap_algorithm *heap,
                             berth_search_options *search);

/* getopt_long, with -h as the only short option. It complains before it returns '?'. */
int cli_next_option(int argc, char **argv, const struct option *options);

/* ---- signals.c ---- */

void cli_catch_signals();

/* Makes the first Ctrl-C cancel the search, and a second one end the process. */
void cli_cancel_on_interrupt(berth_search_options *search);

/* After such a Ctrl-C, ends the process by it, so that a script stops too. */
void cli_die_if_interrupted();

/* ---- input.c and output.c: "-" is the standard stream; each complains before it fails ---- */

typedef struct cli_input {
  const char *name; /* For messages. */
  char *data;       /* A zero byte follows it. */
  size_t size;
} cli_input;

bool cli_read(const char *path, cli_input *out);
void cli_input_release(cli_input *input);

/* A file appears, whole, only when it is committed. */
typedef struct cli_output {
  const char *path;
  char *target, *temporary;
  FILE *stream;
  int failure; /* An errno. */
  struct cli_output *next_open;
} cli_output;

/* `out` must stay where it is until it is committed or discarded. */
bool cli_output_open(const char *path, cli_output *out);
berth_sink cli_output_sink(cli_output *output);

/* Flushes, and reports any write that failed. */
bool cli_output_flush(cli_output *output);

/* No file appears unless all are whole. Zeroed outputs are skipped. */
bool cli_output_commit(cli_output *outputs, int count);

/* Does nothing to a zeroed or committed output. */
void cli_output_discard(cli_output *output);

/* Of all open outputs. A signal handler may call it. */
void cli_remove_temporaries();

#endif
