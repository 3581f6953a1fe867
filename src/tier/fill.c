/* An attempt takes the best ratio first, with time priced higher where earlier attempts ran full.
 * It then moves copies earlier into the slow memory's idle time, and adds prefetches that this time
 * pays for. */
#include "tier/fill.h"

enum { MAX_SPLITS = 12 };

/* Offers a run of visits as one stay, and then its two parts on either side of its longest pause.
 */
static berth_status add_runs(tier_filler *state, int32_t index, berth_range run, int splits) {
  const tier_chart *chart = state->draft->chart;
  const tier_track *track = &chart->tracks.at[index];
  const tier_visit *visits = chart->visits.at;
  berth_arena *arena = state->draft->plan->arena;
  int32_t pause = BERTH_NONE, longest = 0, reads = 0, end = run.first + run.count;
  bool movable = true, waits = true;
  BERTH_EACH(at, run) {
    int32_t length =
        at == run.first ? 0
        : visits[at].movable && visits[at - 1].movable
            ? tier_entry(chart, visits[at].step) - tier_time(chart, visits[at - 1].step)
            : INT32_MAX;
    if (length > longest) longest = length, pause = at;
    movable &= visits[at].movable;
    waits &= tier_can_wait_for(chart, track, at);
    reads += visits[at].reads.count;
  }
  if (movable && visits[run.first].reads.count)
    BERTH_PUSH(arena, state->options, tier_prefetch(chart, index, run));
  if (track->evictable && !track->born_tied && waits && reads && run.first == track->visits.first &&
      run.count < track->visits.count)
    BERTH_PUSH(arena, state->options, tier_eviction(chart, index, run.count));
  if (pause == BERTH_NONE || splits == 0) return BERTH_OK;
  BERTH_TRY(add_runs(state, index, (berth_range){run.first, pause - run.first}, splits - 1));
  return add_runs(state, index, (berth_range){pause, end - pause}, splits - 1);
}

berth_status berth_filler_init(tier_filler *filler, tier_draft *draft) {
  const tier_chart *chart = draft->chart;
  const berth_program *program = chart->program;
  berth_arena *arena = draft->plan->arena;
  int32_t length = chart->workload.timeline.length;
  *filler = (tier_filler){
      .draft = draft, .trees = {.arena = arena}, .random = chart->goal->budget->options.seed};
  for (int32_t group = 0; group < program->groups.count; group++) {
    if (chart->can_live_fast[group]) BERTH_PUSH(arena, filler->options, tier_whole(group));
  }
  for (int32_t track = 0; track < chart->tracks.count; track++)
    BERTH_TRY(add_runs(filler, track, chart->tracks.at[track].visits, MAX_SPLITS));
  BERTH_ALLOC(arena, filler->deadlines, chart->visits.count);
  for (int32_t visit = 0; visit < chart->visits.count; visit++) {
    if (chart->visits.at[visit].movable && chart->visits.at[visit].reads.count)
      filler->deadlines[filler->deadline_count++] =
          (berth_keyed){-tier_entry(chart, chart->visits.at[visit].step), visit};
  }
  BERTH_TRY(berth_sort(arena, filler->deadlines, filler->deadline_count));
  BERTH_ALLOC(arena, filler->keys, filler->options.count);
  BERTH_ALLOC(arena, filler->ratios, filler->options.count);
  BERTH_ALLOC(arena, filler->price, length);
  BERTH_ALLOC(arena, filler->price_sum, length + 1);
  BERTH_ALLOC(arena, filler->idle_sum, length + 1);
  return BERTH_OK;
}

/* `exposure` is how much of a copy's time is expected to hold the steps up. */
static double net_gain(tier_filler *state, const tier_stay *stay, double exposure) {
  return berth_gain_of(state->draft->plan, stay) -
         exposure * tier_copy_time(state->draft->chart, stay);
}

static double cost_of(const tier_filler *state, const tier_stay *stay) {
  berth_span single;
  tier_spans spans = berth_spans_of(state->draft->chart, stay, &single);
  double time = 0;
  for (int32_t i = 0; i < spans.count; i++)
    time += state->price_sum[spans.at[i].upper] - state->price_sum[spans.at[i].lower];
  return time * (double)tier_padded_size(state->draft->chart, stay);
}

