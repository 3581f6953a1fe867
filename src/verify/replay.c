/* Control flow and forwarding. Each instruction is replayed once.
 *
 * One trip through a loop proves all of them: it overwrites the same bytes as any other trip, and
 * it must end with the whole state intact and where it began. Every branch starts from the same
 * memory, and what any of them overwrites is lost afterwards. */
#include "hlo/forwarding.h"
#include "hlo/in_place.h"
#include "verify/machine.h"

/* Work between a start and its done. */
typedef struct flight {
  berth_range symbols; /* Written by it. */
  berth_range guarded; /* In `guarded`: those of them that must last until the done. */
} flight;

typedef struct replay {
  verify_machine machine;
  BERTH_VECTOR(flight) flights;
  int32_t *flight_of; /* By step: 1 + the flight that a start or an update belongs to. */
  berth_indices guarded;
  berth_indices revived; /* A stack of what the open branches have overwritten. */
} replay;

static berth_status run(replay *state, int32_t computation);

static void pass_on(int32_t *to, const int32_t *from, int32_t count) {
  for (int32_t i = 0; i < count; i++) to[i] = from[i];
}

/* Pairs the arrays of two shapes in order, from *next of the first, and leaves the tables out. */
static void pass_arrays(const verify_machine *machine, int32_t to, int32_t *next, int32_t end,
                        int32_t from, int32_t ordinal) {
  const berth_module *module = machine->module;
  int32_t to_shape = hlo_at(module, to)->shape, from_shape = hlo_at(module, from)->shape;
  for (int32_t last = ordinal + hlo_node_count(module, from_shape + ordinal); ordinal < last;
       ordinal++) {
    if (!hlo_array_of(module, from_shape + ordinal)) continue;
    while (*next < end && !hlo_array_of(module, to_shape + *next)) ++*next;
    if (*next < end) verify_held(machine, to)[(*next)++] = verify_held(machine, from)[ordinal];
  }
}

static berth_status read_all(verify_machine *machine, int32_t reader, const char *when,
                             int32_t holder) {
  for (int32_t ordinal = 0; ordinal < verify_slot_count(machine, holder); ordinal++) {
    BERTH_TRY(berth_verify_read(machine, reader, when, verify_held(machine, holder)[ordinal]));
  }
  return BERTH_OK;
}

/* Runs callee k on `count` operands from `first`. */
static berth_status call(replay *state, const hlo_instruction *caller, int32_t k, int32_t first,
                         int32_t count) {
  verify_machine *machine = &state->machine;
  const berth_module *module = machine->module;
  for (int32_t number = 0; number < count; number++) {
    int32_t operand = hlo_operand(module, caller, first + number),
            slots = verify_slot_count(machine, operand);
    const int32_t *argument = verify_held(machine, operand);
    pass_on(verify_held(machine, hlo_parameter(module, hlo_body(module, caller, k), number)),
            argument, slots);
    for (int32_t i = 0; i < slots && caller->kind != HLO_CALL; i++)
      verify_carry(machine, argument[i],
                   machine->numbering->region[hlo_callee(module, caller, k)] + 1);
  }
  return run(state, hlo_callee(module, caller, k));
}

static berth_status check_coincide(verify_machine *machine, int32_t merge, int32_t first,
                                   int32_t second) {
  for (int32_t ordinal = 0; ordinal < verify_slot_count(machine, merge); ordinal++) {
    int32_t a = verify_held(machine, first)[ordinal], b = verify_held(machine, second)[ordinal];
    verify_carry(machine, b, verify_symbol_at(machine, a)->carrier);
    verify_carry(machine, a, verify_symbol_at(machine, b)->carrier);
    if (berth_verify_coincide(machine, a, b)) continue;
    return verify_fail(machine, merge, "'%s' and '%s' must be in one place, since both become '%s'",
                       verify_label(machine, a).text, verify_label(machine, b).text,
                       berth_hlo_label(machine->module, merge, ordinal).text);
  }
  return BERTH_OK;
}

static berth_status run_loop(replay *state, int32_t index) {
  verify_machine *machine = &state->machine;
  const hlo_instruction *loop = hlo_at(machine->module, index);
  int32_t initial = hlo_operand(machine->module, loop, 0),
          next = hlo_body(machine->module, loop, 1)->root;
  BERTH_TRY(call(state, loop, 0, 0, 1));
  BERTH_TRY(
      read_all(machine, index, "after the condition of", hlo_body(machine->module, loop, 0)->root));
  BERTH_TRY(read_all(machine, index, "after the condition of", initial));
  BERTH_TRY(call(state, loop, 1, 0, 1));
  BERTH_TRY(read_all(machine, index, "after the body of", next));
  pass_on(verify_held(machine, index), verify_held(machine, next),
          verify_slot_count(machine, index));
  return check_coincide(machine, index, initial, next);
}

