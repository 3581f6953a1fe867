/* Choosing stays by what they save for the bytes and time that they hold, judged by the simulator.
 *
 * One attempt fills the memory by volume alone, best ratio first, with time priced higher where
 * earlier attempts ran full. It then moves copies earlier into the slow memory's idle time, and
 * adds prefetches that this time pays for. Only the best attempts are packed; what then sticks out
 * is placed again or dropped. */

#include "base/tree.h"
#include "tier/load.h"
#include "tier/stays.h"

/* At effort 1, in the plan's units of work. Each filling of the memory has that much. */
enum { WORK = 40000000, MAX_ATTEMPTS = 96, MAX_SPLITS = 12 };

typedef struct searcher {
  tier_plan *plan;
  const tier_chart *chart;
  tier_stays fixed, options, attempt, best;
  double best_seconds;
  berth_trees trees;
  int32_t queue; /* The options that wait, by their ratios. */
  int64_t *keys;
  double *ratios;
  berth_indices covered;
  tier_load load;
  int64_t volume; /* That may be filled. */
  double *price;  /* By time, and then its running sum. */
  double *price_sum;
  double *idle_sum;
  int32_t *home;          /* By group: 1 + the stay in which it is written. */
  int32_t *newest;        /* By group: 1 + its latest stay. */
  berth_indices older;    /* By stay: the one of its group before it. */
  bool *taken_over;       /* By group. */
  berth_buckets offers;   /* By group: the reuses with it as input. */
  berth_keyed *deadlines; /* Every movable visit and its track, latest first. */
  int32_t *track_of, deadline_count;
  int32_t *begins; /* By visit: 1 + the prefetch that serves it first. */
  uint64_t random;
} searcher;

static berth_status copy_stays(berth_arena *arena, const tier_stays *from, tier_stays *to) {
  to->count = 0;
  for (int32_t i = 0; i < from->count; i++) BERTH_PUSH(arena, *to, from->at[i]);
  return BERTH_OK;
}

/* Offers a run of visits as one stay, and then its two parts on either side of its longest pause.
 */
static berth_status add_runs(searcher *state, int32_t index, berth_range run, int splits) {
  const tier_chart *chart = state->chart;
  const tier_track *track = &chart->tracks.at[index];
  const tier_visit *visits = chart->visits.at;
  int32_t pause = BERTH_NONE, longest = 0, reads = 0, end = run.first + run.count;
  bool movable = true, forwards = false;
  BERTH_EACH(at, run) {
    int32_t length =
        at == run.first ? 0
        : visits[at].movable && visits[at - 1].movable
            ? tier_entry(chart, visits[at].step) - tier_time(chart, visits[at - 1].step)
            : INT32_MAX;
    if (length > longest) longest = length, pause = at;
    movable &= visits[at].movable;
    forwards |= !tier_can_wait_for(chart, track, at);
    reads += visits[at].reads.count;
  }
  if (movable && reads && visits[run.first].reads.count) {
    BERTH_PUSH(state->plan->arena, state->options,
               tier_copied(chart, TIER_PREFETCH, index, run, visits[run.first].step,
                           visits[run.first].step));
  }
  int32_t done = berth_max32(visits[end - 1].step + 1, track->holder + 2);
  if (track->evictable && !track->born_tied && !forwards && reads &&
      run.first == track->visits.first && run.count < track->visits.count &&
      done <= visits[end].step) {
    BERTH_PUSH(state->plan->arena, state->options,
               tier_copied(chart, TIER_EVICTED, index, run, track->holder + 1, done));
  }
  if (pause == BERTH_NONE || splits == 0) return BERTH_OK;
  BERTH_TRY(add_runs(state, index, (berth_range){run.first, pause - run.first}, splits - 1));
  return add_runs(state, index, (berth_range){pause, end - pause}, splits - 1);
}

static int64_t padded_size(const searcher *state, const tier_stay *stay) {
  return berth_align_up(tier_size(state->chart, stay), state->chart->program->alignment);
}

/* The last stay in memory needs no padding. */
static bool has_volume(searcher *state, const tier_stay *stay, berth_span span) {
  state->plan->work += 16;
  return span.lower >= span.upper ||
         berth_load_peak(&state->load, span) + tier_size(state->chart, stay) <= state->volume;
}

