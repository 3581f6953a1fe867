/* The stage that fills the fast memory. */
#include "api/pipeline.h"
#include "assign/assign.h"
#include "base/writer.h"
#include "hlo/edit.h"
#include "hlo/spaces.h"
#include "program/timing.h"
#include "tier/tier.h"
#include "verify/replay.h"

enum { MAX_HALVINGS = 3 };

/* A way to fill the fast memory. Its values are named by where they are defined, which outlasts an
 * analysis. */
typedef struct filling {
  berth_edits freeing; /* Copies of loop state, made before all else. */
  berth_tier_goal goal;
  berth_arena *arena;
  berth_tiers tiers;
  berth_range *defined; /* By preset: an instruction, and an ordinal. */
  double seconds;
  int64_t excess; /* Of its total bytes over the limit on them. */
} filling;

static int32_t value_of(const berth_planned *planned, berth_range defined) {
  return planned->program.slots
      .at[hlo_first_slot(&planned->numbering, defined.first) + defined.count];
}

static berth_status apply_tiers(berth_pipeline *run, filling *chosen) {
  berth_planned *planned = run->planned;
  const berth_tiers *tiers = &chosen->tiers;
  bool *moved;
  BERTH_ALLOC(&run->scratch, moved, planned->program.values.count);
  for (int32_t i = 0; i < tiers->presets.count; i++) {
    if (tiers->presets.at[i].value != BERTH_NONE) moved[tiers->presets.at[i].value] = true;
  }
  BERTH_TRY(berth_hlo_mark_spaces(&planned->module, &planned->numbering, &planned->program, moved,
                                  &run->scratch));
  BERTH_TRY(berth_hlo_apply(&planned->module, &planned->numbering, nullptr, &chosen->tiers.edits,
                            &run->scratch));
  for (int32_t i = 0; i < tiers->presets.count; i++) {
    const berth_preset *preset = &tiers->presets.at[i];
    const berth_value *value =
        preset->value == BERTH_NONE ? nullptr : &planned->program.values.at[preset->value];
    chosen->defined[i] =
        value ? (berth_range){planned->numbering.instructions.at[value->step],
                              value->slot - planned->numbering.first_slot[value->step]}
              : (berth_range){tiers->edits.at[preset->edit].made, 1};
  }
  BERTH_TRY(berth_analyse(run));
  /* Again, for the steps that now hand on a copy. */
  BERTH_TRY(berth_hlo_mark_spaces(&planned->module, &planned->numbering, &planned->program, nullptr,
                                  &run->scratch));
  BERTH_TRY(berth_analyse(run));
  return berth_modelled_seconds(&planned->program, &planned->machine, false, &run->scratch,
                                &chosen->seconds);
}

static berth_status free_state(berth_pipeline *run, berth_edits *copies) {
  berth_planned *planned = run->planned;
  if (copies->count == 0) return BERTH_OK;
  BERTH_TRY(berth_hlo_apply(&planned->module, &planned->numbering, nullptr, copies, &run->scratch));
  for (int32_t i = 0; i < copies->count; i++) {
    BERTH_TRY(berth_note_copy(run, copies->at[i].made,
                              "it parts loop state from an argument or a result, so that the state "
                              "can be in fast memory"));
  }
  BERTH_TRY(berth_analyse(run));
  return berth_insert_copies(run);
}

/* A sort works in place only as its operand's one user. Readers that reach one value by different
 * routes would become users of one prefetch. */
static void keep_sorts_apart(berth_planned *planned) {
  berth_program *program = &planned->program;
  for (int32_t i = 0; i < program->reuses.count; i++) {
    berth_reuse *reuse = &program->reuses.at[i];
    if (reuse->verdict != BERTH_REUSE_ALLOWED) continue;
    int32_t writer = planned->numbering.instructions.at[program->values.at[reuse->output].step];
    const int32_t *uses = program->value_uses.starts + reuse->input;
    if (hlo_at(&planned->module, writer)->kind == HLO_SORT && uses[1] - uses[0] > 1)
      reuse->verdict = BERTH_REUSE_OTHER_READERS;
  }
}

