/* An HLO module: flat arrays that point into its text.
 *
 * A computation is defined before those that call it were parsed, so calls form no cycle, and each
 * computation's order is topological. Attributes stay text, but for those that link instructions.
 */
#ifndef BERTH_HLO_MODULE_H
#define BERTH_HLO_MODULE_H

#include "base/map.h"
#include "base/numbers.h"
#include "hlo/opcodes.h"

enum {
  HLO_MAX_TUPLE_DEPTH = 64,
  HLO_MAX_CALL_DEPTH = 256,
  HLO_MAX_RANK = 64,
  HLO_MAX_TEXT = 2000 << 20
};

/* Text of the module. Offsets past the parsed text are in `added_text`. */
typedef berth_range hlo_span;

/* An array shape, a token or an opaque value. */
typedef struct hlo_array {
  hlo_span text;
  berth_range dimensions; /* In `numbers`, followed by as many for the minor-to-major order. */
  uint64_t dynamic;       /* One bit for each dimension. */
  int64_t elements, bytes;
  int64_t tiled_bytes;       /* BERTH_NONE if its layout has no size rule. */
  int64_t prefix_bytes;      /* M(n) */
  int64_t alignment;         /* Asked for through the builder, or 0. */
  int32_t type, bits, space; /* `bits` are those of a stored element. */
  int32_t tiling;            /* Equal for equal layout items. */
  int32_t other_space;     /* A shape that differs only in its space, or 0 if none has been made. */
  const char *unplannable; /* Why it has no size, or null. */
} hlo_array;

/* A shape is a run of nodes in pre-order, named by its first. A node's distance from the first is
 * its ordinal, which stands for a shape index. */
typedef struct hlo_node {
  int32_t array;        /* BERTH_NONE for a tuple. */
  int32_t count;        /* Of the nodes from here to the end of this subshape. */
  berth_range elements; /* In `element_ordinals`, which are relative to this node. */
  int32_t up, position; /* How far back the enclosing tuple is, and which element this is. */
} hlo_node;

/* An output that takes, or may take, the bytes of an operand or an entry parameter. */
typedef struct hlo_alias {
  int32_t output, operand, input; /* `output` and `input` are ordinals. */
  bool optional;
} hlo_alias;

typedef enum hlo_fusion_kind {
  HLO_CUSTOM_FUSION,
  HLO_LOOP_FUSION,
  HLO_INPUT_FUSION,
  HLO_OUTPUT_FUSION
} hlo_fusion_kind;

typedef struct hlo_instruction {
  hlo_span name;
  hlo_span opcode;     /* As spelled; for a constant, with its literal. */
  hlo_span attributes; /* From the first comma. */
  int32_t shape;
  int32_t links; /* Its operands, callees and control predecessors follow each other there. */
  int32_t operand_count, callee_count, control_count;
  /* A parameter's number, a tuple element's index, or the index into `declarations`. */
  int32_t number;
  berth_range aliases; /* Sorted by output. */
  uint8_t kind, traits, fusion_kind;
  uint8_t wrapped; /* For `X-start`, the kind of X; otherwise the same as `kind`. */
} hlo_instruction;

typedef struct hlo_computation {
  hlo_span name, attributes;
  berth_range order, parameters; /* Both in `lists`; the parameters are by number. */
  int32_t root;
  int32_t depth; /* 1 if it calls nothing. */
} hlo_computation;

/* What the builder was told about a step or a loop. */
typedef struct hlo_declaration {
  double flops, transcendentals;
  int64_t trip_count;
  hlo_span file;
  int32_t line;
  bool repeatable;
} hlo_declaration;

typedef enum hlo_table {
  HLO_FILE_NAMES,
  HLO_FUNCTION_NAMES,
  HLO_FILE_LOCATIONS,
  HLO_STACK_FRAMES,
  HLO_TABLE_COUNT
} hlo_table;

extern const char *const berth_hlo_table_names[HLO_TABLE_COUNT];

struct berth_module {
  berth_arena arena;
  berth_string text; /* Borrowed. */
  BERTH_VECTOR(char) added_text;
  hlo_span name, attributes;
  bool scheduled;
  bool built;       /* By the builder. Its tuples only group values, and take no memory. */
  bool fixed_reuse; /* An output is written over an operand only where it must be. */
  bool borrowed;    /* The vectors are another module's until berth_hlo_own. */
  int32_t entry;
  berth_range donations; /* In `aliases`. */

  BERTH_VECTOR(hlo_computation) computations;
  BERTH_VECTOR(hlo_instruction) instructions;
  BERTH_VECTOR(hlo_node) nodes;
  BERTH_VECTOR(hlo_array) arrays;
  BERTH_VECTOR(hlo_alias) aliases;
  BERTH_VECTOR(hlo_declaration) declarations;
  BERTH_VECTOR(int64_t) numbers;
  berth_indices links, lists, element_ordinals;
  BERTH_VECTOR(hlo_span) rows[HLO_TABLE_COUNT]; /* Each with its number. */
};

