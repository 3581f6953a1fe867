/* An offset for one more stay of a placed draft. */
#include "tier/draft.h"

enum { SAMPLES = 4 };

/* Whether a neighbour would be in the way of a stay at `offset`. */
static bool is_in_the_way(const tier_draft *draft, int32_t index, int64_t offset,
                          int32_t neighbour) {
  const tier_stay *stay = &draft->plan->stays.at[index], *other = &draft->plan->stays.at[neighbour];
  if (other->offset == offset && (stay->follows == neighbour || other->follows == index))
    return false;
  return other->offset < offset + tier_size(draft->chart, stay) &&
         offset < other->offset + tier_size(draft->chart, other);
}

/* The bytes that a stay at `offset` would push out, or INT64_MAX if it cannot be there. */
static int64_t displaced(tier_draft *draft, int32_t index, int64_t offset) {
  tier_plan *plan = draft->plan;
  const tier_stay *stay = &plan->stays.at[index];
  int64_t end = offset + tier_size(draft->chart, stay), bytes = 0;
  if (offset < 0 || end > draft->chart->capacity ||
      offset % draft->chart->program->groups.at[stay->group].alignment)
    return INT64_MAX;
  for (int32_t i = 0; i < plan->sorted.count && plan->sorted.at[i].key < end; i++, plan->work++) {
    int32_t other = plan->sorted.at[i].item;
    if (!is_in_the_way(draft, index, offset, other)) continue;
    if (other < draft->fixed) return INT64_MAX;
    bytes = berth_min(bytes + tier_size(draft->chart, &plan->stays.at[other]), BERTH_MAX_BYTES);
  }
  return bytes;
}

/* A random offset, moved until the stay rests on a neighbour or hangs from one. */
static int64_t draw_offset(tier_draft *draft, const tier_stay *stay, uint64_t *random) {
  tier_plan *plan = draft->plan;
  int64_t size = tier_size(draft->chart, stay),
          alignment = draft->chart->program->groups.at[stay->group].alignment;
  int64_t drawn =
      (int64_t)(berth_random(random) % (uint64_t)berth_max(1, draft->chart->capacity - size + 1));
  int64_t floor = 0, ceiling = draft->chart->capacity;
  for (int32_t i = 0; i < plan->sorted.count; i++, plan->work++) {
    int64_t offset = plan->sorted.at[i].key,
            end = offset + tier_size(draft->chart, &plan->stays.at[plan->sorted.at[i].item]);
    if (end <= drawn) floor = berth_max(floor, end);
    if (offset >= drawn + size) ceiling = berth_min(ceiling, offset);
  }
  return berth_random(random) & 1 ? berth_align_up(floor, alignment)
                                  : (ceiling - size) / alignment * alignment;
}

berth_status berth_draft_place(tier_draft *draft, int32_t index, uint64_t *random,
                               bool *out_placed) {
  tier_plan *plan = draft->plan;
  tier_stay *stay = &plan->stays.at[index];
  int32_t partners[] = {stay->follows, draft->followers.at[index]};
  int64_t gap, least = INT64_MAX, chosen = BERTH_NONE;
  BERTH_TRY(berth_find_room(plan, stay, &gap));
  for (int i = 0; i < 3 + (random ? SAMPLES : 0) && least > 0; i++) {
    int64_t offset = i > 2                       ? draw_offset(draft, stay, random)
                     : i == 2                    ? gap
                     : partners[i] == BERTH_NONE ? BERTH_NONE
                                                 : plan->stays.at[partners[i]].offset;
    int64_t bytes = displaced(draft, index, offset);
    if (bytes < least) least = bytes, chosen = offset;
  }
  *out_placed = random ? least < INT64_MAX : least == 0;
  if (!*out_placed) return BERTH_OK;
  draft->rivals.count = 0;
  for (int32_t i = 0; least > 0 && i < plan->sorted.count; i++) {
    if (is_in_the_way(draft, index, chosen, plan->sorted.at[i].item))
      BERTH_PUSH(plan->arena, draft->rivals, plan->sorted.at[i].item);
  }
  stay->offset = chosen;
  for (int side = 0; side < 2; side++) {
    if (partners[side] != BERTH_NONE && plan->stays.at[partners[side]].offset != chosen)
      BERTH_TRY(berth_draft_unlink(draft, side ? partners[side] : index));
  }
  return BERTH_OK;
}
