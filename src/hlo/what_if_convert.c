/* What if an argument came in the type and layout that the program converts it to. */
#include "hlo/in_place.h"
#include "hlo/shape.h"
#include "hlo/what_if.h"

/* An instruction's place in the tree of conversions that grows from a parameter. */
typedef struct branch {
  int32_t parameter; /* BERTH_NONE if it is in no tree. */
  int32_t users;
  int32_t chosen; /* Of a parameter: the conversion to pass instead, or BERTH_NONE. */
  bool is_alias;  /* It has the parameter's own bytes. */
  bool consumed;  /* Something other than a conversion reads its bytes. */
  bool absorbed;  /* Passing the chosen conversion leaves it nothing to do. */
} branch;

static bool only_rearranges(const berth_module *module, const hlo_instruction *instruction) {
  hlo_kind kind = instruction->kind;
  return kind == HLO_BITCAST || kind == HLO_COPY || kind == HLO_RESHAPE || kind == HLO_TRANSPOSE ||
         berth_string_is(hlo_text(module, instruction->opcode), "convert");
}

static bool is_conversion(const berth_module *module, const hlo_instruction *instruction) {
  if (instruction->operand_count != 1) return false;
  const hlo_array *from = hlo_array_of(module, hlo_operand_shape(module, instruction, 0));
  const hlo_array *to = hlo_array_of(module, instruction->shape);
  if (!from || !to || from->elements != to->elements || from->space != to->space) return false;
  if (instruction->kind == HLO_COPY)
    return !berth_hlo_same_array(module, hlo_operand_shape(module, instruction, 0),
                                 instruction->shape);
  if (instruction->kind != HLO_FUSION) return only_rearranges(module, instruction);
  BERTH_EACH(at, hlo_body(module, instruction, 0)->order) {
    const hlo_instruction *fused = hlo_at(module, module->lists.at[at]);
    if (fused->kind != HLO_PARAMETER && !only_rearranges(module, fused)) return false;
  }
  return true;
}

/* A loop fusion converts each element as it reads it, so any type or layout costs it no memory. */
static bool takes_any_form(const berth_module *module, berth_target target,
                           const hlo_instruction *user, int32_t operand) {
  if (user->kind != HLO_FUSION || user->fusion_kind != HLO_LOOP_FUSION) return false;
  for (int32_t output = 0; output < hlo_node_count(module, user->shape); output++) {
    hlo_alias pair;
    if (berth_hlo_in_place(module, target, user, output, &pair) && pair.operand == operand)
      return false;
  }
  return true;
}

static void grow_trees(const berth_module *module, branch *branches) {
  BERTH_EACH(at, hlo_entry(module)->order) {
    int32_t index = module->lists.at[at];
    const hlo_instruction *instruction = hlo_at(module, index);
    branch *self = &branches[index];
    *self = (branch){.parameter = BERTH_NONE, .chosen = BERTH_NONE};
    if (instruction->kind == HLO_PARAMETER) {
      self->parameter = index;
      self->is_alias = true;
    } else if (is_conversion(module, instruction)) {
      const branch *source = &branches[hlo_operand(module, instruction, 0)];
      self->parameter = source->parameter;
      self->is_alias = source->is_alias && instruction->kind == HLO_BITCAST;
    }
    for (int32_t k = 0; k < instruction->operand_count; k++) {
      int32_t operand = hlo_operand(module, instruction, k);
      branches[operand].users++;
      if (self->parameter != BERTH_NONE || branches[operand].parameter == BERTH_NONE) continue;
      for (; !branches[operand].consumed;
           operand = hlo_operand(module, hlo_at(module, operand), 0)) {
        branches[operand].consumed = true;
        if (hlo_at(module, operand)->kind != HLO_BITCAST) break;
      }
    }
  }
}

/* Of a parameter's conversions, the largest is chosen. None is if the parameter would have to be
 * passed as well, since that cannot lower the total. */
static berth_status find_conversions(const berth_module *module, berth_target target,
                                     berth_arena *arena, branch **out) {
  branch *branches;
  bool *is_result;
  BERTH_ALLOC(arena, branches, module->instructions.count);
  BERTH_TRY(berth_hlo_mark_results(module, target, arena, &is_result));
  grow_trees(module, branches);
  BERTH_EACH(at, hlo_entry(module)->order) {
    int32_t index = module->lists.at[at];
    const branch *self = &branches[index];
    if (self->parameter == BERTH_NONE || self->is_alias || !self->consumed || is_result[index] ||
        hlo_at(module, index)->kind == HLO_BITCAST)
      continue;
    int32_t *chosen = &branches[self->parameter].chosen;
    if (*chosen == BERTH_NONE || berth_hlo_size(module, hlo_at(module, index)->shape, target) >=
                                     berth_hlo_size(module, hlo_at(module, *chosen)->shape, target))
      *chosen = index;
  }
  BERTH_EACH(at, hlo_entry(module)->parameters) {
    int32_t index = branches[module->lists.at[at]].chosen;
    while (index != BERTH_NONE) {
      branches[index].absorbed = true;
      index = hlo_operand(module, hlo_at(module, index), 0);
      if (branches[index].is_alias || branches[index].users > 1) break;
    }
  }
  BERTH_EACH(at, hlo_entry(module)->order) {
    const hlo_instruction *user = hlo_at(module, module->lists.at[at]);
    const branch *self = &branches[module->lists.at[at]];
    for (int32_t k = 0; k < user->operand_count && !self->is_alias && !self->absorbed; k++) {
      const branch *source = &branches[hlo_operand(module, user, k)];
      if (source->is_alias && !takes_any_form(module, target, user, k))
        branches[source->parameter].chosen = BERTH_NONE;
    }
  }
  *out = branches;
  return BERTH_OK;
}

berth_status berth_hlo_find_conversions(const berth_module *module, berth_target target,
                                        berth_arena *scratch, hlo_arguments *arguments) {
  branch *branches;
  BERTH_TRY(find_conversions(module, target, scratch, &branches));
  for (int32_t i = 0; i < arguments->count; i++)
    arguments->at[i].conversion = branches[arguments->at[i].parameter].chosen;
  return BERTH_OK;
}

berth_status berth_hlo_convert_ahead(berth_module *module, berth_target target,
                                     const hlo_arguments *arguments, berth_arena *scratch) {
  branch *branches;
  bool *wanted;
  BERTH_TRY(berth_hlo_own(module));
  BERTH_TRY(find_conversions(module, target, scratch, &branches));
  BERTH_ALLOC(scratch, wanted, module->instructions.count);
  for (int32_t i = 0; i < arguments->count; i++) wanted[arguments->at[i].parameter] = true;
  BERTH_EACH(at, hlo_entry(module)->order) {
    int32_t index = module->lists.at[at], parameter = branches[index].parameter;
    if (!(branches[index].is_alias || branches[index].absorbed) || !wanted[parameter]) continue;
    module->instructions.at[index].shape = hlo_at(module, branches[parameter].chosen)->shape;
    if (index != parameter) berth_hlo_make_alias(module, index, parameter);
  }
  return BERTH_OK;
}
