/* The packer against brute force, its verifier against an obvious one, and its larger machinery. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "pack/blocks.h"
#include "pack/core.h"
#include "pack/greedy.h"
#include "pack/interlock.h"
#include "pack/lower.h"
#include "pack/problem.h"
#include "pack/repair.h"
#include "pack/search.h"
#include "support.h"

enum { MAX_BUFFERS = 3000, TICKS = 8 };
enum { ALIGNMENTS = 1, PINS = 2, HINTS = 4, GAPS = 8, WINDOWS = 16, COLOCATIONS = 32, WALLS = 64 };

typedef struct sample {
  berth_pack_problem problem;
  int64_t lowers[MAX_BUFFERS], uppers[MAX_BUFFERS], sizes[MAX_BUFFERS], alignments[MAX_BUFFERS];
  int64_t pins[MAX_BUFFERS], hints[MAX_BUFFERS], offsets[MAX_BUFFERS], walls[2];
  int32_t colocations[MAX_BUFFERS];
  berth_gap gaps[MAX_BUFFERS];
  berth_pack_result result;
} sample;

static sample s;

static void start_sample() {
  s.problem = (berth_pack_problem){
      0,      s.lowers, s.uppers, s.sizes, s.alignments, s.pins, s.hints, s.colocations, nullptr,
      s.gaps, 0,        s.walls,  0};
}

static int32_t add_buffer(int64_t lower, int64_t upper, int64_t size) {
  int32_t i = s.problem.count++;
  s.lowers[i] = lower, s.uppers[i] = upper, s.sizes[i] = size;
  s.alignments[i] = 1;
  s.pins[i] = s.hints[i] = s.colocations[i] = BERTH_NONE;
  return i;
}

static bool one_in(uint64_t *seed, int32_t odds) { return berth_random_below(seed, odds) == 0; }

static void add_gap(uint64_t *seed, int32_t i, bool windowed) {
  berth_gap gap = {.buffer = i, .lower = s.lowers[i] + berth_random_below(seed, 3)};
  gap.upper = gap.lower + 1 + berth_random_below(seed, 3);
  if (windowed) {
    gap.window_end = berth_random_below(seed, (int32_t)s.sizes[i] + 1);
    if (s.colocations[i] < 0)
      gap.window_begin = berth_random_below(seed, (int32_t)gap.window_end + 1);
  }
  s.gaps[s.problem.gap_count++] = gap;
}

static void random_sample(uint64_t *seed, int32_t count, int32_t ticks, int features) {
  int64_t common = features & ALIGNMENTS && one_in(seed, 2) ? 2 + berth_random_below(seed, 3) : 0;
  start_sample();
  while (s.problem.count < count) {
    int32_t lower = berth_random_below(seed, ticks);
    int32_t length =
        one_in(seed, 20) ? 0 : 1 + berth_random_below(seed, one_in(seed, 9) ? ticks / 8 + 5 : 5);
    int32_t i =
        add_buffer(lower, lower + length, one_in(seed, 20) ? 0 : 1 + berth_random_below(seed, 5));
    if (features & ALIGNMENTS) s.alignments[i] = common ? common : 1 + berth_random_below(seed, 4);
    if (features & PINS && one_in(seed, count))
      s.pins[i] = s.alignments[i] * berth_random_below(seed, 5);
    if (features & HINTS && one_in(seed, 2)) s.hints[i] = berth_random_below(seed, 9);
    if (features & COLOCATIONS && one_in(seed, 3))
      s.colocations[i] = berth_random_below(seed, count / 3 + 1);
    if (features & (GAPS | WINDOWS) && one_in(seed, 2)) add_gap(seed, i, features & WINDOWS);
  }
  for (int32_t i = 0; features & WALLS && i < 2; i++) {
    s.walls[s.problem.wall_count++] = berth_random_below(seed, 12);
  }
}

/* Cuts a rectangle into `count` pieces, so that the optimum is its height. */
static void tiled_sample(uint64_t *seed, int32_t count, int32_t ticks, int32_t height) {
  start_sample();
  add_buffer(0, ticks, height);
  while (s.problem.count < count) {
    int32_t i = berth_random_below(seed, s.problem.count);
    int32_t length = (int32_t)(s.uppers[i] - s.lowers[i]), size = (int32_t)s.sizes[i];
    if (berth_random_below(seed, ticks * height / count + 1) > length * size || length < 2 ||
        size < 2)
      continue;
    if (one_in(seed, 2)) {
      int64_t cut = s.lowers[i] + 1 + berth_random_below(seed, length - 1);
      add_buffer(cut, s.uppers[i], size);
      s.uppers[i] = cut;
    } else {
      s.sizes[i] -=
          s.sizes[add_buffer(s.lowers[i], s.uppers[i], 1 + berth_random_below(seed, size - 1))];
    }
  }
}