/* Takes an option in place of its rivals, if what it adds has at least the ratio `least`. Otherwise
 * *out_ratio is what it has, or 0 if it is not to be had. */
static berth_status consider(tier_filler *state, const tier_stay *option, double exposure,
                             double least, double *out_ratio) {
  tier_draft *draft = state->draft;
  tier_mark mark = tier_mark_of(draft);
  bool possible;
  *out_ratio = 0;
  BERTH_TRY(berth_find_rivals(draft, option, &possible));
  for (int32_t i = 0; i < draft->rivals.count; i++)
    possible &= draft->plan->stays.at[draft->rivals.at[i]].kind != TIER_WHOLE;
  if (!possible) return BERTH_OK;
  double gain = 0, cost = cost_of(state, option), least_cost = cost / 1024;
  for (int32_t i = 0; i < draft->rivals.count; i++) {
    const tier_stay *rival = &draft->plan->stays.at[draft->rivals.at[i]];
    if (rival->dropped) continue;
    BERTH_TRY(berth_draft_drop(draft, draft->rivals.at[i]));
    double lost = net_gain(state, rival, exposure);
    gain -= lost > 0 ? lost : 0;
    cost -= cost_of(state, rival);
  }
  gain += net_gain(state, option, exposure);
  if (gain > 0) *out_ratio = gain / (cost > least_cost ? cost : least_cost);
  bool taken = false;
  if (*out_ratio >= least) {
    BERTH_TRY(berth_draft_fit(draft, *option, &taken));
    *out_ratio = 0;
  }
  return taken ? berth_draft_commit(draft) : berth_draft_rewind(draft, mark);
}

static berth_status enqueue(tier_filler *state, int32_t option, double ratio) {
  if (!(ratio > 0)) return BERTH_OK;
  state->keys[option] = (int64_t)(((uint64_t)berth_key_of(ratio) >> 32 << 32) + (uint64_t)option);
  state->ratios[option] = ratio;
  state->draft->plan->work += 32;
  return berth_tree_insert(&state->trees, &state->queue, state->keys[option], option);
}

/* Other stays may have left an option with less to add than it had; it then waits for its turn
 * again. */
static berth_status take_options(tier_filler *state, double exposure, double noise) {
  for (int32_t time = 0; time < state->draft->chart->workload.timeline.length; time++)
    state->price_sum[time + 1] = state->price_sum[time] + state->price[time];
  for (int32_t index = 0; index < state->options.count; index++) {
    const tier_stay *option = &state->options.at[index];
    double luck = 1 - noise * berth_random_below(&state->random, 1024) / 1024,
           gain = net_gain(state, option, exposure);
    if (gain > 0) BERTH_TRY(enqueue(state, index, luck * gain / cost_of(state, option)));
  }
  for (int32_t index;
       (index = berth_tree_floor(&state->trees, state->queue, INT64_MAX)) != BERTH_NONE;) {
    double ratio;
    berth_tree_remove(&state->trees, &state->queue, state->keys[index]);
    BERTH_TRY(
        consider(state, &state->options.at[index], exposure, 0.9 * state->ratios[index], &ratio));
    BERTH_TRY(enqueue(state, index, ratio));
  }
  return BERTH_OK;
}

/* The step from `near` to `far` that is no further than it takes to reach `idle` in the running
 * sum. */
static int32_t reach(const tier_filler *state, int32_t near, int32_t far, double idle) {
  int32_t way = far < near ? -1 : 1;
  while (near != far) {
    int32_t middle = near + (far - near + way) / 2;
    double passed = state->idle_sum[tier_entry(state->draft->chart, middle - way)];
    if (way < 0 ? passed > idle : passed < idle) {
      near = middle;
    } else {
      far = middle - way;
    }
  }
  return near;
}

/* Puts `stay` in the place of `old`, if there is one and the draft allows. */
static berth_status replace(tier_draft *draft, int32_t old, tier_stay stay, bool *out_taken) {
  tier_mark mark = tier_mark_of(draft);
  if (old != BERTH_NONE) BERTH_TRY(berth_draft_drop(draft, old));
  BERTH_TRY(berth_draft_fit(draft, stay, out_taken));
  return *out_taken ? berth_draft_commit(draft) : berth_draft_rewind(draft, mark);
}

