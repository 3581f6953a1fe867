/* What if an argument were donated, or were not. */
#include "hlo/in_place.h"
#include "hlo/shape.h"
#include "hlo/what_if.h"

/* What an argument and an output must have in common. */
typedef struct fit {
  int64_t bytes, space;
} fit;

static berth_string key_of(const berth_module *module, berth_target target, int32_t shape,
                           bool by_shape, fit *storage) {
  const hlo_array *array = hlo_array_of(module, shape);
  if (by_shape) return hlo_text(module, array->text);
  *storage = (fit){berth_hlo_size(module, shape, target), array->space};
  return (berth_string){(const char *)storage, sizeof *storage};
}

/* The free outputs with one key form a queue, whose front is kept at the map's item for the key. */
static berth_status pair_by(const berth_module *module, berth_target target, bool by_shape,
                            bool *taken, hlo_arguments *arguments, berth_arena *scratch) {
  int32_t shape = hlo_result_shape(module), count = hlo_node_count(module, shape), *front, *next;
  berth_map queues = {.arena = scratch};
  fit *fits;
  BERTH_ALLOC(scratch, fits, count + 1);
  BERTH_ALLOC(scratch, front, count);
  BERTH_ALLOC(scratch, next, count);
  for (int32_t output = count - 1, queue; output >= 0; output--) {
    if (taken[output] || !hlo_array_of(module, shape + output)) continue;
    BERTH_TRY(berth_map_add(
        &queues, key_of(module, target, shape + output, by_shape, &fits[output]), output, &queue));
    next[output] = queue == output ? BERTH_NONE : front[queue];
    front[queue] = output;
  }
  for (int32_t i = 0; i < arguments->count; i++) {
    hlo_argument *argument = &arguments->at[i];
    int32_t own = hlo_at(module, argument->parameter)->shape + argument->ordinal;
    int32_t queue = berth_map_get(&queues, key_of(module, target, own, by_shape, &fits[count]));
    if (argument->output != BERTH_NONE || queue == BERTH_NONE || front[queue] == BERTH_NONE)
      continue;
    argument->output = front[queue];
    taken[argument->output] = true;
    front[queue] = next[argument->output];
  }
  return BERTH_OK;
}

berth_status berth_hlo_pair_outputs(const berth_module *module, berth_target target,
                                    hlo_arguments *arguments, berth_arena *scratch) {
  bool *taken;
  BERTH_ALLOC(scratch, taken, hlo_node_count(module, hlo_result_shape(module)));
  BERTH_EACH(at, module->donations) taken[module->aliases.at[at].output] = true;
  if (!module->built) BERTH_TRY(pair_by(module, target, true, taken, arguments, scratch));
  return pair_by(module, target, false, taken, arguments, scratch);
}

berth_status berth_hlo_donate(berth_module *module, const hlo_arguments *arguments) {
  BERTH_TRY(berth_hlo_own(module));
  int32_t first = module->aliases.count;
  BERTH_EACH(at, module->donations)
  BERTH_PUSH(&module->arena, module->aliases, module->aliases.at[at]);
  for (int32_t i = 0; i < arguments->count; i++) {
    const hlo_argument *argument = &arguments->at[i];
    BERTH_PUSH(&module->arena, module->aliases,
               (hlo_alias){argument->output, hlo_at(module, argument->parameter)->number,
                           argument->ordinal, true});
  }
  module->donations = (berth_range){first, module->aliases.count - first};
  return BERTH_OK;
}

berth_status berth_hlo_withdraw(berth_module *module, berth_target target,
                                const hlo_arguments *arguments, berth_arena *scratch) {
  bool *is_result, *involved, *freed;
  BERTH_TRY(berth_hlo_own(module));
  BERTH_TRY(berth_hlo_mark_results(module, target, scratch, &is_result));
  BERTH_ALLOC(scratch, involved, module->instructions.count);
  BERTH_ALLOC(scratch, freed, hlo_node_count(module, hlo_result_shape(module)));
  for (int32_t i = 0; i < arguments->count; i++) {
    const hlo_argument *argument = &arguments->at[i];
    freed[argument->output] = involved[argument->parameter] = true;
    involved[berth_hlo_maker_of(module, target, hlo_entry(module)->root, argument->output)] = true;
  }
  int32_t kept = 0;
  BERTH_EACH(at, module->donations) {
    if (!freed[module->aliases.at[at].output])
      module->aliases.at[module->donations.first + kept++] = module->aliases.at[at];
  }
  module->donations.count = kept;
  BERTH_EACH(at, hlo_entry(module)->order) {
    int32_t index = module->lists.at[at];
    const hlo_instruction *copy = hlo_at(module, index);
    if (copy->kind != HLO_COPY ||
        !berth_hlo_same_array(module, copy->shape, hlo_operand_shape(module, copy, 0)))
      continue;
    int32_t operand = hlo_operand(module, copy, 0),
            source = berth_hlo_maker_of(module, target, operand, 0);
    hlo_kind kind = hlo_at(module, source)->kind;
    /* A result needs bytes of its own, donated or not. */
    bool forced = is_result[index] ? involved[index] && !is_result[source] &&
                                         kind != HLO_PARAMETER && kind != HLO_CONSTANT
                                   : involved[source] && kind == HLO_PARAMETER;
    if (forced) berth_hlo_make_alias(module, index, operand);
  }
  return BERTH_OK;
}
