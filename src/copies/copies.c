/* Copies are found by coalescing, as when leaving SSA form (Boissinot et al., "Revisiting
 * Out-of-SSA Translation", 2009). Every value starts alone, and the ties are joined, dearest first.
 * A tie that would join clashing values is cut by a copy. */
#include "copies/copies.h"

#include "program/classes.h"

typedef struct cut {
  berth_tie tie;
  berth_copy_reason reason;
  berth_edit_kind kind;
  bool done; /* It has its edit, or needs none. */
} cut;

typedef struct coalescer {
  const berth_program *program;
  berth_arena *arena;
  berth_timeline timeline;
  berth_liveness liveness;
  berth_classes classes;
  int32_t *given;       /* By class: 1 + the argument, constant or kept value in it. */
  int32_t *last_reader; /* By value: 1 + the step. */
  int64_t *largest;     /* By class. */
  BERTH_VECTOR(cut) cuts;
} coalescer;

static berth_status find_last_readers(coalescer *state) {
  const berth_program *program = state->program;
  BERTH_ALLOC(state->arena, state->last_reader, program->values.count);
  for (int32_t time = 0; time < state->timeline.length; time++) {
    BERTH_EACH(at, program->steps.at[state->timeline.step[time]].uses) {
      const berth_use *use = &program->uses.at[at];
      if (use->reads) state->last_reader[use->value] = use->step + 1;
    }
  }
  return BERTH_OK;
}

static berth_copy_reason explain(const coalescer *state, berth_clash clash) {
  const berth_program *program = state->program;
  int32_t writer = program->values.at[clash.later].step;
  int32_t reader = state->last_reader[clash.earlier] - 1;
  berth_copy_reason reason = {BERTH_COPY_KEPT, clash.earlier, BERTH_NONE, BERTH_REUSE_ALLOWED};
  if (reader != BERTH_NONE &&
      state->timeline.time[reader] >= berth_entry_time(program, &state->timeline, writer)) {
    reason.reader = reader;
    reason.cause = BERTH_COPY_READ_LATER;
  }
  if (reason.reader != writer) return reason;
  reason.verdict = berth_reuse_verdict(program, clash.later, clash.earlier);
  bool harmless = berth_verdict_is_safe(reason.verdict) || program->steps.at[writer].callees.count;
  reason.cause = harmless ? BERTH_COPY_KEPT : BERTH_COPY_SAME_STEP;
  return reason;
}

static bool must_cut(coalescer *state, const berth_tie *tie, berth_copy_reason *out) {
  const berth_value *values = state->program->values.at;
  int32_t sets[2] = {berth_class_of(&state->classes, tie->input),
                     berth_class_of(&state->classes, tie->output)};
  if (sets[0] == sets[1]) return false;
  for (int side = 0; side < 2; side++) {
    int32_t given = state->given[sets[side]] - 1;
    if (given == BERTH_NONE) continue;
    bool donated = values[given].roles & BERTH_ROLE_DONATED;
    *out = (berth_copy_reason){donated ? BERTH_COPY_DONATED : BERTH_COPY_READ_ONLY, given,
                               BERTH_NONE, BERTH_REUSE_ALLOWED};
    if (!donated || state->given[sets[!side]] || state->largest[sets[!side]] > values[given].size)
      return true;
  }
  /* The tables of one group all hold the same pointers, so overwriting one harms nothing. */
  berth_clash clash;
  if (values[tie->input].roles & BERTH_ROLE_TABLE) return false;
  if (!berth_classes_clash(&state->classes, sets[0], sets[1], BERTH_REUSE_MIXED_OUTPUTS, &clash))
    return false;
  *out = explain(state, clash);
  return true;
}

static berth_status coalesce(coalescer *state, const berth_tie *tie) {
  berth_copy_reason reason;
  if (tie->kind != BERTH_TIE_PHI && must_cut(state, tie, &reason)) {
    BERTH_PUSH(state->arena, state->cuts, (cut){*tie, reason, BERTH_EDIT_COPY, false});
    return BERTH_OK;
  }
  int32_t a = berth_class_of(&state->classes, tie->input),
          b = berth_class_of(&state->classes, tie->output);
  if (state->program->values.at[a].roles & BERTH_ROLE_TABLE) {
    state->classes.parents[a] = b;
  } else {
    BERTH_TRY(berth_classes_join(&state->classes, a, b));
  }
  state->given[a] = state->given[b] = berth_max32(state->given[a], state->given[b]);
  state->largest[a] = state->largest[b] = berth_max(state->largest[a], state->largest[b]);
  return BERTH_OK;
}

static bool is_donation(const berth_program *program, const berth_tie *tie) {
  return tie->kind == BERTH_TIE_RESULT &&
         (program->values.at[tie->output].roles & BERTH_ROLE_DONATED);
}

/* A tie that already has a copy right before it comes first, since another would not help. Then
 * come donations, and then the deepest ties, whose copies would run most often. */
