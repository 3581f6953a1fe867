/* The builder. It makes the same kind of module as the HLO reader, out of steps that declare their
 * own sharing, so that one dataflow analysis, one editor and one verifier serve both.
 *
 * A ref is 1 + an instruction. Where several values travel together they are put in a tuple, which
 * in a built module takes no memory. */
#include "base/sort.h"
#include "hlo/scan.h"
#include "hlo/shape.h"

enum { MAX_NAME = 200 };

typedef struct region {
  hlo_span name;
  int32_t parent;
  int32_t computation; /* BERTH_NONE while it is open. */
  berth_indices order;
  berth_indices like; /* The instructions that it is passed. */
} region;

struct berth_builder {
  berth_module *module;
  berth_arena scratch;
  berth_status status;
  berth_error error;
  berth_map names;
  int32_t serial, arguments;
  BERTH_VECTOR(region) regions;
  int32_t current;
  berth_indices owners; /* By instruction: its region. */
  berth_indices links, shapes;
  BERTH_VECTOR(berth_keyed) inputs; /* Of the latest step: its operands, by ref. */
};

#define refuse(builder, ...) berth_fail(&(builder)->error, BERTH_INVALID_INPUT, __VA_ARGS__)

/* Runs `call` unless the builder has failed, and keeps its failure. */
#define ATTEMPT(builder, call)                                                  \
  do {                                                                          \
    if ((builder) && (builder)->status == BERTH_OK) (builder)->status = (call); \
  } while (0)

static berth_status add_name(berth_builder *builder, const char *wanted, const char *otherwise,
                             hlo_span *out) {
  berth_module *module = builder->module;
  berth_string name = hlo_word(wanted && *wanted ? wanted : otherwise);
  if (*hlo_end(name) || name.size > MAX_NAME) {
    return refuse(builder, "the name '%.120s' is not up to %d letters, digits, '_', '.' and '-'",
                  name.data, MAX_NAME);
  }
  bool taken = berth_map_get(&builder->names, name) != BERTH_NONE;
  BERTH_TRY(taken ? berth_hlo_add_fresh_name(module, &builder->names, name, &builder->serial, out)
                  : berth_hlo_add_text(module, name, out));
  /* The module's text moves as it grows, and the map needs keys that stay. */
  char *key;
  int32_t unused;
  BERTH_ALLOC(&builder->scratch, key, out->count);
  memcpy(key, hlo_text(module, *out).data, (size_t)out->count);
  return berth_map_add(&builder->names, (berth_string){key, out->count}, 0, &unused);
}

static berth_status add_shape(berth_builder *builder, const berth_buffer_spec *spec, int32_t *out) {
  if (spec->size < 0 || spec->size > BERTH_MAX_BYTES || spec->memory_space < 0 ||
      spec->alignment < 0 || (spec->alignment & (spec->alignment - 1))) {
    return refuse(builder,
                  "a buffer of %" PRId64 " bytes, alignment %d and memory space %d is out of range",
                  spec->size, spec->alignment, spec->memory_space);
  }
  return berth_hlo_add_bytes(builder->module, spec->size, spec->alignment, spec->memory_space, out);
}

static berth_status resolve(berth_builder *builder, berth_ref ref, int32_t *out) {
  *out = ref > 0 ? ref - 1 : INT32_MAX;
  if (*out >= builder->owners.count)
    return refuse(builder, "%d is not a value of this builder", ref);
  if (builder->owners.at[*out] == builder->current) return BERTH_OK;
  return refuse(builder, "'%.*s' belongs to another region; pass it as a parameter or a result",
                BERTH_SHOW(hlo_name(builder->module, *out)));
}

static berth_status resolve_all(berth_builder *builder, const berth_ref *refs, int32_t count,
                                berth_indices *into) {
  if (count < 0 || (count && !refs))
    return refuse(builder, "a list of %d values is missing", count);
  BERTH_RESERVE(&builder->scratch, *into, count);
  for (int32_t i = 0; i < count; i++)
    BERTH_TRY(resolve(builder, refs[i], &into->at[into->count++]));
  return BERTH_OK;
}

