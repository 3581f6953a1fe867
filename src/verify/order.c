/* The order: operands and control edges, side effects and collectives. */
#include "verify/machine.h"

static const struct {
  hlo_trait trait;
  const char *name;
} sequences[] = {{HLO_SIDE_EFFECT, "side effects"}, {HLO_COLLECTIVE, "collectives"}};

static int32_t instruction_at(const verify_machine *machine, int32_t position) {
  const int32_t *order = machine->claim->order;
  return machine->numbering->instructions.at[order ? order[position] : position];
}

static berth_status check_edges(const verify_machine *machine) {
  const berth_module *module = machine->module;
  bool *ran;
  BERTH_ALLOC(machine->scratch, ran, module->instructions.count);
  for (int32_t at = 0; at < machine->numbering->instructions.count; at++) {
    int32_t index = instruction_at(machine, at);
    const hlo_instruction *instruction = hlo_at(module, index);
    for (int32_t k = 0; k < instruction->operand_count + instruction->control_count; k++) {
      int32_t before = k < instruction->operand_count
                           ? hlo_operand(module, instruction, k)
                           : hlo_control(module, instruction, k - instruction->operand_count);
      if (ran[before]) continue;
      return verify_fail(machine, index, "'%.*s' is scheduled before '%.*s', which it must follow",
                         BERTH_SHOW(hlo_name(module, index)), BERTH_SHOW(hlo_name(module, before)));
    }
    ran[index] = true;
  }
  return BERTH_OK;
}

/* `inner` has the traits of all that each computation runs. */
static unsigned traits_of(const berth_module *module, int32_t index, const uint8_t *inner) {
  const hlo_instruction *instruction = hlo_at(module, index);
  unsigned traits = instruction->traits;
  for (int32_t k = 0; k < instruction->callee_count; k++)
    traits |= inner[hlo_callee(module, instruction, k)];
  return traits;
}

static berth_status find_inner_traits(const verify_machine *machine, uint8_t **out) {
  const berth_module *module = machine->module;
  hlo_call_graph graph;
  BERTH_TRY(berth_hlo_call_graph(module, machine->scratch, &graph));
  BERTH_ALLOC(machine->scratch, *out, module->computations.count);
  for (int32_t i = 0; i < graph.order.count; i++) {
    BERTH_EACH(at, module->computations.at[graph.order.at[i]].order)
    (*out)[graph.order.at[i]] |= (uint8_t)traits_of(module, module->lists.at[at], *out);
  }
  return BERTH_OK;
}

/* Instructions are numbered as they were read, however the planner has moved them since. */
static berth_status check_sequences(const verify_machine *machine, int32_t region,
                                    const uint8_t *inner) {
  const berth_module *module = machine->module;
  const int32_t *first_step = machine->numbering->first_step;
  int32_t latest[BERTH_COUNT(sequences)] = {};
  for (int32_t at = first_step[region]; at < first_step[region + 1]; at++) {
    int32_t index = instruction_at(machine, at);
    unsigned traits = traits_of(module, index, inner);
    for (int32_t i = 0; i < BERTH_COUNT(sequences); i++) {
      if (!(traits & sequences[i].trait)) continue;
      if (index < latest[i]) {
        return verify_fail(machine, latest[i],
                           "'%.*s' is scheduled before '%.*s', but %s must keep the module's order",
                           BERTH_SHOW(hlo_name(module, latest[i])),
                           BERTH_SHOW(hlo_name(module, index)), sequences[i].name);
      }
      latest[i] = index;
    }
  }
  return BERTH_OK;
}

berth_status berth_verify_order(const verify_machine *machine) {
  BERTH_TRY(check_edges(machine));
  /* Until a module is scheduled, its text's order promises nothing. */
  if (!machine->module->scheduled) return BERTH_OK;
  uint8_t *inner;
  BERTH_TRY(find_inner_traits(machine, &inner));
  for (int32_t region = 0; region < machine->numbering->computations.count; region++)
    BERTH_TRY(check_sequences(machine, region, inner));
  return BERTH_OK;
}
