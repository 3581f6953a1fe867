/* XLA's memory space assignment. Buffers are taken once, most memory-bound first, and each stretch
 * up to a use is served without a copy if it can be, by a prefetch if not, and otherwise from slow
 * memory. Offsets are fixed as they arrive. */
#include "tier/admission.h"
#include "tier/heights.h"
#include "tier/picker.h"
#include "tier/priority.h"
#include "tier/stays.h"

enum { MAX_REPACKS = 16, LAST_RETRY = 1, MAX_LOOP_DEPTH = 8 };

/* XLA's method looks at every buffer that is live at the time, and may try every start for a copy.
 * Past this much work, which takes thousands of buffers live at once, it hurries: a buffer goes on
 * top of the others, and a prefetch tries only the first few starts. */
enum { CAREFUL_WORK = 150'000'000, CAREFUL_WORK_PER_STEP = 1000, HURRIED_OFFERS = 16 };

typedef struct greedy {
  tier_plan *plan;
  const tier_chart *chart;
  double *weights; /* By region: XLA counts five trips for every loop. */
  tier_picker picker;
  tier_queue prefetches, evictions;
  int32_t first_pending; /* Of the stays. */
  bool hurried;
  tier_heights heights; /* Kept once it is. */
  int retry;
  bool lacked_room, failed;
  BERTH_VECTOR(berth_span) bound; /* When the group being decided must be at its address. */
} greedy;

static tier_wish wish_of(const greedy *state, int32_t region, int64_t size) {
  return (tier_wish){state->weights[region], (double)size / state->chart->goal->machine.bandwidth,
                     0};
}

static double demand_of(const greedy *state, tier_wish wish) {
  return state->chart->goal->memory.picker == BERTH_PICKER_COUNT ? 0.1
                                                                 : wish.copy_seconds * wish.weight;
}

static int64_t offset_on_top(const greedy *state, const tier_stay *stay, tier_spans spans) {
  const tier_chart *chart = state->chart;
  int64_t top = 0;
  for (int32_t i = 0; i < spans.count; i++)
    top = berth_max(top, berth_heights_most(&state->heights, spans.at[i]));
  top = berth_align_up(top, chart->program->groups.at[stay->group].alignment);
  return top + tier_size(chart, stay) <= chart->capacity ? top : BERTH_NONE;
}

static void raise_heights(greedy *state, const tier_stay *stay) {
  berth_span single;
  tier_spans spans = berth_spans_of(state->chart, stay, &single);
  for (int32_t i = 0; i < spans.count && state->hurried && !stay->dropped; i++)
    berth_heights_raise(&state->heights, spans.at[i], stay->offset + tier_size(state->chart, stay));
}

static berth_status add_stay(greedy *state, tier_stay stay) {
  raise_heights(state, &stay);
  return berth_add_stay(state->plan, stay);
}

static berth_status watch_work(greedy *state) {
  int32_t length = state->chart->workload.timeline.length;
  if (state->hurried || state->plan->work + state->prefetches.work + state->evictions.work <
                            CAREFUL_WORK + CAREFUL_WORK_PER_STEP * (int64_t)length)
    return BERTH_OK;
  state->hurried = true;
  state->prefetches.reach = state->evictions.reach = TIER_REACH;
  BERTH_TRY(berth_heights_init(&state->heights, length, state->plan->arena));
  for (int32_t i = 0; i < state->plan->stays.count; i++)
    raise_heights(state, &state->plan->stays.at[i]);
  return BERTH_OK;
}

/* Sets *out_found and the stay's offset, or checks the offset that it has. */
static berth_status find_room(greedy *state, tier_stay *stay, bool *out_found) {
  int64_t offset = BERTH_NONE;
  berth_span single;
  BERTH_TRY(watch_work(state));
  if (!state->hurried) {
    BERTH_TRY(berth_find_room(state->plan, stay, &offset));
  } else if (!stay->tied) {
    offset = offset_on_top(state, stay, berth_spans_of(state->chart, stay, &single));
  }
  *out_found = offset != BERTH_NONE;
  if (*out_found) stay->offset = offset;
  state->lacked_room |= !*out_found;
  return BERTH_OK;
}

/* A caller's operand waits until its first read inside. */
static int32_t needed_at(const tier_chart *chart, const tier_visit *visit) {
  return visit->reads.count ? chart->reads.at[visit->reads.first].time
                            : tier_entry(chart, visit->step);
}

