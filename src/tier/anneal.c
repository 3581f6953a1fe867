/* A move draws a stay and forces it in. The stays that this pushes out are then offered again,
 * shorter or in two parts, and each part is kept if it saves time. */
#include "tier/anneal.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PUSHED = 24, MAX_WALK = 256, MAX_PIECE = 32, REFILLS = 4 };

/* That a move only drops a stay; that it draws a whole stay; that it times a copy at random, not by
 * idle time; and that the copy's flight may push others out too. */
static constexpr double DROP_ODDS = 0.1;
static constexpr double WHOLE_ODDS = 0.4;
static constexpr double WILD_ODDS = 0.4;
static constexpr double PUSH_ODDS = 0.4;

static double uniform(tier_annealer *state) {
  return (double)(berth_random(&state->random) >> 11) * 0x1p-53;
}

static bool chance(tier_annealer *state, double odds) { return uniform(state) < odds; }

/* The step from `near` to `far` by which `wanted` seconds of idle time are to be had, or as many as
 * can be. */
static int32_t gather(tier_annealer *state, int32_t near, int32_t far, double wanted) {
  const tier_line *lines = state->draft->ledger.lines;
  int32_t way = far < near ? -1 : 1, reached = near;
  double least = wanted / 64, lately = 0;
  for (int32_t walked = 0; near != far && wanted > 0 && walked < MAX_WALK; walked++) {
    double spare = lines[tier_time(state->chart, way < 0 ? near - 1 : near)].spare;
    near += way;
    wanted -= spare;
    lately += spare;
    if (lately > least) reached = near, lately = 0;
    state->draft->plan->work++;
  }
  return reached;
}

/* Where a stay's copy would like its free end: the start of a prefetch, or the done of an eviction.
 */
static int32_t draw_end(tier_annealer *state, const tier_stay *stay, bool wildly) {
  bool fetches = stay->kind == TIER_PREFETCH;
  int32_t near = fetches ? stay->done : stay->start,
          far = fetches ? berth_earliest_start(state->draft, stay->track)
                        : berth_latest_done(state->draft, stay);
  if (fetches ? far >= near : far <= stay->done) return stay->done;
  int32_t room = berth_min32(abs(far - near), 1 << berth_random_below(&state->random, 8));
  int32_t end = wildly ? near + (fetches ? -1 : 1) * berth_random_below(&state->random, room + 1)
                       : gather(state, near, far, tier_copy_time(state->chart, stay));
  return fetches ? end : berth_max32(end, stay->done);
}

/* Adds a stay if it has no rivals, there is volume for it, and it saves time. */
static berth_status offer(tier_annealer *state, tier_stay stay, bool *out_taken) {
  tier_draft *draft = state->draft;
  tier_mark mark = tier_mark_of(draft);
  double before = draft->ledger.seconds;
  bool possible;
  *out_taken = false;
  BERTH_TRY(berth_find_rivals(draft, &stay, &possible));
  if (draft->rivals.count || berth_gain_of(draft->plan, &stay) <= 0) return BERTH_OK;
  if (tier_has_copy(&stay)) berth_stretch(draft, &stay, draw_end(state, &stay, false));
  BERTH_TRY(berth_draft_fit(draft, stay, out_taken));
  if (!*out_taken) {
    berth_forget_changes(draft->plan);
    return BERTH_OK;
  }
  BERTH_TRY(berth_ledger_update(&draft->ledger));
  *out_taken = draft->ledger.seconds < before;
  return *out_taken ? BERTH_OK : berth_draft_rewind(draft, mark);
}

static bool is_unserved(const tier_annealer *state, int32_t visit) {
  berth_range reads = state->chart->visits.at[visit].reads;
  return !reads.count || !state->draft->plan->servers[reads.first];
}

/* Whether a stay that is there at `since` can go on to a visit. The visit's own step is not asked
 * for volume, since it may work in place. */
static bool can_last(tier_annealer *state, int64_t size, int32_t since, int32_t visit) {
  return is_unserved(state, visit) &&
         berth_has_volume(
             state->draft, size,
             (berth_span){since, tier_time(state->chart, state->chart->visits.at[visit].step)});
}

/* Offers what is left of the visits of a stay that was pushed out, in runs as long as volume
 * allows. */
