/* The stage's entry, and the edits that make an order with repeats into a program. */
#include "recompute/replays.h"

typedef struct writer {
  const replays *state;
  berth_arena *arena;
  berth_edits *edits;
  int32_t *latest; /* By step: 1 + the edit that made its latest clone. */
} writer;

/* Points each operand of `reader` that comes from a repeated step at the latest clone. */
static berth_status feed(const writer *out, berth_edit_kind kind, int32_t reader, int32_t before) {
  const berth_program *program = out->state->model.program;
  const berth_step *step = &program->steps.at[reader];
  BERTH_EACH(at, step->uses) {
    const berth_use *use = &program->uses.at[at];
    const berth_value *value = &program->values.at[use->value];
    bool local =
        program->steps.at[value->step].region == step->region && step->kind != BERTH_STEP_FORWARD;
    if (!local || !out->latest[value->step] || (value->roles & BERTH_ROLE_TABLE) ||
        use->ordinal == BERTH_NONE)
      continue;
    BERTH_PUSH(out->arena, *out->edits,
               (berth_edit){.kind = kind,
                            .step = before,
                            .operand = use->operand,
                            .ordinal = use->ordinal,
                            .made = BERTH_NONE,
                            .source = out->latest[value->step] - 1,
                            .part = value->slot - program->steps.at[value->step].slots.first});
  }
  return BERTH_OK;
}

static berth_status make_edits(replays *state, berth_arena *arena, berth_recomputation *out) {
  const berth_model *model = &state->model;
  const berth_program *program = model->program;
  writer editor = {state, arena, &out->edits, nullptr};
  int32_t *firsts, count = 0;
  bool *seen;
  BERTH_ALLOC(state->arena, editor.latest, program->steps.count);
  BERTH_ALLOC(state->arena, firsts, model->node_count);
  BERTH_ALLOC(state->arena, seen, model->node_count);
  for (int32_t region = 0; region < program->regions.count; region++) {
    const berth_indices *nodes = &state->runs[region].nodes;
    for (int32_t at = 0, clones = 0; at < nodes->count; at++) {
      if (seen[nodes->at[at]]) continue;
      /* The clones since the last original go just before this one. */
      int32_t before = model->nodes[nodes->at[at]].step;
      for (; clones < at; clones++) {
        int32_t original = model->nodes[nodes->at[clones]].step;
        BERTH_TRY(feed(&editor, BERTH_EDIT_FEED, original, before));
        BERTH_PUSH(
            arena, out->edits,
            (berth_edit){
                .kind = BERTH_EDIT_CLONE, .step = before, .made = BERTH_NONE, .holder = original});
        editor.latest[original] = out->edits.count;
      }
      clones++;
      BERTH_TRY(feed(&editor, BERTH_EDIT_REDIRECT, before, before));
      seen[firsts[count++] = nodes->at[at]] = true;
    }
  }
  BERTH_ALLOC(arena, out->order, program->steps.count);
  return berth_steps_of(model, firsts, state->arena, out->order);
}

static berth_status recompute(const berth_program *program, const berth_recompute_goal *goal,
                              berth_arena *scratch, berth_arena *arena, berth_recomputation *out) {
  replays state;
  BERTH_TRY(berth_replays_init(&state, program, goal, scratch));
  bool possible = false;
  for (int32_t node = 0; node < state.model.node_count; node++)
    possible |= state.nodes[node].repeatable;
  if (!possible || state.peaks[0] <= state.model.hosts) return make_edits(&state, arena, out);
  BERTH_TRY(goal->budget->level == 0 ? berth_replay_like_xla(&state, goal)
                                     : berth_anneal_replays(&state, goal));
  return make_edits(&state, arena, out);
}

berth_status berth_recompute(const berth_program *program, const berth_recompute_goal *goal,
                             berth_arena *arena, berth_recomputation *out) {
  berth_arena scratch = berth_arena_make(&arena->allocator);
  *out = (berth_recomputation){};
  berth_status status = recompute(program, goal, &scratch, arena, out);
  berth_arena_release(&scratch);
  return status;
}
