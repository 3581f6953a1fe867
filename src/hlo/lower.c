/* Regions and steps, the order of the passes, and XLA's numbers for values. */
#include "hlo/lower.h"

#include "hlo/describe.h"
#include "hlo/forwarding.h"
#include "hlo/scan.h"
#include "hlo/shape.h"

/* What a fused or embedded computation adds to the step that calls it. */
typedef struct summaries {
  berth_cost *cost;
  uint8_t *traits;
} summaries;

/* Marks a custom call, which may keep state that nothing declares. */
enum { UNREPEATABLE = 128 };

static unsigned traits_of(const berth_module *module, const hlo_instruction *instruction,
                          const summaries *callees) {
  unsigned traits = instruction->traits & (HLO_SIDE_EFFECT | HLO_COLLECTIVE);
  bool declined =
      instruction->kind == HLO_DECLARED && !module->declarations.at[instruction->number].repeatable;
  if (instruction->wrapped == HLO_CUSTOM_CALL || declined) traits |= UNREPEATABLE;
  for (int32_t k = 0; k < instruction->callee_count; k++)
    traits |= callees->traits[hlo_callee(module, instruction, k)];
  return traits;
}

static berth_status summarise(hlo_lowering *state, summaries *out) {
  const berth_module *module = state->module;
  BERTH_ALLOC(state->scratch, out->cost, module->computations.count);
  BERTH_ALLOC(state->scratch, out->traits, module->computations.count);
  for (int32_t i = 0; i < state->graph.order.count; i++) {
    int32_t index = state->graph.order.at[i];
    BERTH_EACH(at, module->computations.at[index].order) {
      const hlo_instruction *instruction = hlo_at(module, module->lists.at[at]);
      out->traits[index] |= (uint8_t)traits_of(module, instruction, out);
      if (state->graph.contexts[index] == HLO_PLANNED || (instruction->traits & HLO_MOVES_DATA))
        continue;
      berth_cost cost = berth_hlo_arithmetic(module, instruction, out->cost);
      out->cost[index].flops += cost.flops;
      out->cost[index].transcendentals += cost.transcendentals;
    }
  }
  return BERTH_OK;
}

static berth_step_kind kind_of(const berth_module *module, const hlo_instruction *instruction) {
  switch (instruction->kind) {
    case HLO_PARAMETER:
      return BERTH_STEP_PARAMETER;
    case HLO_CONSTANT:
      return BERTH_STEP_CONSTANT;
    case HLO_COPY:
      return hlo_array_of(module, instruction->shape) ? BERTH_STEP_COPY : BERTH_STEP_FORWARD;
    case HLO_TUPLE:
    case HLO_GET_ELEMENT:
    case HLO_BITCAST:
    case HLO_DOMAIN:
    case HLO_BARRIER:
    case HLO_ASYNC_UPDATE:
      return BERTH_STEP_FORWARD;
    case HLO_WHILE:
      return BERTH_STEP_LOOP;
    case HLO_CONDITIONAL:
      return BERTH_STEP_BRANCH;
    case HLO_CALL:
      return BERTH_STEP_CALL;
    default:
      return hlo_is_control_flow(instruction) ? BERTH_STEP_ASYNC : BERTH_STEP_COMPUTE;
  }
}

static berth_transfer_kind transfer_of(const berth_module *module,
                                       const hlo_instruction *instruction) {
  if (instruction->kind != HLO_COPY_START) return BERTH_TRANSFER_NONE;
  return berth_hlo_preloads(module, instruction) ? BERTH_TRANSFER_PRELOADED : BERTH_TRANSFER_QUEUED;
}

static int8_t urgency_of(const berth_module *module, const hlo_instruction *instruction) {
  const hlo_array *array = hlo_array_of(module, instruction->shape);
  if (instruction->kind == HLO_INFEED) return -1;
  return (int8_t)(instruction->kind == HLO_OUTFEED ||
                  (array && array->elements == 1 && array->bits));
}