/* Appends an instruction to the open region. The first `operand_count` of `links` are operands, and
 * the rest are callees or, of a step, control predecessors. */
static berth_status emit(berth_builder *builder, const char *name, const char *opcode,
                         int32_t shape, int32_t number, const int32_t *links, int32_t operand_count,
                         int32_t other_count, int32_t *out) {
  hlo_span span;
  BERTH_TRY(add_name(builder, name, opcode, &span));
  BERTH_TRY(berth_hlo_add_simple(builder->module, span, opcode, shape, number, links,
                                 operand_count + other_count, out));
  hlo_instruction *made = &builder->module->instructions.at[*out];
  made->operand_count = operand_count;
  *(hlo_is_control_flow(made) ? &made->callee_count : &made->control_count) = other_count;
  BERTH_PUSH(&builder->scratch, builder->regions.at[builder->current].order, *out);
  BERTH_PUSH(&builder->scratch, builder->owners, builder->current);
  return BERTH_OK;
}

static berth_status tuple_shape(berth_builder *builder, const berth_indices *elements,
                                int32_t *out) {
  builder->shapes.count = 0;
  for (int32_t i = 0; i < elements->count; i++) {
    int32_t shape = hlo_at(builder->module, elements->at[i])->shape;
    if (!hlo_array_of(builder->module, shape)) {
      return refuse(builder, "'%.*s' has no output to pass on",
                    BERTH_SHOW(hlo_name(builder->module, elements->at[i])));
    }
    BERTH_PUSH(&builder->scratch, builder->shapes, shape);
  }
  return berth_hlo_add_tuple(builder->module, builder->shapes.at, elements->count, out);
}

static berth_status gather(berth_builder *builder, const berth_indices *elements, int32_t *out) {
  int32_t shape;
  BERTH_TRY(tuple_shape(builder, elements, &shape));
  return emit(builder, nullptr, "tuple", shape, BERTH_NONE, elements->at, elements->count, 0, out);
}

/* Gives each element of a tuple a ref. *out_first is the first of them, if there is one. */
static berth_status scatter(berth_builder *builder, int32_t tuple, berth_ref *out_refs,
                            int32_t *out_first) {
  int32_t shape = hlo_at(builder->module, tuple)->shape;
  for (int32_t k = 0, element; k < hlo_arity(builder->module, shape); k++) {
    BERTH_TRY(
        emit(builder, nullptr, "get-tuple-element", shape + 1 + k, k, &tuple, 1, 0, &element));
    if (out_refs) out_refs[k] = element + 1;
    if (k == 0) *out_first = element;
  }
  return BERTH_OK;
}

static berth_status open_region(berth_builder *builder, const char *name, region made) {
  BERTH_TRY(add_name(builder, name, "region", &made.name));
  made.parent = builder->current;
  made.computation = BERTH_NONE;
  builder->current = builder->regions.count;
  BERTH_PUSH(&builder->scratch, builder->regions, made);
  return BERTH_OK;
}

static berth_status close_region(berth_builder *builder, const berth_ref *results, int32_t count) {
  int32_t root;
  builder->links.count = 0;
  BERTH_TRY(resolve_all(builder, results, count, &builder->links));
  BERTH_TRY(gather(builder, &builder->links, &root));
  region *open = &builder->regions.at[builder->current];
  builder->current = open->parent;
  return berth_hlo_add_computation(builder->module, open->name, open->order.at, open->order.count,
                                   root, &open->computation, &builder->error);
}

berth_builder *berth_builder_create(const berth_allocator *allocator) {
  berth_arena scratch = berth_arena_make(allocator), arena = scratch;
  berth_builder *builder = berth_arena_alloc(&scratch, 1, sizeof *builder);
  if (!builder) return nullptr;
  builder->scratch = scratch;
  builder->names.arena = &builder->scratch;
  builder->current = BERTH_NONE;
  builder->module = berth_arena_alloc(&arena, 1, sizeof *builder->module);
  if (builder->module)
    *builder->module =
        (berth_module){.arena = arena, .text = {"", 0}, .built = true, .scheduled = true};
  builder->status = builder->module ? open_region(builder, "main", (region){}) : BERTH_NO_MEMORY;
  return builder;
}

