/* One function for each rule of the grammar above shapes. */
#include "hlo/parse.h"

#include <stdio.h>

#include "hlo/reader.h"
#include "hlo/shape.h"

enum { MAX_INLINE_DEPTH = 8 };

/* The computation being read. An inline one opens a second scope. */
typedef struct scope {
  berth_map names;
  berth_indices order;
  berth_indices links, callees, controls; /* Of the current instruction. */
} scope;

typedef struct parser {
  hlo_reader reader;
  berth_map opcodes, computations;
  scope scopes[MAX_INLINE_DEPTH];
  int32_t depth;
  berth_indices unnamed; /* Inline computations. */
} parser;

static berth_status read_body(parser *state, hlo_span name, int32_t *out);

static bool accept_keyword(hlo_reader *reader, const char *keyword) {
  if (hlo_peek(reader) != keyword[0]) return false;
  berth_string word = hlo_word(reader->at);
  if (!berth_string_is(word, keyword)) return false;
  reader->at = hlo_end(word);
  return true;
}

static berth_status read_reference(hlo_reader *reader, const berth_map *names, const char *what,
                                   int32_t *out) {
  berth_string name;
  BERTH_TRY(hlo_read_name(reader, what, &name));
  *out = berth_map_get(names, name);
  if (*out != BERTH_NONE) return BERTH_OK;
  if (*reader->at == '(') {
    return hlo_fail_at(reader, name.data,
                       "nested operands are not supported; name this '%.*s' "
                       "as an instruction of its own",
                       BERTH_SHOW(name));
  }
  return hlo_fail_at(reader, name.data, "'%.*s' is not %s defined above", BERTH_SHOW(name), what);
}

static berth_status read_references(hlo_reader *reader, const berth_map *names, const char *what,
                                    berth_indices *into) {
  BERTH_TRY(hlo_expect(reader, '{', "'{'"));
  if (hlo_accept(reader, '}')) return BERTH_OK;
  do {
    int32_t found;
    BERTH_TRY(read_reference(reader, names, what, &found));
    BERTH_PUSH(reader->scratch, *into, found);
  } while (hlo_accept(reader, ','));
  return hlo_expect(reader, '}', "',' or '}'");
}

static berth_status read_attribute_name(hlo_reader *reader, berth_string *out) {
  if (hlo_peek(reader) == '%') return hlo_expected(reader, "an attribute");
  BERTH_TRY(hlo_read_name(reader, "an attribute", out));
  BERTH_TRY(hlo_expect(reader, '=', "'=' after the attribute's name"));
  hlo_peek(reader);
  return BERTH_OK;
}

static berth_status read_value(hlo_reader *reader, berth_string *out) {
  const char *start = reader->at, *end = berth_hlo_skip_value(start);
  if (!end)
    return hlo_fail_at(reader, start, "a bracket or a string in this value is never closed");
  if (end == start) return hlo_expected(reader, "the attribute's value");
  *out = (berth_string){start, (int32_t)(end - start)};
  reader->at = end;
  return BERTH_OK;
}

/* ---- Instructions ---- */

static berth_status read_callee(parser *state, int32_t position, bool list) {
  hlo_reader *reader = &state->reader;
  berth_indices *callees = &state->scopes[state->depth].callees;
  const char *start = reader->at;
  bool taken = position < callees->count && callees->at[position] != BERTH_NONE;
  if (taken || (list && callees->count)) {
    return hlo_fail_at(reader, start, "another attribute already names this computation");
  }
  if (list) return read_references(reader, &state->computations, "a computation", callees);
  int32_t callee;
  if (*start != '{') {
    BERTH_TRY(read_reference(reader, &state->computations, "a computation", &callee));
  } else if (++state->depth == MAX_INLINE_DEPTH) {
    return hlo_fail_at(reader, start, "inline computations are nested deeper than the limit of %d",
                       MAX_INLINE_DEPTH - 1);
  } else {
    BERTH_TRY(read_body(state, (hlo_span){0, 0}, &callee));
    BERTH_PUSH(reader->scratch, state->unnamed, callee);
    state->depth--;
  }
  while (callees->count <= position) BERTH_PUSH(reader->scratch, *callees, BERTH_NONE);
  callees->at[position] = callee;
  return BERTH_OK;
}

