#include "report/summary.h"

#include <stdio.h>

#include "report/peak.h"

enum { LISTED = 5 };

static void put_bytes(berth_writer *writer, const char *label, int64_t bytes, const char *note) {
  berth_put_format(writer, "  %-14s %11s %16" PRId64 "%s%s\n", label, berth_format_size(bytes).text,
                   bytes, *note ? "  " : "", note);
}

static void put_share(berth_writer *writer, const char *label, int64_t bytes, int64_t whole,
                      const char *before, const char *after) {
  int tenths = bytes ? (int)((double)bytes * 1000 / (double)whole + 0.5) : 0;
  char note[80];
  snprintf(note, sizeof note, "%s%d.%d%%%s", before, tenths / 10, tenths % 10, after);
  put_bytes(writer, label, bytes, note);
}

static void put_table(const berth_planned *plan, berth_writer *writer) {
  berth_summary summary = berth_summarise(plan);
  put_bytes(writer, "arguments", summary.bytes[BERTH_ALLOCATION_PARAMETER],
            plan->module.donations.count ? "with the outputs donated to" : "");
  put_bytes(writer, "constants", summary.bytes[BERTH_ALLOCATION_CONSTANT], "");
  if (summary.bytes[BERTH_ALLOCATION_THREAD_LOCAL])
    put_bytes(writer, "thread-local", summary.bytes[BERTH_ALLOCATION_THREAD_LOCAL], "");
  put_bytes(writer, "outputs", summary.bytes[BERTH_ALLOCATION_OUTPUT], "");
  put_bytes(writer, "temp", summary.bytes[BERTH_ALLOCATION_TEMP], "");
  put_bytes(writer, "total", summary.total_bytes, "");
  berth_put(writer, "\n");
  put_bytes(writer, "working", summary.working_bytes, "outputs and temp");
  put_bytes(writer, "lower bound", summary.lower_bound_bytes, "for this order");
  put_share(writer, "fragmentation", summary.working_bytes - summary.lower_bound_bytes,
            summary.working_bytes, "", " of working");
  if (summary.any_order_bound_bytes < 0) return;
  put_bytes(writer, "any order", summary.any_order_bound_bytes, "a lower bound for every order");
  put_share(writer, "left to gain", summary.working_bytes - summary.any_order_bound_bytes,
            summary.working_bytes, "at most ",
            plan->schedule != BERTH_SCHEDULE_BEST &&
                    summary.any_order_bound_bytes < summary.working_bytes / 100 * 99
                ? "; try --schedule best"
                : "");
}

static berth_status put_spaces(const berth_planned *plan, berth_arena *scratch,
                               berth_writer *writer) {
  const berth_allocations *allocations = &plan->placement.allocations;
  BERTH_VECTOR(berth_keyed) others = {};
  for (int32_t i = 0; i < allocations->count; i++) {
    if (allocations->at[i].memory_space)
      BERTH_PUSH(scratch, others, (berth_keyed){allocations->at[i].memory_space, i});
  }
  BERTH_TRY(berth_sort(scratch, others.at, others.count));
  int64_t bytes = 0;
  for (int32_t i = 0; i < others.count; i++) {
    bytes += allocations->at[others.at[i].item].size;
    if (i + 1 < others.count && others.at[i + 1].key == others.at[i].key) continue;
    berth_put_format(writer, "Memory space %" PRId64 " holds %s of the total.\n", others.at[i].key,
                     berth_format_size(bytes).text);
    bytes = 0;
  }
  return BERTH_OK;
}

static berth_status put_copies(const berth_planned *plan, berth_arena *scratch,
                               berth_writer *writer) {
  int32_t count = plan->copies.count;
  if (count == 0) return BERTH_OK;
  berth_keyed *largest;
  BERTH_ALLOC(scratch, largest, count);
  for (int32_t i = 0; i < count; i++) {
    largest[i] = (berth_keyed){
        -berth_place_of(plan, hlo_first_slot(&plan->numbering, plan->copies.at[i].instruction))
             .size,
        i};
  }
  BERTH_TRY(berth_sort(scratch, largest, count));
  berth_put_format(writer, "Inserted %d %s%s:\n", count, count == 1 ? "copy" : "copies",
                   count > LISTED ? " (--json lists all); the largest" : "");
  for (int32_t i = 0; i < count && i < LISTED; i++) {
    const berth_inserted *copy = &plan->copies.at[largest[i].item];
    berth_put_format(writer, "  %.*s, %s: %s\n",
                     BERTH_SHOW(hlo_name(&plan->module, copy->instruction)),
                     berth_format_size(-largest[i].key).text, copy->reason);
  }
  return BERTH_OK;
}