static berth_span life_of(const searcher *state, const tier_stay *stay) {
  berth_span single;
  tier_spans spans = berth_spans_of(state->chart, stay, &single);
  return (berth_span){spans.at[0].lower, spans.at[spans.count - 1].upper};
}

/* Whether `later` can begin in the bytes in which `earlier` ends, by this reuse. */
static bool can_follow(const searcher *state, const berth_reuse *reuse, const tier_stay *earlier,
                       const tier_stay *later) {
  const berth_program *program = state->chart->program;
  int32_t step = program->values.at[reuse->output].step, time = tier_time(state->chart, step);
  if (tier_yields_group(program, &program->steps.at[step], earlier->group)) return false;
  return earlier->kind == TIER_WHOLE && !earlier->required && !later->required &&
         !state->taken_over[earlier->group] && later->follows == BERTH_NONE &&
         life_of(state, earlier).upper == time + 1 && life_of(state, later).lower == time;
}

/* Finds the stays that this one can follow and be followed by in place. */
static int32_t find_partners(searcher *state, tier_stay *stay) {
  const berth_program *program = state->chart->program;
  tier_stay *stays = state->plan->stays.at;
  int32_t writer = state->chart->workload.timeline.step[life_of(state, stay).lower];
  BERTH_EACH(at, program->steps.at[writer].reuses) {
    const berth_reuse *reuse = &program->reuses.at[at];
    if (!berth_may_join(program, reuse) || program->values.at[reuse->output].group != stay->group)
      continue;
    int32_t other = state->home[program->values.at[reuse->input].group] - 1;
    if (other != BERTH_NONE && can_follow(state, reuse, &stays[other], stay)) stay->follows = other;
  }
  BERTH_EACH_IN_BUCKET(at, state->offers, stay->group) {
    const berth_reuse *reuse = &program->reuses.at[at];
    int32_t other = state->home[program->values.at[reuse->output].group] - 1;
    if (other != BERTH_NONE && can_follow(state, reuse, stay, &stays[other])) return other;
  }
  return BERTH_NONE;
}

/* An eviction must be done before the value's first prefetch starts. */
static int32_t first_start(const searcher *state, int32_t track) {
  const tier_track *at = &state->chart->tracks.at[track];
  int32_t home = state->home[tier_value(state->chart, track)->group] - 1;
  return home != BERTH_NONE && state->plan->stays.at[home].track == track
             ? state->plan->stays.at[home].done
             : at->holder + 1;
}

/* The earliest start among the prefetches of a stay's track. */
static int32_t first_prefetch(const searcher *state, const tier_stay *stay) {
  int32_t first = INT32_MAX;
  for (int32_t index = state->newest[stay->group] - 1; index != BERTH_NONE;
       index = state->older.at[index]) {
    const tier_stay *other = &state->plan->stays.at[index];
    if (!other->dropped && other->kind == TIER_PREFETCH && other->track == stay->track)
      first = berth_min32(first, other->start);
  }
  return first;
}

/* Adds or removes a stay's bytes, less the steps that it shares with its partners. With a `sign` of
 * 0, only tells whether there is volume for them. */
static bool move_load(searcher *state, const tier_stay *stay, bool followed, int sign) {
  berth_span single;
  tier_spans spans = berth_spans_of(state->chart, stay, &single);
  for (int32_t i = 0; i < spans.count; i++) {
    berth_span span = {spans.at[i].lower + (i == 0 && stay->follows != BERTH_NONE),
                       spans.at[i].upper - (i == spans.count - 1 && followed)};
    if (sign) berth_load_add(&state->load, span, sign * padded_size(state, stay));
    if (!sign && !has_volume(state, stay, span)) return false;
  }
  return true;
}