static berth_status add_step(hlo_lowering *state, const summaries *callees, int32_t region,
                             int32_t index) {
  const berth_module *module = state->module;
  const hlo_numbering *numbering = state->numbering;
  berth_program *program = state->program;
  const hlo_instruction *instruction = hlo_of_step(state, index);
  unsigned traits = traits_of(module, instruction, callees);
  hlo_phase phase = berth_hlo_async[instruction->kind].phase;
  berth_step step = {
      .name = hlo_text(module, instruction->name),
      .region = region,
      .kind = (uint8_t)kind_of(module, instruction),
      .ordered = traits & (HLO_SIDE_EFFECT | HLO_COLLECTIVE),
      .repeatable = !traits && instruction->kind != HLO_PARAMETER && phase == HLO_SYNCHRONOUS,
      .asynchronous = phase != HLO_SYNCHRONOUS,
      .finishes = phase == HLO_FINISHES,
      .transfer = transfer_of(module, instruction),
      .urgency = urgency_of(module, instruction),
      .operands = {program->edges.count, instruction->operand_count},
      .control_count = instruction->control_count,
      .slots = {numbering->first_slot[index], hlo_node_count(module, instruction->shape)},
      .done = BERTH_NONE,
      .source = BERTH_NONE,
      .cost = berth_hlo_arithmetic(module, instruction, callees->cost)};
  for (int32_t k = 0; k < instruction->operand_count; k++) {
    BERTH_PUSH(state->arena, program->edges, numbering->step[hlo_operand(module, instruction, k)]);
  }
  for (int32_t k = 0; k < instruction->control_count; k++) {
    BERTH_PUSH(state->arena, program->edges, numbering->step[hlo_control(module, instruction, k)]);
  }
  if (hlo_is_control_flow(instruction)) {
    step.callees = (berth_range){numbering->region[hlo_callee(module, instruction, 0)],
                                 instruction->callee_count};
    BERTH_EACH(callee, step.callees) program->regions.at[callee].caller = index;
  }
  if (step.kind == BERTH_STEP_LOOP) {
    program->regions.at[step.callees.first + 1].trip_count =
        berth_hlo_trip_count(module, instruction);
  }
  int32_t start = berth_hlo_start_of(module, instruction);
  if (start != BERTH_NONE) program->steps.at[numbering->step[start]].done = index;
  if (step.asynchronous) step.cost = (berth_cost){};
  berth_source source;
  if (berth_hlo_source(module, instruction, &source)) {
    step.source = program->sources.count;
    BERTH_PUSH(state->arena, program->sources, source);
  }
  program->steps.at[program->steps.count++] = step;
  return BERTH_OK;
}

static berth_status add_steps(hlo_lowering *state) {
  const berth_module *module = state->module;
  const hlo_numbering *numbering = state->numbering;
  berth_program *program = state->program;
  summaries callees;
  BERTH_TRY(summarise(state, &callees));
  for (int32_t region = 0; region < numbering->computations.count; region++) {
    const hlo_computation *computation =
        &module->computations.at[numbering->computations.at[region]];
    int32_t parameter = computation->parameters.count
                            ? numbering->step[hlo_parameter(module, computation, 0)]
                            : BERTH_NONE;
    BERTH_PUSH(state->arena, program->regions,
               (berth_region){.name = hlo_text(module, computation->name),
                              .steps = {numbering->first_step[region], computation->order.count},
                              .caller = BERTH_NONE,
                              .root = numbering->step[computation->root],
                              .parameter = parameter,
                              .trip_count = BERTH_NONE});
  }
  BERTH_RESERVE(state->arena, program->steps, numbering->instructions.count);
  for (int32_t region = 0; region < program->regions.count; region++) {
    BERTH_EACH(step, program->regions.at[region].steps)
    BERTH_TRY(add_step(state, &callees, region, step));
  }
  return BERTH_OK;
}

