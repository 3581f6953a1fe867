#include "hlo/edit.h"

#include <stdio.h>

#include "base/sort.h"
#include "hlo/forwarding.h"
#include "hlo/shape.h"
#include "hlo/spaces.h"

/* One part of the operand that is being edited. */
typedef struct part {
  int32_t original, replacement; /* Instructions, or BERTH_NONE. */
  bool changed;                  /* It or something in it. */
} part;

typedef struct editor {
  berth_module *module;
  berth_arena *scratch;
  berth_map names;
  int32_t serial;
  int32_t old_count;   /* Of the instructions before the edits. */
  int32_t *saved;      /* By old instruction: 1 + the copy that later steps read instead. */
  bool *bypassed;      /* By old instruction: a tuple that may have lost its last user. */
  berth_indices order; /* Of the computation being edited. */
  int32_t shape;       /* Of the operand being edited, and its parts by ordinal: */
  BERTH_VECTOR(part) parts;
  berth_indices elements, links;
  hlo_cloner cloner;
  int32_t context; /* The shape of a copy's context, once one is needed. */
} editor;

static berth_status emit(editor *state, const char *opcode, int32_t shape, int32_t number,
                         const int32_t *operands, int32_t count, int32_t *out) {
  hlo_span name;
  BERTH_TRY(berth_hlo_add_fresh_name(state->module, &state->names, berth_string_of(opcode),
                                     &state->serial, &name));
  BERTH_TRY(berth_hlo_add_simple(state->module, name, opcode, shape, number, operands, count, out));
  BERTH_PUSH(state->scratch, state->order, *out);
  return BERTH_OK;
}

/* Makes parts[ordinal].original an instruction that gives that part. Recursion is as deep as tuples
 * nest, here and in `rebuild`. */
static berth_status extract(editor *state, int32_t ordinal) {
  part *parts = state->parts.at;
  if (parts[ordinal].original != BERTH_NONE) return BERTH_OK;
  hlo_node node = state->module->nodes.at[state->shape + ordinal];
  BERTH_TRY(extract(state, ordinal - node.up));
  int32_t tuple = parts[ordinal - node.up].original;
  if (hlo_at(state->module, tuple)->kind != HLO_TUPLE) {
    return emit(state, "get-tuple-element", state->shape + ordinal, node.position, &tuple, 1,
                &parts[ordinal].original);
  }
  if (tuple < state->old_count) state->bypassed[tuple] = true;
  parts[ordinal].original = hlo_operand(state->module, hlo_at(state->module, tuple), node.position);
  return BERTH_OK;
}

static berth_status rebuild(editor *state, int32_t ordinal, int32_t *out) {
  part *at = &state->parts.at[ordinal];
  if (!at->changed) BERTH_TRY(extract(state, ordinal));
  *out = at->changed ? at->replacement : at->original;
  if (*out != BERTH_NONE) return BERTH_OK;
  int32_t shape = state->shape + ordinal, first = state->elements.count;
  for (int32_t k = 0; k < hlo_arity(state->module, shape); k++) {
    int32_t element;
    BERTH_TRY(rebuild(state, ordinal + hlo_element(state->module, shape, k), &element));
    BERTH_PUSH(state->scratch, state->elements, element);
  }
  state->elements.count = first;
  return emit(state, "tuple", shape, BERTH_NONE, state->elements.at + first,
              hlo_arity(state->module, shape), out);
}

/* An instruction that gives the array at `ordinal` of `whole`, as `shape`. */
static berth_status view_part(editor *state, int32_t whole, int32_t ordinal, int32_t shape,
                              int32_t *out) {
  const berth_module *module = state->module;
  int32_t at = hlo_at(module, whole)->shape;
  hlo_index index;
  berth_hlo_index_of(module, at, ordinal, &index);
  for (int32_t k = 0; k < index.count; k++) {
    at += hlo_element(module, at, index.at[k]);
    BERTH_TRY(emit(state, "get-tuple-element", at, index.at[k], &(int32_t){whole}, 1, &whole));
  }
  *out = whole;
  return berth_hlo_same_array(module, at, shape)
             ? BERTH_OK
             : emit(state, "bitcast", shape, BERTH_NONE, &whole, 1, out);
}

