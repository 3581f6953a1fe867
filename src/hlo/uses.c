/* What each step uses and reads, and which of those values its outputs may be written over. */
#include "hlo/forwarding.h"
#include "hlo/in_place.h"
#include "hlo/lower.h"
#include "hlo/sharing.h"

/* Past this many pairs of inputs and outputs, a step is asked only about the likely ones. */
enum { MAX_PAIRS = 1 << 16 };

typedef struct finder {
  hlo_lowering *lowering;
  berth_program *program;
  hlo_sharing sharing;
  int32_t *overwriter; /* By value: 1 + the latest async start that updates it in place. */
  BERTH_VECTOR(berth_keyed) reads; /* Of the current step: its uses, by value. */
  berth_indices outputs;           /* Of the current step: the ordinals of the arrays it defines. */
  BERTH_VECTOR(berth_keyed) pairs; /* Of the current step: its likely outputs, by input value. */
} finder;

static berth_status add_use(finder *state, berth_use use) {
  BERTH_PUSH(state->lowering->arena, state->program->uses, use);
  return BERTH_OK;
}

static bool reads_slot(const berth_step *step, const hlo_instruction *user, int32_t operand,
                       int32_t ordinal) {
  switch (step->kind) {
    case BERTH_STEP_COMPUTE:
    case BERTH_STEP_LOOP:
      return true;
    case BERTH_STEP_BRANCH:
      return operand == 0;
    default:
      return ordinal == 0 && (user->kind == HLO_GET_ELEMENT || user->kind == HLO_COPY ||
                              user->kind == HLO_ASYNC_UPDATE);
  }
}

/* Asynchronous work reads its operands until it is done, unless it has replaced them by then. */
static void mark_overwritten(finder *state, int32_t start) {
  const berth_program *program = state->program;
  const berth_step *step = &program->steps.at[start];
  berth_range inner =
      step->callees.count ? program->regions.at[step->callees.first].steps : (berth_range){0, 0};
  for (int32_t i = -1; i < inner.count; i++) {
    int32_t writer = i < 0 ? start : inner.first + i;
    const hlo_instruction *instruction = hlo_of_step(state->lowering, writer);
    hlo_alias pair;
    for (int32_t ordinal = 0; ordinal < program->steps.at[writer].slots.count; ordinal++) {
      if (!berth_hlo_in_place(state->lowering->module, state->lowering->target, instruction,
                              ordinal, &pair))
        continue;
      int32_t operand = hlo_operand(state->lowering->module, instruction, pair.operand);
      int32_t value = hlo_value_at(state->lowering, operand, pair.input);
      /* What replaces a table is not carried to the done, so the old one must hold the bytes. */
      if (!(program->values.at[value].roles & BERTH_ROLE_TABLE))
        state->overwriter[value] = start + 1;
    }
  }
}

/* A done also reads those operands of its start that the start's result has no place for. */
static berth_status add_indirect_uses(finder *state, int32_t done, int32_t start) {
  const berth_program *program = state->program;
  const hlo_instruction *starter = hlo_of_step(state->lowering, start);
  bool carries_arrays =
      starter->kind != HLO_COPY_START || hlo_arity(state->lowering->module, starter->shape) > 2;
  berth_range operands = program->steps.at[start].operands;
  BERTH_EACH(edge, operands) {
    /* Of an in-place permute only the first operand is carried. */
    bool carried =
        carries_arrays && (edge == operands.first || starter->kind != HLO_PERMUTE_START ||
                           !berth_hlo_permutes_in_place(state->lowering->module, starter));
    BERTH_EACH(slot, program->steps.at[program->edges.at[edge]].slots) {
      int32_t value = program->slots.at[slot];
      if (carried && !(program->values.at[value].roles & BERTH_ROLE_TABLE)) continue;
      BERTH_TRY(add_use(state, (berth_use){value, done, 0, BERTH_NONE,
                                           state->overwriter[value] != start + 1, false, 0}));
    }
  }
  return BERTH_OK;
}

