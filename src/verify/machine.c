#include "verify/machine.h"

#include "hlo/in_place.h"

bool berth_verify_coincide(const verify_machine *machine, int32_t a, int32_t b) {
  const verify_symbol *x = verify_symbol_at(machine, a), *y = verify_symbol_at(machine, b);
  return x->begin == x->end || y->begin == y->end ||
         (x->allocation == y->allocation && x->begin == y->begin);
}

berth_status berth_verify_read(verify_machine *machine, int32_t reader, const char *when,
                               int32_t symbol) {
  const verify_symbol *read = verify_symbol_at(machine, symbol);
  if (read->killer == BERTH_NONE) return BERTH_OK;
  return verify_fail(
      machine, reader,
      "'%s' is needed %s '%.*s', but '%s' has overwritten it (allocation %d, bytes %" PRId64
      " to %" PRId64 ")",
      verify_label(machine, symbol).text, when, BERTH_SHOW(hlo_name(machine->module, reader)),
      verify_label(machine, read->killer).text, read->allocation, read->begin, read->end);
}

berth_status berth_verify_read_operands(verify_machine *machine, int32_t index) {
  const hlo_instruction *instruction = hlo_at(machine->module, index);
  for (int32_t k = 0; k < instruction->operand_count; k++) {
    int32_t operand = hlo_operand(machine->module, instruction, k);
    for (int32_t ordinal = 0; ordinal < verify_slot_count(machine, operand); ordinal++) {
      int32_t symbol = verify_held(machine, operand)[ordinal];
      BERTH_TRY(berth_verify_read(machine, index, "by", symbol));
      if (verify_symbol_at(machine, symbol)->arriving) {
        return verify_fail(machine, index, "'%.*s' reads '%s' before its done",
                           BERTH_SHOW(hlo_name(machine->module, index)),
                           verify_label(machine, symbol).text);
      }
      BERTH_PUSH(machine->scratch, machine->reads,
                 (verify_read){symbol, k, ordinal, verify_symbol_at(machine, symbol)->last_read});
      verify_symbol_at(machine, symbol)->last_read = machine->reads.count - 1;
    }
  }
  return BERTH_OK;
}

/* What is wrong with a listed place by itself, or null. */
static const char *fault_of_place(const verify_machine *machine, const hlo_instruction *instruction,
                                  const hlo_array *array, int64_t size, const berth_place *place) {
  const berth_claim *claim = machine->claim;
  if (place->allocation == BERTH_NONE)
    return claim->from_xla
               ? "has no place in the plan; is the dump cut short, or of another module?"
               : "has no place in the plan";
  const berth_allocation *allocation = &claim->allocations.at[place->allocation];
  if (place->size < size) return "has no room for its bytes";
  if (place->offset < 0 || place->size > allocation->size ||
      place->offset > allocation->size - place->size) {
    return "lies outside its allocation";
  }
  if (place->offset % claim->alignment ||
      (array && array->alignment && place->offset % array->alignment))
    return "is not aligned";
  int32_t space = array ? array->space : 0;
  if (allocation->memory_space != space && !(claim->from_xla && space == 0))
    return "is not in the memory space that its layout names";
  if (instruction->kind != HLO_PARAMETER && instruction->kind != HLO_CONSTANT) {
    return machine->writable[place->allocation] ? nullptr
                                                : "is written to an allocation that is read-only";
  }
  berth_allocation_kind kind =
      instruction->kind == HLO_CONSTANT ? BERTH_ALLOCATION_CONSTANT : BERTH_ALLOCATION_PARAMETER;
  return allocation->kind == kind && allocation->size == (claim->from_xla ? place->size : size)
             ? nullptr
             : "does not have an allocation of its own kind and size to itself";
}

static uint64_t hash_pointers(const verify_machine *machine, int32_t shape, const int32_t *held) {
  uint64_t hash = 0;
  for (int32_t k = 0; k < hlo_arity(machine->module, shape); k++) {
    const verify_symbol *element =
        verify_symbol_at(machine, held[hlo_element(machine->module, shape, k)]);
    bool empty = element->begin == element->end;
    hash = berth_random(&hash) + (empty ? 0 : (uint64_t)element->allocation + 1);
    hash = berth_random(&hash) + (empty ? 0 : (uint64_t)element->begin);
  }
  return berth_random(&hash) | 1;
}

/* An output may replace an operand only exactly, and only as the sharing rules allow for every way
 * in which the instruction sees it. */
static berth_status check_victim(verify_machine *machine, int32_t index, int32_t ordinal,
                                 int32_t written, int32_t victim) {
  const hlo_instruction *instruction = hlo_at(machine->module, index);
  verify_symbol *old = verify_symbol_at(machine, victim), *new = verify_symbol_at(machine, written);
  if (old->instruction == index || instruction->kind == HLO_PARAMETER ||
      instruction->kind == HLO_CONSTANT) {
    return verify_fail(machine, index, "'%s' overlaps '%s'", verify_label(machine, written).text,
                       verify_label(machine, victim).text);
  }
  for (int32_t at = old->last_read; at != BERTH_NONE; at = machine->reads.at[at].previous) {
    const verify_read *read = &machine->reads.at[at];
    berth_verdict verdict =
        berth_hlo_may_share(&machine->sharing, instruction, read->operand, read->ordinal, ordinal);
    bool forced = machine->running[old->carrier] || machine->claim->from_xla;
    bool allowed = verdict <= (forced ? BERTH_REUSE_MIXED_OUTPUTS : BERTH_REUSE_IS_COPY);
    if (old->begin != new->begin || !allowed) {
      return verify_fail(machine, index, "'%s' is written over its operand '%s', but %s",
                         verify_label(machine, written).text, verify_label(machine, victim).text,
                         allowed ? "at a shifted offset" : berth_verdict_text(verdict));
    }
  }
  if (old->begin == new->begin) verify_carry(machine, written, old->carrier);
  return BERTH_OK;
}

