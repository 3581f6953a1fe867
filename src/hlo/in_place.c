#include "hlo/in_place.h"

#include "hlo/scan.h"

/* Discovery branches at each level of nested fusions, so it looks no deeper than this. */
enum { MAX_NESTING = 4 };

int32_t berth_hlo_result_ordinal(const berth_module *module, const hlo_instruction *instruction) {
  bool starts = instruction->kind == HLO_ASYNC_START || instruction->kind == HLO_PERMUTE_START;
  return starts ? hlo_element(module, instruction->shape, 1) : 0;
}

bool berth_hlo_permutes_in_place(const berth_module *module, const hlo_instruction *permute) {
  return permute->operand_count == 4 &&
         berth_hlo_attribute(hlo_text(module, permute->attributes), "slice_sizes").data;
}

/* The element of a tuple that holds `ordinal`, as its own ordinal. */
static int32_t element_around(const berth_module *module, int32_t shape, int32_t ordinal) {
  const hlo_node *nodes = &module->nodes.at[shape];
  while (nodes[ordinal].up != ordinal) ordinal -= nodes[ordinal].up;
  return ordinal;
}

void berth_hlo_trace(const berth_module *module, berth_target target, int32_t *instruction,
                     int32_t *ordinal) {
  for (;;) {
    const hlo_instruction *at = hlo_at(module, *instruction);
    int32_t operand = 0;
    if (at->kind == HLO_TUPLE && *ordinal > 0) {
      int32_t element = element_around(module, at->shape, *ordinal);
      operand = module->nodes.at[at->shape + element].position;
      *ordinal -= element;
    } else if (at->kind == HLO_GET_ELEMENT) {
      *ordinal += hlo_element(module, hlo_operand_shape(module, at, 0), at->number);
    } else if (at->kind != HLO_BITCAST &&
               !(at->kind == HLO_RESHAPE && target == BERTH_TARGET_GPU && *ordinal == 0)) {
      return;
    }
    *instruction = hlo_operand(module, at, operand);
  }
}

berth_range berth_hlo_aliases_of(const berth_module *module, const hlo_instruction *user,
                                 int32_t output) {
  int32_t low = user->aliases.first, end = low + user->aliases.count;
  for (int32_t high = end; low < high;) {
    int32_t middle = low + (high - low) / 2;
    if (module->aliases.at[middle].output < output) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  int32_t beyond = low;
  while (beyond < end && module->aliases.at[beyond].output == output) beyond++;
  return (berth_range){low, beyond - low};
}

static bool declared_pair(const berth_module *module, const hlo_instruction *user, int32_t output,
                          hlo_alias *out) {
  berth_range own = berth_hlo_aliases_of(module, user, output);
  /* An output's required alias comes before its optional ones. */
  if (!own.count || module->aliases.at[own.first].optional) return false;
  *out = module->aliases.at[own.first];
  return true;
}

static bool find_pair(const berth_module *module, berth_target target, const hlo_instruction *user,
                      int32_t output, int nesting, hlo_alias *out);

/* Moves from an output of *instruction to the operand that it updates, and on to where that is
 * made. */
static bool step_back(const berth_module *module, berth_target target, int nesting,
                      int32_t *instruction, int32_t *ordinal) {
  hlo_alias pair;
  const hlo_instruction *writer = hlo_at(module, *instruction);
  if (!find_pair(module, target, writer, *ordinal, nesting + 1, &pair)) return false;
  *instruction = hlo_operand(module, writer, pair.operand);
  *ordinal = pair.input;
  berth_hlo_trace(module, target, instruction, ordinal);
  return true;
}

static bool fused_pair(const berth_module *module, berth_target target,
                       const hlo_instruction *fusion, int32_t ordinal, int nesting,
                       hlo_alias *out) {
  int32_t at = hlo_body(module, fusion, 0)->root;
  berth_hlo_trace(module, target, &at, &ordinal);
  if (nesting == MAX_NESTING || !step_back(module, target, nesting, &at, &ordinal)) return false;
  if (hlo_at(module, at)->kind == HLO_FUSION) step_back(module, target, nesting, &at, &ordinal);
  out->operand = hlo_at(module, at)->number;
  out->input = ordinal;
  return hlo_at(module, at)->kind == HLO_PARAMETER;
}

static bool opcode_pair(const berth_module *module, berth_target target,
                        const hlo_instruction *user, int32_t ordinal, int nesting, hlo_alias *out) {
  int32_t result = user->shape + berth_hlo_result_ordinal(module, user);
  switch (user->wrapped) {
    case HLO_UPDATE_SLICE:
    case HLO_SET_SIZE:
      return ordinal == 0;
    case HLO_SCATTER:
    case HLO_ALL_REDUCE_START:
      /* Several operands, or one that is a tuple, give a tuple. */
      if (ordinal && !hlo_array_of(module, hlo_operand_shape(module, user, 0))) {
        out->input = ordinal;
      } else if (ordinal) {
        out->operand = module->nodes.at[result + ordinal].position;
      }
      return true;
    case HLO_PERMUTE:
    case HLO_PERMUTE_START:
    case HLO_RAGGED_ALL_TO_ALL:
      out->operand = 1;
      out->input = ordinal;
      return user->wrapped == HLO_RAGGED_ALL_TO_ALL || berth_hlo_permutes_in_place(module, user);
    case HLO_FUSION:
      return fused_pair(module, target, user, ordinal, nesting, out);
    default:
      return false;
  }
}

static bool find_pair(const berth_module *module, berth_target target, const hlo_instruction *user,
                      int32_t output, int nesting, hlo_alias *out) {
  if (declared_pair(module, user, output, out)) return true;
  int32_t base = berth_hlo_result_ordinal(module, user), ordinal = output - base;
  if (ordinal < 0 || ordinal >= hlo_node_count(module, user->shape + base)) return false;
  if (!hlo_array_of(module, user->shape + output)) return false;
  *out = (hlo_alias){.output = output};
  if (!opcode_pair(module, target, user, ordinal, nesting, out) ||
      out->operand >= user->operand_count)
    return false;
  int32_t shape = hlo_operand_shape(module, user, out->operand);
  return out->input < hlo_node_count(module, shape) && hlo_array_of(module, shape + out->input);
}

bool berth_hlo_in_place(const berth_module *module, berth_target target,
                        const hlo_instruction *user, int32_t output, hlo_alias *out) {
  return find_pair(module, target, user, output, 0, out);
}