/* Goes back from the end, giving each copy the latest idle time that no later one has. Starts then
 * come in the order of the uses, which is what a first-in, first-out queue serves best. */
static berth_status hide_prefetches(tier_filler *state) {
  tier_draft *draft = state->draft;
  const tier_chart *chart = draft->chart;
  double *idle_sum = state->idle_sum, unclaimed = idle_sum[chart->workload.timeline.length];
  for (int32_t i = 0; i < state->deadline_count; i++) {
    const tier_visit *visit = &chart->visits.at[state->deadlines[i].item];
    int32_t old = draft->plan->servers[visit->reads.first] - 1,
            earliest = berth_earliest_start(draft, visit->track);
    tier_stay stay = old != BERTH_NONE ? draft->plan->stays.at[old]
                                       : tier_prefetch(chart, visit->track,
                                                       (berth_range){state->deadlines[i].item, 1});
    if (stay.kind != TIER_PREFETCH || stay.visits.first != state->deadlines[i].item ||
        stay.preloaded || earliest > visit->step)
      continue;
    double seconds = tier_copy_time(chart, &stay),
           gain = old != BERTH_NONE ? seconds : berth_gain_of(draft->plan, &stay);
    if (gain <= 0) continue;
    double now = idle_sum[tier_entry(chart, visit->step)],
           until = unclaimed < now ? unclaimed : now;
    berth_stretch(draft, &stay, reach(state, visit->step, earliest, until - seconds));
    double hidden = until - idle_sum[tier_entry(chart, stay.start)];
    hidden = hidden < 0 ? 0 : hidden < seconds ? hidden : seconds;
    bool taken = false;
    if (gain > seconds - hidden) BERTH_TRY(replace(draft, old, stay, &taken));
    if (taken) unclaimed = until - hidden;
  }
  return BERTH_OK;
}

static berth_status hide_evictions(tier_filler *state) {
  tier_draft *draft = state->draft;
  const tier_chart *chart = draft->chart;
  for (int32_t value = 0; value < chart->program->values.count; value++) {
    int32_t old = draft->homes[value] - 1;
    if (old == BERTH_NONE || draft->plan->stays.at[old].kind != TIER_EVICTED) continue;
    tier_stay stay = draft->plan->stays.at[old];
    double idle = state->idle_sum[tier_entry(chart, stay.start)] + 2 * tier_copy_time(chart, &stay);
    bool taken;
    berth_stretch(draft, &stay, reach(state, stay.done, berth_latest_done(draft, &stay), idle));
    BERTH_TRY(replace(draft, old, stay, &taken));
  }
  return BERTH_OK;
}

berth_status berth_fill(tier_filler *filler, int32_t number) {
  static const double exposures[] = {1, 0.8, 1, 0.5};
  tier_draft *draft = filler->draft;
  int32_t length = draft->chart->workload.timeline.length;
  for (int32_t time = 0; time < length && number % 16 == 0; time++) filler->price[time] = 1;
  BERTH_TRY(berth_draft_reset(draft, draft->plan->stays.at, draft->fixed));
  /* Leaving some volume unfilled gives the copies room to start early. */
  int64_t volume = draft->volume;
  draft->volume -= volume / 16 * (number % 3);
  BERTH_TRY(
      take_options(filler, exposures[number % 4], number < 12 ? 0 : (double)(number % 5) / 8));
  draft->volume = volume;
  /* Where the memory ran full, time gets dearer for the next attempt. */
  for (int32_t time = 0; time < length; time++) {
    double full =
        (double)berth_load_peak(&draft->load, (berth_span){time, time + 1}) / (double)volume;
    filler->price[time] *= 0.75 + 0.75 * full * full * full * full;
    filler->idle_sum[time + 1] = filler->idle_sum[time] + draft->plan->paces[time].idle;
  }
  draft->plan->work += 8 * (int64_t)length;
  BERTH_TRY(hide_prefetches(filler));
  BERTH_TRY(hide_evictions(filler));
  BERTH_TRY(berth_ledger_update(&draft->ledger));
  return berth_draft_commit(draft);
}