/* Places everything, once the filling has been applied. */
static berth_status assign_all(berth_pipeline *run, const filling *applied) {
  berth_planned *planned = run->planned;
  /* A copy is one more user of its source, which can forbid a sort to work in place. */
  BERTH_TRY(berth_insert_copies(run));
  int64_t *offsets;
  BERTH_ALLOC(applied->arena, offsets, planned->program.groups.count);
  for (int32_t i = 0; i < applied->tiers.presets.count; i++) {
    offsets[planned->program.values.at[value_of(planned, applied->defined[i])].group] =
        applied->tiers.presets.at[i].offset;
  }
  /* The ordinary assignment can also put temporaries in idle outputs. */
  berth_assign_goal goal = {run->options.heap, &run->budget, INT64_MAX,
                            applied->tiers.crowded ? nullptr : offsets};
  return berth_assign(&planned->program, nullptr, &goal, &run->plan->arena, &planned->placement);
}

/* Sets `made` of each freeing copy that turned out to be of no use to BERTH_NONE. */
static berth_status try_filling(berth_pipeline *run, void *context) {
  filling *tried = context;
  BERTH_TRY(free_state(run, &tried->freeing));
  keep_sorts_apart(run->planned);
  BERTH_TRY(berth_assign_tiers(&run->planned->program, &tried->goal, tried->arena, &tried->tiers));
  BERTH_ALLOC(tried->arena, tried->defined, tried->tiers.presets.count);
  BERTH_TRY(apply_tiers(run, tried));
  for (int32_t i = 0; i < tried->freeing.count; i++) {
    const berth_program *program = &run->planned->program;
    int32_t step = run->planned->numbering.step[tried->freeing.at[i].made];
    if (!berth_copy_touches_fast_memory(program, &program->steps.at[step]))
      tried->freeing.at[i].made = BERTH_NONE;
  }
  if (run->options.memory_limit <= 0) return BERTH_OK;
  BERTH_TRY(assign_all(run, tried));
  tried->excess = berth_max(
      0, berth_total_bytes(&run->planned->placement.allocations) - run->options.memory_limit);
  return BERTH_OK;
}

/* Fitting comes first, then time, and then fewer copies. */
static bool is_better(const filling *tried, const filling *best) {
  if (tried->excess != best->excess) return tried->excess < best->excess;
  return tried->seconds < best->seconds ||
         (tried->seconds == best->seconds && tried->tiers.edits.count < best->tiers.edits.count);
}

static berth_status consider(berth_pipeline *run, filling *tried, filling *best) {
  BERTH_TRY(berth_try_out(run, try_filling, tried));
  double bound = best->arena ? best->tiers.lower_bound_seconds : tried->tiers.lower_bound_seconds;
  if (!best->arena || is_better(tried, best)) *best = *tried;
  best->tiers.lower_bound_seconds = bound;
  return BERTH_OK;
}

/* Tries the copies that part loop state from arguments and results, and then those that were of
 * use. */
static berth_status consider_freeing(berth_pipeline *run, filling tried, berth_edits wanted,
                                     filling *best) {
  for (int round = 0; round < 2 && wanted.count; round++) {
    tried.freeing = wanted;
    BERTH_TRY(consider(run, &tried, best));
    wanted = (berth_edits){};
    for (int32_t i = 0; i < tried.freeing.count; i++) {
      if (tried.freeing.at[i].made != BERTH_NONE)
        BERTH_PUSH(tried.arena, wanted, tried.freeing.at[i]);
    }
    if (wanted.count == tried.freeing.count) break;
  }
  return BERTH_OK;
}

/* A copy of the module's own whose done is in another computation, or nowhere, cannot be held to a
 * limit together with new ones. So none is added. */
