/* Offsets in the fast memory. */

#include "pack/pack.h"
#include "tier/stays.h"

/* Packing work for each stay, in the packer's units. */
enum { PACKING_WORK = 4000 };

berth_status berth_find_room(tier_plan *plan, const tier_stay *stay, int64_t *out_offset) {
  berth_span single;
  return berth_find_room_during(plan, stay, berth_spans_of(plan->chart, stay, &single), out_offset);
}

berth_status berth_find_room_during(tier_plan *plan, const tier_stay *stay, tier_spans spans,
                                    int64_t *out_offset) {
  const tier_chart *chart = plan->chart;
  plan->sorted.count = plan->found.count = 0;
  for (int32_t i = 0; i < spans.count; i++) BERTH_TRY(berth_find_stays(plan, spans.at[i]));
  for (int32_t i = 0; i < plan->found.count; i++) {
    const tier_stay *other = &plan->stays.at[plan->found.at[i]];
    if (other->offset != BERTH_NONE && !(stay->tied && other->tied && stay->group == other->group))
      BERTH_PUSH(plan->arena, plan->sorted, (berth_keyed){other->offset, plan->found.at[i]});
  }
  plan->work += 4 * (int64_t)plan->found.count;
  BERTH_TRY(berth_sort(plan->arena, plan->sorted.at, plan->sorted.count));
  int64_t size = tier_size(chart, stay), cursor = 0, tightest = INT64_MAX;
  *out_offset = BERTH_NONE;
  for (int32_t i = 0; i <= plan->sorted.count; i++) {
    bool last = i == plan->sorted.count;
    int64_t end = last ? chart->capacity : berth_min(plan->sorted.at[i].key, chart->capacity);
    int64_t offset = stay->offset == BERTH_NONE
                         ? berth_align_up(cursor, chart->program->groups.at[stay->group].alignment)
                         : stay->offset;
    /* As in XLA's heap, the space above everything is the last resort. */
    if (offset >= cursor && offset + size <= end &&
        (last ? *out_offset == BERTH_NONE : end - offset < tightest)) {
      tightest = end - offset;
      *out_offset = offset;
    }
    if (!last)
      cursor = berth_max(cursor, plan->sorted.at[i].key +
                                     tier_size(chart, &plan->stays.at[plan->sorted.at[i].item]));
  }
  return BERTH_OK;
}

/* Stays that follow each other in place are one item, and so are the tied stays of a group. */
static berth_status link_stays(const tier_plan *plan, berth_arena *scratch, berth_buckets *out) {
  const tier_stay *stays = plan->stays.at;
  int32_t *parents, *first_tied;
  BERTH_ALLOC(scratch, parents, plan->stays.count);
  BERTH_ALLOC(scratch, first_tied, plan->chart->program->groups.count);
  for (int32_t index = 0; index < plan->stays.count; index++) {
    const tier_stay *stay = &stays[index];
    parents[index] = index;
    if (stay->dropped) continue;
    if (stay->follows != BERTH_NONE && !stays[stay->follows].dropped)
      parents[index] = stay->follows;
    if (stay->tied && !first_tied[stay->group]) first_tied[stay->group] = index + 1;
    if (stay->tied) parents[index] = first_tied[stay->group] - 1;
  }
  for (int32_t index = 0; index < plan->stays.count; index++)
    parents[index] = berth_find(parents, index);
  return berth_bucket(scratch, parents, sizeof *parents, plan->stays.count, plan->stays.count, out);
}

static berth_status pack_chains(tier_plan *plan, berth_heap_algorithm algorithm,
                                berth_arena *scratch, int64_t *out_height) {
  const tier_chart *chart = plan->chart;
  tier_stay *stays = plan->stays.at;
  BERTH_VECTOR(berth_item) items = {};
  BERTH_VECTOR(berth_piece) pieces = {};
  BERTH_VECTOR(berth_span) held = {};
  berth_buckets chains;
  int32_t *item_of;
  BERTH_TRY(link_stays(plan, scratch, &chains));
  BERTH_RESERVE(scratch, pieces, plan->stays.count);
  BERTH_ALLOC(scratch, item_of, plan->stays.count);
  for (int32_t first = 0; first < plan->stays.count; first++) {
    if (stays[first].dropped || chains.starts[first] == chains.starts[first + 1]) continue;
    berth_item item = {{pieces.count, 0},
                       tier_size(chart, &stays[first]),
                       1,
                       stays[first].required || (stays[first].until && !stays[first].tied)
                           ? stays[first].offset
                           : BERTH_NONE,
                       BERTH_NONE};
    held.count = 0;
    BERTH_EACH_IN_BUCKET(index, chains, first) {
      berth_span single;
      tier_spans spans = berth_spans_of(chart, &stays[index], &single);
      for (int32_t i = 0; i < spans.count; i++) BERTH_PUSH(scratch, held, spans.at[i]);
      item.alignment =
          berth_max(item.alignment, chart->program->groups.at[stays[index].group].alignment);
      item_of[index] = items.count;
    }
    BERTH_TRY(berth_merge_spans(scratch, held.at, &held.count));
    for (int32_t i = 0; i < held.count; i++)
      BERTH_PUSH(scratch, pieces, (berth_piece){held.at[i].lower, held.at[i].upper, 0, item.size});
    item.pieces.count = held.count;
    BERTH_PUSH(scratch, items, item);
  }
  int64_t *offsets;
  berth_pack_outcome outcome = {};
  BERTH_ALLOC(scratch, offsets, items.count);
  berth_instance instance = {items.at, items.count, pieces.at, nullptr, 0};
  berth_pack_goal goal = {.budget = chart->goal->budget,
                          .algorithm = algorithm,
                          .lower_bound = berth_max(chart->capacity, 0),
                          .work = PACKING_WORK * ((int64_t)items.count + 100)};
  if (items.count) BERTH_TRY(berth_pack_instance(scratch, &instance, &goal, offsets, &outcome));
  for (int32_t index = 0; index < plan->stays.count; index++) {
    if (!stays[index].dropped) stays[index].offset = offsets[item_of[index]];
  }
  *out_height = outcome.height;
  return BERTH_OK;
}

berth_status berth_pack_stays(tier_plan *plan, berth_heap_algorithm algorithm,
                              int64_t *out_height) {
  berth_arena scratch = berth_arena_make(&plan->arena->allocator);
  berth_status status = pack_chains(plan, algorithm, &scratch, out_height);
  berth_arena_release(&scratch);
  return status;
}