static void pack(berth_pack_options options) {
  berth_error error;
  if (berth_pack(&s.problem, &options, s.offsets, &s.result, &error)) fail_msg("%s", error.message);
}

/* ---- The obvious checker and solver, on bit masks of addresses ---- */

enum { MAX_SMALL = 8, SMALL_TICKS = TICKS + 8, MAX_HEIGHT = 58 };

typedef struct footprint {
  uint64_t bytes[SMALL_TICKS];
} footprint;

static footprint footprint_of(int32_t i) {
  footprint out = {{}};
  for (int64_t t = s.lowers[i]; t < s.uppers[i]; t++) {
    int64_t begin = 0, end = s.sizes[i];
    for (const berth_gap *gap = s.gaps; gap < s.gaps + s.problem.gap_count; gap++) {
      if (gap->buffer == i && gap->lower <= t && t < gap->upper)
        begin = gap->window_begin, end = gap->window_end;
    }
    out.bytes[t] = ((uint64_t)1 << end) - ((uint64_t)1 << begin);
  }
  return out;
}

/* Whether buffer i may be at its offset, given those of the buffers before it. */
static bool is_legal(const footprint *prints, const int64_t *offsets, int32_t i, int64_t height) {
  int64_t offset = offsets[i], end = s.lowers[i] < s.uppers[i] ? offset + s.sizes[i] : offset;
  if (offset % s.alignments[i] || (s.pins[i] >= 0 && s.pins[i] != offset)) return false;
  if (end > offset && end > height) return false;
  for (int32_t w = 0; w < s.problem.wall_count; w++) {
    if (offset < s.walls[w] && s.walls[w] < end) return false;
  }
  for (int32_t j = 0; j < i; j++) {
    bool colocated = s.colocations[i] >= 0 && s.colocations[i] == s.colocations[j];
    if (colocated && offsets[j] != offset) return false;
    for (int64_t t = s.lowers[i]; !colocated && t < s.uppers[i]; t++) {
      if (prints[i].bytes[t] << offset & prints[j].bytes[t] << offsets[j]) return false;
    }
  }
  return true;
}

static bool can_fit(const footprint *prints, int64_t *offsets, int32_t i, int64_t height) {
  if (i == s.problem.count) return true;
  bool empty = s.sizes[i] == 0 || s.lowers[i] == s.uppers[i];
  for (offsets[i] = 0; offsets[i] <= (empty ? berth_max(height, 16) : height); offsets[i]++) {
    if (!is_legal(prints, offsets, i, height)) continue;
    if (can_fit(prints, offsets, i + 1, height)) return true;
    if (empty && s.colocations[i] < 0) break;
  }
  return false;
}

static bool fits_by_brute_force(int64_t height) {
  footprint prints[MAX_SMALL];
  int64_t offsets[MAX_SMALL];
  assert_in_range(height, 0, MAX_HEIGHT);
  for (int32_t i = 0; i < s.problem.count; i++) prints[i] = footprint_of(i);
  return can_fit(prints, offsets, 0, height);
}

