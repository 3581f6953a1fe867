/* A cross-program prefetch copies nothing after the first run. So nothing may be written to its
 * bytes before it, and the last thing written there must be the same data. */
#include "hlo/forwarding.h"
#include "verify/machine.h"

/* The symbols that are written to one such place first and last. */
typedef struct tenancy {
  int32_t preloaded, last;
} tenancy;

/* What the symbol is an asynchronous copy of, or BERTH_NONE. */
static int32_t source_of(const verify_machine *machine, const verify_symbol *symbol) {
  const hlo_instruction *writer = hlo_at(machine->module, symbol->instruction);
  if (writer->kind != HLO_COPY_START || symbol->ordinal != 1) return BERTH_NONE;
  return *verify_held(machine, hlo_operand(machine->module, writer, 0));
}

static bool is_preloaded(const verify_machine *machine, const verify_symbol *symbol) {
  const hlo_instruction *writer = hlo_at(machine->module, symbol->instruction);
  return symbol->begin < symbol->end && symbol->ordinal == 1 &&
         berth_hlo_preloads(machine->module, writer);
}

static berth_status refuse(const verify_machine *machine, int32_t preloaded, int32_t other) {
  return verify_fail(machine, verify_symbol_at(machine, preloaded)->instruction,
                     "'%s' must stay from one run to the next, but '%s' overwrites it",
                     verify_label(machine, preloaded).text, verify_label(machine, other).text);
}

berth_status berth_verify_preloads(verify_machine *machine) {
  verify_memory kept;
  BERTH_VECTOR(tenancy) writers = {}; /* By symbol of `kept`. */
  BERTH_TRY(berth_memory_init(&kept, machine->claim->allocations.count, machine->scratch));
  for (int32_t index = 0, place; index < machine->memory.symbols.count; index++) {
    if (!is_preloaded(machine, verify_symbol_at(machine, index))) continue;
    BERTH_TRY(berth_memory_write(&kept, *verify_symbol_at(machine, index), &place));
    BERTH_PUSH(machine->scratch, writers, (tenancy){index, index});
    if (kept.victims.count) return refuse(machine, writers.at[kept.victims.at[0]].preloaded, index);
  }
  for (int32_t index = 0; writers.count && index < machine->memory.symbols.count; index++) {
    const verify_symbol *symbol = verify_symbol_at(machine, index);
    /* A conditional only names again what one of its branches wrote or left there. */
    if (hlo_at(machine->module, symbol->instruction)->kind == HLO_CONDITIONAL) continue;
    for (int64_t from = symbol->begin; from < symbol->end;) {
      int32_t place = berth_memory_find(&kept, symbol->allocation, from, symbol->end);
      if (place == BERTH_NONE) break;
      if (index < writers.at[place].preloaded)
        return refuse(machine, writers.at[place].preloaded, index);
      writers.at[place].last = index;
      from = kept.symbols.at[place].end;
    }
  }
  for (int32_t place = 0; place < writers.count; place++) {
    const verify_symbol *first = &kept.symbols.at[place],
                        *last = verify_symbol_at(machine, writers.at[place].last);
    if (last->begin != first->begin || last->end != first->end ||
        source_of(machine, last) != source_of(machine, first))
      return refuse(machine, writers.at[place].preloaded, writers.at[place].last);
  }
  return BERTH_OK;
}
