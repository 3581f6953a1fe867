/* The parts of XLA's memory space assignment. Numbered tests are behaviours that XLA's own tests
 * establish. */
#include <stdio.h>

#include "lowered.h"
#include "tier/admission.h"
#include "tier/anneal.h"
#include "tier/fill.h"
#include "tier/heights.h"
#include "tier/picker.h"

static bool commit(tier_queue *queue, int32_t start, int32_t end, double demand) {
  if (!berth_queue_admits(queue, start, end, demand)) return false;
  assert_ok(berth_queue_add(queue, start, end, demand));
  berth_queue_commit(queue);
  return true;
}

static void case_37_ordering(void **state) {
  berth_arena arena = berth_arena_make(nullptr);
  tier_queue queue = {.arena = &arena, .limit = BERTH_NONE, .ordered = true}, other = queue;
  assert_true(commit(&queue, 3, 11, 0) && commit(&queue, 1, 8, 0) && commit(&queue, 5, 14, 0) &&
              commit(&queue, 7, 14, 0));
  assert_false(commit(&queue, 2, 16, 0) || commit(&queue, 9, 12, 0) || commit(&queue, 6, 17, 0));
  assert_true(commit(&queue, 5, 13, 0) && commit(&queue, 5, 14, 0));

  assert_ok(berth_queue_add(&other, 3, 11, 0));
  assert_false(berth_queue_admits(&other, 5, 14, 0) || berth_queue_admits(&other, 11, 15, 0) ||
               berth_queue_admits(&other, 3, 11, 0));
  assert_true(berth_queue_admits(&other, 12, 15, 0));
  berth_arena_release(&arena);
}

/* The running sums of the steps' resources. */
static void sum_up(const double *each, int count, double *out) {
  out[0] = 0;
  for (int i = 0; i < count; i++) out[i + 1] = out[i] + each[i];
}

static void assert_left(const tier_queue *queue, const double *expected, int count) {
  for (int step = 0; step < count; step++) {
    double begin = queue->resource[step], end = queue->resource[step + 1], left = end - begin;
    for (int32_t i = 0; i < queue->copies.count; i++) {
      double to = queue->copies.at[i].finish, from = to - queue->copies.at[i].demand;
      double taken = (to < end ? to : end) - (from > begin ? from : begin);
      left -= taken > 0 ? taken : 0;
    }
    assert_true(left == expected[step]);
  }
}

static void case_38_bandwidth(void **state) {
  berth_arena arena = berth_arena_make(nullptr);
  double sums[11];
  sum_up((double[]){2, 3, 1, 6, 7, 1, 7, 2, 2, 4}, 10, sums);
  tier_queue queue = {.arena = &arena, .limit = BERTH_NONE, .resource = sums}, other = queue;
  assert_true(commit(&queue, -1, 3, 5));
  assert_left(&queue, (double[]){0, 0, 1, 6, 7, 1, 7, 2, 2, 4}, 10);
  assert_true(commit(&queue, 1, 4, 4));
  assert_left(&queue, (double[]){0, 0, 0, 3, 7, 1, 7, 2, 2, 4}, 10);
  assert_true(commit(&queue, 5, 9, 10));
  assert_left(&queue, (double[]){0, 0, 0, 3, 7, 1, 0, 0, 1, 4}, 10);
  assert_false(commit(&queue, 4, 9, 3));
  assert_true(commit(&queue, 4, 8, 2));
  assert_left(&queue, (double[]){0, 0, 0, 3, 7, 0, 0, 0, 0, 4}, 10);

  sum_up((double[]){2, 2, 2, 2, 2}, 5, sums);
  assert_ok(berth_queue_add(&other, 1, 3, 2));
  assert_left(&other, (double[]){2, 2, 0, 2, 2}, 5);
  assert_false(berth_queue_admits(&other, 0, 4, 4));
  berth_queue_undo(&other);
  assert_true(commit(&other, 0, 4, 4));
  assert_left(&other, (double[]){2, 0, 0, 2, 2}, 5);
  berth_arena_release(&arena);
}