static hlo_fusion_kind fusion_kind_of(berth_string name) {
  return berth_string_is(name, "kLoop")     ? HLO_LOOP_FUSION
         : berth_string_is(name, "kInput")  ? HLO_INPUT_FUSION
         : berth_string_is(name, "kOutput") ? HLO_OUTPUT_FUSION
                                            : HLO_CUSTOM_FUSION;
}

static berth_status read_instruction_attribute(parser *state, hlo_instruction *made) {
  hlo_reader *reader = &state->reader;
  scope *current = &state->scopes[state->depth];
  berth_string name, value;
  BERTH_TRY(read_attribute_name(reader, &name));
  if (berth_string_is(name, "metadata")) return read_value(reader, &value);

  bool list;
  int32_t position = berth_hlo_callee_position(name, &list);
  bool repeats_start = made->kind == HLO_ASYNC_UPDATE || made->kind == HLO_ASYNC_DONE;
  if (position != BERTH_NONE && !repeats_start) return read_callee(state, position, list);
  if (berth_string_is(name, "control-predecessors")) {
    return read_references(reader, &current->names, "an instruction", &current->controls);
  }
  if (made->kind == HLO_GET_ELEMENT && berth_string_is(name, "index")) {
    int64_t index;
    BERTH_TRY(berth_hlo_read_number(reader, INT32_MAX, &index));
    made->number = (int32_t)index;
    return BERTH_OK;
  }
  if (berth_string_is(name, "output_to_operand_aliasing") && made->shape != BERTH_NONE &&
      !repeats_start) {
    /* On `X-start` the attribute is X's, whose result is element 1. */
    bool of_wrapped = made->wrapped != made->kind && hlo_arity(reader->module, made->shape) > 1;
    return berth_hlo_read_aliases(reader, made->shape,
                                  of_wrapped ? hlo_element(reader->module, made->shape, 1) : 0,
                                  current->links.at, made->operand_count, &made->aliases);
  }
  BERTH_TRY(read_value(reader, &value));
  if (berth_string_is(name, "kind")) made->fusion_kind = (uint8_t)fusion_kind_of(value);
  if (berth_string_is(name, "custom_call_has_side_effect") && berth_string_is(value, "true")) {
    made->traits |= HLO_SIDE_EFFECT;
  }
  /* An unknown opcode that names a computation cannot be planned, whatever it calls the attribute.
   */
  if (made->wrapped == HLO_UNKNOWN &&
      berth_map_get(&state->computations, hlo_word(value.data + strspn(value.data, "{% "))) !=
          BERTH_NONE) {
    made->wrapped = HLO_REMOVED;
  }
  return BERTH_OK;
}

static void classify(const parser *state, berth_string opcode, hlo_instruction *made) {
  static const struct {
    const char *suffix;
    hlo_kind kind;
  } phases[] = {
      {"-start", HLO_ASYNC_START}, {"-update", HLO_ASYNC_UPDATE}, {"-done", HLO_ASYNC_DONE}};
  int32_t row = berth_map_get(&state->opcodes, opcode), phase = BERTH_NONE;
  for (int32_t i = 0; row == BERTH_NONE && phase == BERTH_NONE && i < BERTH_COUNT(phases); i++) {
    berth_string stem = {opcode.data, opcode.size - (int32_t)strlen(phases[i].suffix)};
    if (stem.size <= 0 || strncmp(hlo_end(stem), phases[i].suffix, strlen(phases[i].suffix)) != 0)
      continue;
    phase = i;
    row = berth_map_get(&state->opcodes, stem);
  }
  made->kind = made->wrapped = row == BERTH_NONE ? HLO_UNKNOWN : berth_hlo_opcodes[row].kind;
  made->traits = row == BERTH_NONE ? HLO_SIDE_EFFECT : berth_hlo_opcodes[row].traits;
  if (phase == BERTH_NONE) return;
  made->kind = (uint8_t)phases[phase].kind;
  if (made->kind != HLO_ASYNC_START) made->wrapped = made->kind;
  made->traits &= (uint8_t)~(HLO_ELEMENTWISE | HLO_SAME_SHAPE);
}