static berth_status rank_ties(coalescer *state, berth_keyed **out, int32_t *out_count) {
  const berth_program *program = state->program;
  const berth_timeline *timeline = &state->timeline;
  int32_t *depth, *work_before;
  BERTH_TRY(berth_region_depths(program, state->arena, &depth));
  BERTH_ALLOC(state->arena, work_before, timeline->length + 1);
  BERTH_ALLOC(state->arena, *out, program->ties.count);
  for (int32_t time = 0; time < timeline->length; time++) {
    berth_step_kind kind = program->steps.at[timeline->step[time]].kind;
    work_before[time + 1] =
        work_before[time] + (kind != BERTH_STEP_COPY && kind != BERTH_STEP_FORWARD);
  }
  *out_count = 0;
  for (int32_t i = 0; i < program->ties.count; i++) {
    const berth_tie *tie = &program->ties.at[i];
    const berth_value *input = &program->values.at[tie->input];
    if (program->groups.at[input->group].size == 0) continue;
    int32_t region = program->steps.at[tie->step].region;
    int32_t tied = tie->operand == BERTH_NONE ? timeline->spans[region].upper
                                              : berth_entry_time(program, timeline, tie->step);
    bool adjacent = program->steps.at[input->step].kind == BERTH_STEP_COPY &&
                    work_before[timeline->time[input->step]] == work_before[tied];
    int64_t rank = tie->kind == BERTH_TIE_PHI  ? 0
                   : adjacent                  ? 1
                   : is_donation(program, tie) ? 2
                                               : 3;
    (*out)[(*out_count)++] = (berth_keyed){(rank << 32) - depth[region], i};
  }
  return berth_sort(state->arena, *out, *out_count);
}

/* A donated argument that is returned as it came cannot stay where another result is due. */
static berth_status cut_returned_arguments(coalescer *state) {
  const berth_program *program = state->program;
  bool *replaced;
  BERTH_ALLOC(state->arena, replaced, program->values.count);
  for (int32_t i = 0; i < program->ties.count; i++) {
    if (is_donation(program, &program->ties.at[i])) replaced[program->ties.at[i].output] = true;
  }
  int32_t root = program->regions.at[0].root;
  berth_range slots = program->steps.at[root].slots;
  bool *cut_already;
  BERTH_ALLOC(state->arena, cut_already, slots.count);
  for (int32_t i = 0; i < state->cuts.count; i++) {
    if (is_donation(program, &state->cuts.at[i].tie))
      cut_already[state->cuts.at[i].tie.ordinal] = true;
  }
  for (int32_t ordinal = 0; ordinal < slots.count; ordinal++) {
    int32_t value = program->slots.at[slots.first + ordinal];
    if (!replaced[value] || cut_already[ordinal] || program->values.at[value].size == 0) continue;
    if (program->values.at[value].roles & BERTH_ROLE_TABLE) continue;
    berth_tie tie = {BERTH_TIE_RESULT, root, BERTH_NONE, ordinal, value, BERTH_NONE};
    BERTH_PUSH(state->arena, state->cuts,
               (cut){tie,
                     {BERTH_COPY_DONATED, value, BERTH_NONE, BERTH_REUSE_ALLOWED},
                     BERTH_EDIT_COPY,
                     false});
  }
  return BERTH_OK;
}

/* Whether every read of `value` after the step of `tie` names the same operand as that step. */
static bool later_reads_are_direct(const coalescer *state, const berth_tie *tie) {
  const berth_program *program = state->program;
  const berth_step *writer = &program->steps.at[tie->step];
  int32_t source = program->edges.at[writer->operands.first + tie->operand];
  BERTH_EACH_IN_BUCKET(index, program->value_uses, tie->input) {
    const berth_use *use = &program->uses.at[index];
    const berth_step *user = &program->steps.at[use->step];
    if (user->region != writer->region || use->step <= tie->step) continue;
    int32_t operand = program->edges.at[user->operands.first + use->operand];
    if (operand != source && operand < tie->step) return false;
  }
  return tie->ordinal == 0 &&
         program->steps.at[program->values.at[tie->input].step].region == writer->region;
}

/* State that is updated in place and read afterwards would be copied out and back again. Saving
 * the old contents for those readers takes one copy. */
static berth_status prefer_saving(coalescer *state) {
  int32_t *returning; /* By class: 1 + the cut of the result that is due there. */
  BERTH_ALLOC(state->arena, returning, state->program->values.count);
  for (int32_t i = 0; i < state->cuts.count; i++) {
    const berth_tie *tie = &state->cuts.at[i].tie;
    if (tie->kind == BERTH_TIE_RESULT)
      returning[berth_class_of(&state->classes, tie->output)] = i + 1;
  }
  for (int32_t i = 0; i < state->cuts.count; i++) {
    cut *update = &state->cuts.at[i];
    if (update->tie.kind != BERTH_TIE_IN_PLACE || update->reason.cause != BERTH_COPY_READ_LATER ||
        update->reason.value != update->tie.input) {
      continue;
    }
    int32_t back = returning[berth_class_of(&state->classes, update->tie.input)] - 1;
    if (back == BERTH_NONE || state->cuts.at[back].done) continue;
    if (berth_class_of(&state->classes, state->cuts.at[back].tie.input) !=
            berth_class_of(&state->classes, update->tie.output) ||
        !later_reads_are_direct(state, &update->tie))
      continue;
    update->kind = BERTH_EDIT_SAVE;
    state->cuts.at[back].done = true;
  }
  return BERTH_OK;
}

