/* Deriving a module that reuses operands only as its compiled code does.
 *
 * The pairs become aliases of the instructions, so the planner and the verifier both see them. */
#include "base/sort.h"
#include "hlo/in_place.h"

typedef struct fixer {
  berth_module *module;
  berth_arena scratch;
  berth_error *error;
  berth_map computations;
  berth_map *instructions; /* By computation; filled on first use. */
} fixer;

static berth_status find_instruction(fixer *state, const berth_in_place_pair *pair, int32_t *out) {
  const berth_module *module = state->module;
  if (!pair->computation || !pair->instruction)
    return berth_fail(state->error, BERTH_INVALID_INPUT, "an in-place pair lacks a name");
  int32_t owner = berth_map_get(&state->computations, berth_string_of(pair->computation));
  *out = BERTH_NONE;
  if (owner != BERTH_NONE) {
    berth_map *names = &state->instructions[owner];
    if (!names->arena) {
      names->arena = &state->scratch;
      BERTH_EACH(at, module->computations.at[owner].order) {
        int32_t index = module->lists.at[at];
        BERTH_TRY(berth_map_add(names, hlo_name(module, index), index, out));
      }
    }
    *out = berth_map_get(names, berth_string_of(pair->instruction));
  }
  if (*out != BERTH_NONE) return BERTH_OK;
  return berth_fail(state->error, BERTH_INVALID_INPUT,
                    "an in-place pair names '%.120s' of '%.120s', which the module does not have",
                    pair->instruction, pair->computation);
}

/* Null unless the shape has an array at that ordinal. */
static const hlo_array *array_at(const berth_module *module, int32_t shape, int32_t ordinal) {
  bool inside = ordinal >= 0 && ordinal < hlo_node_count(module, shape);
  return inside ? hlo_array_of(module, shape + ordinal) : nullptr;
}

static berth_status check_pair(const fixer *state, const berth_in_place_pair *pair, int32_t index) {
  const berth_module *module = state->module;
  const hlo_instruction *user = hlo_at(module, index);
  const hlo_array *written = array_at(module, user->shape, pair->output), *read = nullptr;
  if (pair->operand >= 0 && pair->operand < user->operand_count)
    read = array_at(module, hlo_operand_shape(module, user, pair->operand), pair->input);
  const char *fault = hlo_is_control_flow(user)       ? "it is control flow"
                      : !read || !written             ? "it has no such arrays"
                      : read->bytes != written->bytes ? "the two differ in size"
                                                      : nullptr;
  if (!fault) return BERTH_OK;
  return hlo_fail(module, index, state->error, BERTH_INVALID_INPUT,
                  "'%.*s' cannot write output %d over part %d of operand %d: %s",
                  BERTH_SHOW(hlo_name(module, index)), pair->output, pair->input, pair->operand,
                  fault);
}

/* An instruction's aliases are adjacent and sorted by output, with an output's required one first.
 * So they move to the end of the vector, and the new one is inserted among them. */
static berth_status add_alias(berth_module *module, int32_t index, hlo_alias alias) {
  berth_range *own = &module->instructions.at[index].aliases;
  BERTH_RESERVE(&module->arena, module->aliases, own->count + 1);
  if (own->first + own->count != module->aliases.count) {
    BERTH_EACH(at, *own) module->aliases.at[module->aliases.count++] = module->aliases.at[at];
    own->first = module->aliases.count - own->count;
  }
  hlo_alias *aliases = module->aliases.at;
  int32_t at = module->aliases.count++;
  for (; at > own->first && aliases[at - 1].output + !alias.optional > alias.output; at--)
    aliases[at] = aliases[at - 1];
  aliases[at] = alias;
  own->count++;
  return BERTH_OK;
}

static berth_status fix_reuse(fixer *state, const berth_in_place_pair *pairs, int32_t count) {
  berth_module *module = state->module;
  berth_keyed *sorted;
  BERTH_TRY(berth_hlo_own(module));
  BERTH_TRY(berth_hlo_collect_names(module, false, &state->scratch, &state->computations));
  BERTH_ALLOC(&state->scratch, state->instructions, module->computations.count);
  BERTH_ALLOC(&state->scratch, sorted, count);
  for (int32_t i = 0, index; i < count; i++) {
    BERTH_TRY(find_instruction(state, &pairs[i], &index));
    BERTH_TRY(check_pair(state, &pairs[i], index));
    sorted[i] = (berth_keyed){(int64_t)index << 32 | pairs[i].output, i};
  }
  /* In this order each instruction's aliases move once. */
  BERTH_TRY(berth_sort(&state->scratch, sorted, count));
  for (int32_t i = 0; i < count; i++) {
    const berth_in_place_pair *pair = &pairs[sorted[i].item];
    int32_t index = (int32_t)(sorted[i].key >> 32);
    hlo_alias alias;
    /* One value may be several operands, and the first tie holds for all of them. */
    bool tied =
        berth_hlo_in_place(module, BERTH_TARGET_CPU, hlo_at(module, index), pair->output, &alias);
    alias = (hlo_alias){pair->output, pair->operand, pair->input, pair->separable || tied};
    BERTH_TRY(add_alias(module, index, alias));
  }
  module->fixed_reuse = true;
  return BERTH_OK;
}

berth_status berth_module_fix_reuse(const berth_module *module, const berth_in_place_pair *pairs,
                                    int32_t count, berth_module **out_module, berth_error *error) {
  *out_module = nullptr;
  if (count < 0 || (count > 0 && !pairs))
    return berth_fail(error, BERTH_INVALID_INPUT, "%d in-place pairs cannot be read", count);
  if (module->built) {
    return berth_fail(error, BERTH_INVALID_INPUT,
                      "a program from the builder states its own reuse, with `updates`");
  }
  berth_module borrowed = berth_hlo_borrow(module);
  fixer state = {.scratch = borrowed.arena, .error = error};
  state.module = berth_arena_alloc(&borrowed.arena, 1, sizeof *state.module);
  if (!state.module) return berth_finish(BERTH_NO_MEMORY, error);
  *state.module = borrowed;
  berth_status status = fix_reuse(&state, pairs, count);
  berth_arena_release(&state.scratch);
  if (status == BERTH_OK) {
    *out_module = state.module;
  } else {
    berth_module_destroy(state.module);
  }
  return berth_finish(status, error);
}