static double weight_at(const greedy *state, int32_t time) {
  return state
      ->weights[state->chart->program->steps.at[state->chart->workload.timeline.step[time]].region];
}

/* Whether a value may wait in fast memory from one use to the next, all its life. */
static bool may_wait_throughout(const greedy *state, int32_t value) {
  const tier_chart *chart = state->chart;
  if (!chart->tracks_of[value].count) return true;
  int32_t previous = tier_time(chart, chart->program->values.at[value].step);
  double born = weight_at(state, previous);
  BERTH_EACH(at, chart->reads_of[value]) {
    int32_t time = chart->reads.at[at].time;
    tier_wish wish = {.weight = weight_at(state, time) > born ? weight_at(state, time) : born};
    if (!berth_picker_allows_waiting(&state->picker, wish, previous, time)) return false;
    previous = time;
  }
  const tier_track *track = &chart->tracks.at[chart->tracks_of[value].first];
  return track->loose == track->visits.count ||
         berth_picker_allows_waiting(
             &state->picker, (tier_wish){.weight = born}, previous,
             tier_entry(chart, chart->visits.at[track->visits.first + track->loose].step));
}

/* Lengthens a stay, visit by visit, while the picker allows it and its offset stays free. Unless it
 * is tied, it takes the offset that stays free the longest. `limit` is a visit that it must not
 * serve. */
static berth_status lengthen(greedy *state, tier_stay *stay, int32_t since, int32_t limit) {
  const tier_chart *chart = state->chart;
  const tier_track *track = &chart->tracks.at[stay->track];
  tier_wish wish = wish_of(state, track->region, 0);
  int32_t served = stay->visits.count, allowed = served;
  for (int32_t next; (next = stay->visits.first + allowed) < limit; allowed++) {
    const tier_visit *visit = &chart->visits.at[next];
    bool possible =
        stay->kind == TIER_EVICTED ? tier_can_wait_for(chart, track, next) : visit->movable;
    if (!possible ||
        !berth_picker_allows_waiting(&state->picker, wish, since, needed_at(chart, visit)))
      break;
    since = tier_time(chart, visit->step);
  }
  /* Room for more visits is room for fewer, so the most that fit can be found by halving. */
  for (bool first = true; served < allowed; first = false) {
    tier_stay longer = *stay;
    bool found;
    if (!stay->tied) longer.offset = BERTH_NONE;
    longer.visits.count = first ? allowed : (served + allowed + 1) / 2;
    BERTH_TRY(find_room(state, &longer, &found));
    if (found) *stay = longer;
    *(found ? &served : &allowed) = longer.visits.count - !found;
  }
  return BERTH_OK;
}

/* The copy starts as soon as the value is there. It ends when the stay does or when the picker
 * prefers, pulled back until the bytes are free for that long. */
static berth_status evict(greedy *state, tier_stay *stay) {
  const tier_chart *chart = state->chart;
  const tier_track *track = &chart->tracks.at[stay->track];
  tier_wish wish = wish_of(state, track->region, tier_size(chart, stay));
  int32_t next = chart->visits.at[stay->visits.first + stay->visits.count].step,
          start = tier_time(chart, track->holder);
  int32_t least = stay->start + 1;
  if (stay->visits.count)
    least = berth_max32(least, chart->visits.at[stay->visits.first + stay->visits.count - 1].step);
  int32_t preferred =
      berth_step_from(chart, stay->start,
                      berth_picker_eviction_end(&state->picker, wish, start,
                                                tier_entry(chart, next), state->retry));
  bool found = false;
  for (stay->done = berth_min32(berth_max32(least, preferred), next);
       !found && stay->done >= least;) {
    BERTH_TRY(find_room(state, stay, &found));
    if (!found) stay->done = stay->done == least ? least - 1 : least + (stay->done - least) / 2;
  }
  /* On the last retry an eviction that lacks bandwidth is admitted without any. */
  double demand = demand_of(state, wish);
  int32_t end = found ? tier_entry(chart, stay->done) : start;
  if (state->retry == LAST_RETRY && !berth_queue_admits(&state->evictions, start, end, demand))
    demand = 0;
  state->failed = !found || !berth_queue_admits(&state->evictions, start, end, demand);
  if (state->failed) return BERTH_OK;
  BERTH_TRY(berth_queue_add(&state->evictions, start, end, demand));
  return add_stay(state, *stay);
}