static void case_39_the_cost_pickers_offers(void **state) {
  double elapsed[24];
  for (int step = 0; step < 24; step++) elapsed[step] = step;
  tier_picker picker = {&(berth_fast_memory){.least_overlap = 1, .preferred_overlap = 2}, elapsed,
                        12};
  tier_wish wish = {.weight = 1, .copy_seconds = 3};
  const int32_t expected[] = {15, 16, 14, 17, 13, 18, 12, 11, 10, 9};
  tier_offers offers = berth_picker_offers(&picker, wish, 0, 22);
  int32_t start;
  for (int i = 0; i < BERTH_COUNT(expected); i++) {
    assert_true(berth_next_offer(&offers, &start));
    assert_int_equal(start, expected[i]);
  }
  assert_false(berth_next_offer(&offers, &start));
  offers = berth_picker_offers(&picker, wish, 19, 22);
  assert_false(berth_next_offer(&offers, &start));
}

static void the_load_tree_agrees_with_an_array(void **state) {
  berth_arena arena = berth_arena_make(nullptr);
  uint64_t seed = 5;
  for (int32_t length = 1; length < 70; length++) {
    int64_t plain[70] = {};
    tier_load load;
    assert_ok(berth_load_init(&load, length, &arena));
    for (int round = 0; round < 100; round++) {
      int32_t lower = berth_random_below(&seed, length);
      berth_span span = {lower, lower + 1 + berth_random_below(&seed, length - lower)};
      int64_t bytes = berth_random_below(&seed, 100) - 30, peak = INT64_MIN;
      for (int32_t at = span.lower; at < span.upper; at++) {
        peak = berth_max(peak, plain[at]);
        plain[at] += bytes;
      }
      assert_int_equal(berth_load_peak(&load, span), peak);
      int32_t fullest = span.lower;
      while (plain[fullest] - bytes < peak) fullest++;
      assert_int_equal(berth_load_find(&load, span.lower, peak), fullest);
      berth_load_add(&load, span, bytes);
    }
  }
  berth_arena_release(&arena);
}

static berth_span random_span(uint64_t *seed, int32_t length) {
  int32_t lower = berth_random_below(seed, length);
  return (berth_span){
      lower, lower + 1 + (berth_random_below(seed, length - lower) >> berth_random_below(seed, 4))};
}

static void the_roster_and_the_heights_agree_with_a_scan(void **state) {
  enum { ITEMS = 40 };
  berth_arena arena = berth_arena_make(nullptr);
  uint64_t seed = 6;
  for (int32_t length = 1; length < 300; length += 7) {
    berth_span spans[ITEMS] = {{0, 0}};
    int64_t plain[300] = {}, work = 0;
    tier_roster roster;
    tier_heights heights;
    assert_ok(berth_roster_init(&roster, length, &arena));
    assert_ok(berth_roster_reserve(&roster, ITEMS, &arena));
    assert_ok(berth_heights_init(&heights, length, &arena));
    for (int round = 0; round < 200; round++) {
      int32_t item = berth_random_below(&seed, ITEMS), found[ITEMS];
      if (spans[item].upper) berth_roster_remove(&roster, item);
      berth_roster_add(&roster, item, spans[item] = random_span(&seed, length));
      int64_t height = round + berth_random_below(&seed, 50), most = 0;
      berth_heights_raise(&heights, spans[item], height);
      for (int32_t at = spans[item].lower; at < spans[item].upper; at++)
        plain[at] = berth_max(plain[at], height);

      berth_span asked = random_span(&seed, length);
      uint64_t meeting = 0;
      for (int32_t i = 0; i < ITEMS; i++)
        meeting |= (uint64_t)(spans[i].lower < asked.upper && asked.lower < spans[i].upper) << i;
      for (int32_t i = berth_roster_find(&roster, asked, found, &work); i-- > 0;)
        meeting ^= (uint64_t)1 << found[i];
      assert_int_equal(meeting, 0);
      for (int32_t at = asked.lower; at < asked.upper; at++) most = berth_max(most, plain[at]);
      assert_int_equal(berth_heights_most(&heights, asked), most);
    }
  }
  berth_arena_release(&arena);
}

