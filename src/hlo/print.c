#include "hlo/print.h"

#include "hlo/scan.h"

typedef struct printer {
  const berth_module *module;
  berth_writer *writer;
  bool *printed; /* By computation. */
} printer;

static void put_quoted(berth_writer *writer, const char *at, const char *end) {
  for (; at < end; at++) {
    if (*at == '\n') {
      berth_put(writer, "\\n");
    } else if (*at != '\r') {
      berth_put_string(writer, (berth_string){at, 1});
    }
  }
}

/* Parsed text, with each run of blanks and comments outside strings turned into `gap`. */
static void put_compact(berth_writer *writer, berth_string text, const char *gap) {
  for (const char *at = text.data, *next; at < hlo_end(text); at = next) {
    next = hlo_skip_blank(at);
    if (next != at) {
      berth_put(writer, gap);
      continue;
    }
    next = *at == '"' || *at == '\'' ? berth_hlo_skip_string(at) : at + 1;
    if (!next) next = hlo_end(text);
    put_quoted(writer, at, next);
  }
}

static void put_on_one_line(berth_writer *writer, berth_string text) {
  if (memchr(text.data, '\n', (size_t)text.size)) {
    put_compact(writer, text, " ");
  } else {
    berth_put_string(writer, text);
  }
}

/* The separator before item k of a list, with XLA's running index. */
static void put_separator(berth_writer *writer, int32_t k) {
  if (k) berth_put(writer, ", ");
  if (k && k % 5 == 0) berth_put_format(writer, "/*index=%d*/", k);
}

static void put_shape(berth_writer *writer, const berth_module *module, int32_t shape) {
  const hlo_array *array = hlo_array_of(module, shape);
  if (array) {
    berth_string text = hlo_text(module, array->text);
    if (text.data + strcspn(text.data, " \t\r\n/") >= hlo_end(text)) {
      berth_put_string(writer, text);
    } else {
      put_compact(writer, text, "");
    }
    return;
  }
  berth_put(writer, "(");
  for (int32_t k = 0; k < hlo_arity(module, shape); k++) {
    put_separator(writer, k);
    put_shape(writer, module, shape + hlo_element(module, shape, k));
  }
  berth_put(writer, ")");
}

static void put_name(const printer *out, hlo_span name) {
  berth_put(out->writer, "%");
  berth_put_string(out->writer, hlo_text(out->module, name));
}

static void put_attribute_name(berth_writer *writer, berth_string name) {
  berth_put(writer, ", ");
  berth_put_string(writer, name);
  berth_put(writer, "=");
}

static void put_callees(const printer *out, const hlo_instruction *instruction, berth_string name,
                        int32_t position, bool list) {
  const berth_module *module = out->module;
  /* Older text repeats the start's computation on its updates and its done. */
  while ((instruction->kind == HLO_ASYNC_UPDATE || instruction->kind == HLO_ASYNC_DONE) &&
         instruction->operand_count) {
    instruction = hlo_at(module, hlo_operand(module, instruction, 0));
  }
  if (!list && position >= instruction->callee_count) return;
  put_attribute_name(out->writer, name);
  if (list) berth_put(out->writer, "{");
  for (int32_t k = position; k < (list ? instruction->callee_count : position + 1); k++) {
    if (k > position) berth_put(out->writer, ", ");
    put_name(out, hlo_body(module, instruction, k)->name);
  }
  if (list) berth_put(out->writer, "}");
}

static void put_controls(const printer *out, const hlo_instruction *instruction) {
  for (int32_t k = 0; k < instruction->control_count; k++) {
    berth_put(out->writer, k ? ", " : ", control-predecessors={");
    put_name(out, hlo_at(out->module, hlo_control(out->module, instruction, k))->name);
  }
  if (instruction->control_count) berth_put(out->writer, "}");
}

