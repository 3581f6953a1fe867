#include "hlo/describe.h"

#include "hlo/in_place.h"
#include "hlo/scan.h"

/* Of the first array in the shape. */
static float elements_of(const berth_module *module, int32_t shape) {
  for (int32_t i = 0; i < hlo_node_count(module, shape); i++) {
    if (hlo_array_of(module, shape + i)) return (float)hlo_array_of(module, shape + i)->elements;
  }
  return 0;
}

static berth_string attribute_of(const berth_module *module, const hlo_instruction *instruction,
                                 const char *name) {
  return berth_hlo_attribute(hlo_text(module, instruction->attributes), name);
}

/* The product of the numbers from `at` on, one character apart. With an array, they name its
 * dimensions. */
static float product(const berth_module *module, const char *at, const hlo_array *array) {
  float result = 1;
  for (int64_t number; at && berth_hlo_scan_number(&at, &number); at += strspn(at, "x, ")) {
    if (array && number >= array->dimensions.count) break;
    result *= (float)(array ? module->numbers.at[array->dimensions.first + number] : number);
  }
  return result;
}

/* Multiplications for each output element. */
static float depth_of_product(const berth_module *module, const hlo_instruction *instruction) {
  bool is_dot = instruction->wrapped == HLO_DOT;
  const hlo_array *array =
      hlo_array_of(module, hlo_operand_shape(module, instruction, is_dot ? 0 : 1));
  berth_string text =
      attribute_of(module, instruction, is_dot ? "lhs_contracting_dims" : "dim_labels");
  if (!array || !text.data) return 1;
  if (is_dot) return product(module, text.data + 1, array);
  /* In `b01f_01io->b01f`, the kernel's `o` is its output features. */
  const char *kernel = memchr(text.data, '_', (size_t)text.size);
  size_t features = kernel ? strcspn(kernel + 1, "o-") : SIZE_MAX;
  if (features >= (size_t)array->dimensions.count) return 1;
  return (float)array->elements /
         (float)berth_max(1, module->numbers.at[(size_t)array->dimensions.first + features]);
}

/* How often an instruction does its one operation, or runs its computation. */
static float repetitions(const berth_module *module, const hlo_instruction *instruction) {
  float outputs =
      elements_of(module, instruction->shape + berth_hlo_result_ordinal(module, instruction));
  int32_t last = instruction->operand_count - 1;
  switch (instruction->wrapped) {
    case HLO_DOT:
    case HLO_CONVOLUTION:
      return 2 * outputs * depth_of_product(module, instruction);
    case HLO_REDUCE: {
      float inputs = elements_of(module, hlo_operand_shape(module, instruction, 0));
      return inputs > outputs ? inputs - outputs : 0;
    }
    case HLO_REDUCE_WINDOW:
      return outputs * product(module,
                               berth_hlo_field(attribute_of(module, instruction, "window"), "size"),
                               nullptr);
    case HLO_SCATTER:
      return elements_of(module, hlo_operand_shape(module, instruction, last));
    case HLO_SORT:
      return outputs * (float)(64 - __builtin_clzll((uint64_t)outputs | 1));
    case HLO_FUSION:
    case HLO_CALL:
      return 1;
    default:
      return outputs;
  }
}

berth_cost berth_hlo_arithmetic(const berth_module *module, const hlo_instruction *instruction,
                                const berth_cost *bodies) {
  if (instruction->kind == HLO_DECLARED) {
    const hlo_declaration *declared = &module->declarations.at[instruction->number];
    return (berth_cost){(float)declared->flops, (float)declared->transcendentals};
  }
  if (instruction->traits & HLO_MOVES_DATA || instruction->kind == HLO_ASYNC_DONE)
    return (berth_cost){};
  berth_cost once =
      instruction->traits & HLO_TRANSCENDENTAL ? (berth_cost){0, 1} : (berth_cost){1, 0};
  if (instruction->callee_count) once = bodies[hlo_callee(module, instruction, 0)];
  float times = repetitions(module, instruction);
  return (berth_cost){once.flops * times, once.transcendentals * times};
}

/* `at` may be null, and may open a quoted number. */
static int64_t number_at(const char *at) {
  int64_t number;
  if (at) at += strspn(at, "\\\"");
  return at && berth_hlo_scan_number(&at, &number) ? number : BERTH_NONE;
}

static berth_string string_at(const char *at) {
  const char *end = at && *at == '"' ? berth_hlo_skip_string(at) : nullptr;
  return end ? (berth_string){at + 1, (int32_t)(end - at) - 2} : (berth_string){"", 0};
}

/* What follows the number of a row; rows count from 1. Its data is null if there is no such row. */
static berth_string row_of(const berth_module *module, hlo_table table, int64_t number) {
  if (number < 1 || number > module->rows[table].count) return (berth_string){nullptr, 0};
  berth_string row = hlo_text(module, module->rows[table].at[number - 1]);
  const char *value = hlo_skip_blank(hlo_end(hlo_word(row.data)));
  return (berth_string){value, (int32_t)(hlo_end(row) - value)};
}

bool berth_hlo_source(const berth_module *module, const hlo_instruction *instruction,
                      berth_source *out) {
  if (instruction->kind == HLO_DECLARED) {
    const hlo_declaration *declared = &module->declarations.at[instruction->number];
    *out = (berth_source){hlo_text(module, declared->file), {"", 0}, declared->line};
    return out->file.size > 0;
  }
  berth_string metadata = attribute_of(module, instruction, "metadata");
  if (!metadata.data) return false;
  out->operation = string_at(berth_hlo_field(metadata, "op_name"));
  berth_string frame =
      row_of(module, HLO_STACK_FRAMES, number_at(berth_hlo_field(metadata, "stack_frame_id")));
  berth_string location =
      row_of(module, HLO_FILE_LOCATIONS, number_at(berth_hlo_field(frame, "file_location_id")));
  int64_t line;
  if (location.data) {
    out->file = string_at(
        row_of(module, HLO_FILE_NAMES, number_at(berth_hlo_field(location, "file_name_id"))).data);
    line = number_at(berth_hlo_field(location, "line"));
  } else {
    out->file = string_at(berth_hlo_field(metadata, "source_file"));
    line = number_at(berth_hlo_field(metadata, "source_line"));
  }
  out->line = line > 0 && line <= INT32_MAX ? (int32_t)line : 0;
  return true;
}

int64_t berth_hlo_trip_count(const berth_module *module, const hlo_instruction *loop) {
  if (module->built) return module->declarations.at[loop->number].trip_count;
  berth_string config = attribute_of(module, loop, "backend_config");
  const char *known = berth_hlo_field(config, "known_trip_count");
  if (!known) return BERTH_NONE;
  /* `{"n":"12"}`, perhaps with its quotes escaped. A count of 0 is printed as `{}`. */
  known += strspn(known, "{\\\"n: ");
  return *known == '}' ? 0 : number_at(known);
}