/* Counts the values of a computation that is not planned. Those of an embedded one need memory. */
static berth_status count_unplanned(hlo_lowering *state, int32_t index, int64_t *id) {
  const berth_module *module = state->module;
  bool embedded = state->graph.contexts[index] & HLO_EMBEDDED;
  BERTH_EACH(at, module->computations.at[index].order) {
    const hlo_instruction *instruction = hlo_at(module, module->lists.at[at]);
    berth_step_kind kind = kind_of(module, instruction);
    bool makes_table = instruction->kind == HLO_TUPLE || instruction->kind == HLO_COPY;
    int32_t count = kind == BERTH_STEP_FORWARD || kind == BERTH_STEP_CALL
                        ? makes_table
                        : hlo_node_count(module, instruction->shape);
    *id += count;
    for (int32_t ordinal = 0; embedded && ordinal < count; ordinal++) {
      BERTH_PUSH(state->arena, state->program->locals,
                 (berth_local){berth_hlo_size(module, instruction->shape + ordinal, state->target),
                               kind == BERTH_STEP_CONSTANT});
    }
  }
  return BERTH_OK;
}

static void number_region(hlo_lowering *state, const int32_t *order, int32_t region, bool phis,
                          int64_t *id) {
  berth_program *program = state->program;
  BERTH_EACH(at, program->regions.at[region].steps) {
    const berth_step *step = &program->steps.at[order[at]];
    bool merges = step->kind == BERTH_STEP_LOOP || step->kind == BERTH_STEP_BRANCH ||
                  (step->kind == BERTH_STEP_PARAMETER &&
                   berth_region_kind(program, region) == BERTH_STEP_LOOP);
    if (merges != phis) continue;
    BERTH_EACH(slot, step->slots) {
      berth_value *value = &program->values.at[program->slots.at[slot]];
      if (value->slot == slot) value->id = (int32_t)berth_min(*id, INT32_MAX);
      *id += value->slot == slot || merges;
    }
  }
}

/* XLA's ids count through computations callees first, and instructions in post-order. Phis come
 * last, and those that were replaced leave gaps. */
static berth_status number_values(hlo_lowering *state) {
  int32_t *order;
  int64_t id = 0;
  BERTH_ALLOC(state->scratch, order, state->program->steps.count);
  BERTH_TRY(berth_post_order(state->program, nullptr, state->scratch, order));
  for (int phis = 0; phis < 2; phis++) {
    for (int32_t i = 0; i < state->graph.order.count; i++) {
      int32_t index = state->graph.order.at[i], region = state->numbering->region[index];
      if (region != BERTH_NONE) {
        number_region(state, order, region, phis, &id);
      } else if (!phis) {
        BERTH_TRY(count_unplanned(state, index, &id));
      }
    }
  }
  return BERTH_OK;
}

/* The stages then sum sizes without checks. */
static berth_status check_total_size(hlo_lowering *state) {
  const berth_program *program = state->program;
  int64_t total = 0;
  for (int32_t i = 0; i < program->values.count && total <= BERTH_MAX_BYTES; i++)
    total += program->values.at[i].size + program->values.at[i].alignment;
  for (int32_t i = 0; i < program->locals.count && total <= BERTH_MAX_BYTES; i++)
    total += program->locals.at[i].size;
  if (total <= BERTH_MAX_BYTES) return BERTH_OK;
  return berth_fail(state->error, BERTH_INVALID_INPUT,
                    "the sizes of the values add up to more than the limit of 2^61 bytes");
}

static berth_status lower(hlo_lowering *state) {
  BERTH_TRY(berth_hlo_call_graph(state->module, state->scratch, &state->graph));
  BERTH_TRY(add_steps(state));
  BERTH_TRY(berth_hlo_check_arrivals(state));
  BERTH_TRY(berth_hlo_dataflow(state));
  BERTH_TRY(berth_hlo_aliasing(state));
  BERTH_TRY(berth_hlo_uses(state));
  BERTH_TRY(number_values(state));
  BERTH_TRY(check_total_size(state));
  BERTH_TRY(berth_hlo_traffic(state));
  return berth_program_index(state->program, state->arena);
}

berth_status berth_hlo_lower(const berth_module *module, const hlo_numbering *numbering,
                             berth_target target, int32_t alignment, berth_arena *arena,
                             berth_program *out, berth_error *error) {
  berth_arena scratch = berth_arena_make(&arena->allocator);
  *out = (berth_program){.alignment = alignment};
  hlo_lowering state = {.module = module,
                        .numbering = numbering,
                        .target = target,
                        .arena = arena,
                        .scratch = &scratch,
                        .program = out,
                        .error = error};
  berth_status status = lower(&state);
  berth_arena_release(&scratch);
  return status;
}