/* Attributes that link instructions are printed from the links, which edits may have changed. */
static void put_instruction_attributes(const printer *out, const hlo_instruction *instruction) {
  berth_string rest = hlo_text(out->module, instruction->attributes), name, value;
  bool controls_done = false;
  if (instruction->kind == HLO_GET_ELEMENT && rest.size == 0 && instruction->number != BERTH_NONE) {
    berth_put_format(out->writer, ", index=%d", instruction->number);
  }
  while (berth_hlo_next_attribute(&rest, &name, &value)) {
    bool list;
    int32_t position = berth_hlo_callee_position(name, &list);
    if (position != BERTH_NONE) {
      put_callees(out, instruction, name, position, list);
    } else if (berth_string_is(name, "control-predecessors")) {
      if (!controls_done) put_controls(out, instruction);
      controls_done = true;
    } else {
      put_attribute_name(out->writer, name);
      put_on_one_line(out->writer, value);
    }
  }
  if (!controls_done) put_controls(out, instruction);
}

static void put_instruction(const printer *out, const hlo_instruction *instruction, bool is_root) {
  const berth_module *module = out->module;
  berth_writer *writer = out->writer;
  berth_put(writer, is_root ? "  ROOT " : "  ");
  put_name(out, instruction->name);
  berth_put(writer, " = ");
  put_shape(writer, module, instruction->shape);
  berth_put(writer, " ");
  put_on_one_line(writer, hlo_text(module, instruction->opcode));
  if (instruction->kind != HLO_CONSTANT) {
    berth_put(writer, "(");
    if (instruction->kind == HLO_PARAMETER) berth_put_int(writer, instruction->number);
    for (int32_t k = 0; k < instruction->operand_count; k++) {
      put_separator(writer, k);
      put_name(out, hlo_at(module, hlo_operand(module, instruction, k))->name);
    }
    berth_put(writer, ")");
  }
  put_instruction_attributes(out, instruction);
  berth_put(writer, "\n");
}

static void put_plain_attributes(const printer *out, hlo_span attributes) {
  berth_string rest = hlo_text(out->module, attributes), name, value;
  while (berth_hlo_next_attribute(&rest, &name, &value)) {
    if (berth_string_is(name, "is_scheduled")) continue;
    put_attribute_name(out->writer, name);
    put_on_one_line(out->writer, value);
  }
  berth_put(out->writer, "\n");
}

/* Callees first, since a clone comes after its caller in the module. */
static void put_computation(const printer *out, int32_t index) {
  if (out->printed[index]) return;
  out->printed[index] = true;
  const berth_module *module = out->module;
  const hlo_computation *computation = &module->computations.at[index];
  BERTH_EACH(at, computation->order) {
    const hlo_instruction *instruction = hlo_at(module, module->lists.at[at]);
    for (int32_t k = 0; k < instruction->callee_count; k++)
      put_computation(out, hlo_callee(module, instruction, k));
  }
  berth_put(out->writer, index == module->entry ? "\nENTRY " : "\n");
  put_name(out, computation->name);
  berth_put(out->writer, " {\n");
  BERTH_EACH(at, computation->order) {
    int32_t instruction = module->lists.at[at];
    put_instruction(out, hlo_at(module, instruction), instruction == computation->root);
  }
  berth_put(out->writer, "}");
  put_plain_attributes(out, computation->attributes);
}

berth_status berth_hlo_print(const berth_module *module, berth_arena *scratch, berth_writer *writer,
                             berth_error *error) {
  if (module->built)
    return berth_fail(error, BERTH_INVALID_INPUT, "a program from the builder has no HLO text");
  printer out = {module, writer, nullptr};
  BERTH_ALLOC(scratch, out.printed, module->computations.count);
  berth_put(writer, "HloModule ");
  berth_put_string(writer,
                   module->name.count ? hlo_text(module, module->name) : berth_string_of("module"));
  if (module->scheduled) berth_put(writer, ", is_scheduled=true");
  put_plain_attributes(&out, module->attributes);

  bool has_tables = false;
  for (int table = 0; table < HLO_TABLE_COUNT; table++) has_tables |= module->rows[table].count > 0;
  for (int table = 0; has_tables && table < HLO_TABLE_COUNT; table++) {
    berth_put_format(writer, "\n%s\n", berth_hlo_table_names[table]);
    for (int32_t row = 0; row < module->rows[table].count; row++) {
      put_on_one_line(writer, hlo_text(module, module->rows[table].at[row]));
      berth_put(writer, "\n");
    }
  }
  for (int32_t index = 0; index < module->computations.count; index++) put_computation(&out, index);
  return BERTH_OK;
}
