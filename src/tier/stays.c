#include "tier/stays.h"

berth_status berth_tier_plan_init(tier_plan *plan, const tier_chart *chart, berth_arena *arena) {
  int32_t length = chart->workload.timeline.length;
  *plan = (tier_plan){.chart = chart, .arena = arena};
  BERTH_ALLOC(arena, plan->servers, chart->reads.count);
  BERTH_ALLOC(arena, plan->demands, length);
  BERTH_ALLOC(arena, plan->paces, length);
  BERTH_ALLOC(arena, plan->awaited, 2 * (size_t)length);
  BERTH_ALLOC(arena, plan->is_changed, length);
  BERTH_RESERVE(arena, plan->changed, length);
  BERTH_TRY(berth_roster_init(&plan->roster, length, arena));
  BERTH_RESERVE(arena, plan->stays, 1);
  return berth_reset_stays(plan, nullptr, 0);
}

berth_status berth_reset_stays(tier_plan *plan, const tier_stay *stays, int32_t count) {
  const berth_workload *workload = &plan->chart->workload;
  memset(plan->servers, 0, (size_t)plan->chart->reads.count * sizeof *plan->servers);
  memcpy(plan->demands, workload->demands,
         (size_t)workload->timeline.length * sizeof *plan->demands);
  memcpy(plan->paces, workload->paces, (size_t)workload->timeline.length * sizeof *plan->paces);
  berth_roster_clear(&plan->roster);
  plan->stays.count = 0;
  plan->work += workload->timeline.length;
  for (int32_t i = 0; i < count; i++) BERTH_TRY(berth_add_stay(plan, stays[i]));
  return BERTH_OK;
}

static void note_change(tier_plan *plan, int32_t time) {
  if (!plan->is_changed[time]) plan->changed.at[plan->changed.count++] = time;
  plan->is_changed[time] = true;
}

void berth_forget_changes(tier_plan *plan) {
  while (plan->changed.count) plan->is_changed[plan->changed.at[--plan->changed.count]] = false;
}

/* A stay's index, to add it. */
typedef int32_t change;
enum { TRY = -1, REMOVE = -2 };

/* The seconds saved by moving bytes of one step to fast memory. */
static double move_bytes(tier_plan *plan, int32_t time, double bytes, change how) {
  berth_demand demand = plan->demands[time];
  demand.slow_bytes += how == REMOVE ? bytes : -bytes;
  demand.fast_bytes += how == REMOVE ? -bytes : bytes;
  berth_pace pace = berth_pace_of(&plan->chart->goal->machine, demand);
  double saved = plan->paces[time].elapsed - pace.elapsed;
  plan->work += 4;
  if (how == TRY) return saved;
  plan->demands[time] = demand;
  plan->paces[time] = pace;
  note_change(plan, time);
  return saved;
}

static double move_reads(tier_plan *plan, berth_range reads, change how, bool *taken) {
  double saved = 0;
  BERTH_EACH(at, reads) {
    *taken |= plan->servers[at] != 0;
    if (how != TRY) plan->servers[at] = how == REMOVE ? 0 : how + 1;
    saved += move_bytes(plan, plan->chart->reads.at[at].time, plan->chart->reads.at[at].bytes, how);
  }
  return saved;
}

static double move_write(tier_plan *plan, const berth_value *value, change how) {
  const tier_chart *chart = plan->chart;
  double trips = chart->workload.trips[chart->program->steps.at[value->step].region];
  return move_bytes(plan, tier_time(chart, value->step), value->written * trips, how);
}

static double move_life(tier_plan *plan, int32_t value, change how, bool *taken) {
  return move_write(plan, &plan->chart->program->values.at[value], how) +
         move_reads(plan, plan->chart->reads_of[value], how, taken);
}

static double move_stay(tier_plan *plan, const tier_stay *stay, change how) {
  const tier_chart *chart = plan->chart;
  double saved = 0;
  bool taken = false;
  if (stay->required) return 0;
  if (how != TRY && tier_has_copy(stay)) note_change(plan, tier_entry(chart, stay->start));
  if (stay->kind == TIER_EVICTED) saved = move_write(plan, tier_value(chart, stay->track), how);
  BERTH_EACH(visit, stay->visits)
  saved += move_reads(plan, chart->visits.at[visit].reads, how, &taken);
  if (stay->kind == TIER_KEPT) saved = move_life(plan, stay->value, how, &taken);
  if (stay->kind == TIER_WHOLE) {
    BERTH_EACH_IN_BUCKET(value, chart->program->group_values, stay->group)
    saved += move_life(plan, value, how, &taken);
  }
  return taken ? -1 : saved;
}

double berth_gain_of(tier_plan *plan, const tier_stay *stay) { return move_stay(plan, stay, TRY); }

berth_status berth_add_stay(tier_plan *plan, tier_stay stay) {
  BERTH_PUSH(plan->arena, plan->stays, stay);
  BERTH_TRY(berth_roster_reserve(&plan->roster, plan->stays.count, plan->arena));
  if (!stay.dropped) berth_restore_stay(plan, plan->stays.count - 1);
  return BERTH_OK;
}

void berth_drop_stay(tier_plan *plan, int32_t index) {
  if (plan->stays.at[index].dropped) return;
  plan->stays.at[index].dropped = true;
  move_stay(plan, &plan->stays.at[index], REMOVE);
  berth_roster_remove(&plan->roster, index);
}

