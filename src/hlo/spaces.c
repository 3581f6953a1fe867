#include "hlo/spaces.h"

#include <stdio.h>

#include "hlo/scan.h"
#include "hlo/shape.h"

/* Rewrites an array's text with `S(space)`, which goes after the tiles and the element size. */
static berth_status add_spelling(berth_module *module, hlo_array *array) {
  berth_string old = hlo_text(module, array->text);
  BERTH_VECTOR(char) text = {};
  BERTH_RESERVE(&module->arena, text, old.size + 4 * HLO_MAX_RANK + 32);
  bool buffer = old.data[1] == '(';
  char *at = text.at;
  for (const char *from = old.data; (from = hlo_skip_blank(from)) < hlo_end(old) - buffer; from++)
    *at++ = *from;
  if (at[-1] == ']') {
    *at++ = '{';
    for (int32_t k = array->dimensions.count - 1; k >= 0; k--)
      at += snprintf(at, 4, k ? "%d," : "%d", k);
  } else {
    at--;
  }
  *at = '\0';
  char *items = strchr(text.at, ':');
  if (!items) items = strcpy(at, ":");  // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
  char *place = items + strcspn(items, "SPM"),
       *rest = place[0] == 'S' && place[1] == '(' ? strchr(place, ')') + 1 : place, mark[16] = "";
  size_t mark_size = array->space ? (size_t)snprintf(mark, sizeof mark, "S(%d)", array->space) : 0;
  memmove(place + mark_size, rest, strlen(rest) + 1);
  memcpy(place, mark, mark_size);
  at = items[1] ? items + strlen(items) : items;
  /* XLA cannot read a scalar's empty layout inside a tuple. */
  if (at[-1] == '{') {
    at--;
  } else {
    *at++ = '}';
  }
  snprintf(at, 2, "%s", buffer ? ")" : "");
  berth_status status = berth_hlo_add_text(module, berth_string_of(text.at), &array->text);
  berth_arena_free(&module->arena, text.at);
  return status;
}

berth_status berth_hlo_in_space(berth_module *module, int32_t shape, int32_t space, int32_t *out) {
  int32_t index = module->nodes.at[shape].array;
  hlo_array array = module->arrays.at[index];
  *out = array.space == space ? shape : array.other_space;
  if (array.space == space || (*out && hlo_array_of(module, *out)->space == space)) return BERTH_OK;
  array.space = space;
  array.other_space = shape;
  if (!module->built) BERTH_TRY(add_spelling(module, &array));
  BERTH_TRY(berth_hlo_add_array(module, array, out));
  module->arrays.at[index].other_space = *out;
  return BERTH_OK;
}

typedef struct marker {
  berth_module *module;
  const berth_program *program;
  const bool *moved;
  berth_arena *scratch;
  berth_indices elements;
} marker;

/* *out is `shape` itself if nothing in it changes. Recursion is as deep as tuples nest. */
static berth_status mark(marker *state, int32_t shape, int32_t slot, int32_t *out) {
  berth_module *module = state->module;
  int32_t value = state->program->slots.at[slot];
  if (hlo_array_of(module, shape)) {
    return berth_hlo_in_space(module, shape,
                              state->moved && state->moved[value]
                                  ? BERTH_FAST_SPACE
                                  : state->program->values.at[value].space,
                              out);
  }
  int32_t first = state->elements.count;
  bool changed = false;
  for (int32_t k = 0; k < hlo_arity(module, shape); k++) {
    int32_t ordinal = hlo_element(module, shape, k), element;
    BERTH_TRY(mark(state, shape + ordinal, slot + ordinal, &element));
    BERTH_PUSH(state->scratch, state->elements, element);
    changed |= element != shape + ordinal;
  }
  state->elements.count = first;
  *out = shape;
  return changed ? berth_hlo_add_tuple(module, state->elements.at + first, hlo_arity(module, shape),
                                       out)
                 : BERTH_OK;
}

berth_status berth_hlo_mark_spaces(berth_module *module, const hlo_numbering *numbering,
                                   const berth_program *program, const bool *moved,
                                   berth_arena *scratch) {
  marker state = {module, program, moved, scratch, {}};
  BERTH_TRY(berth_hlo_own(module));
  for (int32_t step = 0; step < program->steps.count; step++) {
    int32_t index = numbering->instructions.at[step], shape;
    BERTH_TRY(mark(&state, hlo_at(module, index)->shape, numbering->first_slot[step], &shape));
    module->instructions.at[index].shape = shape;
  }
  return BERTH_OK;
}