/* A result that every branch takes from outside stays what it was; any other is written anew. */
static berth_status merge_results(verify_machine *machine, int32_t index, int32_t older) {
  const berth_module *module = machine->module;
  const hlo_instruction *choice = hlo_at(module, index);
  int32_t first_merged = machine->memory.symbols.count;
  for (int32_t ordinal = 0; ordinal < verify_slot_count(machine, index); ordinal++) {
    int32_t *result = verify_held(machine, index) + ordinal;
    *result = verify_held(machine, hlo_body(module, choice, 0)->root)[ordinal];
    verify_symbol merged = *verify_symbol_at(machine, *result);
    bool kept = *result < older;
    for (int32_t k = 1; k < choice->callee_count; k++) {
      int32_t other = verify_held(machine, hlo_body(module, choice, k)->root)[ordinal];
      kept &= other == *result;
      if (merged.begin < merged.end)
        merged.end = berth_min(merged.end, verify_symbol_at(machine, other)->end);
    }
    if (kept || merged.begin >= merged.end) continue;
    /* Two results in one place were one symbol in every branch, and an equal table may be there. */
    *result = berth_memory_find(&machine->memory, merged.allocation, merged.begin, merged.end);
    const verify_symbol *there =
        *result == BERTH_NONE ? nullptr : verify_symbol_at(machine, *result);
    if (there && there->begin == merged.begin &&
        (*result >= first_merged || (merged.pointers && there->pointers == merged.pointers)))
      continue;
    merged.instruction = index;
    merged.ordinal = ordinal;
    BERTH_TRY(berth_memory_write(&machine->memory, merged, result));
  }
  return BERTH_OK;
}

static berth_status run_branches(replay *state, int32_t index) {
  verify_machine *machine = &state->machine;
  verify_memory *memory = &machine->memory;
  const hlo_instruction *choice = hlo_at(machine->module, index);
  int32_t older = memory->symbols.count, mark = memory->journal.count, base = state->revived.count;
  BERTH_TRY(read_all(machine, index, "by", hlo_operand(machine->module, choice, 0)));
  memory->open_branches++;
  for (int32_t k = 0; k < choice->callee_count; k++) {
    int32_t root = hlo_body(machine->module, choice, k)->root;
    BERTH_TRY(call(state, choice, k, k + 1, 1));
    BERTH_TRY(read_all(machine, index, "after a branch of", root));
    BERTH_TRY(check_coincide(machine, index, hlo_body(machine->module, choice, 0)->root, root));
    BERTH_TRY(berth_memory_undo(memory, mark, &state->revived));
  }
  memory->open_branches--;
  for (; state->revived.count > base; state->revived.count -= 2) {
    const int32_t *pair = state->revived.at + state->revived.count - 2;
    if (verify_symbol_at(machine, pair[0])->killer == BERTH_NONE)
      BERTH_TRY(berth_memory_kill(memory, pair[0], pair[1]));
  }
  return merge_results(machine, index, older);
}

/* Asynchronous work may touch any byte that it wrote until it is done. Bytes whose symbols have
 * ended get a stand-in, so that a write to them is noticed too. */
static berth_status guard(replay *state, int32_t symbol) {
  verify_memory *memory = &state->machine.memory;
  verify_symbol hole = memory->symbols.at[symbol];
  if (hole.killer == BERTH_NONE) BERTH_PUSH(state->machine.scratch, state->guarded, symbol);
  hole.pointers = 0;
  for (int64_t end = hole.end; hole.killer != BERTH_NONE && hole.begin < end;) {
    int32_t next = berth_memory_find(memory, hole.allocation, hole.begin, end), filler;
    hole.end = next == BERTH_NONE ? end : memory->symbols.at[next].begin;
    if (hole.begin < hole.end) {
      BERTH_TRY(berth_memory_write(memory, hole, &filler));
      BERTH_PUSH(state->machine.scratch, state->guarded, filler);
    }
    hole.begin = next == BERTH_NONE ? end : memory->symbols.at[next].end;
  }
  return BERTH_OK;
}