static void verdicts_agree_with_brute_force(void **state) {
  uint64_t seed = 1;
  int clashes = 0;
  for (int round = 0; round < 30000; round++) {
    random_sample(&seed, 1 + round % 6, TICKS, berth_random_below(&seed, 128));
    pack((berth_pack_options){.search = {.seed = seed}});
    if (s.result.verdict == BERTH_PACK_CANNOT_FIT) {
      assert_contains(s.result.reason, "as pinned");
      assert_false(s.problem.count <= 4 && fits_by_brute_force(40));
      clashes++;
      continue;
    }
    int64_t best = s.result.height;
    assert_int_equal(s.result.verdict, BERTH_PACK_OPTIMAL);
    assert_true(fits_by_brute_force(best));
    if (best == 0) continue;
    assert_false(fits_by_brute_force(best - 1));
    pack((berth_pack_options){.capacity = best > 1 ? best - 1 : BERTH_ZERO_CAPACITY});
    assert_int_equal(s.result.verdict, BERTH_PACK_CANNOT_FIT);
    assert_int_equal(s.result.lower_bound, best);
    pack((berth_pack_options){.capacity = best});
    assert_int_equal(s.result.height, best);
  }
  assert_in_range(clashes, 50, 3000);
}

static void verifier_agrees_with_an_obvious_one(void **state) {
  uint64_t seed = 2;
  int verdicts[2] = {};
  for (int round = 0; round < 20000; round++) {
    random_sample(&seed, 1 + round % MAX_SMALL, TICKS, berth_random_below(&seed, 128));
    pack((berth_pack_options){.search = {.effort = BERTH_EFFORT_0}});
    if (s.result.height < 0 || s.result.height > MAX_HEIGHT) continue;
    s.offsets[berth_random_below(&seed, s.problem.count)] = berth_random_below(&seed, 16);
    footprint prints[MAX_SMALL];
    bool legal = true;
    for (int32_t i = 0; i < s.problem.count; i++) {
      prints[i] = footprint_of(i);
      legal &= is_legal(prints, s.offsets, i, INT64_MAX);
    }
    int64_t height;
    assert_int_equal(berth_pack_check(&s.problem, s.offsets, nullptr, &height, nullptr),
                     legal ? BERTH_OK : BERTH_INVALID_PLAN);
    verdicts[legal]++;
  }
  assert_true(verdicts[0] > 2000 && verdicts[1] > 2000);
}

static void verifier_finds_one_overlap_among_thousands(void **state) {
  uint64_t seed = 3;
  tiled_sample(&seed, MAX_BUFFERS, 2000, 2000);
  pack((berth_pack_options){.search = {.effort = BERTH_EFFORT_0}});
  for (int round = 0; round < 50; round++) {
    int32_t moved = berth_random_below(&seed, MAX_BUFFERS),
            onto = berth_random_below(&seed, MAX_BUFFERS);
    while (onto == moved || s.uppers[onto] <= s.lowers[moved] ||
           s.uppers[moved] <= s.lowers[onto]) {
      onto = (onto + 1) % MAX_BUFFERS;
    }
    int64_t height, before = s.offsets[moved];
    s.offsets[moved] = s.offsets[onto] + s.sizes[onto] - 1;
    assert_int_equal(berth_pack_check(&s.problem, s.offsets, nullptr, &height, nullptr),
                     BERTH_INVALID_PLAN);
    s.offsets[moved] = before;
  }
}

/* ---- The methods one by one, since the portfolio hides each behind the others ---- */

typedef struct rig {
  berth_arena arena;
  berth_lowered lowered;
  berth_model model;
  berth_budget budget;
  berth_job job;
} rig;