static berth_status write_slot(verify_machine *machine, int32_t index, int32_t ordinal) {
  const berth_module *module = machine->module;
  const hlo_instruction *instruction = hlo_at(module, index);
  int32_t shape = instruction->shape + ordinal, *held = verify_held(machine, index) + ordinal;
  const hlo_array *array = hlo_array_of(module, shape);
  const berth_place *place =
      &machine->claim->places[hlo_first_slot(machine->numbering, index) + ordinal];
  int64_t size = berth_hlo_size(module, shape, machine->claim->target);
  verify_symbol symbol = {.instruction = index, .ordinal = ordinal};
  if (size == 0) return berth_memory_write(&machine->memory, symbol, held);

  const char *fault = fault_of_place(machine, instruction, array, size, place);
  if (fault)
    return verify_fail(machine, index, "'%s' (%" PRId64 " bytes) %s",
                       berth_hlo_label(module, index, ordinal).text, size, fault);
  symbol.allocation = place->allocation;
  symbol.begin = place->offset;
  symbol.end = place->offset + place->size;
  if (!array) {
    /* Writing a table over an equal one changes nothing. */
    symbol.pointers = hash_pointers(machine, shape, held);
    *held = berth_memory_find(&machine->memory, symbol.allocation, symbol.begin, symbol.end);
    const verify_symbol *there = *held == BERTH_NONE ? nullptr : verify_symbol_at(machine, *held);
    if (there && there->pointers == symbol.pointers && there->begin == symbol.begin)
      return BERTH_OK;
  }
  BERTH_TRY(berth_memory_write(&machine->memory, symbol, held));
  for (int32_t i = 0; i < machine->memory.victims.count; i++) {
    BERTH_TRY(check_victim(machine, index, ordinal, *held, machine->memory.victims.at[i]));
  }
  return BERTH_OK;
}

static berth_status check_in_place(verify_machine *machine, int32_t index, int32_t ordinal) {
  const hlo_instruction *instruction = hlo_at(machine->module, index);
  hlo_alias pair;
  if (!berth_hlo_in_place(machine->module, machine->claim->target, instruction, ordinal, &pair))
    return BERTH_OK;
  int32_t updated =
      verify_held(machine, hlo_operand(machine->module, instruction, pair.operand))[pair.input];
  if (berth_verify_coincide(machine, verify_held(machine, index)[ordinal], updated))
    return BERTH_OK;
  return verify_fail(machine, index, "'%s' must update '%s' in place, but is placed elsewhere",
                     berth_hlo_label(machine->module, index, ordinal).text,
                     verify_label(machine, updated).text);
}

berth_status berth_verify_write_rest(verify_machine *machine, int32_t index) {
  /* Backwards, so that a table comes after its elements. */
  for (int32_t ordinal = verify_slot_count(machine, index) - 1; ordinal >= 0; ordinal--) {
    if (verify_held(machine, index)[ordinal] == BERTH_NONE)
      BERTH_TRY(write_slot(machine, index, ordinal));
    BERTH_TRY(check_in_place(machine, index, ordinal));
  }
  while (machine->reads.count) {
    verify_symbol_at(machine, machine->reads.at[--machine->reads.count].symbol)->last_read =
        BERTH_NONE;
  }
  return BERTH_OK;
}

berth_status berth_verify_listed(verify_machine *machine, int32_t index) {
  const berth_place *places = &machine->claim->places[hlo_first_slot(machine->numbering, index)];
  for (int32_t ordinal = 0; ordinal < verify_slot_count(machine, index); ordinal++) {
    int32_t held = verify_held(machine, index)[ordinal];
    const verify_symbol *symbol = verify_symbol_at(machine, held);
    const berth_place *place = &places[ordinal];
    if (place->allocation == BERTH_NONE || symbol->begin == symbol->end) continue;
    int64_t size = berth_hlo_size(machine->module, hlo_at(machine->module, index)->shape + ordinal,
                                  machine->claim->target);
    if (size == 0) continue; /* An empty view shows nothing, wherever it is. */
    if (place->allocation != symbol->allocation || place->offset != symbol->begin) {
      return verify_fail(machine, index, "'%s' is listed away from '%s', which it stands for",
                         berth_hlo_label(machine->module, index, ordinal).text,
                         verify_label(machine, held).text);
    }
    if (place->size < size ||
        place->size > machine->claim->allocations.at[place->allocation].size - place->offset) {
      return verify_fail(machine, index, "'%s' has %" PRId64 " bytes, but is listed with %" PRId64,
                         berth_hlo_label(machine->module, index, ordinal).text, size, place->size);
    }
  }
  return BERTH_OK;
}
