/* A plan that is being searched for, whose changes can be taken back. At first its stays need only
 * fit by volume. Once it is `placed`, each must also have an offset. */
#ifndef BERTH_TIER_DRAFT_H
#define BERTH_TIER_DRAFT_H

#include "tier/ledger.h"
#include "tier/load.h"

/* A step may write `output` over what it takes by `read`, if that is a stay's last. */
typedef struct tier_handover {
  int32_t read, output;
  bool ends_value; /* No later step needs the value itself. */
} tier_handover;

typedef enum tier_deed_kind { TIER_ADDED, TIER_DROPPED, TIER_LINKED, TIER_UNLINKED } tier_deed_kind;

typedef struct tier_deed {
  tier_deed_kind kind;
  int32_t stay, earlier;
} tier_deed;

typedef struct tier_draft {
  tier_plan *plan;
  const tier_chart *chart;
  int64_t volume; /* That may be filled. */
  int32_t fixed;  /* So many stays, the first, were settled beforehand. */
  tier_load load;
  tier_ledger ledger;
  tier_queue queues[2]; /* Prefetches and evictions; kept only if they have limits. */
  bool limited, placed;
  int32_t *homes;          /* By value: 1 + the stay in which it is written. */
  berth_indices followers; /* By stay: the one that follows it, or BERTH_NONE. */
  berth_indices vacant;    /* Dropped stays whose places may be used again. */
  berth_indices rivals;
  BERTH_VECTOR(tier_handover) handovers;
  berth_buckets by_read, by_output;
  BERTH_VECTOR(tier_deed) deeds;
} tier_draft;

/* The plan's present stays are the fixed ones. */
berth_status berth_draft_init(tier_draft *draft, tier_plan *plan);

/* Makes the draft these stays, which it once had, the fixed ones first. They may be its own. */
berth_status berth_draft_reset(tier_draft *draft, const tier_stay *stays, int32_t count);

/* Lists in draft->rivals the stays that this one cannot be beside, some perhaps twice. False if one
 * of them is fixed. */
berth_status berth_find_rivals(tier_draft *draft, const tier_stay *stay, bool *out_possible);

/* The steps before which a stay's copy may start and be done, given the other stays of its value.
 */
int32_t berth_earliest_start(const tier_draft *draft, int32_t track);
int32_t berth_latest_done(tier_draft *draft, const tier_stay *eviction);

/* Adds a stay that has no rivals, whether or not there is volume for it, and has it work in place
 * with its neighbours where it can. *out_index is BERTH_NONE if its copy is out of turn or past a
 * limit. */
berth_status berth_draft_add(tier_draft *draft, tier_stay stay, int32_t *out_index);
berth_status berth_draft_drop(tier_draft *draft, int32_t index);

/* The same, but only if there is room for it. */
berth_status berth_draft_fit(tier_draft *draft, tier_stay stay, bool *out_taken);

/* Moves a prefetch's start or an eviction's done towards `step`, as far as there is volume. */
void berth_stretch(tier_draft *draft, tier_stay *stay, int32_t step);

/* Ends its working in place over the stay before it. */
berth_status berth_draft_unlink(tier_draft *draft, int32_t index);

/* A time at which one of the draft's stays lies in more than the volume, or BERTH_NONE. */
int32_t berth_crowded_time(tier_draft *draft, int32_t index);

/* Whether there is volume for one more stay of this size. */
bool berth_has_volume(tier_draft *draft, int64_t size, berth_span span);

/* Gives a stay that was just added to a placed draft its offset, if one is free. With `random` it
 * may take the bytes of others, which it lists in draft->rivals for the caller to drop. */
berth_status berth_draft_place(tier_draft *draft, int32_t index, uint64_t *random,
                               bool *out_placed);

typedef struct tier_mark {
  int32_t deeds, lines;
} tier_mark;

static inline tier_mark tier_mark_of(const tier_draft *draft) {
  return (tier_mark){draft->deeds.count, draft->ledger.journal.count};
}

/* If the ledger has been updated since the mark, it must have been up to date at the mark. */
berth_status berth_draft_rewind(tier_draft *draft, tier_mark mark);

/* Makes the changes final. */
berth_status berth_draft_commit(tier_draft *draft);

static inline int64_t tier_padded_size(const tier_chart *chart, const tier_stay *stay) {
  return berth_align_up(tier_size(chart, stay), chart->program->alignment);
}

#endif
