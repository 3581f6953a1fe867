#include "tier/roster.h"

static int shift_of(int level) { return 2 + 2 * level; }

static int32_t *head_of(const tier_roster *roster, berth_span span) {
  int level = 0;
  while (level + 1 < roster->levels && span.upper - span.lower > 1 << shift_of(level)) level++;
  return &roster->heads[roster->first_cell[level] + (span.lower >> shift_of(level))];
}

berth_status berth_roster_init(tier_roster *roster, int32_t length, berth_arena *arena) {
  *roster = (tier_roster){};
  for (int32_t cells = 2; cells > 1 && roster->levels < TIER_ROSTER_LEVELS; roster->levels++) {
    cells = (length >> shift_of(roster->levels)) + 1;
    roster->first_cell[roster->levels + 1] = roster->first_cell[roster->levels] + cells;
  }
  BERTH_ALLOC(arena, roster->heads, roster->first_cell[roster->levels]);
  berth_roster_clear(roster);
  return BERTH_OK;
}

void berth_roster_clear(tier_roster *roster) {
  for (int32_t cell = 0; cell < roster->first_cell[roster->levels]; cell++)
    roster->heads[cell] = BERTH_NONE;
}

berth_status berth_roster_reserve(tier_roster *roster, int32_t count, berth_arena *arena) {
  BERTH_RESERVE(arena, roster->listings, count);
  return BERTH_OK;
}

void berth_roster_add(tier_roster *roster, int32_t item, berth_span span) {
  roster->listings.at[item] = (tier_listing){span, BERTH_NONE, BERTH_NONE};
  if (span.lower >= span.upper) return;
  int32_t *head = head_of(roster, span);
  roster->listings.at[item].next = *head;
  if (*head != BERTH_NONE) roster->listings.at[*head].previous = item;
  *head = item;
}

void berth_roster_remove(tier_roster *roster, int32_t item) {
  tier_listing *listings = roster->listings.at, gone = listings[item];
  if (gone.span.lower >= gone.span.upper) return;
  *(gone.previous == BERTH_NONE ? head_of(roster, gone.span) : &listings[gone.previous].next) =
      gone.next;
  if (gone.next != BERTH_NONE) listings[gone.next].previous = gone.previous;
}

int32_t berth_roster_find(const tier_roster *roster, berth_span span, int32_t *out, int64_t *work) {
  const tier_listing *listings = roster->listings.at;
  int32_t count = 0, visited = 0;
  for (int level = 0; level < roster->levels && span.lower < span.upper; level++) {
    const int32_t *heads = roster->heads + roster->first_cell[level];
    int32_t last = (span.upper - 1) >> shift_of(level);
    for (int32_t cell = berth_max32(0, (span.lower >> shift_of(level)) - 1); cell <= last;
         cell++, visited++) {
      for (int32_t item = heads[cell]; item != BERTH_NONE; item = listings[item].next, visited++) {
        if (listings[item].span.lower < span.upper && span.lower < listings[item].span.upper)
          out[count++] = item;
      }
    }
  }
  *work += visited;
  return count;
}