static berth_status add_uses(finder *state, int32_t index) {
  const berth_module *module = state->lowering->module;
  berth_program *program = state->program;
  berth_step *step = &program->steps.at[index];
  const hlo_instruction *user = hlo_of_step(state->lowering, index);
  bool is_root = program->regions.at[step->region].root == index;
  int32_t start = berth_hlo_start_of(module, user);
  if (start != BERTH_NONE) {
    start = state->lowering->numbering->step[start];
    mark_overwritten(state, start);
  }
  step->uses.first = program->uses.count;
  for (int32_t k = 0; k < user->operand_count; k++) {
    berth_range slots = program->steps.at[program->edges.at[step->operands.first + k]].slots;
    berth_range used = {0, slots.count};
    if (user->kind == HLO_TUPLE || user->kind == HLO_DOMAIN) {
      if (!is_root) break;
    } else if (user->kind == HLO_COPY && !is_root) {
      used.count = 1;
    } else if (user->kind == HLO_GET_ELEMENT) {
      BERTH_TRY(
          add_use(state, (berth_use){program->slots.at[slots.first], index, 0, 0, true, false, 0}));
      used = (berth_range){hlo_element(module, hlo_operand_shape(module, user, 0), user->number),
                           is_root ? step->slots.count : 0};
    }
    BERTH_EACH(ordinal, used) {
      int32_t value = program->slots.at[slots.first + ordinal];
      bool replaced = start != BERTH_NONE && state->overwriter[value] == start + 1;
      berth_use use = {value, index, k, ordinal, !replaced && reads_slot(step, user, k, ordinal),
                       false, 0};
      BERTH_TRY(add_use(state, use));
    }
  }
  if (start != BERTH_NONE) BERTH_TRY(add_indirect_uses(state, index, start));
  step->uses.count = program->uses.count - step->uses.first;
  return BERTH_OK;
}

/* The verdict over every slot through which the step sees one value. */
static berth_verdict judge(finder *state, const hlo_instruction *user, berth_range reads,
                           int32_t output) {
  berth_verdict mildest = BERTH_REUSE_OTHER_SLOT, strictest = BERTH_REUSE_ALLOWED;
  BERTH_EACH(at, reads) {
    const berth_use *use = &state->program->uses.at[state->reads.at[at].item];
    berth_verdict verdict =
        use->ordinal == BERTH_NONE
            ? BERTH_REUSE_NOT_ELEMENTWISE
            : berth_hlo_may_share(&state->sharing, user, use->operand, use->ordinal, output);
    if (verdict < mildest) mildest = verdict;
    if (verdict > strictest) strictest = verdict;
  }
  return berth_verdict_is_safe(mildest) && !berth_verdict_is_safe(strictest)
             ? BERTH_REUSE_OTHER_SLOT
             : strictest;
}

/* An output is likely to share with the operand that it updates, or the one in its position. */
static berth_status find_likely_pairs(finder *state, const hlo_instruction *user) {
  const berth_module *module = state->lowering->module;
  state->pairs.count = 0;
  for (int32_t i = 0; i < state->outputs.count; i++) {
    hlo_alias pair;
    if (!berth_hlo_in_place(module, state->lowering->target, user, state->outputs.at[i], &pair)) {
      pair = (hlo_alias){.operand = i};
    }
    if (pair.operand >= user->operand_count) continue;
    int32_t input =
        hlo_value_at(state->lowering, hlo_operand(module, user, pair.operand), pair.input);
    BERTH_PUSH(state->lowering->scratch, state->pairs, (berth_keyed){input, state->outputs.at[i]});
  }
  return berth_sort(state->lowering->scratch, state->pairs.at, state->pairs.count);
}