static berth_status add_given(berth_builder *builder, const char *name,
                              const berth_buffer_spec *spec, bool constant, int32_t *out) {
  int32_t shape;
  if (!constant && builder->current != 0)
    return refuse(builder, "an argument belongs in the outermost region");
  BERTH_TRY(add_shape(builder, spec, &shape));
  return emit(builder, name, constant ? "constant" : "parameter", shape,
              constant ? BERTH_NONE : builder->arguments++, nullptr, 0, 0, out);
}

berth_ref berth_builder_argument(berth_builder *builder, const char *name, berth_buffer_spec spec) {
  int32_t made = BERTH_NONE;
  ATTEMPT(builder, add_given(builder, name, &spec, false, &made));
  return made + 1;
}

berth_ref berth_builder_constant(berth_builder *builder, const char *name, berth_buffer_spec spec) {
  int32_t made = BERTH_NONE;
  ATTEMPT(builder, add_given(builder, name, &spec, true, &made));
  return made + 1;
}

/* An update takes the first slot that holds the input; a permission covers all of them. */
static berth_status add_alias(berth_builder *builder, const berth_step_spec *spec, int32_t k,
                              berth_ref input, bool optional) {
  berth_module *module = builder->module;
  const berth_keyed *inputs = builder->inputs.at;
  bool found = false;
  for (int32_t at = berth_first_with_key(inputs, spec->input_count, input);
       at < spec->input_count && inputs[at].key == input && (optional || !found); at++) {
    const hlo_array *array = hlo_array_of(module, hlo_at(module, input - 1)->shape);
    found = array && array->bytes == spec->outputs[k].size &&
            array->space == spec->outputs[k].memory_space;
    BERTH_PUSH(&module->arena, module->aliases,
               (hlo_alias){spec->output_count == 1 ? 0 : k + 1, inputs[at].item, 0, optional});
  }
  if (found) return BERTH_OK;
  return refuse(
      builder,
      "output %d of '%.120s' can only be written over an input of its size and memory space", k,
      spec->name ? spec->name : "step");
}

static berth_status declare_outputs(berth_builder *builder, const berth_step_spec *spec,
                                    int32_t *out_shape) {
  if (spec->output_count < 0 || (spec->output_count && !spec->outputs))
    return refuse(builder, "a list of %d outputs is missing", spec->output_count);
  builder->shapes.count = builder->inputs.count = 0;
  for (int32_t k = 0; k < spec->input_count; k++)
    BERTH_PUSH(&builder->scratch, builder->inputs, (berth_keyed){spec->inputs[k], k});
  BERTH_TRY(berth_sort(&builder->scratch, builder->inputs.at, builder->inputs.count));
  for (int32_t k = 0; k < spec->output_count; k++) {
    const berth_buffer_spec *output = &spec->outputs[k];
    BERTH_TRY(add_shape(builder, output, out_shape));
    BERTH_PUSH(&builder->scratch, builder->shapes, *out_shape);
    if (output->updates) BERTH_TRY(add_alias(builder, spec, k, output->updates, false));
    for (int32_t i = 0; output->may_reuse && i < output->may_reuse_count; i++) {
      BERTH_TRY(add_alias(builder, spec, k, output->may_reuse[i], true));
    }
  }
  return spec->output_count == 1 ? BERTH_OK
                                 : berth_hlo_add_tuple(builder->module, builder->shapes.at,
                                                       spec->output_count, out_shape);
}