static berth_fast_memory usable_memory(const berth_planned *planned) {
  berth_fast_memory memory = planned->fast_memory;
  for (int32_t index = 0; index < planned->program.steps.count; index++) {
    const berth_step *step = &planned->program.steps.at[index];
    if (step->transfer && step->done == BERTH_NONE &&
        (memory.limit_copies || memory.ordered_copies)) {
      memory.limit_copies = true;
      memory.copy_limit = 0;
    }
  }
  return memory;
}

/* The ways are compared as they really come out, since rebuilding a tuple takes time that the stage
 * does not see. A search competes with the greedy method, and with using no fast memory. */
static berth_status choose_filling(berth_pipeline *run, berth_arena *arena, filling *out) {
  const berth_planned *planned = run->planned;
  berth_budget counted = run->budget;
  counted.deadline = counted.options.time_limit = 0;
  filling tried = {.goal = {.memory = usable_memory(planned),
                            .machine = planned->machine,
                            .budget = &counted,
                            .share = 1},
                   .arena = arena};
  bool searches = planned->fast_memory.tiering != BERTH_TIERING_GREEDY;
  berth_edits freeing = {};
  if (searches)
    BERTH_TRY(berth_copies_to_free_state(&planned->program, &tried.goal, arena, &freeing));
  tried.goal.one_of_several = freeing.count > 0;
  BERTH_TRY(consider(run, &tried, out));
  if (searches) {
    filling greedy = tried;
    greedy.goal.memory.tiering = BERTH_TIERING_GREEDY;
    BERTH_TRY(consider_freeing(run, tried, freeing, out));
    BERTH_TRY(consider(run, &greedy, out));
  }
  /* The fast memory counts towards a limit on the total. */
  for (int halvings = 0; out->excess && halvings < MAX_HALVINGS; halvings++) {
    tried.goal.share /= 2;
    BERTH_TRY(consider(run, &tried, out));
  }
  tried.goal.share = 0;
  return searches || out->excess ? consider(run, &tried, out) : BERTH_OK;
}

static berth_status fill(berth_pipeline *run, berth_arena *arena) {
  berth_planned *planned = run->planned;
  berth_status status = berth_verify_fast_memory(
      &planned->module, &planned->numbering, &(berth_claim){.fast_memory = planned->fast_memory},
      arena, run->error);
  BERTH_TRY(status == BERTH_INVALID_PLAN ? BERTH_CANNOT_FIT : status);
  filling chosen = {};
  BERTH_TRY(choose_filling(run, arena, &chosen));
  BERTH_TRY(free_state(run, &chosen.freeing));
  BERTH_TRY(apply_tiers(run, &chosen));
  BERTH_TRY(assign_all(run, &chosen));
  for (int32_t i = 0; i < chosen.tiers.edits.count; i++) {
    berth_edit_kind kind = chosen.tiers.edits.at[i].kind;
    planned->eviction_count += kind == BERTH_EDIT_EVICT;
    planned->prefetch_count += kind == BERTH_EDIT_PREFETCH || kind == BERTH_EDIT_PRELOAD;
  }
  planned->lower_bound_seconds = chosen.tiers.lower_bound_seconds;
  planned->any_order_bound = BERTH_NONE;
  int64_t needed = berth_fast_bytes(&planned->placement.allocations);
  if (!chosen.tiers.crowded || needed <= planned->fast_memory.capacity) return BERTH_OK;
  return berth_fail(run->error, BERTH_CANNOT_FIT,
                    "what the module already has in fast memory needs %s (%" PRId64
                    " bytes), but there are %" PRId64,
                    berth_format_size(needed).text, needed, planned->fast_memory.capacity);
}

berth_status berth_fill_fast_memory(berth_pipeline *run) {
  berth_arena arena = berth_arena_make(&run->scratch.allocator);
  /* The order is settled: no copy that this stage needs may be avoided by changing it. */
  berth_schedule asked = run->options.schedule;
  run->options.schedule = BERTH_SCHEDULE_KEEP;
  berth_status status = fill(run, &arena);
  run->options.schedule = asked;
  berth_arena_release(&arena);
  return status;
}