/* `ready` is the first step that a start may go before. */
static berth_status prefetch(greedy *state, tier_stay *stay, int32_t ready, bool *out_found) {
  const tier_chart *chart = state->chart;
  const tier_visit *visit = &chart->visits.at[stay->visits.first];
  int32_t region = chart->tracks.at[stay->track].region, end = tier_entry(chart, visit->step),
          start, crowded = BERTH_NONE;
  tier_wish wish = wish_of(state, region, tier_size(chart, stay));
  double saving = berth_gain_of(state->plan, stay), trips = chart->workload.trips[region];
  *out_found = false;
  if (saving < 0 || ready > visit->step) return BERTH_OK;
  wish.saving =
      trips > 0 && !chart->program->steps.at[visit->step].callees.count ? saving / trips : 0;
  tier_offers offers = berth_picker_offers(&state->picker, wish, tier_entry(chart, ready) - 1, end);
  BERTH_TRY(watch_work(state));
  for (int32_t left = state->hurried ? HURRIED_OFFERS : INT32_MAX;
       left && berth_next_offer(&offers, &start); left--) {
    state->plan->work++;
    if (start <= crowded ||
        chart->program->steps.at[chart->workload.timeline.step[start]].region != region)
      continue;
    if (!berth_queue_admits(&state->prefetches, start, end, demand_of(state, wish))) continue;
    stay->start = chart->workload.timeline.step[start] + 1;
    BERTH_TRY(find_room(state, stay, out_found));
    if (*out_found) return berth_queue_add(&state->prefetches, start, end, demand_of(state, wish));
    /* If even the latest start has no room, none has. */
    tier_stay shortest = *stay;
    bool possible = true;
    shortest.start = berth_step_from(chart, ready, offers.latest + 1);
    if (crowded == BERTH_NONE) BERTH_TRY(find_room(state, &shortest, &possible));
    if (!possible) break;
    crowded = start;
  }
  return BERTH_OK;
}

/* Serves the visits from `next` up to `limit` by prefetches, where it can. */
static berth_status prefetch_visits(greedy *state, int32_t track, int32_t next, int32_t limit,
                                    int32_t ready) {
  const tier_chart *chart = state->chart;
  while (next < limit) {
    const tier_visit *visit = &chart->visits.at[next];
    tier_stay stay = tier_prefetch(chart, track, (berth_range){next, 1});
    bool found = false;
    if (visit->movable && visit->reads.count) BERTH_TRY(prefetch(state, &stay, ready, &found));
    if (found) BERTH_TRY(lengthen(state, &stay, tier_time(chart, visit->step), limit));
    if (found) BERTH_TRY(add_stay(state, stay));
    next += stay.visits.count;
  }
  return BERTH_OK;
}

/* `address` is where the track's group is in fast memory, or BERTH_NONE. If it has one, the value
 * must be there when it appears tied, and back by the first visit that ties it again. */
static berth_status decide_track(greedy *state, int32_t index, int64_t address) {
  const tier_chart *chart = state->chart;
  const tier_track *track = &chart->tracks.at[index];
  int32_t next = track->visits.first, end = next + track->visits.count, ready = track->holder + 1;
  int32_t limit = address == BERTH_NONE ? end : next + track->loose;
  tier_stay first = tier_eviction(chart, index, 0);
  first.tied = track->born_tied && address != BERTH_NONE;
  if (first.tied) first.offset = address;
  if (track->evictable && first.tied == track->born_tied) {
    BERTH_TRY(lengthen(state, &first, tier_time(chart, tier_value(chart, index)->step),
                       end - first.tied));
    if (first.tied || (first.visits.count && first.visits.count < track->visits.count)) {
      BERTH_TRY(evict(state, &first));
      if (state->failed) return BERTH_OK;
      next += first.visits.count;
      ready = first.done;
    }
  }
  if (limit < end) {
    tier_stay back = tier_prefetch(chart, index, (berth_range){limit, end - limit});
    bool found;
    back.tied = true;
    back.offset = address;
    back.until = tier_life(chart, track->value).upper;
    /* Its last reader at that address must be through before it is written there again. */
    int32_t vacated =
        first.tied && first.visits.count ? chart->visits.at[next - 1].step + 1 : ready;
    BERTH_TRY(prefetch(state, &back, berth_max32(ready, vacated), &found));
    state->failed = !found;
    if (!found) return BERTH_OK;
    BERTH_TRY(add_stay(state, back));
  }
  return prefetch_visits(state, index, next, limit, ready);
}