static berth_status offer_parts(tier_annealer *state, int32_t index, berth_range visits,
                                bool from_birth) {
  const tier_chart *chart = state->chart;
  const tier_track *track = &chart->tracks.at[index];
  int64_t size = tier_value(chart, index)->size;
  int32_t next = visits.first, end = next + berth_min32(visits.count, MAX_PIECE);
  bool taken;
  if (from_birth && track->evictable && !track->born_tied) {
    int32_t count = 0, born = tier_life(chart, track->value).lower;
    while (next + count < end && count + 1 < track->visits.count &&
           tier_can_wait_for(chart, track, next + count) &&
           can_last(state, size, born + 1, next + count))
      count++;
    BERTH_TRY(offer(state, tier_eviction(chart, index, count), &taken));
    if (taken) next += count;
  }
  while (next < end) {
    const tier_visit *visit = &chart->visits.at[next];
    berth_range run = {next++, 1};
    if (!visit->movable || !visit->reads.count || !is_unserved(state, run.first)) continue;
    while (next < end && chart->visits.at[next].movable &&
           can_last(state, size, tier_entry(chart, visit->step), next))
      next++, run.count++;
    BERTH_TRY(offer(state, tier_prefetch(chart, index, run), &taken));
    if (!taken && run.count > 1)
      BERTH_TRY(offer(state, tier_prefetch(chart, index, (berth_range){run.first, run.count - 1}),
                      &taken));
    if (taken && is_unserved(state, next - 1) && run.count > 1) next--;
  }
  return BERTH_OK;
}

/* Offers a track's value for its whole life, or else in parts. */
static berth_status offer_track(tier_annealer *state, int32_t track) {
  const tier_chart *chart = state->chart;
  int32_t group = tier_value(chart, track)->group;
  bool taken = false;
  if (chart->can_live_fast[group]) BERTH_TRY(offer(state, tier_whole(group), &taken));
  return taken ? BERTH_OK : offer_parts(state, track, chart->tracks.at[track].visits, true);
}

berth_status berth_offer_again(tier_annealer *state, const tier_stay *stay) {
  const tier_chart *chart = state->chart;
  if (tier_has_copy(stay))
    return offer_parts(state, stay->track, stay->visits, stay->kind == TIER_EVICTED);
  bool taken;
  BERTH_TRY(offer(state, *stay, &taken));
  BERTH_EACH_IN_BUCKET(value, chart->program->group_values, stay->group) {
    if (taken || berth_group_size(chart->program, stay->group) > MAX_PIECE) break;
    BERTH_EACH(track, chart->tracks_of[value])
    BERTH_TRY(offer_parts(state, track, chart->tracks.at[track].visits, true));
  }
  return BERTH_OK;
}

static berth_status push_out(tier_annealer *state, int32_t index) {
  if (state->draft->plan->stays.at[index].dropped) return BERTH_OK;
  BERTH_PUSH(state->draft->plan->arena, state->pushed, state->draft->plan->stays.at[index]);
  return berth_draft_drop(state->draft, index);
}

/* Pushes out stays until `index` has volume, preferring those that lose least for the bytes needed.
 */
static berth_status make_way(tier_annealer *state, int32_t index, bool *out_made) {
  tier_draft *draft = state->draft;
  tier_plan *plan = draft->plan;
  *out_made = false;
  if (draft->placed) {
    BERTH_TRY(berth_draft_place(draft, index, &state->random, out_made));
    *out_made &= draft->rivals.count <= MAX_PUSHED;
    for (int32_t i = 0; *out_made && i < draft->rivals.count; i++)
      BERTH_TRY(push_out(state, draft->rivals.at[i]));
    return BERTH_OK;
  }
  for (int32_t time; (time = berth_crowded_time(draft, index)) != BERTH_NONE;) {
    int64_t excess = berth_load_peak(&draft->load, (berth_span){time, time + 1}) - draft->volume;
    int32_t chosen = BERTH_NONE;
    double least = INFINITY;
    plan->found.count = 0;
    BERTH_TRY(berth_find_stays(plan, (berth_span){time, time + 1}));
    for (int32_t i = 0; i < plan->found.count; i++) {
      int32_t other = plan->found.at[i];
      const tier_stay *stay = &plan->stays.at[other];
      int64_t size = tier_padded_size(state->chart, stay);
      if (other == index || other < draft->fixed || size < excess / MAX_PUSHED) continue;
      double luck = uniform(state),
             loss = (double)size * (1 + 8 * luck * luck) / (double)berth_min(size, excess);
      if (loss < least) least = loss, chosen = other;
    }
    plan->work += 2 * (int64_t)plan->found.count;
    if (chosen == BERTH_NONE || state->pushed.count >= MAX_PUSHED) return BERTH_OK;
    BERTH_TRY(push_out(state, chosen));
  }
  *out_made = true;
  return BERTH_OK;
}

