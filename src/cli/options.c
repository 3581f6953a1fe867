/* The values of options: sizes, times, numbers and names. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

typedef struct unit {
  const char *name;
  long double factor;
} unit;

/* A number that is not negative, times its unit. `units` ends with a null name. */
static bool parse_quantity(const char *text, const unit *units, long double *out) {
  if (strspn(text, "0123456789.") == 0 || strpbrk(text, "xX")) return false;
  char *end;
  long double number = strtold(text, &end);
  if (end == text) return false;
  end += strspn(end, " ");
  for (; units->name; units++) {
    if (strcasecmp(end, units->name) == 0) {
      *out = number * units->factor;
      return true;
    }
  }
  return false;
}

bool cli_parse_size(const char *option, const char *text, int64_t *out) {
  static const unit units[] = {{"", 1},          {"B", 1},         {"kB", 1e3L},
                               {"MB", 1e6L},     {"GB", 1e9L},     {"TB", 1e12L},
                               {"KiB", 0x1p10L}, {"MiB", 0x1p20L}, {"GiB", 0x1p30L},
                               {"TiB", 0x1p40L}, {nullptr, 0}};
  long double bytes;
  if (!parse_quantity(text, units, &bytes) || !(bytes < 0x1p63L)) {
    cli_complain("%s takes a size such as 4096, 64KiB, 1.5GiB or 16GB, not '%s'", option, text);
    return false;
  }
  /* Rounds down, but not for the error in a decimal fraction such as 1.1 (GB). */
  *out = (int64_t)(bytes + 1e-3L);
  return true;
}

bool cli_parse_seconds(const char *option, const char *text, double *out) {
  static const unit units[] = {{"", 1},   {"s", 1},    {"ms", 1e-3L}, {"us", 1e-6L},
                               {"m", 60}, {"min", 60}, {"h", 3600},   {nullptr, 0}};
  long double seconds;
  if (!parse_quantity(text, units, &seconds) || !(seconds > 1e-12L && seconds < 1e12L)) {
    cli_complain("%s takes a time above zero such as 2, 50ms or 1.5min, not '%s'", option, text);
    return false;
  }
  *out = (double)seconds;
  return true;
}

bool cli_parse_integer(const char *option, const char *text, int64_t least, int64_t most,
                       int64_t *out) {
  char *end;
  errno = 0;
  *out = strtoll(text, &end, 10);
  if (end != text && !*end && !errno && *out >= least && *out <= most) return true;
  cli_complain("%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", option, least,
               most, text);
  return false;
}

bool cli_parse_choice(const char *option, const char *text, const char *const *choices, int *out) {
  for (*out = 0; choices[*out]; ++*out) {
    if (strcasecmp(text, choices[*out]) == 0) return true;
  }
  fprintf(stderr, "berth: %s takes ", option);
  for (int i = 0; choices[i]; i++) {
    fprintf(stderr, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
  }
  fprintf(stderr, ", not '%s'\n", text);
  return false;
}

const char cli_search_help[] =
    "  --heap NAME          best (default), global-spatial, global-temporal, lazy-best-fit\n"
    "                       or decreasing-runs\n"
    "  --effort 0..3        0 is XLA's algorithms; 1 is the default; each level is about\n"
    "                       ten times the work\n"
    "  --time-limit TIME    search until then, or until provably done (2, 50ms)\n"
    "  --threads N          default: one for each core\n"
    "  --seed N             vary the search\n";

bool cli_parse_search_option(int code, const char *text, berth_heap_algorithm *heap,
                             berth_search_options *search) {
  static const char *const heaps[] = {"best",          "global-spatial",  "global-temporal",
                                      "lazy-best-fit", "decreasing-runs", nullptr};
  int64_t number;
  int choice;
  switch (code) {
    case CLI_HEAP:
      if (!cli_parse_choice("--heap", text, heaps, &choice)) return false;
      *heap = (berth_heap_algorithm)choice;
      return true;
    case CLI_EFFORT:
      if (!cli_parse_integer("--effort", text, 0, 3, &number)) return false;
      search->effort = (berth_effort)(BERTH_EFFORT_0 + number);
      return true;
    case CLI_TIME_LIMIT:
      return cli_parse_seconds("--time-limit", text, &search->time_limit);
    case CLI_THREADS:
      if (!cli_parse_integer("--threads", text, 0, 4096, &number)) return false;
      search->threads = (int)number;
      return true;
    case CLI_SEED:
      if (!cli_parse_integer("--seed", text, 0, INT64_MAX, &number)) return false;
      search->seed = (uint64_t)number;
      return true;
    default:
      return false;
  }
}

int cli_next_option(int argc, char **argv, const struct option *options) {
  opterr = 0;
  int code = getopt_long(argc, argv, ":h", options, nullptr);
  if (code == ':') {
    cli_complain("%s needs a value", argv[optind - 1]);
  } else if (code == '?' && optopt > 0 && optopt < CLI_HEAP) {
    cli_complain("unknown option '-%c'; see 'berth %s --help'", optopt, argv[0]);
  } else if (code == '?') {
    cli_complain("unknown or misused option '%s'; see 'berth %s --help'", argv[optind - 1],
                 argv[0]);
  }
  return code == ':' ? '?' : code;
}
