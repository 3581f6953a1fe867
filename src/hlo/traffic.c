/* How many bytes each step reads of each operand and writes of each output, by XLA's cost analysis:
 * all of them, except where it only takes or updates a slice. */
#include "hlo/in_place.h"
#include "hlo/lower.h"
#include "hlo/shape.h"

/* What a fusion does with one of its instructions' results. */
typedef struct usage {
  float sliced; /* Bytes, if it is not read whole. */
  bool whole;
  bool as_weight, as_other;
} usage;

static float size_of(const hlo_lowering *state, int32_t shape) {
  return (float)berth_max(0, berth_hlo_size(state->module, shape, state->target));
}

/* Negative if the operand is read whole. */
static float bytes_of_slices(const hlo_lowering *state, const hlo_instruction *user,
                             int32_t operand) {
  switch (user->kind) {
    case HLO_SLICE:
    case HLO_DYNAMIC_SLICE:
    case HLO_GATHER:
      return operand == 0 ? size_of(state, user->shape) : operand == 1 ? -1 : 0;
    case HLO_UPDATE_SLICE:
      return operand == 1 || operand == 2 ? -1 : 0;
    default:
      return -1;
  }
}

static bool takes_weight(const hlo_instruction *user, int32_t operand) {
  return (user->kind == HLO_DOT || user->kind == HLO_CONVOLUTION) && operand == 1;
}

/* Backwards, so that a bitcast can pass its own usage on. */
static void find_usage(const hlo_lowering *state, const hlo_computation *body, usage *usages) {
  const berth_module *module = state->module;
  BERTH_EACH(at, body->order) usages[module->lists.at[at]] = (usage){};
  usages[body->root] = (usage){.whole = true, .as_other = true};
  for (int32_t i = body->order.count - 1; i >= 0; i--) {
    int32_t index = module->lists.at[body->order.first + i];
    const hlo_instruction *user = hlo_at(module, index);
    bool renames = user->kind == HLO_BITCAST,
         moves = renames || user->kind == HLO_TRANSPOSE || user->kind == HLO_BROADCAST;
    for (int32_t k = 0; k < user->operand_count; k++) {
      usage *operand = &usages[hlo_operand(module, user, k)];
      float sliced = renames ? (usages[index].whole ? -1 : usages[index].sliced)
                             : bytes_of_slices(state, user, k);
      operand->whole |= sliced < 0;
      operand->sliced += sliced;
      operand->as_weight |= moves ? usages[index].as_weight : takes_weight(user, k);
      operand->as_other |= moves ? usages[index].as_other : !takes_weight(user, k);
    }
  }
}

static float bytes_written(const hlo_lowering *state, const hlo_instruction *writer,
                           int32_t ordinal, float size) {
  if (writer->kind == HLO_FUSION) {
    int32_t maker = hlo_body(state->module, writer, 0)->root;
    berth_hlo_trace(state->module, state->target, &maker, &ordinal);
    writer = hlo_at(state->module, maker);
  }
  return writer->kind == HLO_UPDATE_SLICE
             ? size_of(state, hlo_operand_shape(state->module, writer, 1))
             : size;
}

static void add_traffic(hlo_lowering *state, int32_t index, usage *usages) {
  const berth_module *module = state->module;
  berth_program *program = state->program;
  const berth_step *step = &program->steps.at[index];
  const hlo_instruction *instruction = hlo_of_step(state, index);
  if (instruction->kind == HLO_FUSION) find_usage(state, hlo_body(module, instruction, 0), usages);
  BERTH_EACH(at, step->uses) {
    berth_use *use = &program->uses.at[at];
    if (step->kind == BERTH_STEP_FORWARD) break;
    usage own = {.sliced = bytes_of_slices(state, instruction, use->operand),
                 .as_weight = takes_weight(instruction, use->operand)};
    own.whole = own.sliced < 0;
    if (instruction->kind == HLO_FUSION)
      own = usages[hlo_parameter(module, hlo_body(module, instruction, 0), use->operand)];
    float size = (float)program->values.at[use->value].size;
    use->bytes = own.whole || own.sliced > size ? size : own.sliced;
    /* A built program does not say which operands are activations. */
    use->as_weight = module->built || (own.as_weight && !own.as_other);
  }
  BERTH_EACH(slot, step->slots) {
    berth_value *value = &program->values.at[program->slots.at[slot]];
    bool counts = value->slot == slot &&
                  (instruction->kind == HLO_TUPLE || !(value->roles & BERTH_ROLE_TABLE));
    if (counts)
      value->written =
          bytes_written(state, instruction, slot - step->slots.first, (float)value->size);
  }
}

berth_status berth_hlo_traffic(hlo_lowering *state) {
  usage *usages;
  BERTH_ALLOC(state->scratch, usages, state->module->instructions.count);
  for (int32_t index = 0; index < state->program->steps.count; index++) {
    const berth_step *step = &state->program->steps.at[index];
    bool works = step->kind == BERTH_STEP_COMPUTE || step->kind == BERTH_STEP_COPY ||
                 step->kind == BERTH_STEP_FORWARD;
    if (works && !step->asynchronous) add_traffic(state, index, usages);
  }
  return BERTH_OK;
}