/* The track on which a value can leave its group's address, or null. */
static const tier_track *way_out(const tier_chart *chart, int32_t value) {
  const tier_track *track = &chart->tracks.at[chart->tracks_of[value].first];
  return chart->tracks_of[value].count && track->evictable ? track : nullptr;
}

static tier_stay kept(const tier_chart *chart, int32_t value, int64_t address) {
  tier_stay stay = tier_whole(chart->program->values.at[value].group);
  stay.kind = TIER_KEPT;
  stay.value = value;
  stay.offset = address;
  stay.tied = true;
  return stay;
}

/* An offset that is free whenever the group's values meet, and while those live that cannot leave.
 */
static berth_status find_address(greedy *state, int32_t group, int64_t *out) {
  const tier_chart *chart = state->chart;
  berth_arena *arena = state->plan->arena;
  state->bound.count = 0;
  BERTH_EACH_IN_BUCKET(value, chart->program->group_values, group) {
    const tier_track *track = way_out(chart, value);
    for (int32_t at = chart->liveness.starts[value];
         !track && at < chart->liveness.starts[value + 1]; at++)
      BERTH_PUSH(arena, state->bound, chart->lives[at]);
    if (!track) continue;
    berth_span life = tier_life(chart, value);
    if (track->born_tied)
      BERTH_PUSH(arena, state->bound,
                 (berth_span){life.lower, tier_time(chart, track->holder) + 1});
    if (track->loose < track->visits.count)
      BERTH_PUSH(
          arena, state->bound,
          (berth_span){
              tier_entry(chart, chart->visits.at[track->visits.first + track->loose].step) - 1,
              life.upper});
  }
  BERTH_TRY(berth_merge_spans(arena, state->bound.at, &state->bound.count));
  tier_stay whole = tier_whole(group);
  return berth_find_room_during(state->plan, &whole,
                                (tier_spans){state->bound.at, state->bound.count}, out);
}

/* Whether a value is a loop body's state that waits too long for its first use, or has none. */
static bool is_idle_state(const greedy *state, int32_t value) {
  const tier_chart *chart = state->chart;
  const berth_program *program = chart->program;
  int32_t step = program->values.at[value].step, region = program->steps.at[step].region;
  if (program->steps.at[step].kind != BERTH_STEP_PARAMETER || region == 0 ||
      program->steps.at[program->regions.at[region].caller].callees.first == region)
    return false;
  if (!chart->tracks_of[value].count) return true;
  const tier_visit *first =
      &chart->visits.at[chart->tracks.at[chart->tracks_of[value].first].visits.first];
  return program->steps.at[first->step].kind == BERTH_STEP_FORWARD ||
         !berth_picker_allows_waiting(&state->picker, wish_of(state, region, 0),
                                      tier_time(chart, step), tier_entry(chart, first->step));
}

/* The group has one address in fast memory, which its values may leave between their meetings. */
static berth_status decide_around(greedy *state, int32_t group, int64_t address) {
  const tier_chart *chart = state->chart;
  BERTH_EACH_IN_BUCKET(value, chart->program->group_values, group) {
    tier_stay stay = kept(chart, value, address);
    bool stays = !way_out(chart, value);
    if (!stays && may_wait_throughout(state, value)) BERTH_TRY(find_room(state, &stay, &stays));
    BERTH_TRY(stays ? add_stay(state, stay)
                    : decide_track(state, chart->tracks_of[value].first, address));
    if (state->failed) break;
  }
  return BERTH_OK;
}

static void undo(greedy *state) {
  for (int32_t index = state->first_pending; index < state->plan->stays.count; index++)
    berth_drop_stay(state->plan, index);
  berth_queue_undo(&state->prefetches);
  berth_queue_undo(&state->evictions);
  state->failed = false;
}