static int32_t draw_seed(tier_annealer *state, int32_t low, int32_t high) {
  double target =
      state->weight_sum[low] + uniform(state) * (state->weight_sum[high] - state->weight_sum[low]);
  while (high - low > 1) {
    int32_t middle = low + (high - low) / 2;
    *(state->weight_sum[middle] <= target ? &low : &high) = middle;
  }
  return low;
}

/* A stay that serves a visit, or for BERTH_NONE the definition of the track's value. */
static bool draw_stay(tier_annealer *state, int32_t index, int32_t visit, tier_stay *out) {
  const tier_chart *chart = state->chart;
  const tier_track *track = &chart->tracks.at[index];
  int32_t group = tier_value(chart, index)->group, first = track->visits.first,
          end = first + track->visits.count;
  bool evicts = track->evictable && !track->born_tied,
       fetches = visit != BERTH_NONE && chart->visits.at[visit].movable;
  *out = tier_whole(group);
  if (chart->can_live_fast[group] && ((!evicts && !fetches) || chance(state, WHOLE_ODDS)))
    return true;
  int32_t last = visit == BERTH_NONE ? first - 1 : visit;
  if (evicts && last + 1 < end && last - first < MAX_PIECE && (!fetches || chance(state, 0.5))) {
    for (int32_t at = first; at <= last; at++) evicts &= tier_can_wait_for(chart, track, at);
    *out = tier_eviction(chart, index, last + 1 - first);
    if (evicts) return true;
  }
  if (!fetches) return false;
  double odds = uniform(state);
  while (visit > first && chart->visits.at[visit - 1].movable &&
         chart->visits.at[visit - 1].reads.count && chance(state, odds))
    visit--;
  while (last + 1 < end && chart->visits.at[last + 1].movable && chance(state, odds)) last++;
  *out = tier_prefetch(chart, index, (berth_range){visit, last + 1 - visit});
  return true;
}

static berth_status force_in(tier_annealer *state, tier_stay stay, bool *out_done) {
  tier_draft *draft = state->draft;
  BERTH_TRY(berth_find_rivals(draft, &stay, out_done));
  if (stay.kind == TIER_WHOLE && draft->rivals.count &&
      draft->plan->stays.at[draft->rivals.at[0]].kind == TIER_WHOLE)
    *out_done = false;
  if (!*out_done) return BERTH_OK;
  for (int32_t i = 0; i < draft->rivals.count; i++) BERTH_TRY(push_out(state, draft->rivals.at[i]));
  if (tier_has_copy(&stay)) {
    int32_t end = draw_end(state, &stay, chance(state, WILD_ODDS));
    if (chance(state, PUSH_ODDS)) {
      *(stay.kind == TIER_PREFETCH ? &stay.start : &stay.done) = end;
    } else {
      berth_stretch(draft, &stay, end);
    }
  }
  int32_t index;
  BERTH_TRY(berth_draft_add(draft, stay, &index));
  *out_done = index != BERTH_NONE;
  return *out_done ? make_way(state, index, out_done) : BERTH_OK;
}

/* Offers a few of the values that are read while a pushed stay held its bytes. */
static berth_status refill(tier_annealer *state, const tier_stay *stay) {
  const tier_chart *chart = state->chart;
  berth_span hull = berth_hull_of(chart, stay);
  for (int i = 0; i < REFILLS; i++) {
    int32_t time = hull.lower + berth_random_below(&state->random, hull.upper - hull.lower);
    berth_range uses = chart->program->steps.at[chart->workload.timeline.step[time]].uses;
    if (!uses.count) continue;
    int32_t value =
        chart->program->uses.at[uses.first + berth_random_below(&state->random, uses.count)].value;
    if (chart->tracks_of[value].count && !state->draft->homes[value] &&
        chart->program->values.at[value].size > tier_size(chart, stay) / 16)
      BERTH_TRY(offer_track(state,
                            chart->tracks_of[value].first +
                                berth_random_below(&state->random, chart->tracks_of[value].count)));
  }
  return BERTH_OK;
}