static berth_status take(searcher *state, tier_stay stay, bool must, bool *out_taken) {
  bool writes = stay.kind != TIER_PREFETCH;
  int32_t follower = writes && !must ? find_partners(state, &stay) : BERTH_NONE,
          index = state->plan->stays.count;
  *out_taken = must || move_load(state, &stay, follower != BERTH_NONE, 0);
  if (!*out_taken) return BERTH_OK;
  move_load(state, &stay, follower != BERTH_NONE, 1);
  if (stay.follows != BERTH_NONE)
    state->taken_over[state->plan->stays.at[stay.follows].group] = true;
  if (follower != BERTH_NONE) {
    state->plan->stays.at[follower].follows = index;
    state->taken_over[stay.group] = true;
  }
  if (writes) state->home[stay.group] = index + 1;
  BERTH_PUSH(state->plan->arena, state->older, state->newest[stay.group] - 1);
  if (!must) state->newest[stay.group] = index + 1;
  return berth_add_stay(state->plan, stay);
}

/* `exposure` is how much of a copy's time is expected to hold the steps up. */
static double net_gain(searcher *state, const tier_stay *stay, double exposure) {
  double gain = berth_gain_of(state->plan, stay);
  return stay->kind == TIER_WHOLE ? gain
                                  : gain - exposure * tier_copy_seconds(state->chart, stay->track);
}

static double cost_of(const searcher *state, const tier_stay *stay) {
  berth_span single;
  tier_spans spans = berth_spans_of(state->chart, stay, &single);
  double time = 0;
  for (int32_t i = 0; i < spans.count; i++)
    time += state->price_sum[spans.at[i].upper] - state->price_sum[spans.at[i].lower];
  return time * (double)padded_size(state, stay);
}

/* Whether `outer` would do all that `inner` does. */
static bool covers(const searcher *state, const tier_stay *outer, const tier_stay *inner) {
  if (outer->kind == TIER_WHOLE) return true;
  if (inner->kind == TIER_WHOLE || (inner->kind == TIER_EVICTED && outer->kind == TIER_PREFETCH))
    return false;
  berth_span wide = life_of(state, outer), narrow = life_of(state, inner);
  return tier_value(state->chart, outer->track) == tier_value(state->chart, inner->track) &&
         wide.lower <= narrow.lower && narrow.upper <= wide.upper && (outer->track <= inner->track);
}

/* Takes out, or puts back, the stays in `covered`. */
static void set_aside(searcher *state, bool aside) {
  for (int32_t i = 0; i < state->covered.count; i++) {
    int32_t index = state->covered.at[i];
    tier_stay *stay = &state->plan->stays.at[index];
    if (aside) {
      berth_drop_stay(state->plan, index);
    } else {
      berth_restore_stay(state->plan, index);
    }
    move_load(state, stay, false, aside ? -1 : 1);
    if (stay->kind != TIER_PREFETCH) state->home[stay->group] = aside ? 0 : index + 1;
    if (stay->follows != BERTH_NONE)
      state->taken_over[state->plan->stays.at[stay->follows].group] = !aside;
  }
}

/* Takes an option in place of the stays that it covers, if what it adds has at least the ratio
 * `least`. Otherwise *out_ratio is what it has, or 0 if it is not to be had. */
static berth_status consider(searcher *state, const tier_stay *option, double exposure,
                             double least, double *out_ratio) {
  state->covered.count = 0;
  for (int32_t index = state->newest[option->group] - 1; index != BERTH_NONE;
       index = state->older.at[index]) {
    const tier_stay *stay = &state->plan->stays.at[index];
    state->plan->work++;
    if (!stay->dropped && covers(state, option, stay))
      BERTH_PUSH(state->plan->arena, state->covered, index);
  }
  set_aside(state, true);
  double gain = net_gain(state, option, exposure), cost = cost_of(state, option),
         least_cost = cost / 1024;
  for (int32_t i = 0; i < state->covered.count; i++) {
    const tier_stay *stay = &state->plan->stays.at[state->covered.at[i]];
    double lost = net_gain(state, stay, exposure);
    gain -= lost > 0 ? lost : 0;
    cost -= cost_of(state, stay);
  }
  bool taken = false, possible = option->kind == TIER_PREFETCH
                                     ? option->start >= first_start(state, option->track)
                                     : !state->home[option->group] &&
                                           (option->kind == TIER_WHOLE ||
                                            first_prefetch(state, option) >= option->done);
  *out_ratio = possible && gain > 0 ? gain / (cost > least_cost ? cost : least_cost) : 0;
  if (*out_ratio >= least) {
    BERTH_TRY(take(state, *option, false, &taken));
    *out_ratio = 0;
  }
  if (!taken) set_aside(state, false);
  return BERTH_OK;
}