static berth_status read_operands(parser *state, hlo_instruction *made) {
  hlo_reader *reader = &state->reader;
  scope *current = &state->scopes[state->depth];
  if (hlo_peek(reader) != '(') return hlo_expected(reader, "'(' after the opcode");
  if (made->kind == HLO_CONSTANT) {
    BERTH_TRY(berth_hlo_read_brackets(reader));
    made->opcode.count = hlo_span_of(reader, reader->at, reader->at).first - made->opcode.first;
    return BERTH_OK;
  }
  reader->at++;
  if (made->kind == HLO_PARAMETER) {
    int64_t number;
    BERTH_TRY(berth_hlo_read_number(reader, INT32_MAX, &number));
    made->number = (int32_t)number;
  } else if (hlo_peek(reader) != ')') {
    do {
      int32_t operand;
      if (hlo_at_shape(reader)) BERTH_TRY(berth_hlo_skip_shape(reader));
      BERTH_TRY(read_reference(reader, &current->names, "an instruction", &operand));
      BERTH_PUSH(reader->scratch, current->links, operand);
    } while (hlo_accept(reader, ','));
  }
  made->operand_count = current->links.count;
  return hlo_expect(reader, ')', "',' or ')'");
}

/* Hand-written text may leave out a shape that is plain from the operands. */
static berth_status infer_shape(parser *state, hlo_instruction *made) {
  const berth_module *module = state->reader.module;
  const int32_t *operands = state->scopes[state->depth].links.at;
  int32_t first = made->operand_count ? hlo_at(module, operands[0])->shape : BERTH_NONE;
  if (first != BERTH_NONE && (made->traits & HLO_SAME_SHAPE)) {
    made->shape = first;
  } else if (first != BERTH_NONE && made->kind == HLO_GET_ELEMENT && made->number != BERTH_NONE &&
             made->number < hlo_arity(module, first)) {
    made->shape = first + hlo_element(module, first, made->number);
  } else {
    return hlo_fail_at(&state->reader, module->text.data + made->opcode.first,
                       "write the result's shape before this opcode");
  }
  return BERTH_OK;
}

static berth_status read_instruction(parser *state, int32_t *out) {
  hlo_reader *reader = &state->reader;
  scope *current = &state->scopes[state->depth];
  current->links.count = current->callees.count = current->controls.count = 0;
  hlo_instruction made = {.shape = BERTH_NONE, .number = BERTH_NONE};
  berth_string name, opcode;
  BERTH_TRY(hlo_read_name(reader, "an instruction or '}'", &name));
  made.name = hlo_span_of(reader, name.data, hlo_end(name));
  BERTH_TRY(hlo_expect(reader, '=', "'=' after the instruction's name"));
  if (hlo_at_shape(reader)) BERTH_TRY(berth_hlo_read_shape(reader, &made.shape));
  BERTH_TRY(hlo_read_name(reader, "an opcode", &opcode));
  made.opcode = hlo_span_of(reader, opcode.data, hlo_end(opcode));
  classify(state, opcode, &made);
  BERTH_TRY(read_operands(state, &made));

  const char *attributes = reader->at, *end = attributes;
  for (; hlo_accept(reader, ','); end = reader->at)
    BERTH_TRY(read_instruction_attribute(state, &made));
  made.attributes = hlo_span_of(reader, attributes, end);
  if (made.shape == BERTH_NONE) BERTH_TRY(infer_shape(state, &made));

  made.callee_count = current->callees.count;
  made.control_count = current->controls.count;
  for (int32_t k = 0; k < made.callee_count; k++) {
    if (current->callees.at[k] == BERTH_NONE) {
      return hlo_fail_at(reader, name.data, "'%.*s' names only the second of its two computations",
                         BERTH_SHOW(name));
    }
    BERTH_PUSH(reader->scratch, current->links, current->callees.at[k]);
  }
  for (int32_t k = 0; k < made.control_count; k++) {
    BERTH_PUSH(reader->scratch, current->links, current->controls.at[k]);
  }
  int32_t named;
  BERTH_TRY(berth_hlo_add_instruction(reader->module, made, current->links.at, out));
  BERTH_TRY(berth_map_add(&current->names, name, *out, &named));
  if (named == *out) return BERTH_OK;
  return hlo_fail_at(reader, name.data, "'%.*s' is defined twice in this computation",
                     BERTH_SHOW(name));
}

