/* The limits of the fast memory: its capacity, and the copies that are in flight. */
#include "verify/machine.h"

typedef struct watcher {
  verify_machine *machine;
  int32_t *serial;      /* By step: 1 + its number among the starts of prefetches. */
  berth_indices starts; /* The instructions of those starts. */
  int32_t flying[2];
  /* Starts with no other instruction between them count as simultaneous, and so do dones. */
  int32_t moment;
  BERTH_VECTOR(berth_range) flights; /* By prefetch: its first moment, and its last. */
} watcher;

static bool is_prefetch(const berth_module *module, const hlo_instruction *start) {
  const hlo_array *copy = hlo_array_of(module, start->shape + 1);
  return copy && copy->space == BERTH_FAST_SPACE;
}

/* Recursion is as deep as calls nest, which the parser limits. */
static berth_status watch(watcher *state, int32_t computation) {
  verify_machine *machine = state->machine;
  const berth_module *module = machine->module;
  const hlo_numbering *numbering = machine->numbering;
  const berth_fast_memory *limits = &machine->claim->fast_memory;
  int32_t region = numbering->region[computation];
  for (int32_t at = numbering->first_step[region]; at < numbering->first_step[region + 1]; at++) {
    int32_t step = machine->claim->order ? machine->claim->order[at] : at,
            index = numbering->instructions.at[step];
    const hlo_instruction *instruction = hlo_at(module, index);
    for (int32_t k = 0; k < instruction->callee_count && hlo_is_control_flow(instruction); k++)
      BERTH_TRY(watch(state, hlo_callee(module, instruction, k)));
    if (instruction->kind == HLO_COPY_START) {
      bool prefetch = is_prefetch(module, instruction);
      if (++state->flying[prefetch] > limits->copy_limit && limits->limit_copies) {
        return verify_fail(machine, index, "'%.*s' makes %d %s in flight, but the limit is %d",
                           BERTH_SHOW(hlo_name(module, index)), state->flying[prefetch],
                           prefetch ? "prefetches" : "evictions", limits->copy_limit);
      }
      if (!prefetch) continue;
      BERTH_PUSH(machine->scratch, state->starts, index);
      BERTH_PUSH(machine->scratch, state->flights, (berth_range){state->moment, INT32_MAX});
      state->serial[step] = state->starts.count;
    } else if (instruction->kind == HLO_COPY_DONE &&
               hlo_at(module, hlo_operand(module, instruction, 0))->kind == HLO_COPY_START) {
      int32_t serial = state->serial[numbering->step[hlo_operand(module, instruction, 0)]];
      state->flying[serial > 0]--;
      if (serial) state->flights.at[serial - 1].count = state->moment;
    } else {
      state->moment++;
    }
  }
  return BERTH_OK;
}

static berth_status check_nesting(const watcher *state) {
  const berth_range *flights = state->flights.at;
  /* `outer` ends last of those that started at an earlier moment. */
  for (int32_t inner = 0, earlier = 0, outer = BERTH_NONE; inner < state->flights.count; inner++) {
    for (; flights[earlier].first < flights[inner].first; earlier++) {
      if (outer == BERTH_NONE || flights[earlier].count > flights[outer].count) outer = earlier;
    }
    if (outer == BERTH_NONE || flights[outer].count <= flights[inner].count) continue;
    const berth_module *module = state->machine->module;
    return verify_fail(state->machine, state->starts.at[inner],
                       "the prefetch '%.*s' lies strictly inside '%.*s'",
                       BERTH_SHOW(hlo_name(module, state->starts.at[inner])),
                       BERTH_SHOW(hlo_name(module, state->starts.at[outer])));
  }
  return BERTH_OK;
}

berth_status berth_verify_fast_memory(const berth_module *module, const hlo_numbering *numbering,
                                      const berth_claim *claim, berth_arena *scratch,
                                      berth_error *error) {
  verify_machine *machine = &(verify_machine){
      .module = module, .numbering = numbering, .claim = claim, .scratch = scratch, .error = error};
  int64_t used = berth_fast_bytes(&claim->allocations);
  if (claim->fast_memory.capacity && used > claim->fast_memory.capacity) {
    return berth_fail(machine->error, BERTH_INVALID_PLAN,
                      "the plan puts %" PRId64 " bytes in a fast memory of %" PRId64, used,
                      claim->fast_memory.capacity);
  }
  if (!claim->fast_memory.limit_copies && !claim->fast_memory.ordered_copies) return BERTH_OK;
  watcher state = {.machine = machine};
  BERTH_ALLOC(machine->scratch, state.serial, machine->numbering->instructions.count);
  BERTH_RESERVE(machine->scratch, state.flights, 0);
  BERTH_TRY(watch(&state, machine->module->entry));
  return claim->fast_memory.ordered_copies ? check_nesting(&state) : BERTH_OK;
}