static berth_status move(tier_annealer *state, double temperature) {
  tier_draft *draft = state->draft;
  const tier_chart *chart = state->chart;
  tier_mark mark = tier_mark_of(draft);
  int32_t seed = draw_seed(state, 0, state->seeds),
          visit = seed < chart->visits.count ? seed : BERTH_NONE,
          track = visit == BERTH_NONE ? seed - chart->visits.count : chart->visits.at[visit].track;
  int32_t server =
      (visit == BERTH_NONE ? draft->homes[chart->tracks.at[track].value]
                           : draft->plan->servers[chart->visits.at[visit].reads.first]) -
      1;
  double before = draft->ledger.seconds;
  bool done = true, drops = server >= draft->fixed && chance(state, DROP_ODDS);
  tier_stay stay;
  state->pushed.count = 0;
  draft->plan->work += 32;
  if (drops) {
    BERTH_TRY(push_out(state, server));
  } else if (server >= draft->fixed && tier_has_copy(&draft->plan->stays.at[server]) &&
             chance(state, 0.5)) {
    stay = draft->plan->stays.at[server];
    BERTH_TRY(force_in(state,
                       stay.kind == TIER_PREFETCH
                           ? tier_prefetch(chart, stay.track, stay.visits)
                           : tier_eviction(chart, stay.track, stay.visits.count),
                       &done));
  } else if (draw_stay(state, track, visit, &stay)) {
    BERTH_TRY(force_in(state, stay, &done));
  } else {
    return BERTH_OK;
  }
  if (done) BERTH_TRY(berth_ledger_update(&draft->ledger));
  for (int32_t i = drops; done && i < state->pushed.count; i++)
    BERTH_TRY(berth_offer_again(state, &state->pushed.at[i]));
  for (int32_t i = 0; done && i < state->pushed.count && i < 2; i++)
    BERTH_TRY(refill(state, &state->pushed.at[i]));
  double luck = uniform(state);
  if (done &&
      draft->ledger.seconds <= before + temperature * luck * luck * tier_copy_seconds(chart, track))
    return berth_draft_commit(draft);
  BERTH_TRY(berth_draft_rewind(draft, mark));
  berth_forget_changes(draft->plan);
  return BERTH_OK;
}

berth_status berth_annealer_init(tier_annealer *annealer, tier_draft *draft) {
  const tier_chart *chart = draft->chart;
  *annealer = (tier_annealer){.draft = draft,
                              .chart = chart,
                              .seeds = chart->visits.count + chart->tracks.count,
                              .random = chart->goal->budget->options.seed};
  BERTH_ALLOC(draft->plan->arena, annealer->weight_sum, annealer->seeds + 1);
  for (int32_t seed = 0; seed < annealer->seeds; seed++) {
    int32_t track = seed - chart->visits.count;
    double bytes = 0;
    if (track < 0) {
      BERTH_EACH(read, chart->visits.at[seed].reads) bytes += chart->reads.at[read].bytes;
    } else if (chart->tracks.at[track].evictable) {
      bytes =
          tier_value(chart, track)->written * chart->workload.trips[chart->tracks.at[track].region];
    }
    /* To the power 3/4, by roots, which unlike `pow` are the same on every machine. */
    annealer->weight_sum[seed + 1] = annealer->weight_sum[seed] + sqrt(bytes * sqrt(bytes));
  }
  return BERTH_OK;
}

berth_status berth_anneal_draft(tier_annealer *annealer, double heat, int64_t work) {
  tier_plan *plan = annealer->draft->plan;
  if (!(annealer->weight_sum[annealer->seeds] > 0)) return BERTH_OK;
  for (int64_t until = plan->work + work, moves = 1; plan->work < until; moves++) {
    double left = (double)(until - plan->work) / (double)work;
    if (moves % 256 == 0 && berth_budget_interrupted(plan->chart->goal->budget)) break;
    BERTH_TRY(move(annealer, heat * left * left));
  }
  return BERTH_OK;
}