static void mark_arriving(verify_machine *machine, int32_t index, int32_t first_written) {
  const hlo_instruction *start = hlo_at(machine->module, index);
  berth_range result = berth_hlo_arriving(machine->module, start);
  BERTH_EACH(ordinal, result) {
    int32_t symbol = verify_held(machine, index)[ordinal];
    verify_symbol_at(machine, symbol)->arriving |=
        symbol >= first_written && hlo_array_of(machine->module, start->shape + ordinal);
  }
}

static void mark_arrived(verify_machine *machine, int32_t holder) {
  for (int32_t i = 0; i < verify_slot_count(machine, holder); i++)
    verify_symbol_at(machine, verify_held(machine, holder)[i])->arriving = false;
}

static berth_status run_start(replay *state, int32_t index) {
  verify_machine *machine = &state->machine;
  const berth_module *module = machine->module;
  const hlo_instruction *start = hlo_at(module, index);
  flight work = {.symbols = {machine->memory.symbols.count, 0}};
  int32_t second = hlo_element(module, start->shape, 1), next = 1;
  if (start->kind == HLO_COPY_START) {
    int32_t source = hlo_operand(module, start, 0);
    if (hlo_arity(module, start->shape) > 2)
      pass_on(verify_held(machine, index) + second, verify_held(machine, source),
              verify_slot_count(machine, source));
  } else {
    for (int32_t k = 0; k < start->operand_count; k++)
      pass_arrays(machine, index, &next, second, hlo_operand(module, start, k), 0);
  }
  if (hlo_is_control_flow(start)) {
    BERTH_TRY(call(state, start, 0, 0, start->operand_count));
    next = second;
    pass_arrays(machine, index, &next, second + hlo_node_count(module, start->shape + second),
                hlo_body(module, start, 0)->root, 0);
  } else {
    BERTH_TRY(berth_verify_read_operands(machine, index));
  }
  int32_t inner_end = machine->memory.symbols.count;
  BERTH_TRY(berth_verify_write_rest(machine, index));
  work.symbols.count = machine->memory.symbols.count - work.symbols.first;
  work.guarded.first = state->guarded.count;
  mark_arriving(machine, index, work.symbols.first);
  for (int32_t symbol = work.symbols.first; symbol < inner_end; symbol++) {
    int32_t killer = verify_symbol_at(machine, symbol)->killer;
    if (killer >= inner_end) return berth_verify_read(machine, index, "until the done of", symbol);
    BERTH_TRY(guard(state, symbol));
  }
  work.guarded.count = state->guarded.count - work.guarded.first;
  BERTH_PUSH(machine->scratch, state->flights, work);
  state->flight_of[machine->numbering->step[index]] = state->flights.count;
  return BERTH_OK;
}

/* The work itself may have replaced an operand, in place. */
static berth_status read_at_done(verify_machine *machine, int32_t done, const flight *work,
                                 int32_t holder, int32_t count) {
  for (int32_t ordinal = 0; ordinal < count; ordinal++) {
    int32_t symbol = verify_held(machine, holder)[ordinal],
            killer = verify_symbol_at(machine, symbol)->killer;
    bool replaced = symbol < work->symbols.first && killer >= work->symbols.first &&
                    killer < work->symbols.first + work->symbols.count &&
                    berth_verify_coincide(machine, symbol, killer);
    if (!replaced) BERTH_TRY(berth_verify_read(machine, done, "until", symbol));
  }
  return BERTH_OK;
}

static berth_status run_done(replay *state, int32_t index) {
  verify_machine *machine = &state->machine;
  const berth_module *module = machine->module;
  const hlo_instruction *done = hlo_at(module, index);
  int32_t given = hlo_operand(module, done, 0), shape = hlo_at(module, given)->shape, start = given,
          next = 0;
  if (done->kind == HLO_COPY_DONE) {
    pass_on(verify_held(machine, index), verify_held(machine, given) + 1,
            verify_slot_count(machine, index));
  } else {
    pass_arrays(machine, index, &next, verify_slot_count(machine, index), given,
                hlo_element(module, shape, 1));
  }
  BERTH_TRY(berth_verify_write_rest(machine, index));
  mark_arrived(machine, index);

  while (hlo_at(module, start)->kind == HLO_ASYNC_UPDATE)
    start = hlo_operand(module, hlo_at(module, start), 0);
  int32_t number = state->flight_of[machine->numbering->step[start]];
  flight work = number ? state->flights.at[number - 1] : (flight){};
  BERTH_TRY(read_at_done(machine, index, &work, given, verify_slot_count(machine, given)));
  for (int32_t k = 0; number && k < hlo_at(module, start)->operand_count; k++) {
    int32_t operand = hlo_operand(module, hlo_at(module, start), k);
    BERTH_TRY(read_at_done(machine, index, &work, operand, verify_slot_count(machine, operand)));
  }
  BERTH_EACH(at, work.guarded)
  BERTH_TRY(berth_verify_read(machine, index, "until", state->guarded.at[at]));
  return BERTH_OK;
}

