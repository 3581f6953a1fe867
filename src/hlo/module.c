#include "hlo/module.h"

#include <stdio.h>

const char *const berth_hlo_table_names[HLO_TABLE_COUNT] = {"FileNames", "FunctionNames",
                                                            "FileLocations", "StackFrames"};

berth_module berth_hlo_borrow(const berth_module *source) {
  berth_module module = *source;
  module.arena = berth_arena_make(&source->arena.allocator);
  module.borrowed = true;
  return module;
}

#define OWN(module, vector)                                                                  \
  do {                                                                                       \
    const void *theirs_ = (vector).at;                                                       \
    (vector).at = nullptr;                                                                   \
    (vector).capacity = 0;                                                                   \
    BERTH_RESERVE(&(module)->arena, vector, 0);                                              \
    if (theirs_) memcpy((vector).at, theirs_, (size_t)(vector).count * sizeof *(vector).at); \
  } while (0)

/* The declarations and the table rows never change, so they stay shared. */
berth_status berth_hlo_own(berth_module *module) {
  if (!module->borrowed) return BERTH_OK;
  OWN(module, module->added_text);
  OWN(module, module->computations);
  OWN(module, module->instructions);
  OWN(module, module->nodes);
  OWN(module, module->arrays);
  OWN(module, module->aliases);
  OWN(module, module->numbers);
  OWN(module, module->links);
  OWN(module, module->lists);
  OWN(module, module->element_ordinals);
  module->borrowed = false;
  return BERTH_OK;
}

/* A zero byte follows each addition, so that it can be scanned like the parsed text. */
berth_status berth_hlo_add_text(berth_module *module, berth_string text, hlo_span *out) {
  int64_t first = (int64_t)module->text.size + module->added_text.count;
  if (first + text.size >= INT32_MAX) return BERTH_NO_MEMORY;
  BERTH_RESERVE(&module->arena, module->added_text, text.size + 1);
  char *added = module->added_text.at + module->added_text.count;
  memcpy(added, text.data, (size_t)text.size);
  added[text.size] = '\0';
  module->added_text.count += text.size + 1;
  *out = (hlo_span){(int32_t)first, text.size};
  return BERTH_OK;
}

berth_status berth_hlo_collect_names(const berth_module *module, bool of_instructions,
                                     berth_arena *arena, berth_map *out) {
  berth_module frozen = *module;
  BERTH_ALLOC(arena, frozen.added_text.at, module->added_text.count);
  if (module->added_text.count)
    memcpy(frozen.added_text.at, module->added_text.at, (size_t)module->added_text.count);
  *out = (berth_map){.arena = arena};
  int32_t count = of_instructions ? module->instructions.count : module->computations.count;
  for (int32_t i = 0, unused; i < count; i++) {
    hlo_span name = of_instructions ? hlo_at(module, i)->name : module->computations.at[i].name;
    BERTH_TRY(berth_map_add(out, hlo_text(&frozen, name), i, &unused));
  }
  return BERTH_OK;
}

berth_status berth_hlo_add_fresh_name(berth_module *module, const berth_map *taken,
                                      berth_string stem, int32_t *serial, hlo_span *out) {
  char name[160];
  do {
    snprintf(name, sizeof name, "%.*s.%d", BERTH_SHOW(stem), ++*serial);
  } while (berth_map_get(taken, berth_string_of(name)) != BERTH_NONE);
  return berth_hlo_add_text(module, berth_string_of(name), out);
}

berth_status berth_hlo_add_instruction(berth_module *module, hlo_instruction instruction,
                                       const int32_t *links, int32_t *out) {
  int32_t count = instruction.operand_count + instruction.callee_count + instruction.control_count;
  BERTH_RESERVE(&module->arena, module->links, count);
  instruction.links = module->links.count;
  for (int32_t i = 0; i < count; i++) module->links.at[module->links.count++] = links[i];
  *out = module->instructions.count;
  BERTH_PUSH(&module->arena, module->instructions, instruction);
  return BERTH_OK;
}

berth_status berth_hlo_add_simple(berth_module *module, hlo_span name, const char *opcode,
                                  int32_t shape, int32_t number, const int32_t *operands,
                                  int32_t operand_count, int32_t *out) {
  const hlo_opcode *row = berth_hlo_opcodes;
  while (row->name[0] != opcode[0] || strcmp(row->name, opcode) != 0) row++;
  hlo_instruction made = {.name = name,
                          .shape = shape,
                          .number = number,
                          .operand_count = operand_count,
                          .kind = row->kind,
                          .wrapped = row->kind,
                          .traits = row->traits};
  BERTH_TRY(berth_hlo_add_text(module, berth_string_of(opcode), &made.opcode));
  return berth_hlo_add_instruction(module, made, operands, out);
}

berth_status berth_hlo_add_computation(berth_module *module, hlo_span name, const int32_t *order,
                                       int32_t count, int32_t root, int32_t *out,
                                       berth_error *error) {
  hlo_computation made = {.name = name, .root = root, .depth = 1};
  made.order = (berth_range){module->lists.count, count};
  made.parameters.first = made.order.first + count;
  for (int32_t i = 0; i < count; i++) {
    const hlo_instruction *instruction = hlo_at(module, order[i]);
    made.parameters.count += instruction->kind == HLO_PARAMETER;
    for (int32_t k = 0; k < instruction->callee_count; k++) {
      made.depth = berth_max32(made.depth, hlo_body(module, instruction, k)->depth + 1);
    }
    if (made.depth > HLO_MAX_CALL_DEPTH) {
      return hlo_fail(module, order[i], error, BERTH_INVALID_INPUT,
                      "computations are nested deeper than the limit of %d", HLO_MAX_CALL_DEPTH);
    }
  }
  BERTH_RESERVE(&module->arena, module->lists, count + made.parameters.count);
  memcpy(module->lists.at + made.order.first, order, (size_t)count * sizeof *order);
  int32_t *parameters = module->lists.at + made.parameters.first;
  for (int32_t k = 0; k < made.parameters.count; k++) parameters[k] = BERTH_NONE;
  for (int32_t i = 0; i < count; i++) {
    if (hlo_at(module, order[i])->kind != HLO_PARAMETER) continue;
    int32_t number = hlo_at(module, order[i])->number;
    if (number >= made.parameters.count || parameters[number] != BERTH_NONE) {
      return hlo_fail(module, order[i], error, BERTH_INVALID_INPUT,
                      "parameter number %d is repeated or leaves a gap: '%.*s' has %d parameters",
                      number, BERTH_SHOW(hlo_text(module, name)), made.parameters.count);
    }
    parameters[number] = order[i];
  }
  module->lists.count += count + made.parameters.count;
  *out = module->computations.count;
  BERTH_PUSH(&module->arena, module->computations, made);
  return BERTH_OK;
}

void berth_hlo_locate(const berth_module *module, hlo_span span, berth_error *error) {
  if (span.first >= module->text.size) return;
  berth_locate(error, module->text.data, (size_t)module->text.size, (size_t)span.first);
}