static berth_status decide_group(greedy *state, int32_t group) {
  const tier_chart *chart = state->chart;
  state->first_pending = state->plan->stays.count;
  state->lacked_room = false;
  tier_stay whole = tier_whole(group);
  bool waits = true, read = false, idle = false, found = false;
  BERTH_EACH_IN_BUCKET(value, chart->program->group_values, group) {
    waits &= may_wait_throughout(state, value);
    read |= chart->reads_of[value].count > 0;
    idle |= is_idle_state(state, value);
  }
  bool wanted = chart->can_live_fast[group] && read,
       several = berth_group_size(chart->program, group) > 1;
  if (wanted && (waits || several)) BERTH_TRY(find_room(state, &whole, &found));
  if (found && waits) return add_stay(state, whole);
  if (wanted && several && !idle && !state->hurried) {
    if (!found) BERTH_TRY(find_address(state, group, &whole.offset));
    if (whole.offset != BERTH_NONE) {
      BERTH_TRY(decide_around(state, group, whole.offset));
      if (!state->failed || state->retry < LAST_RETRY) return BERTH_OK;
      undo(state);
    }
  }
  BERTH_EACH_IN_BUCKET(value, chart->program->group_values, group) {
    BERTH_EACH(track, chart->tracks_of[value]) {
      if (!state->failed) BERTH_TRY(decide_track(state, track, BERTH_NONE));
    }
  }
  return BERTH_OK;
}

/* Places all stays again, longest-lived first, and keeps that if it fits. */
static berth_status repack(tier_plan *plan) {
  tier_stay *before;
  int32_t count = plan->stays.count;
  int64_t height;
  BERTH_ALLOC(plan->arena, before, count);
  memcpy(before, plan->stays.at, (size_t)count * sizeof *before);
  BERTH_TRY(berth_pack_stays(plan, BERTH_HEAP_GLOBAL_TEMPORAL, &height));
  BERTH_TRY(
      berth_reset_stays(plan, height <= plan->chart->capacity ? plan->stays.at : before, count));
  berth_arena_free(plan->arena, before);
  return BERTH_OK;
}

static berth_status prepare(greedy *state) {
  const tier_chart *chart = state->chart;
  const berth_program *program = chart->program;
  const berth_fast_memory *options = &chart->goal->memory;
  berth_arena *arena = state->plan->arena;
  double *elapsed, most = 1;
  BERTH_ALLOC(arena, state->weights, program->regions.count);
  BERTH_ALLOC(arena, elapsed, program->steps.count + 1);
  for (int i = 0; i < MAX_LOOP_DEPTH; i++) most *= BERTH_UNKNOWN_TRIPS;
  state->weights[0] = 1;
  for (int32_t region = 1; region < program->regions.count; region++) {
    const berth_step *caller = &program->steps.at[program->regions.at[region].caller];
    double outer = state->weights[caller->region];
    state->weights[region] =
        caller->kind == BERTH_STEP_LOOP && outer < most ? outer * BERTH_UNKNOWN_TRIPS : outer;
  }
  for (int32_t time = 0; time < program->steps.count; time++) {
    double weight = state->weights[program->steps.at[chart->workload.timeline.step[time]].region];
    elapsed[time + 1] =
        elapsed[time] +
        (options->picker == BERTH_PICKER_COUNT
             ? 1
             : berth_pace_of(&chart->goal->machine, tier_one_trip(chart, time)).elapsed * weight);
  }
  state->picker = (tier_picker){
      options, elapsed,
      options->most_overlap * (double)options->capacity / chart->goal->machine.bandwidth};
  BERTH_TRY(berth_open_queues(state->plan, &state->prefetches, &state->evictions));
  if (!options->ordered_copies) state->prefetches.resource = state->evictions.resource = elapsed;
  return BERTH_OK;
}

berth_status berth_tier_greedily(tier_plan *plan) {
  greedy state = {.plan = plan, .chart = plan->chart};
  berth_keyed *groups;
  int32_t count, repacks = plan->chart->goal->memory.no_repacking ? 0 : MAX_REPACKS;
  BERTH_TRY(prepare(&state));
  BERTH_ALLOC(plan->arena, groups, plan->chart->program->groups.count);
  BERTH_TRY(berth_rank_groups(plan->chart, state.weights, plan->arena, groups, &count));
  for (int32_t i = 0; i < count; i++) {
    for (state.retry = 0; state.retry <= LAST_RETRY; state.retry++) {
      BERTH_TRY(decide_group(&state, groups[i].item));
      if (state.lacked_room && repacks && state.retry == 0 && !state.hurried) {
        repacks--;
        undo(&state);
        BERTH_TRY(repack(plan));
        BERTH_TRY(decide_group(&state, groups[i].item));
      }
      if (!state.failed) break;
      undo(&state);
    }
    berth_queue_commit(&state.prefetches);
    berth_queue_commit(&state.evictions);
  }
  return BERTH_OK;
}
