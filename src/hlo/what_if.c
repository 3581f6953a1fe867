/* The entry's arguments, as the what-ifs see them. */
#include "hlo/what_if.h"

#include "hlo/describe.h"
#include "hlo/in_place.h"
#include "hlo/scan.h"
#include "hlo/shape.h"

int32_t berth_hlo_maker_of(const berth_module *module, berth_target target, int32_t instruction,
                           int32_t ordinal) {
  berth_hlo_trace(module, target, &instruction, &ordinal);
  return instruction;
}

berth_status berth_hlo_mark_results(const berth_module *module, berth_target target,
                                    berth_arena *arena, bool **out) {
  BERTH_ALLOC(arena, *out, module->instructions.count);
  for (int32_t ordinal = 0; ordinal < hlo_node_count(module, hlo_result_shape(module)); ordinal++)
    (*out)[berth_hlo_maker_of(module, target, hlo_entry(module)->root, ordinal)] = true;
  return BERTH_OK;
}

void berth_hlo_make_alias(berth_module *module, int32_t index, int32_t source) {
  hlo_instruction *instruction = &module->instructions.at[index];
  instruction->links += instruction->callee_count;
  instruction->callee_count = 0;
  instruction->aliases.count = 0;
  instruction->kind = instruction->wrapped = HLO_BITCAST;
  instruction->traits = HLO_MOVES_DATA;
  module->links.at[instruction->links] = source;
}

/* Reads `{ (0, {}), (1, {2}) }`. Planning ignores this list, so what cannot be read is skipped. */
static void mark_offered(const berth_module *module, const int32_t *firsts, hlo_argument *leaves) {
  const hlo_computation *entry = hlo_entry(module);
  berth_string list = berth_hlo_attribute(hlo_text(module, module->attributes), "buffer_donor");
  for (const char *at = list.data; at && (at = memchr(at, '(', (size_t)(hlo_end(list) - at)));) {
    int64_t number, element;
    at = hlo_skip_blank(at + 1);
    if (!berth_hlo_scan_number(&at, &number) || number >= entry->parameters.count) return;
    hlo_index index = {.count = 0};
    at += strspn(at, ", {");
    while (index.count < HLO_MAX_TUPLE_DEPTH && berth_hlo_scan_number(&at, &element)) {
      index.at[index.count++] = (int32_t)berth_min(element, INT32_MAX);
      at += strspn(at, ", ");
    }
    int32_t shape = hlo_at(module, hlo_parameter(module, entry, (int32_t)number))->shape;
    int32_t ordinal = berth_hlo_ordinal_of(module, shape, &index);
    if (ordinal != BERTH_NONE) leaves[firsts[number] + ordinal].offered = true;
    if (at >= hlo_end(list)) return;
  }
}

berth_status berth_hlo_list_arguments(const berth_module *module, berth_target target,
                                      berth_arena *arena, hlo_arguments *out) {
  const hlo_computation *entry = hlo_entry(module);
  int32_t *firsts;
  *out = (hlo_arguments){};
  BERTH_ALLOC(arena, firsts, entry->parameters.count);
  BERTH_RESERVE(arena, *out, entry->parameters.count);
  for (int32_t number = 0; number < entry->parameters.count; number++) {
    int32_t parameter = hlo_parameter(module, entry, number);
    int32_t shape = hlo_at(module, parameter)->shape;
    firsts[number] = out->count;
    for (int32_t ordinal = 0; ordinal < hlo_node_count(module, shape); ordinal++) {
      bool is_array = hlo_array_of(module, shape + ordinal);
      BERTH_PUSH(arena, *out,
                 (hlo_argument){parameter, ordinal,
                                is_array ? berth_hlo_size(module, shape + ordinal, target) : 0,
                                BERTH_NONE, BERTH_NONE, false, false});
    }
  }
  mark_offered(module, firsts, out->at);
  BERTH_EACH(at, module->donations) {
    hlo_alias donation = module->aliases.at[at];
    out->at[firsts[donation.operand] + donation.input].output = donation.output;
  }
  for (int32_t output = 0; output < hlo_node_count(module, hlo_result_shape(module)); output++) {
    int32_t maker = entry->root, ordinal = output;
    berth_hlo_trace(module, target, &maker, &ordinal);
    if (hlo_at(module, maker)->kind == HLO_PARAMETER)
      out->at[firsts[hlo_at(module, maker)->number] + ordinal].returned = true;
  }
  int32_t kept = 0;
  for (int32_t i = 0; i < out->count; i++) {
    if (out->at[i].bytes > 0) out->at[kept++] = out->at[i];
  }
  out->count = kept;
  return berth_hlo_find_conversions(module, target, arena, out);
}

berth_string berth_hlo_argument_name(const berth_module *module, int32_t parameter,
                                     int32_t *out_stem_size) {
  berth_source source;
  bool named =
      berth_hlo_source(module, hlo_at(module, parameter), &source) && source.operation.size;
  berth_string name = named ? source.operation : hlo_name(module, parameter);
  *out_stem_size = named ? berth_min32((int32_t)strcspn(name.data, "[.\""), name.size) : name.size;
  return name;
}