/* The instructions that have no callees to run and start or end nothing. */
static berth_status run_simple(verify_machine *machine, int32_t index) {
  const berth_module *module = machine->module;
  const hlo_instruction *instruction = hlo_at(module, index);
  int32_t *held = verify_held(machine, index), count = verify_slot_count(machine, index);
  int32_t first = instruction->operand_count ? hlo_operand(module, instruction, 0) : index,
          next = 1;
  const int32_t *given = verify_held(machine, first);
  int32_t given_shape = hlo_at(module, first)->shape;
  switch (instruction->kind) {
    case HLO_PARAMETER:
    case HLO_CONSTANT:
      return BERTH_OK;
    case HLO_ALL_REDUCE_DONE:
      pass_on(held, given, count);
      mark_arrived(machine, first);
      return read_all(machine, index, "until", first);
    case HLO_BITCAST:
    case HLO_DOMAIN:
    case HLO_BARRIER:
      pass_on(held, given, count);
      return BERTH_OK;
    case HLO_GET_ELEMENT:
      pass_on(held, given + hlo_element(module, given_shape, instruction->number), count);
      return berth_verify_read(machine, index, "by", given[0]);
    case HLO_TUPLE:
      for (int32_t k = 0; k < instruction->operand_count; k++) {
        int32_t element = hlo_operand(module, instruction, k);
        pass_on(held + hlo_element(module, instruction->shape, k), verify_held(machine, element),
                verify_slot_count(machine, element));
      }
      return berth_verify_write_rest(machine, index);
    case HLO_ASYNC_UPDATE:
      for (int32_t k = 0; k < 2; k++) {
        next = hlo_element(module, instruction->shape, k);
        pass_arrays(machine, index, &next, next + hlo_node_count(module, instruction->shape + next),
                    first, hlo_element(module, given_shape, k));
      }
      BERTH_TRY(berth_verify_read(machine, index, "by", given[0]));
      return berth_verify_write_rest(machine, index);
    case HLO_COPY:
      if (hlo_array_of(module, instruction->shape)) break;
      pass_on(held + 1, given + 1, count - 1);
      BERTH_TRY(berth_verify_read(machine, index, "by", given[0]));
      return berth_verify_write_rest(machine, index);
    case HLO_SEND:
      pass_on(held + 1, given, verify_slot_count(machine, first));
      break;
    case HLO_RECV_DONE:
      pass_on(held + 1, given + 1, hlo_node_count(module, given_shape + 1));
      mark_arrived(machine, first);
      break;
    default:
      break;
  }
  int32_t first_written = machine->memory.symbols.count;
  BERTH_TRY(berth_verify_read_operands(machine, index));
  BERTH_TRY(berth_verify_write_rest(machine, index));
  mark_arriving(machine, index, first_written);
  return BERTH_OK;
}

static berth_status run_instruction(replay *state, int32_t index) {
  verify_machine *machine = &state->machine;
  const hlo_instruction *instruction = hlo_at(machine->module, index);
  switch (instruction->kind) {
    case HLO_WHILE:
      return run_loop(state, index);
    case HLO_CONDITIONAL:
      return run_branches(state, index);
    case HLO_CALL:
      BERTH_TRY(call(state, instruction, 0, 0, instruction->operand_count));
      pass_on(verify_held(machine, index),
              verify_held(machine, hlo_body(machine->module, instruction, 0)->root),
              verify_slot_count(machine, index));
      return BERTH_OK;
    default:
      if (berth_hlo_is_paired(instruction, HLO_STARTS)) return run_start(state, index);
      if (berth_hlo_is_paired(instruction, HLO_FINISHES)) return run_done(state, index);
      return run_simple(machine, index);
  }
}

/* Recursion is as deep as calls nest, which the parser limits. */
static berth_status run(replay *state, int32_t computation) {
  const hlo_numbering *numbering = state->machine.numbering;
  const int32_t *order = state->machine.claim->order;
  int32_t region = numbering->region[computation];
  state->machine.running[region + 1] = true;
  for (int32_t at = numbering->first_step[region]; at < numbering->first_step[region + 1]; at++) {
    int32_t index = numbering->instructions.at[order ? order[at] : at];
    BERTH_TRY(run_instruction(state, index));
    BERTH_TRY(berth_verify_listed(&state->machine, index));
  }
  state->machine.running[region + 1] = false;
  return BERTH_OK;
}