static berth_status gather_operands(finder *state, int32_t index) {
  const berth_program *program = state->program;
  const berth_step *step = &program->steps.at[index];
  state->outputs.count = state->reads.count = 0;
  BERTH_EACH(slot, step->slots) {
    const berth_value *value = &program->values.at[program->slots.at[slot]];
    if (value->slot != slot || (value->roles & BERTH_ROLE_TABLE)) continue;
    BERTH_PUSH(state->lowering->scratch, state->outputs, slot - step->slots.first);
  }
  BERTH_EACH(use, step->uses) {
    int32_t value = program->uses.at[use].value;
    if (program->values.at[value].roles & BERTH_ROLE_TABLE) continue;
    BERTH_PUSH(state->lowering->scratch, state->reads, (berth_keyed){value, use});
  }
  return berth_sort(state->lowering->scratch, state->reads.at, state->reads.count);
}

static berth_status add_reuses(finder *state, int32_t index) {
  berth_program *program = state->program;
  berth_step *step = &program->steps.at[index];
  const hlo_instruction *user = hlo_of_step(state->lowering, index);
  BERTH_TRY(gather_operands(state, index));
  bool all_pairs =
      (int64_t)state->outputs.count * state->reads.count <= MAX_PAIRS || state->outputs.count == 1;
  if (!all_pairs) BERTH_TRY(find_likely_pairs(state, user));
  step->reuses.first = program->reuses.count;
  berth_range pairs = {0, all_pairs ? state->outputs.count : 0};
  for (berth_range reads = {0, 0}; (reads.first += reads.count) < state->reads.count;) {
    int32_t input = (int32_t)state->reads.at[reads.first].key;
    for (reads.count = 1; reads.first + reads.count < state->reads.count; reads.count++) {
      if (state->reads.at[reads.first + reads.count].key != input) break;
    }
    if (!all_pairs) {
      while (pairs.first < state->pairs.count && state->pairs.at[pairs.first].key < input)
        pairs.first++;
      for (pairs.count = 0; pairs.first + pairs.count < state->pairs.count; pairs.count++) {
        if (state->pairs.at[pairs.first + pairs.count].key != input) break;
      }
    }
    /* Most pairs differ in shape, and one entry stands for those. */
    int32_t listed = 0;
    BERTH_EACH(at, pairs) {
      int32_t ordinal = all_pairs ? state->outputs.at[at] : state->pairs.at[at].item;
      int32_t output = program->slots.at[step->slots.first + ordinal];
      bool apart = program->values.at[output].space != program->values.at[input].space;
      berth_verdict verdict = apart ? BERTH_REUSE_OTHER_SHAPE : judge(state, user, reads, ordinal);
      if (verdict == BERTH_REUSE_OTHER_SHAPE && all_pairs) continue;
      BERTH_PUSH(state->lowering->arena, program->reuses, (berth_reuse){input, output, verdict});
      listed++;
    }
    if (listed == state->outputs.count) continue;
    berth_verdict rest = all_pairs ? BERTH_REUSE_OTHER_SHAPE : BERTH_REUSE_NOT_ELEMENTWISE;
    BERTH_PUSH(state->lowering->arena, program->reuses, (berth_reuse){input, BERTH_NONE, rest});
  }
  step->reuses.count = program->reuses.count - step->reuses.first;
  return BERTH_OK;
}

berth_status berth_hlo_uses(hlo_lowering *lowering) {
  berth_program *program = lowering->program;
  finder state = {.lowering = lowering, .program = program};
  BERTH_TRY(berth_hlo_sharing_init(&state.sharing, lowering->module, lowering->target,
                                   lowering->scratch));
  BERTH_ALLOC(lowering->scratch, state.overwriter, program->values.count);
  BERTH_RESERVE(lowering->arena, program->uses, program->edges.count);
  for (int32_t step = 0; step < program->steps.count; step++) {
    BERTH_TRY(add_uses(&state, step));
    berth_step_kind kind = program->steps.at[step].kind;
    if (kind == BERTH_STEP_COMPUTE || kind == BERTH_STEP_COPY) BERTH_TRY(add_reuses(&state, step));
  }
  return BERTH_OK;
}