/* Additions, which are bound by memory and may work in place, and products, which leave it idle. */
static void write_random_module(uint64_t *seed, char *text, size_t size) {
  int at = snprintf(text, size, "HloModule m, is_scheduled=true\nENTRY main {\n");
  for (int k = 0; k < 60; k++) {
    int a = k - 1 - berth_random_below(seed, berth_min32(k, 3)), b = berth_random_below(seed, k);
    at += snprintf(text + at, size - (size_t)at, "v%d = f32[8,8] ", k);
    if (k < 6) {
      at += snprintf(text + at, size - (size_t)at, "parameter(%d)\n", k);
    } else if (berth_random_below(seed, 3)) {
      at += snprintf(text + at, size - (size_t)at, "add(v%d, v%d)\n", a, b);
    } else {
      at += snprintf(text + at, size - (size_t)at,
                     "dot(v%d, v%d), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n", a, b);
    }
  }
  snprintf(text + at, size - (size_t)at, "}\n");
}

static void assert_as_simulated(tier_draft *draft) {
  double seconds;
  assert_ok(berth_plan_seconds(draft->plan, &seconds));
  assert_true(draft->ledger.seconds > seconds * (1 - 1e-9) &&
              draft->ledger.seconds < seconds * (1 + 1e-9));
  for (int32_t time = 0; time < draft->chart->workload.timeline.length; time++) {
    int64_t held = 0;
    for (int32_t i = 0; i < draft->plan->stays.count; i++) {
      const tier_stay *stay = &draft->plan->stays.at[i];
      berth_span hull = berth_hull_of(draft->chart, stay);
      if (!stay->dropped && hull.lower + (stay->follows != BERTH_NONE) <= time && time < hull.upper)
        held += tier_size(draft->chart, stay);
    }
    assert_int_equal(berth_load_peak(&draft->load, (berth_span){time, time + 1}), held);
    assert_true(held <= draft->volume);
  }
}

static void a_draft_keeps_the_time_and_load_that_counting_afresh_gives(void **state) {
  uint64_t seed = 7;
  int copies[2] = {0, 0};
  for (int round = 0; round < 20; round++) {
    char text[8192];
    lowered made;
    write_random_module(&seed, text, sizeof text);
    lower_text(text, BERTH_TARGET_DEFAULT, &made);
    berth_tier_goal goal = {.memory = {.capacity = (int64_t)256 * (2 + round % 5)},
                            .machine = {1 + round % 3, 1, 10},
                            .budget = &(berth_budget){.level = 1}};
    tier_chart chart;
    tier_plan plan;
    tier_draft draft;
    tier_filler filler;
    tier_annealer annealer;
    assert_ok(berth_make_chart(&made.program, &goal, &made.arena, &chart));
    assert_ok(berth_tier_plan_init(&plan, &chart, &made.arena));
    assert_ok(berth_draft_init(&draft, &plan));
    assert_ok(berth_filler_init(&filler, &draft));
    assert_ok(berth_annealer_init(&annealer, &draft));
    assert_ok(berth_fill(&filler, 0));
    for (int turn = 0; turn < 30; turn++) {
      assert_as_simulated(&draft);
      assert_ok(berth_anneal_draft(&annealer, 1, 10000));
      for (int32_t i = 0; i < plan.transfers.count; i++) copies[plan.transfers.at[i].evicts]++;
    }
    release_lowered(&made);
  }
  assert_true(copies[0] > 1000 && copies[1] > 1000);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(case_37_ordering),
      cmocka_unit_test(case_38_bandwidth),
      cmocka_unit_test(case_39_the_cost_pickers_offers),
      cmocka_unit_test(the_load_tree_agrees_with_an_array),
      cmocka_unit_test(the_roster_and_the_heights_agree_with_a_scan),
      cmocka_unit_test(a_draft_keeps_the_time_and_load_that_counting_afresh_gives),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
