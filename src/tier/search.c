/* The search: fill the fast memory by volume in several ways, anneal the best, and only then ask
 * the packer for offsets. If some stays then stick out, anneal again, now with offsets. */
#include "tier/anneal.h"
#include "tier/fill.h"

/* At effort 1, in the plan's units of work. */
enum { MOST_WORK = 100'000'000, WORK_PER_OPTION = 8000, TIDYING_PER_OPTION = 200 };

typedef struct searcher {
  tier_plan *plan;
  tier_draft draft;
  tier_filler filler;
  tier_annealer annealer;
  tier_stays best, lost;
  double best_seconds;
  int64_t round, most; /* Work: of one round of annealing, and of all. */
  int64_t tidying;     /* Work of a pass over the stays. */
  int64_t patience;    /* So many rounds may gain nothing. */
} searcher;

static berth_status keep(searcher *state) {
  state->best_seconds = state->draft.ledger.seconds;
  state->best.count = 0;
  for (int32_t i = 0; i < state->plan->stays.count; i++)
    BERTH_PUSH(state->plan->arena, state->best, state->plan->stays.at[i]);
  return BERTH_OK;
}

static bool may_go_on(const searcher *state, int64_t until) {
  return state->plan->work < until && !berth_budget_interrupted(state->plan->chart->goal->budget);
}

static berth_status fill_best(searcher *state) {
  int64_t until = state->plan->work + berth_min(state->most / 5, state->round * state->patience);
  for (int32_t number = 0; number == 0 || may_go_on(state, until); number++) {
    BERTH_TRY(berth_fill(&state->filler, number));
    if (number == 0 || state->draft.ledger.seconds < state->best_seconds) BERTH_TRY(keep(state));
  }
  return berth_draft_reset(&state->draft, state->best.at, state->best.count);
}

/* Each round starts from the best so far. They stop when several in a row gain almost nothing. */
static berth_status anneal(searcher *state, int64_t work) {
  static const double heats[] = {0.025, 0.1, 0.01, 0.4};
  int64_t until = state->plan->work + work;
  BERTH_TRY(keep(state));
  for (int32_t number = 0, idle = 0; idle < state->patience && may_go_on(state, until); number++) {
    BERTH_TRY(berth_anneal_draft(&state->annealer, heats[number % BERTH_COUNT(heats)],
                                 berth_min(state->round, until - state->plan->work)));
    double seconds = state->draft.ledger.seconds;
    idle = seconds < state->best_seconds * (1 - 1e-4) ? 0 : idle + 1;
    BERTH_TRY(seconds <= state->best_seconds
                  ? keep(state)
                  : berth_draft_reset(&state->draft, state->best.at, state->best.count));
  }
  return BERTH_OK;
}

/* Working in place ties two offsets together, so it is kept only where the memory is tight. */
static berth_status loosen(tier_draft *draft) {
  for (int32_t index = draft->fixed; index < draft->plan->stays.count; index++) {
    const tier_stay *stay = &draft->plan->stays.at[index];
    if (stay->follows == BERTH_NONE) continue;
    int32_t time = berth_hull_of(draft->chart, stay).lower;
    if (berth_has_volume(draft, tier_padded_size(draft->chart, stay) + draft->volume / 4,
                         (berth_span){time, time + 1}))
      BERTH_TRY(berth_draft_unlink(draft, index));
  }
  return BERTH_OK;
}

/* Gives the draft's stays offsets. Those that stick out move to `lost`. */
static berth_status place(searcher *state) {
  tier_plan *plan = state->plan;
  int64_t height;
  BERTH_TRY(loosen(&state->draft));
  BERTH_TRY(berth_pack_stays(plan, BERTH_HEAP_BEST, &height));
  state->draft.placed = true;
  for (int32_t i = state->draft.fixed; i < plan->stays.count; i++) {
    const tier_stay *stay = &plan->stays.at[i];
    if (stay->dropped || stay->offset + tier_size(plan->chart, stay) <= plan->chart->capacity)
      continue;
    BERTH_PUSH(plan->arena, state->lost, *stay);
    BERTH_TRY(berth_draft_drop(&state->draft, i));
  }
  BERTH_TRY(berth_ledger_update(&state->draft.ledger));
  int64_t until = plan->work + state->tidying;
  for (int32_t i = 0; i < state->lost.count && plan->work < until; i++) {
    BERTH_TRY(berth_offer_again(&state->annealer, &state->lost.at[i]));
    BERTH_TRY(berth_draft_commit(&state->draft));
  }
  return berth_draft_commit(&state->draft);
}

/* Tries the plan without a copy: with its value in fast memory throughout, or else without its
 * stay. */
static berth_status try_without(tier_draft *draft, int32_t index, bool throughout) {
  tier_stay whole = tier_whole(draft->plan->stays.at[index].group);
  tier_mark mark = tier_mark_of(draft);
  double before = draft->ledger.seconds;
  bool possible = true;
  BERTH_TRY(berth_draft_drop(draft, index));
  if (throughout) {
    BERTH_TRY(berth_find_rivals(draft, &whole, &possible));
    for (int32_t i = 0; possible && i < draft->rivals.count; i++)
      BERTH_TRY(berth_draft_drop(draft, draft->rivals.at[i]));
    if (possible) BERTH_TRY(berth_draft_fit(draft, whole, &possible));
  }
  BERTH_TRY(berth_ledger_update(&draft->ledger));
  return possible && draft->ledger.seconds <= before * (1 + 1e-12)
             ? berth_draft_commit(draft)
             : berth_draft_rewind(draft, mark);
}

/* Removes each copy without which the plan is no slower. */
static berth_status prune(searcher *state) {
  tier_draft *draft = &state->draft;
  int64_t until = state->plan->work + state->tidying;
  for (int32_t i = draft->fixed; i < state->plan->stays.count && state->plan->work < until; i++) {
    tier_stay stay = state->plan->stays.at[i];
    if (stay.dropped || !tier_has_copy(&stay)) continue;
    if (draft->chart->can_live_fast[stay.group]) BERTH_TRY(try_without(draft, i, true));
    if (!state->plan->stays.at[i].dropped) BERTH_TRY(try_without(draft, i, false));
  }
  return BERTH_OK;
}

berth_status berth_tier_by_search(tier_plan *plan) {
  static const int64_t scales[] = {0, 1, 10, 100};
  searcher state = {.plan = plan};
  if (plan->chart->capacity <= 0) return BERTH_OK;
  BERTH_TRY(berth_draft_init(&state.draft, plan));
  BERTH_TRY(berth_filler_init(&state.filler, &state.draft));
  BERTH_TRY(berth_annealer_init(&state.annealer, &state.draft));
  int level = plan->chart->goal->budget->level;
  int64_t options = state.filler.options.count;
  /* A tiny program has few plans to choose from. */
  state.round = scales[level] * options * berth_min(WORK_PER_OPTION, 150 + options * options / 12);
  state.most = scales[level] * MOST_WORK / (plan->chart->goal->one_of_several ? 2 : 1);
  state.tidying = state.most / 8 + TIDYING_PER_OPTION * options;
  state.patience = 3 + level;

  BERTH_TRY(fill_best(&state));
  BERTH_TRY(anneal(&state, state.most));
  BERTH_TRY(place(&state));
  if (state.lost.count) BERTH_TRY(anneal(&state, state.most / 2));
  return prune(&state);
}
