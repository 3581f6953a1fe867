#include "plan_options.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

const char cli_plan_help[] =
    "  --target NAME        cpu, gpu or tpu: sharing rules, size rules, alignment and rates\n"
    "                       (default: the CPU's sharing, 64 bytes, tiles honoured)\n"
    "  --alignment SIZE     a power of two\n"
    "  --schedule NAME      keep, best, or XLA's list, dfs, post-order or bfs\n"
    "                       (default: keep for a scheduled module, otherwise best)\n"
    "  --memory-limit SIZE  exit 1 unless the total fits; with best, stop once it does\n"
    "                       and stay near the given order\n"
    "  --recompute PERCENT  compute values again, for at most this much more modelled time;\n"
    "                       implies --schedule best\n";

const char cli_fast_memory_help[] =
    "\n"
    "The time model and fast memory:\n"
    "  --flops X, --bandwidth X, --fast-bandwidth X\n"
    "                       operations and bytes per second, such as 2e14\n"
    "  --fast-memory SIZE   fill memory space 1, which has this capacity\n"
    "  --tiering NAME       search (default), or greedy for XLA's algorithm\n"
    "  --copy-limit N       at most N copies in flight in each direction\n"
    "  --copy-test NAME     bandwidth (default), or ordering: no prefetch inside another\n"
    "  --cross-program-prefetch\n"
    "                       keep one weight in fast memory between runs\n"
    "  --picker NAME        for greedy: cost (default) or count\n"
    "  --overlap MIN,PREFERRED,MAX\n"
    "                       for greedy: the picker's bounds (cost: 0.8,1.5,10; count: 2,2,10)\n"
    "  --no-repacking       for greedy\n";

bool cli_parse_target(const char *text, berth_target *out) {
  const char *names[BERTH_TARGET_TPU + 2];
  for (int target = 0; target <= BERTH_TARGET_TPU + 1; target++)
    names[target] = berth_target_name((berth_target)target);
  int choice;
  if (!cli_parse_choice("--target", text, names, &choice)) return false;
  *out = (berth_target)choice;
  return true;
}

bool cli_parse_alignment(const char *text, int64_t *out) {
  if (!cli_parse_size("--alignment", text, out)) return false;
  if (*out > 0 && *out <= 1 << 30 && (*out & (*out - 1)) == 0) return true;
  return !cli_complain("--alignment takes a power of two up to 1GiB, not '%s'", text);
}

static bool parse_schedule(const char *text, berth_schedule *out) {
  const char *names[BERTH_SCHEDULE_BFS + 1];
  for (int i = 0; i <= BERTH_SCHEDULE_BFS; i++)
    names[i] = berth_schedule_name((berth_schedule)(BERTH_SCHEDULE_KEEP + i));
  int choice;
  if (!cli_parse_choice("--schedule", text, names, &choice)) return false;
  *out = (berth_schedule)(BERTH_SCHEDULE_KEEP + choice);
  return true;
}

static bool parse_positive_size(const char *option, const char *text, int64_t *out) {
  return cli_parse_size(option, text, out) &&
         (*out > 0 || !cli_complain("%s takes a size above zero", option));
}

/* Reads a number that is not negative. Returns what follows it, or null. */
static const char *scan_real(const char *text, double *out) {
  char *end;
  *out = strtod(text, &end);
  return end != text && *out >= 0 && *out <= 1e30 ? end : nullptr;
}

static bool parse_rate(const char *option, const char *text, double *out) {
  const char *rest = scan_real(text, out);
  return (rest && !*rest && *out >= 1e-9) ||
         !cli_complain("%s takes a rate above zero such as 8e11, not '%s'", option, text);
}

static bool parse_percent(const char *text, double *out) {
  const char *rest = scan_real(text, out);
  if (!rest || (*rest && strcmp(rest, "%") != 0))
    return !cli_complain("--recompute takes a percentage such as 35, not '%s'", text);
  /* To the library, 0 means that the option was not given. */
  if (*out == 0) *out = DBL_MIN;
  return true;
}

static bool parse_overlap(const char *text, berth_fast_memory *out) {
  const char *rest = scan_real(text, &out->least_overlap);
  rest = rest && *rest == ',' ? scan_real(rest + 1, &out->preferred_overlap) : nullptr;
  rest = rest && *rest == ',' ? scan_real(rest + 1, &out->most_overlap) : nullptr;
  return (rest && !*rest) ||
         !cli_complain("--overlap takes three numbers such as 0.8,1.5,10, not '%s'", text);
}

static bool parse_either(const char *option, const char *text, const char *first,
                         const char *second, bool *out_second) {
  int choice;
  bool valid =
      cli_parse_choice(option, text, (const char *const[]){first, second, nullptr}, &choice);
  *out_second = choice == 1;
  return valid;
}

static bool parse_fast_memory_option(int code, const char *text, berth_fast_memory *out) {
  bool second, valid;
  int64_t limit;
  switch (code) {
    case CLI_FAST_MEMORY:
      return parse_positive_size("--fast-memory", text, &out->capacity);
    case CLI_TIERING:
      valid = parse_either("--tiering", text, "search", "greedy", &second);
      out->tiering = second ? BERTH_TIERING_GREEDY : BERTH_TIERING_SEARCH;
      return valid;
    case CLI_PICKER:
      valid = parse_either("--picker", text, "cost", "count", &second);
      out->picker = second ? BERTH_PICKER_COUNT : BERTH_PICKER_COST;
      return valid;
    case CLI_OVERLAP:
      return parse_overlap(text, out);
    case CLI_COPY_LIMIT:
      out->limit_copies = cli_parse_integer("--copy-limit", text, 0, INT32_MAX, &limit);
      out->copy_limit = (int32_t)limit;
      return out->limit_copies;
    case CLI_COPY_TEST:
      return parse_either("--copy-test", text, "bandwidth", "ordering", &out->ordered_copies);
    case CLI_NO_REPACKING:
      return out->no_repacking = true;
    default:
      return out->cross_program_prefetch = true;
  }
}

bool cli_parse_plan_option(int code, const char *text, berth_plan_options *out) {
  switch (code) {
    case CLI_TARGET:
      return cli_parse_target(text, &out->target);
    case CLI_ALIGNMENT:
      return cli_parse_alignment(text, &out->alignment);
    case CLI_SCHEDULE:
      return parse_schedule(text, &out->schedule);
    case CLI_MEMORY_LIMIT:
      return parse_positive_size("--memory-limit", text, &out->memory_limit);
    case CLI_RECOMPUTE:
      return parse_percent(text, &out->recompute_percent);
    case CLI_FLOPS:
      return parse_rate("--flops", text, &out->machine.flops);
    case CLI_BANDWIDTH:
      return parse_rate("--bandwidth", text, &out->machine.bandwidth);
    case CLI_FAST_BANDWIDTH:
      return parse_rate("--fast-bandwidth", text, &out->machine.fast_bandwidth);
    default:
      if (code >= CLI_FAST_MEMORY) return parse_fast_memory_option(code, text, &out->fast_memory);
      return cli_parse_search_option(code, text, &out->heap, &out->search);
  }
}
