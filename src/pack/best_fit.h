/* Placing items one by one, each in a gap between those placed before it. */
#ifndef BERTH_PACK_BEST_FIT_H
#define BERTH_PACK_BEST_FIT_H

#include "base/sort.h"
#include "pack/model.h"

typedef enum berth_order {
  BERTH_BY_SIZE,     /* XLA's spatial order. */
  BERTH_BY_DURATION, /* XLA's temporal order. */
  BERTH_BY_AREA,
  BERTH_BY_HINT /* Hinted items from the bottom up, then the rest by size. */
} berth_order;

/* Sorts all items, the pinned ones first. */
berth_status berth_order_items(berth_arena *scratch, const berth_model *model, berth_order kind,
                               berth_keyed *out_order);

typedef enum berth_fit_rule {
  BERTH_FIT_TIGHTEST,      /* The smallest gap, the lowest on a tie; failing that, on top. */
  BERTH_FIT_TIGHTEST_2018, /* The space up to the height so far is a gap too. */
  BERTH_FIT_LOWEST,
  BERTH_FIT_HINTED /* At the item's hint if that is free, and otherwise the lowest gap. */
} berth_fit_rule;

typedef struct berth_fit {
  berth_fit_rule rule;
  int32_t fixed_count; /* The first so many items keep the offsets that they have. */
  /* The rest are limits, and 0 is none. */
  int64_t postpone_above;     /* An item that would end higher is left out, unless it is first. */
  int64_t give_up_height;     /* Stop once this height is reached, */
  int64_t give_up_work;       /* or this much work is done, */
  const berth_budget *budget; /* or this is interrupted. */
} berth_fit;

/* More work than best-fit takes on any real problem, yet linear. */
static inline int64_t berth_generous_fit_work(const berth_model *model) {
  return 500'000'000 + 3000 * (int64_t)model->piece_count;
}

typedef struct berth_fit_result {
  bool finished;
  int64_t height, work;
} berth_fit_result;

/* Places the items of `order`, which has the pinned ones first. One that is postponed gets the
 * offset BERTH_NONE. */
berth_status berth_best_fit(const berth_allocator *allocator, const berth_model *model,
                            const berth_keyed *order, int32_t count, const berth_fit *fit,
                            int64_t *out_offsets, berth_fit_result *out);

#endif