/* ---- Computations and the module ---- */

static berth_status read_body(parser *state, hlo_span name, int32_t *out) {
  hlo_reader *reader = &state->reader;
  scope *current = &state->scopes[state->depth];
  current->names.arena = reader->scratch;
  berth_map_clear(&current->names);
  current->order.count = 0;
  BERTH_TRY(hlo_expect(reader, '{', "'{' to open the computation"));
  int32_t root = BERTH_NONE, last;
  do {
    bool is_root = accept_keyword(reader, "ROOT");
    if (is_root && root != BERTH_NONE) {
      return hlo_fail_at(reader, reader->at - 4, "the computation has a ROOT already");
    }
    BERTH_TRY(read_instruction(state, &last));
    BERTH_PUSH(reader->scratch, current->order, last);
    if (is_root) root = last;
  } while (!hlo_accept(reader, '}'));
  return berth_hlo_add_computation(reader->module, name, current->order.at, current->order.count,
                                   root == BERTH_NONE ? last : root, out, reader->error);
}

static berth_status skip_attributes(hlo_reader *reader, hlo_span *out) {
  const char *start = reader->at, *end = start;
  for (berth_string name, value; hlo_accept(reader, ','); end = reader->at) {
    BERTH_TRY(read_attribute_name(reader, &name));
    BERTH_TRY(read_value(reader, &value));
  }
  *out = hlo_span_of(reader, start, end);
  return BERTH_OK;
}

static berth_status read_computation(parser *state) {
  hlo_reader *reader = &state->reader;
  berth_module *module = reader->module;
  bool is_entry = accept_keyword(reader, "ENTRY");
  berth_string name;
  BERTH_TRY(hlo_read_name(reader, "a computation", &name));
  if (is_entry && module->entry != BERTH_NONE) {
    return hlo_fail_at(reader, name.data, "the module has an ENTRY already");
  }
  if (berth_string_is(name, "HloModule")) {
    return hlo_fail_at(reader, name.data, "a second module starts here; give each its own file");
  }
  if (hlo_peek(reader) == '(') {
    BERTH_TRY(berth_hlo_read_brackets(reader));
    BERTH_TRY(hlo_expect(reader, '-', "'->' in the signature"));
    BERTH_TRY(hlo_expect(reader, '>', "'->' in the signature"));
    BERTH_TRY(berth_hlo_skip_shape(reader));
  }
  int32_t made, named;
  BERTH_TRY(read_body(state, hlo_span_of(reader, name.data, hlo_end(name)), &made));
  BERTH_TRY(skip_attributes(reader, &module->computations.at[made].attributes));
  if (is_entry) module->entry = made;
  BERTH_TRY(berth_map_add(&state->computations, name, made, &named));
  if (named == made) return BERTH_OK;
  return hlo_fail_at(reader, name.data, "the computation '%.*s' is defined twice",
                     BERTH_SHOW(name));
}

static berth_status read_table(hlo_reader *reader, hlo_table table) {
  const char *start = hlo_skip_blank(reader->at);
  if (!accept_keyword(reader, berth_hlo_table_names[table])) return BERTH_OK;
  if (hlo_peek(reader) == '{' || *reader->at == '(') reader->at = start; /* A computation's name. */
  while (hlo_is(hlo_peek(reader), HLO_DIGIT)) {
    const char *row = reader->at;
    const char *value = hlo_skip_blank(hlo_end(hlo_word(row)));
    const char *end = *value == '{'   ? berth_hlo_skip_brackets(value)
                      : *value == '"' ? berth_hlo_skip_string(value)
                                      : nullptr;
    if (!end)
      return hlo_fail_at(reader, row, "this row needs a whole string or {...} after its number");
    reader->at = end;
    BERTH_PUSH(&reader->module->arena, reader->module->rows[table], hlo_span_of(reader, row, end));
  }
  return BERTH_OK;
}