/* Arguments and constants hold their data from the start, wherever they are scheduled. */
static berth_status load(verify_machine *machine) {
  const berth_module *module = machine->module;
  const hlo_numbering *numbering = machine->numbering;
  for (int32_t step = 0; step < numbering->instructions.count; step++) {
    hlo_kind kind = hlo_at(module, numbering->instructions.at[step])->kind;
    bool given = kind == HLO_CONSTANT || (kind == HLO_PARAMETER && step < numbering->first_step[1]);
    if (given) BERTH_TRY(berth_verify_write_rest(machine, numbering->instructions.at[step]));
  }
  for (int32_t i = 0; i < machine->claim->allocations.count; i++) {
    berth_allocation_kind kind = machine->claim->allocations.at[i].kind;
    machine->writable[i] = kind == BERTH_ALLOCATION_TEMP || kind == BERTH_ALLOCATION_OUTPUT;
  }
  BERTH_EACH(at, module->donations) {
    const hlo_alias *donation = &module->aliases.at[at];
    int32_t parameter = hlo_parameter(module, hlo_entry(module), donation->operand);
    verify_symbol *donated =
        verify_symbol_at(machine, verify_held(machine, parameter)[donation->input]);
    donated->carrier = 1;
    if (donated->begin < donated->end) machine->writable[donated->allocation] = true;
  }
  return BERTH_OK;
}

static berth_status check_results(verify_machine *machine) {
  const berth_module *module = machine->module;
  const hlo_computation *entry = hlo_entry(module);
  const int32_t *results = verify_held(machine, entry->root);
  BERTH_TRY(read_all(machine, entry->root, "as a result, after", entry->root));
  for (int32_t ordinal = 0; ordinal < verify_slot_count(machine, entry->root); ordinal++) {
    const verify_symbol *result = verify_symbol_at(machine, results[ordinal]);
    if (result->begin == result->end) continue;
    if (result->begin == 0 &&
        machine->claim->allocations.at[result->allocation].kind != BERTH_ALLOCATION_TEMP)
      continue;
    return verify_fail(machine, entry->root,
                       "the result '%s' is not at the start of an allocation that outlives the run",
                       verify_label(machine, results[ordinal]).text);
  }
  BERTH_EACH(at, module->donations) {
    const hlo_alias *donation = &module->aliases.at[at];
    int32_t donated =
        verify_held(machine, hlo_parameter(module, entry, donation->operand))[donation->input];
    if (berth_verify_coincide(machine, results[donation->output], donated)) continue;
    return verify_fail(
        machine, entry->root, "the result '%s' is not in '%s', which is donated to it",
        verify_label(machine, results[donation->output]).text, verify_label(machine, donated).text);
  }
  return BERTH_OK;
}

berth_status berth_verify(const berth_module *module, const hlo_numbering *numbering,
                          const berth_claim *claim, berth_arena *scratch, berth_error *error) {
  replay state = {.machine = {.module = module,
                              .numbering = numbering,
                              .claim = claim,
                              .scratch = scratch,
                              .error = error}};
  verify_machine *machine = &state.machine;
  int32_t slot_count = numbering->first_slot[numbering->instructions.count];
  BERTH_TRY(berth_memory_init(&machine->memory, claim->allocations.count, scratch));
  BERTH_RESERVE(scratch, machine->memory.symbols, numbering->instructions.count);
  BERTH_TRY(berth_hlo_sharing_init(&machine->sharing, module, claim->target, scratch));
  BERTH_ALLOC(scratch, machine->held, slot_count);
  BERTH_ALLOC(scratch, machine->writable, claim->allocations.count);
  BERTH_ALLOC(scratch, machine->running, numbering->computations.count + 1);
  BERTH_ALLOC(scratch, state.flight_of, numbering->instructions.count);
  for (int32_t slot = 0; slot < slot_count; slot++) machine->held[slot] = BERTH_NONE;
  BERTH_TRY(berth_verify_order(machine));
  BERTH_TRY(load(machine));
  BERTH_TRY(run(&state, module->entry));
  BERTH_TRY(check_results(machine));
  if (!claim->from_xla) BERTH_TRY(berth_verify_preloads(machine));
  return berth_verify_fast_memory(module, numbering, claim, scratch, error);
}