/* The job starts from XLA's placement. False if the pins clash. */
static bool open_rig(rig *r, const berth_allocator *allocator) {
  *r = (rig){.arena = berth_arena_make(nullptr)};
  pack((berth_pack_options){.search = {.effort = BERTH_EFFORT_0}});
  if (s.result.height < 0) return false;
  assert_ok(berth_problem_lower(&r->arena, &s.problem, &r->lowered, nullptr));
  assert_ok(berth_model_build(&r->arena, &r->lowered.instance, &r->model));
  assert_ok(berth_job_init(&r->job, &r->arena, &r->model, &r->budget, 1));
  assert_ok(berth_run_heap(&r->job, BERTH_HEAP_GLOBAL_SPATIAL));
  if (allocator) r->job.allocator = allocator;
  return true;
}

/* Items that are never live keep the offsets that open_rig() gave them. */
static void assert_valid(rig *r, const int64_t *offsets, int64_t capacity) {
  static int64_t of_item[MAX_BUFFERS];
  int64_t height;
  for (int32_t i = 0; i < s.problem.count; i++) of_item[r->lowered.item_of[i]] = s.offsets[i];
  for (int32_t i = 0; i < r->model.item_count; i++) of_item[r->model.lives[i].id] = offsets[i];
  for (int32_t i = 0; i < s.problem.count; i++) s.offsets[i] = of_item[r->lowered.item_of[i]];
  assert_ok(berth_pack_check(&s.problem, s.offsets, nullptr, &height, nullptr));
  assert_true(berth_height_of(&r->model, offsets) <= capacity);
}