static berth_status enqueue(searcher *state, int32_t option, double ratio) {
  state->keys[option] = (int64_t)(((uint64_t)berth_key_of(ratio) >> 32 << 32) + (uint64_t)option);
  state->ratios[option] = ratio;
  state->plan->work += 32;
  return ratio > 0 ? berth_tree_insert(&state->trees, &state->queue, state->keys[option], option)
                   : BERTH_OK;
}

/* Other stays may have left an option with less to add than it had; it then waits for its turn
 * again. */
static berth_status fill(searcher *state, double exposure, double noise) {
  for (int32_t time = 0; time < state->chart->workload.timeline.length; time++)
    state->price_sum[time + 1] = state->price_sum[time] + state->price[time];
  for (int32_t index = 0; index < state->options.count; index++) {
    const tier_stay *option = &state->options.at[index];
    double luck = 1 - noise * berth_random_below(&state->random, 1024) / 1024;
    BERTH_TRY(
        enqueue(state, index, luck * net_gain(state, option, exposure) / cost_of(state, option)));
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

/* Reusing bytes in place ties two offsets together, so it is kept only where the memory is tight.
 */
static void loosen(searcher *state) {
  for (int32_t index = 0; index < state->plan->stays.count; index++) {
    tier_stay *stay = &state->plan->stays.at[index];
    if (stay->follows == BERTH_NONE || stay->required || stay->dropped) continue;
    berth_span step = {life_of(state, stay).lower, life_of(state, stay).lower + 1};
    if (berth_load_peak(&state->load, step) + padded_size(state, stay) > state->volume / 4 * 3)
      continue;
    berth_load_add(&state->load, step, padded_size(state, stay));
    stay->follows = BERTH_NONE;
  }
}

/* The step in [first, last] that is furthest from `anchor`, one of the two, with volume for the
 * stay between it and `edge`, and no further than it takes to gather the idle time up to `idle`. */
static int32_t stretch(searcher *state, const tier_stay *stay, int32_t near, int32_t far,
                       int32_t edge, double idle) {
  int32_t way = far < near ? -1 : 1;
  while (near != far) {
    int32_t middle = near + (far - near + way) / 2, time = tier_entry(state->chart, middle);
    double passed = state->idle_sum[tier_entry(state->chart, middle - way)];
    bool wanted = way < 0 ? passed > idle : passed < idle;
    if (wanted &&
        has_volume(state, stay, way < 0 ? (berth_span){time, edge} : (berth_span){edge, time})) {
      near = middle;
    } else {
      far = middle - way;
    }
  }
  return near;
}

/* Goes back from the end, giving each copy the latest idle time that no later one has. Starts then
 * come in the order of the uses, which is what a first-in, first-out queue serves best. */
static berth_status hide_prefetches(searcher *state) {
  const tier_chart *chart = state->chart;
  double *idle_sum = state->idle_sum, unclaimed = idle_sum[chart->workload.timeline.length];
  memset(state->begins, 0, (size_t)chart->visits.count * sizeof *state->begins);
  for (int32_t index = state->fixed.count; index < state->plan->stays.count; index++) {
    const tier_stay *stay = &state->plan->stays.at[index];
    if (stay->kind == TIER_PREFETCH && !stay->dropped)
      state->begins[stay->visits.first] = index + 1;
  }
  for (int32_t i = 0; i < state->deadline_count; i++) {
    int32_t visit = state->deadlines[i].item, track = state->track_of[visit],
            step = chart->visits.at[visit].step;
    int32_t existing = state->begins[visit] - 1, time = tier_entry(chart, step),
            earliest = first_start(state, track);
    tier_stay stay = existing != BERTH_NONE ? state->plan->stays.at[existing]
                                            : tier_copied(chart, TIER_PREFETCH, track,
                                                          (berth_range){visit, 1}, step, step);
    double seconds = tier_copy_seconds(chart, track),
           gain = existing != BERTH_NONE ? seconds : berth_gain_of(state->plan, &stay);
    if (gain <= 0 || earliest > step ||
        (existing == BERTH_NONE && !has_volume(state, &stay, life_of(state, &stay))))
      continue;
    double until = unclaimed < idle_sum[time] ? unclaimed : idle_sum[time];
    stay.start = stretch(state, &stay, step, earliest, time, until - seconds);
    double hidden = until - idle_sum[tier_entry(chart, stay.start)];
    hidden = hidden < 0 ? 0 : hidden < seconds ? hidden : seconds;
    if (existing != BERTH_NONE) {
      berth_load_add(&state->load, (berth_span){tier_entry(chart, stay.start), time},
                     padded_size(state, &stay));
      state->plan->stays.at[existing].start = stay.start;

    } else if (gain > seconds - hidden) {
      bool taken;
      BERTH_TRY(take(state, stay, false, &taken));
    } else {
      continue;
    }
    unclaimed = until - hidden;
  }
  return BERTH_OK;
}

static void hide_evictions(searcher *state) {
  const tier_chart *chart = state->chart;
  for (int32_t index = 0; index < state->plan->stays.count; index++) {
    tier_stay *stay = &state->plan->stays.at[index];
    if (stay->kind != TIER_EVICTED || stay->dropped) continue;
    int32_t latest = berth_min32(chart->visits.at[stay->visits.first + stay->visits.count].step,
                                 first_prefetch(state, stay));
    int32_t end = life_of(state, stay).upper;
    stay->done = stretch(state, stay, stay->done, latest, end,
                         state->idle_sum[tier_entry(chart, stay->start)] +
                             2 * tier_copy_seconds(chart, stay->track));
    berth_load_add(&state->load, (berth_span){end, life_of(state, stay).upper},
                   padded_size(state, stay));
  }
}

/* Drops the copies that the limit or the ordering test refuses, keeping the larger ones. */
static berth_status obey_limits(searcher *state) {
  tier_plan *plan = state->plan;
  const tier_chart *chart = state->chart;
  if (!chart->goal->memory.limit_copies && !chart->goal->memory.ordered_copies) return BERTH_OK;
  tier_queue queues[2];
  int32_t count = plan->stays.count;
  plan->stays.count = state->fixed.count;
  BERTH_TRY(berth_open_queues(plan, &queues[0], &queues[1]));
  plan->stays.count = count;
  for (int32_t index = state->fixed.count; index < count; index++) {
    const tier_stay *stay = &plan->stays.at[index];
    if (stay->kind == TIER_WHOLE || stay->dropped) continue;
    tier_queue *queue = &queues[stay->kind == TIER_EVICTED];
    int32_t start = tier_entry(chart, stay->start) - 1, end = tier_entry(chart, stay->done);
    if (berth_queue_admits(queue, start, end, 0)) {
      BERTH_TRY(berth_queue_add(queue, start, end, 0));
      berth_queue_commit(queue);
    } else {
      berth_drop_stay(plan, index);
    }
  }
  for (int side = 0; side < 2; side++) berth_arena_free(plan->arena, queues[side].copies.at);
  return BERTH_OK;
}

static berth_status attempt(searcher *state, int32_t number, double *out_seconds) {
  static const double exposures[] = {1, 0.8, 1, 0.5};
  const tier_chart *chart = state->chart;
  int32_t length = chart->workload.timeline.length, groups = chart->program->groups.count;
  BERTH_TRY(berth_reset_stays(state->plan, NULL, 0));
  berth_load_clear(&state->load);
  memset(state->home, 0, (size_t)groups * sizeof *state->home);
  memset(state->taken_over, 0, (size_t)groups);

  memset(state->newest, 0, (size_t)groups * sizeof *state->newest);
  state->older.count = 0;
  bool taken;
  for (int32_t i = 0; i < state->fixed.count; i++)
    BERTH_TRY(take(state, state->fixed.at[i], true, &taken));

  /* Leaving some volume unfilled gives the copies room to start early. */
  int64_t volume = state->volume;
  state->volume -= volume / 16 * (number % 3);
  BERTH_TRY(fill(state, exposures[number % 4], number < 12 ? 0 : (double)(number % 5) / 8));
  state->volume = volume;
  /* Where the memory ran full, time gets dearer for the next attempt. */
  for (int32_t time = 0; time < length; time++) {
    double full =
        (double)berth_load_peak(&state->load, (berth_span){time, time + 1}) / (double)state->volume;
    state->price[time] =
        number % 16 == 15 ? 1 : state->price[time] * (0.75 + 0.75 * full * full * full * full);
    state->idle_sum[time + 1] = state->idle_sum[time] + state->plan->paces[time].idle;
  }
  state->plan->work += 8 * (int64_t)length;
  loosen(state);
  BERTH_TRY(hide_prefetches(state));
  hide_evictions(state);
  BERTH_TRY(obey_limits(state));
  return berth_plan_seconds(state->plan, out_seconds);
}

/* Adds a stay where there is room for it as things are. */
static berth_status place_if_possible(tier_plan *plan, tier_stay stay) {
  stay.dropped = false;
  stay.offset = stay.follows = BERTH_NONE;
  BERTH_TRY(berth_find_room(plan, &stay, &stay.offset));
  return stay.offset == BERTH_NONE ? BERTH_OK : berth_add_stay(plan, stay);
}

/* Drops each copy without which the whole plan is no slower, for as long as the work lasts. */
static berth_status prune(searcher *state, int64_t work, double *seconds) {
  tier_plan *plan = state->plan;
  work += plan->work;
  for (int32_t index = plan->stays.count - 1; index >= state->fixed.count && plan->work < work;
       index--) {
    tier_stay stay = plan->stays.at[index];
    if (stay.dropped || stay.kind == TIER_WHOLE) continue;
    double without;
    berth_drop_stay(plan, index);
    BERTH_TRY(berth_plan_seconds(plan, &without));
    if (without <= *seconds) {
      *seconds = without;
    } else {
      berth_restore_stay(plan, index);
    }
  }
  return BERTH_OK;
}

static berth_status realise(searcher *state, int64_t work) {
  tier_plan *plan = state->plan;
  const tier_chart *chart = state->chart;
  int64_t height, until = plan->work + work;
  double seconds;
  BERTH_TRY(berth_reset_stays(plan, state->attempt.at, state->attempt.count));
  BERTH_TRY(berth_pack_stays(plan, BERTH_HEAP_BEST, &height));
  BERTH_TRY(copy_stays(plan->arena, &plan->stays, &state->attempt));
  for (int32_t i = 0; i < plan->stays.count; i++)
    plan->stays.at[i].dropped |=
        plan->stays.at[i].offset + tier_size(chart, &plan->stays.at[i]) > chart->capacity;
  BERTH_TRY(berth_reset_stays(plan, plan->stays.at, plan->stays.count));
  for (int32_t i = 0; i < state->attempt.count && plan->work < until; i++) {
    if (plan->stays.at[i].dropped && !state->attempt.at[i].dropped)
      BERTH_TRY(place_if_possible(plan, state->attempt.at[i]));
  }
  memset(state->home, 0, (size_t)chart->program->groups.count * sizeof *state->home);
  for (int32_t i = 0; i < plan->stays.count; i++)
    state->home[plan->stays.at[i].group] |= !plan->stays.at[i].dropped;
  for (int32_t i = 0;
       i < state->options.count && state->options.at[i].kind == TIER_WHOLE && plan->work < until;
       i++) {
    if (!state->home[state->options.at[i].group] && berth_gain_of(plan, &state->options.at[i]) > 0)
      BERTH_TRY(place_if_possible(plan, state->options.at[i]));
  }
  BERTH_TRY(berth_plan_seconds(plan, &seconds));
  BERTH_TRY(prune(state, work, &seconds));
  if (seconds >= state->best_seconds) return BERTH_OK;
  state->best_seconds = seconds;
  return copy_stays(plan->arena, &plan->stays, &state->best);
}

static berth_status prepare(searcher *state) {
  const tier_chart *chart = state->chart;
  const berth_program *program = chart->program;
  berth_arena *arena = state->plan->arena;
  int32_t length = chart->workload.timeline.length, *inputs;
  BERTH_TRY(copy_stays(arena, &state->plan->stays, &state->fixed));
  BERTH_TRY(copy_stays(arena, &state->plan->stays, &state->best));
  BERTH_TRY(berth_plan_seconds(state->plan, &state->best_seconds));
  for (int32_t group = 0; group < program->groups.count; group++) {
    if (chart->can_live_fast[group] && program->groups.at[group].size <= chart->capacity)
      BERTH_PUSH(arena, state->options, tier_whole(group));
  }
  BERTH_ALLOC(arena, state->deadlines, chart->visits.count);
  BERTH_ALLOC(arena, state->track_of, chart->visits.count);
  for (int32_t track = 0; track < chart->tracks.count; track++) {
    BERTH_TRY(add_runs(state, track, chart->tracks.at[track].visits, MAX_SPLITS));
    BERTH_EACH(visit, chart->tracks.at[track].visits) {
      state->track_of[visit] = track;
      if (chart->visits.at[visit].movable)
        state->deadlines[state->deadline_count++] =
            (berth_keyed){-tier_entry(chart, chart->visits.at[visit].step), visit};
    }
  }
  BERTH_TRY(berth_sort(arena, state->deadlines, state->deadline_count));
  BERTH_ALLOC(arena, inputs, program->reuses.count);
  for (int32_t i = 0; i < program->reuses.count; i++) {
    inputs[i] = berth_may_join(program, &program->reuses.at[i])
                    ? program->values.at[program->reuses.at[i].input].group
                    : BERTH_NONE;
  }
  BERTH_TRY(berth_bucket(arena, inputs, sizeof *inputs, program->reuses.count,
                         program->groups.count, &state->offers));
  BERTH_TRY(berth_load_init(&state->load, length, arena));
  BERTH_ALLOC(arena, state->keys, state->options.count);
  BERTH_ALLOC(arena, state->ratios, state->options.count);
  BERTH_ALLOC(arena, state->price, length);
  BERTH_ALLOC(arena, state->price_sum, length + 1);
  BERTH_ALLOC(arena, state->idle_sum, length + 1);
  BERTH_ALLOC(arena, state->home, program->groups.count);
  BERTH_ALLOC(arena, state->taken_over, program->groups.count);
  BERTH_ALLOC(arena, state->newest, program->groups.count);
  BERTH_ALLOC(arena, state->begins, chart->visits.count);
  return BERTH_OK;
}

berth_status berth_tier_by_search(tier_plan *plan) {
  /* A packing seldom fills every byte, so smaller volumes are tried too. */
  static const double shares[] = {1, 0.96, 0.88};
  const berth_budget *budget = plan->chart->goal->budget;
  searcher state = {.plan = plan,
                    .chart = plan->chart,
                    .trees = {.arena = plan->arena},
                    .random = budget->options.seed};
  int64_t scale = budget->level < 2 ? 1 : budget->level == 2 ? 10 : 100, work = WORK * scale;
  BERTH_TRY(prepare(&state));
  for (int share = 0; share < BERTH_COUNT(shares) && plan->chart->capacity > 0; share++) {
    double least = state.best_seconds, seconds;
    state.volume = berth_max(1, share ? (int64_t)((double)plan->chart->capacity * shares[share])
                                      : plan->chart->capacity);
    state.attempt.count = 0;
    for (int32_t time = 0; time < plan->chart->workload.timeline.length; time++)
      state.price[time] = 1;
    int64_t until = plan->work + work;
    for (int32_t number = 0; number < MAX_ATTEMPTS * scale && plan->work < until; number++) {
      BERTH_TRY(attempt(&state, number, &seconds));
      if (seconds < least) BERTH_TRY(copy_stays(plan->arena, &plan->stays, &state.attempt));
      if (seconds < least) least = seconds;
      if (budget->level == 0 || berth_budget_interrupted(budget)) break;
    }
    if (state.attempt.count) BERTH_TRY(realise(&state, work));
  }
  return berth_reset_stays(plan, state.best.at, state.best.count);
}
