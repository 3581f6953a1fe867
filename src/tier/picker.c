#include "tier/picker.h"

enum { SAMPLES = 100 };

/* The time of the steps strictly between two. */
static double between(const tier_picker *picker, tier_wish wish, int32_t start, int32_t end) {
  return end > start ? (picker->elapsed[end] - picker->elapsed[start + 1]) / wish.weight : 0;
}

static bool counts_steps(const tier_picker *picker) {
  return picker->options->picker == BERTH_PICKER_COUNT;
}

bool berth_picker_allows_waiting(const tier_picker *picker, tier_wish wish, int32_t start,
                                 int32_t end) {
  if (counts_steps(picker)) return end - start <= picker->options->most_overlap;
  return between(picker, wish, start, end) < picker->longest_wait;
}

/* The first start in [low, high] that leaves less than `seconds` until `end`, or at most that if
 * `inclusive`; high + 1 if none does. */
static int32_t first_within(const tier_picker *picker, tier_wish wish, int32_t low, int32_t high,
                            int32_t end, double seconds, bool inclusive) {
  for (high++; low < high;) {
    int32_t middle = low + (high - low) / 2;
    double overlap = between(picker, wish, middle, end);
    if (overlap < seconds || (inclusive && overlap == seconds)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

static int32_t steps_of(double overlap) {
  return overlap < INT32_MAX / 4 ? (int32_t)overlap : INT32_MAX / 4;
}

int32_t berth_picker_eviction_end(const tier_picker *picker, tier_wish wish, int32_t start,
                                  int32_t latest, int retry) {
  if (counts_steps(picker))
    return berth_min32(start + steps_of(picker->options->least_overlap), latest);
  int32_t low = start + 1;
  while (low < latest) {
    int32_t middle = low + (latest - low) / 2;
    if (between(picker, wish, start, middle) >=
        (1 + 2 * retry) * picker->options->preferred_overlap * wish.copy_seconds) {
      latest = middle;
    } else {
      low = middle + 1;
    }
  }
  return latest;
}

tier_offers berth_picker_offers(const tier_picker *picker, tier_wish wish, int32_t earliest,
                                int32_t end) {
  const berth_fast_memory *options = picker->options;
  tier_offers offers = {.later_next = true};
  if (counts_steps(picker)) {
    offers.later = offers.earliest = berth_max32(earliest, end - steps_of(options->most_overlap));
    offers.latest = end - steps_of(options->least_overlap) - 1;
  } else {
    double preferred = options->preferred_overlap * wish.copy_seconds;
    offers.earliest =
        first_within(picker, wish, earliest, end - 1, end, picker->longest_wait, true);
    offers.latest = first_within(picker, wish, earliest, end - 1, end,
                                 options->least_overlap * wish.copy_seconds - wish.saving, false) -
                    1;
    int32_t nearest =
        first_within(picker, wish, offers.earliest, offers.latest, end, preferred, true);
    if (nearest > offers.earliest &&
        (nearest > offers.latest || between(picker, wish, nearest - 1, end) - preferred <
                                        preferred - between(picker, wish, nearest, end))) {
      nearest--;
    }
    offers.later = nearest;
  }
  offers.earlier = offers.later - 1;
  offers.stride = berth_max32(1, (offers.later - offers.earliest) / SAMPLES);
  offers.first = offers.later;
  return offers;
}

/* The preferred start, and then one later and one earlier in turn. */
bool berth_next_offer(tier_offers *offers, int32_t *out_start) {
  bool has_later = offers->later <= offers->latest,
       has_earlier = offers->earlier >= offers->earliest;
  if (has_later && (offers->later_next || !has_earlier)) {
    *out_start = offers->later++;
    offers->later_next = *out_start == offers->first;
    return true;
  }
  *out_start = offers->earlier;
  offers->earlier -= has_later ? 1 : offers->stride;
  offers->later_next = true;
  return has_earlier;
}