static berth_status add_step(berth_builder *builder, const berth_step_spec *spec,
                             berth_ref *out_values, int32_t *out) {
  berth_module *module = builder->module;
  int32_t shape, first_alias = module->aliases.count;
  builder->links.count = 0;
  BERTH_TRY(resolve_all(builder, spec->inputs, spec->input_count, &builder->links));
  BERTH_TRY(resolve_all(builder, spec->after, spec->after_count, &builder->links));
  BERTH_TRY(declare_outputs(builder, spec, &shape));
  if (!(spec->flops >= 0 && spec->flops < 1e30 && spec->transcendentals >= 0 &&
        spec->transcendentals < 1e30)) {
    return refuse(builder, "the cost of '%.120s' is out of range",
                  spec->name ? spec->name : "step");
  }
  hlo_declaration declared = {.flops = spec->flops,
                              .transcendentals = spec->transcendentals,
                              .line = spec->line,
                              .repeatable = spec->repeatable};
  if (spec->file)
    BERTH_TRY(berth_hlo_add_text(module, berth_string_of(spec->file), &declared.file));
  BERTH_TRY(emit(builder, spec->name ? spec->name : "step", "custom-call", shape,
                 module->declarations.count, builder->links.at, spec->input_count,
                 spec->after_count, out));
  BERTH_PUSH(&module->arena, module->declarations, declared);
  hlo_instruction *made = &module->instructions.at[*out];
  made->kind = made->wrapped = HLO_DECLARED;
  made->traits = (uint8_t)(spec->has_side_effects ? HLO_SIDE_EFFECT : 0);
  made->aliases = (berth_range){first_alias, module->aliases.count - first_alias};
  if (spec->output_count == 1 && out_values) *out_values = *out + 1;
  return scatter(builder, *out, out_values, out);
}

berth_ref berth_builder_step(berth_builder *builder, const berth_step_spec *spec,
                             berth_ref *out_values) {
  int32_t made = BERTH_NONE;
  ATTEMPT(builder, add_step(builder, spec, out_values, &made));
  return made + 1;
}

static berth_status begin(berth_builder *builder, const char *name, const berth_ref *like,
                          int32_t count, berth_ref *out_parameters) {
  region made = {};
  int32_t shape, parameter;
  BERTH_TRY(resolve_all(builder, like, count, &made.like));
  BERTH_TRY(tuple_shape(builder, &made.like, &shape));
  BERTH_TRY(open_region(builder, name, made));
  BERTH_TRY(emit(builder, nullptr, "parameter", shape, 0, nullptr, 0, 0, &parameter));
  return scatter(builder, parameter, out_parameters, &parameter);
}

void berth_builder_begin(berth_builder *builder, const char *name, const berth_ref *like,
                         int32_t count, berth_ref *out_parameters) {
  ATTEMPT(builder, begin(builder, name, like, count, out_parameters));
}

int32_t berth_builder_end(berth_builder *builder, const berth_ref *results, int32_t count) {
  int32_t closed = builder ? builder->current : 0;
  ATTEMPT(builder, closed ? close_region(builder, results, count)
                          : refuse(builder, "no region is open to end"));
  return closed;
}

static int32_t result_shape(const berth_builder *builder, int32_t number) {
  const berth_module *module = builder->module;
  return hlo_at(module, module->computations.at[builder->regions.at[number].computation].root)
      ->shape;
}

static bool same_sizes(const berth_module *module, int32_t a, int32_t b) {
  bool same = hlo_arity(module, a) == hlo_arity(module, b);
  for (int32_t k = 1; same && k <= hlo_arity(module, a); k++)
    same = berth_hlo_same_array(module, a + k, b + k);
  return same;
}

/* Appends a loop, branch or call of these regions. Operands so far are in `links`; each of the
 * first `passed` regions adds a tuple of its values. */
