/* The state of a replay, and what one instruction does to it. */
#ifndef BERTH_VERIFY_MACHINE_H
#define BERTH_VERIFY_MACHINE_H

#include "hlo/shape.h"
#include "hlo/sharing.h"
#include "verify/memory.h"
#include "verify/replay.h"

/* One way in which the current instruction sees a symbol. */
typedef struct verify_read {
  int32_t symbol, operand, ordinal;
  int32_t previous; /* The same symbol's read before this one, or BERTH_NONE. */
} verify_read;

typedef struct verify_machine {
  const berth_module *module;
  const hlo_numbering *numbering;
  const berth_claim *claim;
  berth_arena *scratch;
  berth_error *error;
  verify_memory memory;
  hlo_sharing sharing;
  int32_t *held;  /* By slot: its symbol, or BERTH_NONE. */
  bool *writable; /* By allocation. */
  bool *running;  /* By 1 + region. */
  BERTH_VECTOR(verify_read) reads;
} verify_machine;

#define verify_fail(machine, instruction, ...) \
  hlo_fail((machine)->module, instruction, (machine)->error, BERTH_INVALID_PLAN, __VA_ARGS__)

static inline int32_t *verify_held(const verify_machine *machine, int32_t instruction) {
  return machine->held + hlo_first_slot(machine->numbering, instruction);
}

static inline int32_t verify_slot_count(const verify_machine *machine, int32_t instruction) {
  return hlo_node_count(machine->module, hlo_at(machine->module, instruction)->shape);
}

static inline verify_symbol *verify_symbol_at(const verify_machine *machine, int32_t symbol) {
  return &machine->memory.symbols.at[symbol];
}

static inline hlo_label verify_label(const verify_machine *machine, int32_t symbol) {
  const verify_symbol *at = verify_symbol_at(machine, symbol);
  return berth_hlo_label(machine->module, at->instruction, at->ordinal);
}

/* Marks a symbol as state of `carrier`, 1 + a region, unless a region around that carries it. */
static inline void verify_carry(verify_machine *machine, int32_t symbol, int32_t carrier) {
  verify_symbol *at = verify_symbol_at(machine, symbol);
  if (!machine->running[at->carrier]) at->carrier = carrier;
}

/* Both start at one byte, or one of them is empty. */
bool berth_verify_coincide(const verify_machine *machine, int32_t a, int32_t b);

/* Fails if the symbol has ended. `reader` is where to report it, and `when` completes the message.
 */
berth_status berth_verify_read(verify_machine *machine, int32_t reader, const char *when,
                               int32_t symbol);

/* Reads all of an instruction's operands, and remembers how, for the writes that follow. */
berth_status berth_verify_read_operands(verify_machine *machine, int32_t index);

/* Writes every slot of the instruction that holds no symbol yet, where the plan puts it. */
berth_status berth_verify_write_rest(verify_machine *machine, int32_t index);

/* A listed place of a forwarded slot must be where its symbol really is. */
berth_status berth_verify_listed(verify_machine *machine, int32_t index);

/* After the run: what cross-program prefetches rely on is there again for the next one. */
berth_status berth_verify_preloads(verify_machine *machine);

/* Every instruction follows those that it must. */
berth_status berth_verify_order(const verify_machine *machine);

#endif