/* Applies the copies of one operand or root, `source`, and gives what takes its place. */
static berth_status copy_parts(editor *state, int32_t source, berth_edits *edits,
                               const berth_keyed *site, int32_t count, int32_t *out) {
  const berth_module *module = state->module;
  state->shape = hlo_at(module, source)->shape;
  state->parts.count = 0;
  for (int32_t i = 0; i < hlo_node_count(module, state->shape); i++) {
    BERTH_PUSH(state->scratch, state->parts, (part){i ? BERTH_NONE : source, BERTH_NONE, false});
  }
  for (int32_t i = 0; i < count; i++) {
    berth_edit *edit = &edits->at[site[i].item];
    part *target = &state->parts.at[edit->ordinal];
    /* A done must get what its start was given, which holds the same data. */
    if (edit->kind == BERTH_EDIT_REDIRECT &&
        berth_hlo_in_flight(module, &(int32_t){source}, &(int32_t){edit->ordinal}))
      continue;
    if (edit->kind == BERTH_EDIT_REDIRECT || edit->kind == BERTH_EDIT_FEED) {
      if (hlo_at(module, source)->kind == HLO_TUPLE && source < state->old_count)
        state->bypassed[source] = true;
      BERTH_TRY(view_part(state, edits->at[edit->source].made, edit->part,
                          state->shape + edit->ordinal, &target->replacement));
    } else if (hlo_array_of(module, state->shape + edit->ordinal) &&
               target->replacement == BERTH_NONE) {
      BERTH_TRY(extract(state, edit->ordinal));
      BERTH_TRY(emit(state, "copy", state->shape + edit->ordinal, BERTH_NONE, &target->original, 1,
                     &edit->made));
      target->replacement = edit->made;
    }
    if (edit->kind == BERTH_EDIT_SAVE) {
      if (source < state->old_count) state->saved[source] = edit->made + 1;
      target->replacement = source;
    }
    for (int32_t at = edit->ordinal; at > 0; at -= module->nodes.at[state->shape + at].up)
      state->parts.at[at].changed = true;
    state->parts.at[0].changed = true;
  }
  return rebuild(state, 0, out);
}

static void drop_unused_tuples(editor *state, int32_t root) {
  const berth_module *module = state->module;
  int32_t kept = state->order.count;
  if (root < state->old_count) state->bypassed[root] = false;
  for (int32_t i = state->order.count - 1; i >= 0; i--) {
    int32_t index = state->order.at[i];
    const hlo_instruction *instruction = hlo_at(module, index);
    if (index < state->old_count && state->bypassed[index] && instruction->control_count == 0)
      continue;
    for (int32_t k = 0; k < instruction->operand_count + instruction->control_count; k++) {
      int32_t before = k < instruction->operand_count
                           ? hlo_operand(module, instruction, k)
                           : hlo_control(module, instruction, k - instruction->operand_count);
      if (before < state->old_count) state->bypassed[before] = false;
    }
    state->order.at[--kept] = index;
  }
  state->order.count -= kept;
  memmove(state->order.at, state->order.at + kept,
          (size_t)state->order.count * sizeof *state->order.at);
}

static berth_status add_transfer(editor *state, const hlo_numbering *numbering,
                                 const berth_edits *edits, berth_edit *edit) {
  berth_module *module = state->module;
  int32_t source = edit->source != BERTH_NONE ? edits->at[edit->source].made
                                              : numbering->instructions.at[edit->holder];
  int32_t parts[] = {hlo_at(module, source)->shape, hlo_at(module, source)->shape, state->context},
          shape;
  if (edit->kind == BERTH_EDIT_FINISH)
    return emit(state, "copy-done", parts[0] + 1, BERTH_NONE, &source, 1, &edit->made);
  if (state->context == BERTH_NONE) BERTH_TRY(berth_hlo_add_context(module, &state->context));
  parts[2] = state->context;
  BERTH_TRY(berth_hlo_in_space(module, parts[1],
                               edit->kind == BERTH_EDIT_EVICT ? 0 : BERTH_FAST_SPACE, &parts[0]));
  BERTH_TRY(berth_hlo_add_tuple(module, parts, BERTH_COUNT(parts), &shape));
  BERTH_TRY(emit(state, "copy-start", shape, BERTH_NONE, &source, 1, &edit->made));
  if (edit->kind != BERTH_EDIT_PRELOAD) return BERTH_OK;
  return berth_hlo_add_text(module, berth_string_of(", cross_program_prefetch_index=0"),
                            &module->instructions.at[edit->made].attributes);
}