typedef struct emitter {
  int32_t *readers; /* By class: how many of the waiting copies read it. */
  int32_t *writer;  /* By class: 1 + the waiting copy that writes it. */
} emitter;

/* Emits a copy, and then the one that waited to overwrite its source, and so on. */
static berth_status emit_chain(coalescer *state, const emitter *waiting, int32_t index,
                               berth_copies *out) {
  while (index != BERTH_NONE && !state->cuts.at[index].done) {
    cut *next = &state->cuts.at[index];
    next->done = true;
    BERTH_PUSH(state->arena, out->edits,
               (berth_edit){.kind = next->kind,
                            .step = next->tie.step,
                            .operand = next->tie.operand,
                            .ordinal = next->tie.ordinal,
                            .made = BERTH_NONE});
    BERTH_PUSH(state->arena, out->reasons, next->reason);
    int32_t source = berth_class_of(&state->classes, next->tie.input);
    index = --waiting->readers[source] == 0 ? waiting->writer[source] - 1 : BERTH_NONE;
  }
  return BERTH_OK;
}

/* The copies for one place are a parallel move: each must run before its source is overwritten.
 * A cycle is broken anywhere, and the next round gives it the one extra copy that it needs. */
static berth_status emit_place(coalescer *state, const emitter *waiting, const berth_keyed *cuts,
                               int32_t count, berth_copies *out) {
  for (int32_t i = 0; i < count; i++) {
    const berth_tie *tie = &state->cuts.at[cuts[i].item].tie;
    waiting->readers[berth_class_of(&state->classes, tie->input)]++;
    if (tie->output != BERTH_NONE)
      waiting->writer[berth_class_of(&state->classes, tie->output)] = cuts[i].item + 1;
  }
  for (int cycles = 0; cycles < 2; cycles++) {
    for (int32_t i = 0; i < count; i++) {
      int32_t output = state->cuts.at[cuts[i].item].tie.output;
      bool ready = cycles || output == BERTH_NONE ||
                   !waiting->readers[berth_class_of(&state->classes, output)];
      if (ready) BERTH_TRY(emit_chain(state, waiting, cuts[i].item, out));
    }
  }
  return BERTH_OK;
}

static berth_status emit(coalescer *state, berth_copies *out) {
  emitter waiting;
  berth_keyed *places;
  int32_t count = 0;
  BERTH_ALLOC(state->arena, waiting.readers, state->program->values.count);
  BERTH_ALLOC(state->arena, waiting.writer, state->program->values.count);
  BERTH_ALLOC(state->arena, places, state->cuts.count);
  for (int32_t i = 0; i < state->cuts.count; i++) {
    const berth_tie *tie = &state->cuts.at[i].tie;
    if (!state->cuts.at[i].done)
      places[count++] = (berth_keyed){((int64_t)tie->step << 32) + tie->operand, i};
  }
  BERTH_TRY(berth_sort(state->arena, places, count));
  for (int32_t first = 0, end = 0; first < count; first = end) {
    while (end < count && places[end].key == places[first].key) end++;
    BERTH_TRY(emit_place(state, &waiting, places + first, end - first, out));
  }
  return BERTH_OK;
}

berth_status berth_find_copies(const berth_program *program, bool may_save, berth_arena *arena,
                               berth_copies *out) {
  *out = (berth_copies){};
  if (program->ties.count == 0) return BERTH_OK;
  coalescer state = {.program = program, .arena = arena};
  BERTH_TRY(berth_flatten(program, nullptr, arena, &state.timeline));
  BERTH_TRY(berth_exact_liveness(program, &state.timeline, arena, &state.liveness));
  BERTH_TRY(berth_classes_init(&state.classes, program, &state.liveness, arena));
  BERTH_TRY(find_last_readers(&state));
  BERTH_ALLOC(arena, state.given, program->values.count);
  BERTH_ALLOC(arena, state.largest, program->values.count);
  for (int32_t value = 0; value < program->values.count; value++) {
    state.given[value] =
        program->values.at[value].roles & (BERTH_ROLE_GIVEN | BERTH_ROLE_KEPT) ? value + 1 : 0;
    state.largest[value] = program->values.at[value].size;
  }
  berth_keyed *ranked;
  int32_t count;
  BERTH_TRY(rank_ties(&state, &ranked, &count));
  for (int32_t i = 0; i < count; i++)
    BERTH_TRY(coalesce(&state, &program->ties.at[ranked[i].item]));
  if (state.cuts.count == 0) return BERTH_OK;
  if (may_save) BERTH_TRY(prefer_saving(&state));
  BERTH_TRY(cut_returned_arguments(&state));
  return emit(&state, out);
}