static inline berth_string hlo_text(const berth_module *module, hlo_span span) {
  if (span.count == 0) return (berth_string){"", 0};
  int32_t past = span.first - module->text.size;
  return (berth_string){past < 0 ? module->text.data + span.first : module->added_text.at + past,
                        span.count};
}

static inline const hlo_instruction *hlo_at(const berth_module *module, int32_t instruction) {
  return &module->instructions.at[instruction];
}

static inline berth_string hlo_name(const berth_module *module, int32_t instruction) {
  return hlo_text(module, hlo_at(module, instruction)->name);
}

static inline int32_t hlo_operand(const berth_module *module, const hlo_instruction *user,
                                  int32_t k) {
  return module->links.at[user->links + k];
}

static inline int32_t hlo_callee(const berth_module *module, const hlo_instruction *user,
                                 int32_t k) {
  return module->links.at[user->links + user->operand_count + k];
}

static inline int32_t hlo_control(const berth_module *module, const hlo_instruction *user,
                                  int32_t k) {
  return module->links.at[user->links + user->operand_count + user->callee_count + k];
}

static inline const hlo_computation *hlo_body(const berth_module *module,
                                              const hlo_instruction *user, int32_t k) {
  return &module->computations.at[hlo_callee(module, user, k)];
}

static inline const hlo_computation *hlo_entry(const berth_module *module) {
  return &module->computations.at[module->entry];
}

static inline int32_t hlo_result_shape(const berth_module *module) {
  return hlo_at(module, hlo_entry(module)->root)->shape;
}

static inline int32_t hlo_parameter(const berth_module *module, const hlo_computation *owner,
                                    int32_t number) {
  return module->lists.at[owner->parameters.first + number];
}

static inline int32_t hlo_operand_shape(const berth_module *module, const hlo_instruction *user,
                                        int32_t k) {
  return hlo_at(module, hlo_operand(module, user, k))->shape;
}

/* Null for a tuple. */
static inline const hlo_array *hlo_array_of(const berth_module *module, int32_t shape) {
  int32_t array = module->nodes.at[shape].array;
  return array == BERTH_NONE ? nullptr : &module->arrays.at[array];
}

static inline int32_t hlo_node_count(const berth_module *module, int32_t shape) {
  return module->nodes.at[shape].count;
}

/* 0 for an array. */
static inline int32_t hlo_arity(const berth_module *module, int32_t shape) {
  return module->nodes.at[shape].elements.count;
}

/* The ordinal of element k of a tuple. */
static inline int32_t hlo_element(const berth_module *module, int32_t shape, int32_t k) {
  return module->element_ordinals.at[module->nodes.at[shape].elements.first + k];
}

/* Whether the instruction's callees are planned with it. */
static inline bool hlo_is_control_flow(const hlo_instruction *instruction) {
  hlo_kind kind = instruction->wrapped;
  return kind == HLO_CALL || kind == HLO_WHILE || kind == HLO_CONDITIONAL ||
         kind == HLO_ASYNC_START;
}

/* A module that reads as `source` does, which must outlive it. Release its arena afterwards. */
berth_module berth_hlo_borrow(const berth_module *source);

/* Must precede any change to a borrowed module. */
berth_status berth_hlo_own(berth_module *module);

berth_status berth_hlo_add_text(berth_module *module, berth_string text, hlo_span *out);

/* The names of all instructions, or of all computations. The map stays valid as text is added. */
berth_status berth_hlo_collect_names(const berth_module *module, bool of_instructions,
                                     berth_arena *arena, berth_map *out);

/* Adds "stem.N" for the next N after *serial that gives a name not in `taken`. */
berth_status berth_hlo_add_fresh_name(berth_module *module, const berth_map *taken,
                                      berth_string stem, int32_t *serial, hlo_span *out);

/* Appends `instruction`. `links` has the counts that it states, and is not the module's vector. */
berth_status berth_hlo_add_instruction(berth_module *module, hlo_instruction instruction,
                                       const int32_t *links, int32_t *out);

/* The same for a new instruction of a known opcode, with operands and nothing else. */
berth_status berth_hlo_add_simple(berth_module *module, hlo_span name, const char *opcode,
                                  int32_t shape, int32_t number, const int32_t *operands,
                                  int32_t operand_count, int32_t *out);

/* Appends a computation of these instructions, finding its parameters and its depth. */
berth_status berth_hlo_add_computation(berth_module *module, hlo_span name, const int32_t *order,
                                       int32_t count, int32_t root, int32_t *out,
                                       berth_error *error);

/* Gives a described error the place of `span`, if that is in the parsed text. */
void berth_hlo_locate(const berth_module *module, hlo_span span, berth_error *error);

/* Fails with a message about an instruction, at its place in the text. */
#define hlo_fail(module, instruction, error, status, ...) \
  (berth_describe(error, __VA_ARGS__),                    \
   berth_hlo_locate(module, hlo_at(module, instruction)->name, error), (status))

#endif