/* Applies a run of FEED edits and the CLONE that ends it, and moves *sites past them. */
static berth_status add_clone(editor *state, const hlo_numbering *numbering, berth_edits *edits,
                              const berth_keyed **sites) {
  berth_module *module = state->module;
  int32_t feeds = 0;
  while (edits->at[(*sites)[feeds].item].kind == BERTH_EDIT_FEED) feeds++;
  berth_edit *edit = &edits->at[(*sites)[feeds].item];
  hlo_instruction made = *hlo_at(module, numbering->instructions.at[edit->holder]);
  made.control_count = 0;
  state->links.count = 0;
  for (int32_t k = 0; k < made.operand_count + made.callee_count; k++)
    BERTH_PUSH(state->scratch, state->links, module->links.at[made.links + k]);
  for (int32_t first = 0, end = 0; first < feeds; first = end) {
    int32_t operand = edits->at[(*sites)[first].item].operand;
    while (end < feeds && edits->at[(*sites)[end].item].operand == operand) end++;
    BERTH_TRY(copy_parts(state, state->links.at[operand], edits, *sites + first, end - first,
                         &state->links.at[operand]));
  }
  /* XLA wants each fusion to have a body of its own. */
  if (made.kind == HLO_FUSION) {
    int32_t *body = &state->links.at[made.operand_count];
    BERTH_TRY(berth_hlo_clone_computation(&state->cloner, *body, body));
  }
  char stem[128];
  snprintf(stem, sizeof stem, "%.*s.remat", BERTH_SHOW(hlo_text(module, made.name)));
  BERTH_TRY(berth_hlo_add_fresh_name(module, &state->names, berth_string_of(stem), &state->serial,
                                     &made.name));
  BERTH_TRY(berth_hlo_add_instruction(module, made, state->links.at, &edit->made));
  BERTH_PUSH(state->scratch, state->order, edit->made);
  *sites += feeds + 1;
  return BERTH_OK;
}

enum { BEFORE_STEP = -1, AFTER_REGION = INT32_MAX - 1 };

/* Sorts an edit by its step's position, and then by operand or by one of the two places above. */
static int64_t site_key(int32_t step, int32_t operand) {
  return (int64_t)step << 32 | (operand + 1);
}

/* Applies the edits at the front of *sites that have this key, if any, to *source. */
static berth_status edit_site(editor *state, berth_edits *edits, const berth_keyed **sites,
                              int64_t key, int32_t *source) {
  int32_t count = 0;
  while ((*sites)[count].key == key) count++;
  if (count) BERTH_TRY(copy_parts(state, *source, edits, *sites, count, source));
  *sites += count;
  return BERTH_OK;
}