static berth_status read_header(hlo_reader *reader) {
  berth_module *module = reader->module;
  reader->at += berth_mark_size(reader->at, (size_t)module->text.size);
  if (accept_keyword(reader, "HloModule")) {
    berth_string name;
    BERTH_TRY(hlo_read_name(reader, "the module's name", &name));
    module->name = hlo_span_of(reader, name.data, hlo_end(name));
    reader->at += *reader->at == ':'; /* As XLA printed it until late 2017. */
    BERTH_TRY(skip_attributes(reader, &module->attributes));
    berth_string scheduled =
        berth_hlo_attribute(hlo_text(module, module->attributes), "is_scheduled");
    module->scheduled = scheduled.data && berth_string_is(hlo_word(scheduled.data), "true");
  }
  for (int table = 0; table < HLO_TABLE_COUNT; table++)
    BERTH_TRY(read_table(reader, (hlo_table)table));
  return BERTH_OK;
}

static berth_status read_donations(hlo_reader *reader) {
  berth_module *module = reader->module;
  reader->at = berth_hlo_attribute(hlo_text(module, module->attributes), "input_output_alias").data;
  if (!reader->at) return BERTH_OK;
  const hlo_computation *entry = hlo_entry(module);
  return berth_hlo_read_aliases(reader, hlo_at(module, entry->root)->shape, 0,
                                module->lists.at + entry->parameters.first, entry->parameters.count,
                                &module->donations);
}

static berth_status name_inline_computations(parser *state) {
  berth_module *module = state->reader.module;
  int32_t serial = 0;
  for (int32_t i = 0; i < state->unnamed.count; i++) {
    BERTH_TRY(berth_hlo_add_fresh_name(module, &state->computations, berth_string_of("inline"),
                                       &serial,
                                       &module->computations.at[state->unnamed.at[i]].name));
  }
  return BERTH_OK;
}

/* Hand-written text may leave the entry unmarked. XLA marks it, and prints it last. */
static berth_status choose_entry(hlo_reader *reader) {
  berth_module *module = reader->module;
  if (module->entry != BERTH_NONE) return BERTH_OK;
  module->entry = module->computations.count - 1;
  if (!berth_hlo_attribute(hlo_text(module, module->attributes), "entry_computation_layout").data)
    return BERTH_OK;
  return hlo_fail_at(
      reader, reader->at,
      "the header describes an entry, but no computation is marked ENTRY; is it cut short?");
}

/* A cut can make any fault of a dump's last line. */
static void suspect_cut(const berth_module *module, berth_error *error) {
  berth_error end;
  berth_locate(&end, module->text.data, (size_t)module->text.size, (size_t)module->text.size);
  if (!module->name.count || error->line != end.line || strstr(error->message, "cut short")) return;
  size_t used = strlen(error->message);
  snprintf(error->message + used, sizeof error->message - used,
           "; the text ends on this line, so is it cut short?");
}

static berth_status read_module(berth_module *module, berth_arena *scratch, berth_error *error) {
  berth_map empty = {.arena = scratch};
  parser state = {.reader = {module, scratch, error, module->text.data, empty, empty, {}},
                  .opcodes = empty,
                  .computations = empty};
  for (int32_t row = 0, unused; berth_hlo_opcodes[row].name; row++) {
    BERTH_TRY(
        berth_map_add(&state.opcodes, berth_string_of(berth_hlo_opcodes[row].name), row, &unused));
  }
  module->entry = BERTH_NONE;
  BERTH_TRY(read_header(&state.reader));
  do {
    BERTH_TRY(read_computation(&state));
  } while (hlo_skip_blank(state.reader.at) != hlo_end(module->text));
  BERTH_TRY(choose_entry(&state.reader));
  BERTH_TRY(read_donations(&state.reader));
  return name_inline_computations(&state);
}

berth_status berth_hlo_parse(berth_module *module, berth_arena *scratch, berth_error *error) {
  berth_status status = read_module(module, scratch, error);
  if (status == BERTH_INVALID_INPUT && error) suspect_cut(module, error);
  return status;
}