static void put_unknown_opcodes(const berth_planned *plan, berth_writer *writer) {
  int32_t count = 0;
  berth_string first = {};
  for (int32_t step = 0; step < plan->numbering.instructions.count; step++) {
    const hlo_instruction *instruction =
        hlo_at(&plan->module, plan->numbering.instructions.at[step]);
    if (instruction->wrapped == HLO_UNKNOWN && count++ == 0)
      first = hlo_text(&plan->module, instruction->opcode);
  }
  if (count == 0) return;
  berth_put_format(writer,
                   "Warning: unknown opcode '%.*s' (%d such %s in all), taken to read every "
                   "operand and share nothing.\n",
                   BERTH_SHOW(first), count, count == 1 ? "instruction" : "instructions");
}

static void put_seconds(berth_writer *writer, const char *before, double seconds) {
  static const char *const units[] = {"s", "ms", "us", "ns"};
  int unit = 0;
  for (; seconds < 1 && unit + 1 < BERTH_COUNT(units); unit++) seconds *= 1000;
  berth_put(writer, before);
  berth_put_real(writer, seconds < 1e15 ? (double)(int64_t)(seconds * 100 + 0.5) / 100 : seconds);
  berth_put_format(writer, " %s", units[unit]);
}

static void put_times(const berth_planned *plan, berth_writer *writer) {
  if (plan->fast_memory.capacity) {
    berth_put_format(writer, "Fast memory of %s, with %d prefetches and %d evictions.\n",
                     berth_format_size(plan->fast_memory.capacity).text, plan->prefetch_count,
                     plan->eviction_count);
  }
  if (plan->clones.count)
    berth_put_format(writer, "Steps computed again: %d.\n", plan->clones.count);
  if (!plan->fast_memory.capacity && !plan->clones.count) return;
  put_seconds(writer, "Modelled time ", plan->modelled_seconds);
  put_seconds(writer, ", against ", plan->baseline_seconds);
  berth_put(writer, " without");
  if (plan->fast_memory.capacity)
    put_seconds(writer, "; the least possible is ", plan->lower_bound_seconds);
  berth_put(writer, ".\n");
}

static const char *order_name(const berth_planned *plan) {
  if (!plan->reordered) return "the given";
  return plan->schedule == BERTH_SCHEDULE_BEST         ? "a new"
         : plan->schedule == BERTH_SCHEDULE_POST_ORDER ? "post"
                                                       : berth_schedule_name(plan->schedule);
}

static berth_status put_limit(const berth_planned *plan, berth_arena *scratch,
                              berth_writer *writer) {
  berth_summary summary = berth_summarise(plan);
  if (plan->memory_limit == 0) return BERTH_OK;
  if (summary.fits) {
    berth_put_format(writer, "It fits in %s.\n", berth_format_size(plan->memory_limit).text);
    return BERTH_OK;
  }
  berth_put_format(writer,
                   "It does not fit: it needs %s (%" PRId64 " bytes), and the limit is %s (%" PRId64
                   ").\n",
                   berth_format_size(summary.total_bytes).text, summary.total_bytes,
                   berth_format_size(plan->memory_limit).text, plan->memory_limit);
  int64_t least = summary.total_bytes - summary.working_bytes + summary.any_order_bound_bytes;
  if (summary.any_order_bound_bytes >= 0 && least > plan->memory_limit) {
    berth_put_format(writer, "No order can: each needs at least %s.\n",
                     berth_format_size(least).text);
  } else {
    berth_put(writer, plan->schedule == BERTH_SCHEDULE_BEST
                          ? "More --effort might make it fit.\n"
                          : "Another order might: try --schedule best.\n");
  }
  return berth_write_peak(plan, LISTED, scratch, writer);
}

berth_status berth_write_summary(const berth_planned *plan, berth_arena *scratch,
                                 berth_writer *writer) {
  const berth_program *program = &plan->program;
  berth_string name = plan->module.name.count ? hlo_text(&plan->module, plan->module.name)
                                              : program->regions.at[0].name;
  berth_put_format(writer, "%.*s: %d %s in %s order, aligned to %d, verified\n", BERTH_SHOW(name),
                   program->steps.count, program->steps.count == 1 ? "step" : "steps",
                   order_name(plan), program->alignment);
  put_table(plan, writer);
  BERTH_TRY(put_spaces(plan, scratch, writer));
  put_times(plan, writer);
  BERTH_TRY(put_copies(plan, scratch, writer));
  put_unknown_opcodes(plan, writer);
  if (!plan->was_scheduled && !plan->module.built) {
    berth_put(writer,
              "The module is not scheduled, so probably not optimized: XLA's fusion will change "
              "these figures.\n");
  }
  return put_limit(plan, scratch, writer);
}