static berth_status edit_region(editor *state, const hlo_numbering *numbering, int32_t region,
                                berth_edits *edits, const berth_keyed **sites) {
  berth_module *module = state->module;
  /* A copy, since cloning a fusion moves the module's. */
  hlo_computation edited = module->computations.at[numbering->computations.at[region]];
  int32_t end = numbering->first_step[region + 1];
  state->order.count = 0;
  for (int32_t position = numbering->first_step[region]; position < end; position++) {
    int32_t index = module->lists.at[edited.order.first + position - numbering->first_step[region]];
    hlo_instruction user = *hlo_at(module, index);
    while ((*sites)->key == site_key(position, BEFORE_STEP)) {
      bool clones = edits->at[(*sites)->item].kind >= BERTH_EDIT_FEED;
      BERTH_TRY(clones ? add_clone(state, numbering, edits, sites)
                       : add_transfer(state, numbering, edits, &edits->at[(*sites)++->item]));
    }
    for (int32_t k = 0; k < user.operand_count; k++) {
      int32_t *operand = &module->links.at[user.links + k];
      if (state->saved[*operand]) *operand = state->saved[*operand] - 1;
    }
    for (int32_t k = 0; k < user.operand_count; k++) {
      int32_t operand = hlo_operand(module, &user, k);
      BERTH_TRY(edit_site(state, edits, sites, site_key(position, k), &operand));
      module->links.at[user.links + k] = operand;
    }
    BERTH_PUSH(state->scratch, state->order, index);
  }
  BERTH_TRY(edit_site(state, edits, sites, site_key(end - 1, AFTER_REGION), &edited.root));
  drop_unused_tuples(state, edited.root);
  BERTH_RESERVE(&module->arena, module->lists, state->order.count);
  edited.order = (berth_range){module->lists.count, state->order.count};
  for (int32_t i = 0; i < state->order.count; i++)
    module->lists.at[module->lists.count++] = state->order.at[i];
  module->computations.at[numbering->computations.at[region]] = edited;
  return BERTH_OK;
}

static int32_t last_step_beside(const hlo_numbering *numbering, int32_t step) {
  int32_t low = 0, high = numbering->computations.count;
  while (high - low > 1) {
    int32_t middle = low + (high - low) / 2;
    *(numbering->first_step[middle] <= step ? &low : &high) = middle;
  }
  return numbering->first_step[high] - 1;
}

berth_status berth_hlo_apply(berth_module *module, const hlo_numbering *numbering,
                             const int32_t *order, berth_edits *edits, berth_arena *scratch) {
  BERTH_TRY(berth_hlo_own(module));
  editor state = {.module = module,
                  .scratch = scratch,
                  .old_count = module->instructions.count,
                  .context = BERTH_NONE};
  BERTH_TRY(berth_hlo_collect_names(module, true, scratch, &state.names));
  BERTH_ALLOC(scratch, state.saved, state.old_count);
  BERTH_ALLOC(scratch, state.bypassed, state.old_count);
  BERTH_RESERVE(scratch, state.elements, 1);
  BERTH_TRY(berth_hlo_cloner_init(&state.cloner, module, scratch, nullptr));
  int32_t *positions;
  BERTH_ALLOC(scratch, positions, numbering->instructions.count);
  for (int32_t at = 0; at < numbering->instructions.count; at++)
    positions[order ? order[at] : at] = at;
  berth_keyed *sorted;
  BERTH_ALLOC(scratch, sorted, edits->count + 1);
  for (int32_t i = 0; i < edits->count; i++) {
    const berth_edit *edit = &edits->at[i];
    int32_t operand = edit->kind > BERTH_EDIT_REDIRECT ? BEFORE_STEP
                      : edit->operand == BERTH_NONE    ? AFTER_REGION
                                                       : edit->operand;
    sorted[i] =
        (berth_keyed){site_key(operand == AFTER_REGION ? last_step_beside(numbering, edit->step)
                                                       : positions[edit->step],
                               operand),
                      i};
  }
  BERTH_TRY(berth_sort(scratch, sorted, edits->count));
  sorted[edits->count].key = INT64_MAX;
  const berth_keyed *sites = sorted;
  for (int32_t region = 0; region < numbering->computations.count; region++) {
    if (sites->key >= site_key(numbering->first_step[region + 1], BEFORE_STEP)) continue;
    BERTH_TRY(edit_region(&state, numbering, region, edits, &sites));
  }
  return BERTH_OK;
}

berth_status berth_hlo_reorder(berth_module *module, const hlo_numbering *numbering,
                               const int32_t *order) {
  BERTH_TRY(berth_hlo_own(module));
  int32_t at = 0;
  for (int32_t region = 0; region < numbering->computations.count; region++) {
    BERTH_EACH(entry, module->computations.at[numbering->computations.at[region]].order) {
      module->lists.at[entry] = numbering->instructions.at[order[at++]];
    }
  }
  return BERTH_OK;
}