void berth_restore_stay(tier_plan *plan, int32_t index) {
  plan->stays.at[index].dropped = false;
  move_stay(plan, &plan->stays.at[index], index);
  berth_roster_add(&plan->roster, index, berth_hull_of(plan->chart, &plan->stays.at[index]));
}

berth_status berth_find_stays(tier_plan *plan, berth_span span) {
  int32_t kept = plan->found.count;
  BERTH_RESERVE(plan->arena, plan->found, plan->stays.count);
  int32_t end = kept + berth_roster_find(&plan->roster, span, plan->found.at + kept, &plan->work);
  for (int32_t i = kept; i < end; i++) {
    const tier_stay *stay = &plan->stays.at[plan->found.at[i]];
    berth_span single;
    tier_spans spans =
        tier_has_copy(stay) ? (tier_spans){&span, 1} : berth_spans_of(plan->chart, stay, &single);
    int32_t low = 0;
    for (int32_t high = spans.count - 1; low < high;) {
      int32_t middle = low + (high - low) / 2;
      if (spans.at[middle].upper <= span.lower) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (spans.at[low].lower < span.upper) plan->found.at[kept++] = plan->found.at[i];
  }
  plan->found.count = kept;
  return BERTH_OK;
}

berth_span berth_hull_of(const tier_chart *chart, const tier_stay *stay) {
  berth_span single;
  tier_spans spans = berth_spans_of(chart, stay, &single);
  return spans.count ? (berth_span){spans.at[0].lower, spans.at[spans.count - 1].upper}
                     : (berth_span){0, 0};
}

tier_spans berth_spans_of(const tier_chart *chart, const tier_stay *stay, berth_span *single) {
  if (stay->kind == TIER_WHOLE) {
    const int32_t *starts = &chart->occupancy.starts[stay->group];
    return (tier_spans){chart->occupancy.spans.at + starts[0], starts[1] - starts[0]};
  }
  if (stay->kind == TIER_KEPT) {
    const int32_t *starts = &chart->liveness.starts[stay->value];
    return (tier_spans){chart->lives + starts[0], starts[1] - starts[0]};
  }
  single->lower = stay->kind == TIER_EVICTED ? tier_life(chart, stay->value).lower
                  : stay->preloaded          ? 0
                                             : tier_entry(chart, stay->start);
  single->upper = berth_max32(
      stay->until, berth_max32(tier_entry(chart, stay->done), tier_entry(chart, stay->start) + 1));
  /* A copy that returns to its group's address ends where the value does, which may be as a loop
   * begins. */
  if (stay->visits.count && !(stay->tied && stay->kind == TIER_PREFETCH)) {
    single->upper = berth_max32(
        single->upper,
        tier_time(chart, chart->visits.at[stay->visits.first + stay->visits.count - 1].step) + 1);
  }
  return (tier_spans){single, 1};
}

/* Of copies that start together, evictions go first, and then the one that is needed soonest. */
berth_status berth_list_transfers(tier_plan *plan) {
  const tier_chart *chart = plan->chart;
  plan->sorted.count = plan->transfers.count = 0;
  for (int32_t index = 0; index < plan->stays.count; index++) {
    const tier_stay *stay = &plan->stays.at[index];
    if (stay->dropped || !tier_has_copy(stay)) continue;
    int64_t key = (int64_t)tier_entry(chart, stay->start) << 32 |
                  (int64_t)(stay->kind == TIER_PREFETCH) << 31 | tier_entry(chart, stay->done);
    BERTH_PUSH(plan->arena, plan->sorted, (berth_keyed){key, index});
  }
  BERTH_TRY(berth_sort(plan->arena, plan->sorted.at, plan->sorted.count));
  for (int32_t i = 0; i < plan->sorted.count; i++) {
    const tier_stay *stay = &plan->stays.at[plan->sorted.at[i].item];
    BERTH_PUSH(plan->arena, plan->transfers,
               (berth_transfer){tier_entry(chart, stay->start), tier_entry(chart, stay->done),
                                tier_copy_time(chart, stay), stay->kind == TIER_EVICTED,
                                plan->sorted.at[i].item, 0, 0});
  }
  plan->work += plan->stays.count + 16 * (int64_t)plan->sorted.count;
  return BERTH_OK;
}

berth_status berth_plan_seconds(tier_plan *plan, double *out) {
  BERTH_TRY(berth_list_transfers(plan));
  plan->work += plan->chart->workload.timeline.length;
  *out = berth_simulate(plan->paces, plan->chart->workload.timeline.length, &plan->transfers,
                        plan->awaited, nullptr);
  return BERTH_OK;
}

berth_status berth_open_queues(tier_plan *plan, tier_queue *out_prefetches,
                               tier_queue *out_evictions) {
  const tier_chart *chart = plan->chart;
  const berth_fast_memory *options = &chart->goal->memory;
  *out_evictions = (tier_queue){.arena = plan->arena,
                                .limit = options->limit_copies ? options->copy_limit : BERTH_NONE};
  *out_prefetches = *out_evictions;
  out_prefetches->ordered = options->ordered_copies;
  BERTH_TRY(berth_list_transfers(plan));
  const berth_transfers *lists[] = {&chart->workload.transfers, &plan->transfers};
  for (int list = 0; list < 2; list++) {
    for (int32_t i = 0; i < lists[list]->count; i++) {
      const berth_transfer *copy = &lists[list]->at[i];
      tier_queue *queue = copy->evicts ? out_evictions : out_prefetches;
      BERTH_TRY(berth_queue_add(queue, copy->start - list, copy->done, 0));
      berth_queue_commit(queue);
    }
  }
  return BERTH_OK;
}
