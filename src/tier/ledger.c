#include "tier/ledger.h"

#include <math.h>

/* Backlogs that differ by less than this share of the whole time count as equal. */
static constexpr double TOLERANCE = 1e-12;

berth_status berth_ledger_init(tier_ledger *ledger, tier_plan *plan) {
  *ledger = (tier_ledger){.plan = plan};
  BERTH_ALLOC(plan->arena, ledger->lines, plan->chart->workload.timeline.length);
  BERTH_ALLOC(plan->arena, ledger->first, plan->chart->workload.timeline.length);
  return BERTH_OK;
}

void berth_ledger_clear(tier_ledger *ledger) {
  const berth_workload *workload = &ledger->plan->chart->workload;
  ledger->seconds = 0;
  ledger->journal.count = 0;
  for (int32_t time = 0; time < workload->timeline.length; time++) {
    ledger->lines[time] =
        (tier_line){{0, 0}, workload->paces[time].elapsed, workload->paces[time].idle};
    ledger->seconds += workload->paces[time].elapsed;
    ledger->first[time] = 0;
  }
}

static int32_t *list_of(tier_ledger *ledger, int32_t stay) {
  return &ledger->first[tier_entry(ledger->plan->chart, ledger->plan->stays.at[stay].start)];
}

berth_status berth_ledger_add(tier_ledger *ledger, int32_t stay) {
  BERTH_RESERVE(ledger->plan->arena, ledger->links, ledger->plan->stays.count);
  int32_t *first = list_of(ledger, stay);
  ledger->links.at[stay] = (tier_neighbours){0, *first};
  if (*first) ledger->links.at[*first - 1].previous = stay + 1;
  *first = stay + 1;
  return BERTH_OK;
}

void berth_ledger_remove(tier_ledger *ledger, int32_t stay) {
  tier_neighbours *links = ledger->links.at, gone = links[stay];
  *(gone.previous ? &links[gone.previous - 1].next : list_of(ledger, stay)) = gone.next;
  if (gone.next) links[gone.next - 1].previous = gone.previous;
}

/* Adds the copies that start at `time` to `queued`, and marks the dones from `from` on. */
static berth_status issue(tier_ledger *ledger, int32_t time, int32_t from, double *queued) {
  tier_plan *plan = ledger->plan;
  ledger->batch.count = 0;
  for (int32_t at = ledger->first[time]; at; at = ledger->links.at[at - 1].next)
    BERTH_PUSH(plan->arena, ledger->batch, (berth_keyed){plan->stays.at[at - 1].done, at - 1});
  if (ledger->batch.count > 1)
    BERTH_TRY(berth_sort(plan->arena, ledger->batch.at, ledger->batch.count));
  for (int32_t i = 0; i < ledger->batch.count; i++) {
    const tier_stay *stay = &plan->stays.at[ledger->batch.at[i].item];
    int32_t side = stay->kind == TIER_EVICTED,
            mark = 2 * tier_entry(plan->chart, stay->done) + side;
    queued[side] += tier_copy_time(plan->chart, stay);
    plan->work += 6;
    if (mark / 2 < from || queued[side] <= plan->awaited[mark]) continue;
    plan->awaited[mark] = queued[side];
    BERTH_PUSH(plan->arena, ledger->marked, mark);
  }
  return BERTH_OK;
}

/* The engine as `time` comes: its backlog is the tail of the copies that started before. */
static berth_status resume(tier_ledger *ledger, int32_t time, double tolerance, berth_engine *out) {
  const double *backlog = ledger->lines[time].backlog;
  double behind[2] = {0, 0};
  int32_t since = time;
  while (since > 0 && (behind[0] < backlog[0] - tolerance || behind[1] < backlog[1] - tolerance))
    BERTH_TRY(issue(ledger, --since, INT32_MAX, behind));
  ledger->plan->work += time - since;
  *out = (berth_engine){.queued = {backlog[0] - behind[0], backlog[1] - behind[1]}};
  for (; since < time; since++) BERTH_TRY(issue(ledger, since, time, out->queued));
  return BERTH_OK;
}

/* Simulates from *time until the queues are as they were and hold no copy from before a change. */
static berth_status simulate(tier_ledger *ledger, int32_t *time) {
  tier_plan *plan = ledger->plan;
  double tolerance = TOLERANCE * ledger->seconds, unsettled[2] = {0, 0};
  berth_engine engine;
  BERTH_TRY(resume(ledger, *time, tolerance, &engine));
  for (; *time < plan->chart->workload.timeline.length; ++*time) {
    tier_line *line = &ledger->lines[*time], fresh;
    bool settled = !plan->is_changed[*time];
    for (int side = 0; side < 2; side++) {
      fresh.backlog[side] = engine.queued[side] - engine.served[side];
      settled &= fabs(fresh.backlog[side] - line->backlog[side]) <= tolerance &&
                 engine.served[side] >= unsettled[side] - tolerance;
    }
    if (settled) break;
    engine.now = 0;
    berth_engine_await(&engine, plan->awaited + 2 * *time);
    BERTH_TRY(issue(ledger, *time, *time, engine.queued));
    berth_engine_await(&engine, plan->awaited + 2 * *time);
    if (plan->is_changed[*time]) memcpy(unsettled, engine.queued, sizeof unsettled);
    double served = engine.served[0] + engine.served[1];
    berth_engine_run(&engine, plan->paces[*time]);
    fresh.spare = plan->paces[*time].idle - (engine.served[0] + engine.served[1] - served);
    fresh.seconds = engine.now;
    BERTH_PUSH(plan->arena, ledger->journal, (tier_old_line){*time, *line});
    ledger->seconds += fresh.seconds - line->seconds;
    *line = fresh;
    plan->work += 4;
  }
  while (ledger->marked.count) plan->awaited[ledger->marked.at[--ledger->marked.count]] = 0;
  return BERTH_OK;
}

berth_status berth_ledger_update(tier_ledger *ledger) {
  tier_plan *plan = ledger->plan;
  plan->sorted.count = 0;
  for (int32_t i = 0; i < plan->changed.count; i++)
    BERTH_PUSH(plan->arena, plan->sorted, (berth_keyed){plan->changed.at[i], 0});
  BERTH_TRY(berth_sort(plan->arena, plan->sorted.at, plan->sorted.count));
  for (int32_t i = 0, time = 0; i < plan->sorted.count; i++) {
    if (plan->sorted.at[i].key < time) continue;
    time = (int32_t)plan->sorted.at[i].key;
    BERTH_TRY(simulate(ledger, &time));
  }
  berth_forget_changes(plan);
  return BERTH_OK;
}

void berth_ledger_rewind(tier_ledger *ledger, int32_t count) {
  while (ledger->journal.count > count) {
    const tier_old_line *old = &ledger->journal.at[--ledger->journal.count];
    ledger->seconds += old->line.seconds - ledger->lines[old->time].seconds;
    ledger->lines[old->time] = old->line;
  }
}
