#include "tier/draft.h"

/* The first read of `value` at `time`, or BERTH_NONE. */
static int32_t read_at(const tier_chart *chart, int32_t value, int32_t time) {
  int32_t low = chart->reads_of[value].first, end = low + chart->reads_of[value].count;
  for (int32_t high = end; low < high;) {
    int32_t middle = low + (high - low) / 2;
    if (chart->reads.at[middle].time < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < end && chart->reads.at[low].time == time ? low : BERTH_NONE;
}

static berth_status find_handovers(tier_draft *draft) {
  const tier_chart *chart = draft->chart;
  const berth_program *program = chart->program;
  berth_arena *arena = draft->plan->arena;
  BERTH_RESERVE(arena, draft->handovers, 1);
  for (int32_t i = 0; i < program->reuses.count; i++) {
    const berth_reuse *reuse = &program->reuses.at[i];
    if (!berth_verdict_is_choice(reuse->verdict)) continue;
    const berth_value *output = &program->values.at[reuse->output];
    int32_t time = tier_time(chart, output->step), read = read_at(chart, reuse->input, time);
    if (read == BERTH_NONE) continue;
    int32_t group = program->values.at[reuse->input].group;
    bool ends = berth_dies_at(&chart->liveness, reuse->input, time) &&
                (berth_group_size(program, group) == 1 ||
                 !tier_yields_group(program, &program->steps.at[output->step], group));
    BERTH_PUSH(arena, draft->handovers, (tier_handover){read, reuse->output, ends});
  }
  BERTH_TRY(berth_bucket(arena, &draft->handovers.at->read, sizeof(tier_handover),
                         draft->handovers.count, chart->reads.count, &draft->by_read));
  return berth_bucket(arena, &draft->handovers.at->output, sizeof(tier_handover),
                      draft->handovers.count, program->values.count, &draft->by_output);
}

berth_status berth_draft_init(tier_draft *draft, tier_plan *plan) {
  const tier_chart *chart = plan->chart;
  *draft = (tier_draft){
      .plan = plan,
      .chart = chart,
      .volume = chart->capacity,
      .fixed = plan->stays.count,
      .limited = chart->goal->memory.limit_copies || chart->goal->memory.ordered_copies};
  BERTH_ALLOC(plan->arena, draft->homes, chart->program->values.count);
  BERTH_TRY(berth_load_init(&draft->load, chart->workload.timeline.length, plan->arena));
  BERTH_TRY(berth_ledger_init(&draft->ledger, plan));
  return find_handovers(draft);
}

static berth_span hull_of(const tier_draft *draft, int32_t index) {
  return draft->plan->roster.listings.at[index].span;
}

static void move_load(tier_draft *draft, const tier_stay *stay, int sign) {
  berth_span single;
  tier_spans spans = berth_spans_of(draft->chart, stay, &single);
  for (int32_t i = 0; i < spans.count; i++)
    berth_load_add(&draft->load, spans.at[i], sign * tier_padded_size(draft->chart, stay));
  draft->plan->work += 16 * (int64_t)spans.count;
}

/* Two stays in the same bytes count once at the step that they share. */
static void set_link(tier_draft *draft, int32_t later, int32_t earlier, bool linked) {
  tier_stay *stay = &draft->plan->stays.at[later];
  int32_t time = hull_of(draft, later).lower;
  stay->follows = linked ? earlier : BERTH_NONE;
  draft->followers.at[earlier] = linked ? later : BERTH_NONE;
  berth_load_add(&draft->load, (berth_span){time, time + 1},
                 (linked ? -1 : 1) * tier_padded_size(draft->chart, stay));
  draft->plan->work += 16;
}

static berth_status add_rival(tier_draft *draft, int32_t successor) {
  berth_indices *rivals = &draft->rivals;
  draft->plan->work++;
  if (successor && (!rivals->count || rivals->at[rivals->count - 1] != successor - 1))
    BERTH_PUSH(draft->plan->arena, *rivals, successor - 1);
  return BERTH_OK;
}

berth_status berth_find_rivals(tier_draft *draft, const tier_stay *stay, bool *out_possible) {
  const tier_chart *chart = draft->chart;
  draft->rivals.count = 0;
  if (stay->kind == TIER_EVICTED) BERTH_TRY(add_rival(draft, draft->homes[stay->value]));
  BERTH_EACH(visit, stay->visits) {
    BERTH_EACH(read, chart->visits.at[visit].reads)
    BERTH_TRY(add_rival(draft, draft->plan->servers[read]));
  }
  if (stay->kind == TIER_WHOLE) {
    BERTH_EACH_IN_BUCKET(value, chart->program->group_values, stay->group) {
      BERTH_TRY(add_rival(draft, draft->homes[value]));
      BERTH_EACH(read, chart->reads_of[value])
      BERTH_TRY(add_rival(draft, draft->plan->servers[read]));
    }
  }
  *out_possible = true;
  for (int32_t i = 0; i < draft->rivals.count; i++)
    *out_possible &= draft->rivals.at[i] >= draft->fixed;
  return BERTH_OK;
}

int32_t berth_earliest_start(const tier_draft *draft, int32_t track) {
  const tier_track *at = &draft->chart->tracks.at[track];
  int32_t home = draft->homes[at->value] - 1;
  if (home == BERTH_NONE || draft->plan->stays.at[home].track != track) return at->holder + 1;
  /* A done with no step after its start comes after the other starts there. */
  return berth_max32(draft->plan->stays.at[home].done, at->holder + 2);
}

int32_t berth_latest_done(tier_draft *draft, const tier_stay *eviction) {
  const tier_chart *chart = draft->chart;
  berth_range visits = chart->tracks.at[eviction->track].visits;
  int32_t next = visits.first + eviction->visits.count, latest = chart->visits.at[next].step;
  for (; next < visits.first + visits.count; next++) {
    berth_range reads = chart->visits.at[next].reads;
    int32_t server = reads.count ? draft->plan->servers[reads.first] - 1 : BERTH_NONE;
    if (server == BERTH_NONE || draft->plan->stays.at[server].track != eviction->track) continue;
    int32_t start = draft->plan->stays.at[server].start;
    latest = start > eviction->start ? berth_min32(latest, start) : BERTH_NONE;
  }
  draft->plan->work += visits.count;
  return latest;
}

static berth_status note(tier_draft *draft, tier_deed_kind kind, int32_t stay, int32_t earlier) {
  BERTH_PUSH(draft->plan->arena, draft->deeds, (tier_deed){kind, stay, earlier});
  return BERTH_OK;
}

/* Links the stays on the two sides of a handover, if there are both and they meet just there. */
static berth_status try_link(tier_draft *draft, const tier_handover *handover) {
  const tier_chart *chart = draft->chart;
  const tier_stay *stays = draft->plan->stays.at;
  int32_t earlier = draft->plan->servers[handover->read] - 1,
          later = draft->homes[handover->output] - 1, time = chart->reads.at[handover->read].time;
  draft->plan->work += 2;
  if (earlier < draft->fixed || later < draft->fixed ||
      draft->followers.at[earlier] != BERTH_NONE || stays[later].follows != BERTH_NONE ||
      hull_of(draft, earlier).upper != time + 1 || hull_of(draft, later).lower != time ||
      tier_size(chart, &stays[earlier]) != tier_size(chart, &stays[later]) ||
      !(tier_has_copy(&stays[earlier]) ? tier_entry(chart, stays[earlier].done) <= time
                                       : handover->ends_value))
    return BERTH_OK;
  set_link(draft, later, earlier, true);
  return note(draft, TIER_LINKED, later, earlier);
}

static berth_status link_value(tier_draft *draft, int32_t index, int32_t value) {
  int32_t last = read_at(draft->chart, value, hull_of(draft, index).upper - 1);
  if (draft->homes[value] == index + 1) {
    BERTH_EACH_IN_BUCKET(at, draft->by_output, value)
    BERTH_TRY(try_link(draft, &draft->handovers.at[at]));
  }
  if (last == BERTH_NONE) return BERTH_OK;
  BERTH_EACH_IN_BUCKET(at, draft->by_read, last)
  BERTH_TRY(try_link(draft, &draft->handovers.at[at]));
  return BERTH_OK;
}

static tier_queue *queue_of(tier_draft *draft, const tier_stay *stay) {
  return draft->limited && tier_has_copy(stay) ? &draft->queues[stay->kind == TIER_EVICTED]
                                               : nullptr;
}

static berth_status set_present(tier_draft *draft, int32_t index, bool present) {
  const tier_chart *chart = draft->chart;
  const tier_stay *stay = &draft->plan->stays.at[index];
  tier_queue *queue = queue_of(draft, stay);
  (present ? berth_restore_stay : berth_drop_stay)(draft->plan, index);
  move_load(draft, stay, present ? 1 : -1);
  if (stay->kind == TIER_EVICTED) draft->homes[stay->value] = present ? index + 1 : 0;
  if (stay->kind == TIER_WHOLE) {
    BERTH_EACH_IN_BUCKET(value, chart->program->group_values, stay->group)
    draft->homes[value] = present ? index + 1 : 0;
    return BERTH_OK;
  }
  int32_t start = tier_entry(chart, stay->start) - 1, end = tier_entry(chart, stay->done);
  if (!present) {
    if (queue) berth_queue_remove(queue, start, end);
    berth_ledger_remove(&draft->ledger, index);
    return BERTH_OK;
  }
  if (queue) BERTH_TRY(berth_queue_add(queue, start, end, 0));
  if (queue) berth_queue_commit(queue);
  return berth_ledger_add(&draft->ledger, index);
}

berth_status berth_draft_reset(tier_draft *draft, const tier_stay *stays, int32_t count) {
  tier_plan *plan = draft->plan;
  BERTH_TRY(berth_reset_stays(plan, nullptr, 0));
  berth_load_clear(&draft->load);
  berth_ledger_clear(&draft->ledger);
  memset(draft->homes, 0, (size_t)draft->chart->program->values.count * sizeof *draft->homes);
  draft->vacant.count = draft->deeds.count = 0;
  for (int side = 0; side < 2; side++) berth_queue_release(&draft->queues[side]);
  BERTH_TRY(berth_open_queues(plan, &draft->queues[0], &draft->queues[1]));
  draft->queues[0].reach = draft->queues[1].reach = TIER_REACH;
  BERTH_RESERVE(plan->arena, draft->followers, count);
  for (int32_t index = 0; index < count; index++) {
    tier_stay stay = stays[index];
    bool present = !stay.dropped;
    stay.dropped = true;
    draft->followers.at[index] = BERTH_NONE;
    BERTH_TRY(berth_add_stay(plan, stay));
    if (present) BERTH_TRY(set_present(draft, index, true));
    if (!present) BERTH_PUSH(plan->arena, draft->vacant, index);
  }
  for (int32_t index = 0; index < count; index++) {
    if (stays[index].follows != BERTH_NONE) set_link(draft, index, stays[index].follows, true);
  }
  BERTH_TRY(berth_ledger_update(&draft->ledger));
  return berth_draft_commit(draft);
}

berth_status berth_draft_add(tier_draft *draft, tier_stay stay, int32_t *out_index) {
  const tier_chart *chart = draft->chart;
  tier_plan *plan = draft->plan;
  tier_queue *queue = queue_of(draft, &stay);
  *out_index = BERTH_NONE;
  if (stay.kind == TIER_PREFETCH && stay.start < berth_earliest_start(draft, stay.track))
    return BERTH_OK;
  if (stay.kind == TIER_EVICTED && stay.done > berth_latest_done(draft, &stay)) return BERTH_OK;
  if (queue) {
    bool admitted = berth_queue_admits(queue, tier_entry(chart, stay.start) - 1,
                                       tier_entry(chart, stay.done), 0);
    plan->work += 32 + queue->work;
    queue->work = 0;
    if (!admitted) return BERTH_OK;
  }
  stay.dropped = true;
  stay.offset = stay.follows = BERTH_NONE;
  int32_t index = *out_index =
      draft->vacant.count ? draft->vacant.at[--draft->vacant.count] : plan->stays.count;
  if (index == plan->stays.count) BERTH_TRY(berth_add_stay(plan, stay));
  BERTH_RESERVE(plan->arena, draft->followers, plan->stays.count);
  plan->stays.at[index] = stay;
  draft->followers.at[index] = BERTH_NONE;
  BERTH_TRY(set_present(draft, index, true));
  BERTH_TRY(note(draft, TIER_ADDED, index, BERTH_NONE));
  if (stay.kind != TIER_WHOLE) return link_value(draft, index, stay.value);
  BERTH_EACH_IN_BUCKET(value, chart->program->group_values, stay.group)
  BERTH_TRY(link_value(draft, index, value));
  return BERTH_OK;
}

berth_status berth_draft_unlink(tier_draft *draft, int32_t index) {
  int32_t earlier = draft->plan->stays.at[index].follows;
  if (earlier == BERTH_NONE) return BERTH_OK;
  set_link(draft, index, earlier, false);
  return note(draft, TIER_UNLINKED, index, earlier);
}

berth_status berth_draft_drop(tier_draft *draft, int32_t index) {
  if (draft->plan->stays.at[index].dropped) return BERTH_OK;
  BERTH_TRY(berth_draft_unlink(draft, index));
  if (draft->followers.at[index] != BERTH_NONE)
    BERTH_TRY(berth_draft_unlink(draft, draft->followers.at[index]));
  BERTH_TRY(set_present(draft, index, false));
  return note(draft, TIER_DROPPED, index, BERTH_NONE);
}

/* The last stay in memory needs no padding. */
int32_t berth_crowded_time(tier_draft *draft, int32_t index) {
  const tier_stay *stay = &draft->plan->stays.at[index];
  int64_t most =
      draft->volume + tier_padded_size(draft->chart, stay) - tier_size(draft->chart, stay);
  berth_span single;
  tier_spans spans = berth_spans_of(draft->chart, stay, &single);
  for (int32_t i = 0; i < spans.count; i++) {
    int64_t peak = berth_load_peak(&draft->load, spans.at[i]);
    draft->plan->work += 16;
    if (peak > most) return berth_load_find(&draft->load, spans.at[i].lower, peak);
  }
  return BERTH_NONE;
}

bool berth_has_volume(tier_draft *draft, int64_t size, berth_span span) {
  draft->plan->work += 16;
  return span.lower >= span.upper || berth_load_peak(&draft->load, span) + size <= draft->volume;
}

berth_status berth_draft_fit(tier_draft *draft, tier_stay stay, bool *out_taken) {
  tier_mark mark = tier_mark_of(draft);
  berth_span single;
  tier_spans spans = berth_spans_of(draft->chart, &stay, &single);
  /* Only at its two ends can it share bytes. */
  *out_taken =
      spans.count && berth_has_volume(draft, tier_size(draft->chart, &stay),
                                      (berth_span){spans.at[0].lower + 1, spans.at[0].upper - 1});
  if (!*out_taken) return BERTH_OK;
  int32_t index;
  BERTH_TRY(berth_draft_add(draft, stay, &index));
  *out_taken = index != BERTH_NONE && berth_crowded_time(draft, index) == BERTH_NONE;
  if (*out_taken && draft->placed) BERTH_TRY(berth_draft_place(draft, index, nullptr, out_taken));
  return *out_taken ? BERTH_OK : berth_draft_rewind(draft, mark);
}

void berth_stretch(tier_draft *draft, tier_stay *stay, int32_t step) {
  berth_span hull = berth_hull_of(draft->chart, stay);
  int32_t way = stay->kind == TIER_PREFETCH ? -1 : 1, *near = way < 0 ? &stay->start : &stay->done;
  for (int32_t middle = step; *near != step; middle = *near + (step - *near + way) / 2) {
    int32_t time = tier_entry(draft->chart, middle);
    if (berth_has_volume(
            draft, tier_size(draft->chart, stay),
            way < 0 ? (berth_span){time, hull.lower} : (berth_span){hull.upper, time})) {
      *near = middle;
    } else {
      step = middle - way;
    }
  }
}

berth_status berth_draft_rewind(tier_draft *draft, tier_mark mark) {
  bool updated = draft->ledger.journal.count > mark.lines;
  while (draft->deeds.count > mark.deeds) {
    tier_deed deed = draft->deeds.at[--draft->deeds.count];
    if (deed.kind >= TIER_LINKED) {
      set_link(draft, deed.stay, deed.earlier, deed.kind == TIER_UNLINKED);
      continue;
    }
    BERTH_TRY(set_present(draft, deed.stay, deed.kind == TIER_DROPPED));
    if (deed.kind == TIER_ADDED) BERTH_PUSH(draft->plan->arena, draft->vacant, deed.stay);
  }
  berth_ledger_rewind(&draft->ledger, mark.lines);
  if (updated) berth_forget_changes(draft->plan);
  return BERTH_OK;
}

berth_status berth_draft_commit(tier_draft *draft) {
  for (int32_t i = 0; i < draft->deeds.count; i++) {
    if (draft->deeds.at[i].kind == TIER_DROPPED)
      BERTH_PUSH(draft->plan->arena, draft->vacant, draft->deeds.at[i].stay);
  }
  draft->deeds.count = draft->ledger.journal.count = 0;
  return BERTH_OK;
}
