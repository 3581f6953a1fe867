/* Spans that come and go in constant time, and which of them meet a given one. */
#ifndef BERTH_TIER_ROSTER_H
#define BERTH_TIER_ROSTER_H

#include "program/timeline.h"

typedef struct tier_listing {
  berth_span span;
  int32_t previous, next;
} tier_listing;

enum { TIER_ROSTER_LEVELS = 15 };

/* Each level cuts time into cells four times as long as the one before. A span is listed at the
 * first level whose cells are as long as it, in the cell where it begins. */
typedef struct tier_roster {
  int32_t levels, first_cell[TIER_ROSTER_LEVELS + 1];
  int32_t *heads;                      /* By cell. */
  BERTH_VECTOR(tier_listing) listings; /* By item. */
} tier_roster;

berth_status berth_roster_init(tier_roster *roster, int32_t length, berth_arena *arena);
void berth_roster_clear(tier_roster *roster);

/* Allows items below `count`. */
berth_status berth_roster_reserve(tier_roster *roster, int32_t count, berth_arena *arena);

void berth_roster_add(tier_roster *roster, int32_t item, berth_span span);
void berth_roster_remove(tier_roster *roster, int32_t item);

/* Writes the items that meet `span`, returns how many, and adds what it visited to *work. */
int32_t berth_roster_find(const tier_roster *roster, berth_span span, int32_t *out, int64_t *work);

#endif