static berth_status add_caller(berth_builder *builder, const char *opcode, const int32_t *regions,
                               int32_t count, int32_t passed, berth_ref *out_results) {
  if (count < 1 || !regions) return refuse(builder, "a branch needs at least one region");
  for (int32_t k = 0, tuple; k < count; k++) {
    if (regions[k] < 1 || regions[k] >= builder->regions.count ||
        builder->regions.at[regions[k]].parent != builder->current) {
      return refuse(builder, "%d is not a region that was begun and ended in this one", regions[k]);
    }
    if (k >= passed) continue;
    BERTH_TRY(gather(builder, &builder->regions.at[regions[k]].like, &tuple));
    BERTH_PUSH(&builder->scratch, builder->links, tuple);
  }
  int32_t operand_count = builder->links.count, shape = result_shape(builder, regions[count - 1]),
          made;
  bool loops = passed < count;
  for (int32_t k = 0; k < count; k++) {
    const region *callee = &builder->regions.at[regions[k]],
                 *first = &builder->regions.at[regions[0]];
    int32_t expected = loops ? hlo_at(builder->module, builder->links.at[0])->shape
                             : result_shape(builder, regions[k]);
    bool same_state = callee->like.count == first->like.count &&
                      (!loops || !memcmp(callee->like.at, first->like.at,
                                         (size_t)first->like.count * sizeof(int32_t)));
    if (!same_sizes(builder->module, expected, shape) || (loops && !same_state)) {
      return refuse(builder, "the values of '%.*s' do not match the %s",
                    BERTH_SHOW(hlo_text(builder->module, callee->name)),
                    loops ? "loop's state" : "other branches'");
    }
    BERTH_PUSH(&builder->scratch, builder->links, callee->computation);
  }
  BERTH_TRY(emit(builder, nullptr, opcode, shape, builder->module->declarations.count - 1,
                 builder->links.at, operand_count, count, &made));
  return scatter(builder, made, out_results, &made);
}

static berth_status add_loop(berth_builder *builder, const int32_t *regions, int64_t trip_count,
                             berth_ref *out_results) {
  BERTH_PUSH(&builder->module->arena, builder->module->declarations,
             (hlo_declaration){.trip_count = berth_max(trip_count, BERTH_NONE)});
  builder->links.count = 0;
  return add_caller(builder, "while", regions, 2, 1, out_results);
}

void berth_builder_loop(berth_builder *builder, int32_t condition, int32_t body, int64_t trip_count,
                        berth_ref *out_results) {
  const int32_t regions[] = {condition, body};
  ATTEMPT(builder, add_loop(builder, regions, trip_count, out_results));
}

void berth_builder_branch(berth_builder *builder, berth_ref selector, const int32_t *regions,
                          int32_t count, berth_ref *out_results) {
  if (builder) builder->links.count = 0;
  ATTEMPT(builder, resolve_all(builder, &selector, 1, &builder->links));
  ATTEMPT(builder, add_caller(builder, "conditional", regions, count, count, out_results));
}

void berth_builder_call(berth_builder *builder, int32_t callee, berth_ref *out_results) {
  if (builder) builder->links.count = 0;
  ATTEMPT(builder, add_caller(builder, "call", &callee, 1, 1, out_results));
}

static berth_status close_program(berth_builder *builder, const berth_ref *results,
                                  const berth_ref *donated, int32_t count) {
  berth_module *module = builder->module;
  if (builder->current != 0) {
    return refuse(builder, "the region '%.*s' was never ended",
                  BERTH_SHOW(hlo_text(module, builder->regions.at[builder->current].name)));
  }
  module->donations.first = module->aliases.count;
  for (int32_t k = 0, argument; donated && k < count; k++) {
    if (!donated[k]) continue;
    BERTH_TRY(resolve(builder, donated[k], &argument));
    if (hlo_at(module, argument)->kind != HLO_PARAMETER) {
      return refuse(builder, "'%.*s' is donated, but is not an argument",
                    BERTH_SHOW(hlo_name(module, argument)));
    }
    BERTH_PUSH(&module->arena, module->aliases,
               (hlo_alias){k + 1, hlo_at(module, argument)->number, 0, false});
    module->donations.count++;
  }
  BERTH_TRY(close_region(builder, results, count));
  module->entry = builder->regions.at[0].computation;
  return BERTH_OK;
}

berth_status berth_builder_finish(berth_builder *builder, const berth_ref *results,
                                  const berth_ref *donated, int32_t count,
                                  berth_module **out_module, berth_error *error) {
  *out_module = nullptr;
  if (!builder) return berth_finish(BERTH_NO_MEMORY, error);
  ATTEMPT(builder, close_program(builder, results, donated, count));
  berth_status status = builder->status;
  if (status == BERTH_OK) {
    *out_module = builder->module;
  } else {
    if (error) *error = builder->error;
    berth_module_destroy(builder->module);
  }
  berth_arena_release(&builder->scratch);
  return berth_finish(status, error);
}