static berth_answer search(rig *r, const berth_model *model, int64_t capacity,
                           const int64_t **out) {
  berth_search *running;
  berth_answer answer;
  int64_t work = 0;
  assert_ok(berth_search_create(&r->arena, model, capacity, (uint64_t)capacity, &running));
  assert_ok(berth_search_run(running, 2'000'000'000, &work, &answer));
  *out = berth_search_offsets(running);
  return answer;
}

static void the_two_exact_searches_agree(void **state) {
  uint64_t seed = 4;
  int proofs = 0;
  for (int round = 0; round < 2500; round++) {
    rig r;
    random_sample(&seed, 6 + round % 9, 14, berth_random_below(&seed, 128));
    if (!open_rig(&r, nullptr)) continue;
    assert_ok(berth_search_interlocks(&r.job, 3'000'000));
    assert_valid(&r, r.job.offsets, r.job.height);
    if (!berth_job_is_open(&r.job) && r.model.item_count) {
      const int64_t *offsets;
      berth_answer answer = search(&r, &r.model, r.job.height, &offsets);
      assert_true(answer == BERTH_FOUND || r.model.has_raised_pieces);
      if (answer == BERTH_FOUND) assert_valid(&r, offsets, r.job.height);
      assert_int_equal(search(&r, &r.model, r.job.height - 1, &offsets), BERTH_IMPOSSIBLE);
      proofs += r.job.height > r.model.lower_bound;
    }
    berth_arena_release(&r.arena);
  }
  assert_true(proofs > 300);
}

static void search_rebuilds_tilings_with_and_without_blocks(void **state) {
  uint64_t seed = 5;
  for (int round = 0; round < 40; round++) {
    rig r;
    berth_blocks blocks;
    const int64_t *offsets;
    int64_t split[MAX_BUFFERS];
    tiled_sample(&seed, 120, 300, 1000);
    assert_true(open_rig(&r, nullptr));
    assert_int_equal(search(&r, &r.model, 1000, &offsets), BERTH_FOUND);
    assert_valid(&r, offsets, 1000);
    assert_ok(berth_merge_blocks(&r.arena, &r.model, 20, seed, &blocks));
    assert_true(blocks.model.item_count < 100);
    assert_int_equal(search(&r, &blocks.model, 1300, &offsets), BERTH_FOUND);
    berth_split_blocks(&blocks, r.model.item_count, offsets, split);
    assert_valid(&r, split, 1300);
    berth_arena_release(&r.arena);
  }
}

static berth_status improve(rig *r, int method, int64_t work) {
  if (method == 0) return berth_run_greedy(&r->job, 6, work);
  if (method == 1) return berth_solve_by_core(&r->job, r->job.work + work);
  return berth_repair_windows(&r->job,
                              (berth_repair){method == 2 ? 8 : 40, method == 3, work / 4, work}, 2);
}

static void each_method_for_large_problems_gains_and_stays_valid(void **state) {
  uint64_t seed = 6;
  for (int method = 0; method < 4; method++) {
    int gains = 0;
    for (int round = 0; round < 24; round++) {
      rig r;
      random_sample(&seed, 700, 200, round % 2 ? berth_random_below(&seed, 128) : 0);
      if (!open_rig(&r, nullptr)) continue;
      int64_t before = r.job.height;
      assert_ok(improve(&r, method, 20'000'000));
      assert_valid(&r, r.job.offsets, berth_min(before, r.job.height));
      assert_true(r.job.lower_bound <= r.job.height);
      gains += r.job.height < before;
      berth_arena_release(&r.arena);
    }
    assert_true(gains >= 3);
  }
}

/* ---- The portfolio ---- */

static void pack_with_work(int threads, int64_t work, int64_t *offsets) {
  rig r;
  berth_pack_outcome outcome;
  assert_true(open_rig(&r, nullptr));
  assert_ok(berth_budget_start(&(berth_search_options){.threads = threads}, &r.budget, nullptr));
  berth_pack_goal goal = {.budget = &r.budget, .work = work};
  assert_ok(berth_pack_instance(&r.arena, &r.lowered.instance, &goal, offsets, &outcome));
  assert_in_range(outcome.height, outcome.lower_bound + 1, r.job.height - 1);
  berth_arena_release(&r.arena);
}

/* Mixed alignments keep the lower bound out of reach, so all of the work is done. */
static void unsolvable_sample(int32_t count) {
  uint64_t seed = 7;
  tiled_sample(&seed, count, 3 * count, 1000);
  for (int32_t i = 0; i < count; i++) s.alignments[i] = 1 + i % 7;
}

static void threads_do_not_change_the_offsets(void **state) {
  static int64_t alone[MAX_BUFFERS], together[MAX_BUFFERS];
  for (int32_t count = 200; count <= MAX_BUFFERS; count += 1400) {
    unsolvable_sample(count);
    pack_with_work(1, 100'000'000, alone);
    pack_with_work(5, 100'000'000, together);
    assert_memory_equal(alone, together, sizeof alone);
  }
}

static void count_report(void *context, int64_t height, int64_t lower_bound) {
  assert_true(height > lower_bound);
  ++*(atomic_int *)context;
}

static bool after_three_reports(void *context) { return *(atomic_int *)context >= 3; }

static void cancelling_keeps_the_best_so_far(void **state) {
  atomic_int reports = 0;
  unsolvable_sample(200);
  berth_search_options limits = {
      .time_limit = 1e9, .cancel = after_three_reports, .context = &reports};
  pack((berth_pack_options){.search = limits, .progress = count_report});
  assert_int_equal(reports, 3);
  assert_int_equal(s.result.verdict, BERTH_PACK_FITS);
  pack((berth_pack_options){.search = limits, .capacity = s.result.lower_bound});
  assert_int_equal(s.result.verdict, BERTH_PACK_UNDECIDED);
}

static void named_heaps_match_the_simulator(void **state) {
  enum { COUNT = 40 };
  uint64_t seed = 8;
  for (int round = 0; round < 100; round++) {
    berth_event events[2 * COUNT];
    int32_t times[2 * COUNT];
    for (int32_t i = 0; i < 2 * COUNT; i++) {
      int32_t j = berth_random_below(&seed, i + 1);
      times[i] = j < i ? times[j] : i;
      times[j] = i;
    }
    start_sample();
    for (int32_t i = 0; i < COUNT; i++) {
      add_buffer(berth_min32(times[i], times[COUNT + i]), berth_max32(times[i], times[COUNT + i]),
                 1 + berth_random_below(&seed, 30));
      s.alignments[i] = 8;
      events[s.lowers[i]] = (berth_event){BERTH_EVENT_ALLOC, i, 0, s.sizes[i]};
      events[s.uppers[i]] = (berth_event){BERTH_EVENT_FREE, i, 0, 0};
    }
    berth_heap_options options = {.algorithm = (berth_heap_algorithm)(round % 5), .alignment = 8};
    berth_heap_result heap;
    int64_t expected[COUNT];
    assert_ok(
        berth_heap_simulate(events, 2 * COUNT, COUNT, &options, expected, nullptr, &heap, nullptr));
    pack(
        (berth_pack_options){.algorithm = options.algorithm, .search = {.effort = BERTH_EFFORT_0}});
    assert_memory_equal(s.offsets, expected, sizeof expected);
  }
}

static void sizes_and_times_may_take_64_bits(void **state) {
  uint64_t seed = 9;
  tiled_sample(&seed, 60, 100, 500);
  for (int32_t i = 0; i < s.problem.count; i++) {
    s.sizes[i] *= ((int64_t)1 << 45) + 1;
    s.lowers[i] = (s.lowers[i] - 50) * (INT64_MAX / 50);
    s.uppers[i] = (s.uppers[i] - 50) * (INT64_MAX / 50);
  }
  pack((berth_pack_options){});
  assert_int_equal(s.result.height, 500 * (((int64_t)1 << 45) + 1));
  s.sizes[0] = BERTH_MAX_BYTES;
  berth_error error;
  assert_int_equal(berth_pack(&s.problem, nullptr, s.offsets, &s.result, &error),
                   BERTH_INVALID_INPUT);
  assert_contains(error.message, "limit of 2^61 bytes");
}

static berth_status pack_a_table(const berth_allocator *allocator, void *context) {
  const char *text = context;
  berth_pack_table *table;
  berth_status status =
      berth_pack_table_read(text, strlen(text), false, allocator, &table, nullptr);
  berth_pack_options options = {.capacity = 5, .allocator = allocator, .search = {.threads = 1}};
  if (status == BERTH_OK) {
    status = berth_pack(berth_pack_table_problem(table), &options, s.offsets, &s.result, nullptr);
  }
  berth_pack_table_destroy(table);
  return status;
}

static berth_status improve_once(const berth_allocator *allocator, void *context) {
  rig r;
  assert_true(open_rig(&r, allocator));
  berth_status status = improve(&r, *(int *)context, 300000);
  berth_arena_release(&r.arena);
  return status;
}

static void any_allocation_may_fail(void **state) {
  fail_each_allocation(pack_a_table,
                       "id,lower,upper,size,alignment,gaps,offset,colocation,wall,hint\n"
                       "a,0,9,3,1,2-4@1:2,,,5,0\nb,0,4,3,2,,,x,,\nc,3,99999999999,2,1,,,x,,\n"
                       "d,1,8,1,1,,1,,,\n");
  assert_int_equal(s.result.verdict, BERTH_PACK_CANNOT_FIT);
  unsolvable_sample(40);
  for (int method = 0; method < 4; method++) fail_each_allocation(improve_once, &method);
}

/* An argument such as "threads_*" picks tests by name. */
int main(int argc, char **argv) {
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(verdicts_agree_with_brute_force),
      cmocka_unit_test(verifier_agrees_with_an_obvious_one),
      cmocka_unit_test(verifier_finds_one_overlap_among_thousands),
      cmocka_unit_test(the_two_exact_searches_agree),
      cmocka_unit_test(search_rebuilds_tilings_with_and_without_blocks),
      cmocka_unit_test(each_method_for_large_problems_gains_and_stays_valid),
      cmocka_unit_test(threads_do_not_change_the_offsets),
      cmocka_unit_test(cancelling_keeps_the_best_so_far),
      cmocka_unit_test(named_heaps_match_the_simulator),
      cmocka_unit_test(sizes_and_times_may_take_64_bits),
      cmocka_unit_test(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
