/* The heap simulator: XLA's own cases, then each algorithm against an obvious version of it. */
#include <stdlib.h>
#include <string.h>

#include "pack/groups.h"
#include "pack/lazy.h"
#include "support.h"

enum { MAX_BUFFERS = 60, MAX_EVENTS = 2 * MAX_BUFFERS };

typedef struct script {
  berth_event events[MAX_EVENTS];
  int32_t event_count, buffer_count;
  int64_t offsets[MAX_BUFFERS];
  int32_t heaps[MAX_BUFFERS];
  berth_heap_result result;
} script;

/* "+a10" allocates, "-a" frees, "c=a40" shares, and "!b16" is a call with one result ("a": none).
 */
static script parse(const char *text) {
  script out = {};
  while (*text) {
    berth_event event = {BERTH_EVENT_ALLOC, text[1] - 'a', 0, 0};
    if (*text == '-') event.kind = BERTH_EVENT_FREE;
    if (*text == '!') event = (berth_event){BERTH_EVENT_CALL, 0, text[1] - 'a', 0};
    if (text[1] == '=') event = (berth_event){BERTH_EVENT_SHARE, text[0] - 'a', text[2] - 'a', 0};
    text += text[1] == '=' ? 3 : 2;
    for (; *text > ' '; text++) event.size = event.size * 10 + (*text - '0');
    text += *text == ' ';
    out.events[out.event_count++] = event;
    out.buffer_count = berth_max32(out.buffer_count, event.buffer + 1);
  }
  return out;
}

static berth_status run(script *s, berth_heap_options options, berth_error *error) {
  return berth_heap_simulate(s->events, s->event_count, s->buffer_count, &options, s->offsets,
                             s->heaps, &s->result, error);
}

#define NESTED "+a10 +b20 +c30 +d30 -a -b -c -d"
#define SERIAL "+a10 +b20 -b +c30 -c +d5 -d -a"
#define FOUR "+a10 +b30 +c20 +d40 -a -b -c -d"
#define ALIGNED "+a10 +b20 +c50 -a +d40 -b -c -d"
#define LAST_GAP "+a100 -a +b50 +c30 -b +d20 -c -d"
#define LAZY .algorithm = BERTH_HEAP_LAZY_BEST_FIT
#define GLOBAL .algorithm = BERTH_HEAP_GLOBAL_SPATIAL

static void offsets_are_those_of_xla(void **state) {
  static const struct {
    berth_heap_options options;
    const char *events;
    int64_t size, offsets[9];
  } cases[] = {
      {{LAZY}, "", 0, {}},
      {{GLOBAL}, "", 0, {}},
      {{LAZY}, NESTED, 90, {0, 10, 30, 60}},
      {{LAZY}, SERIAL, 40, {30, 0, 0, 0}},
      {{LAZY},
       "+a200 -a +b30 +c30 +d20 +e20 +f10 +g10 +h80 -c -e -g +i15 -b -d -f -h -i",
       200,
       {0, 0, 30, 60, 80, 100, 110, 120, 80}},
      {{LAZY}, "+a10 +b5 +c10 -a -c +d20 -b -d", 25, {0, 20, 10, 0}},
      {{LAZY}, "+a60 -a +b10 +c20 +d30 -b -d +e40 -c -e", 70, {0, 0, 10, 30, 30}},
      {{LAZY, .alignment = 64},
       "+a10 +b5 +c10 -a -c +d74 -b +e23 -d -e",
       151,
       {0, 128, 64, 0, 128}},
      {{GLOBAL}, FOUR, 100, {90, 40, 70, 0}},
      {{GLOBAL, .alignment = 20}, ALIGNED, 120, {60, 100, 0, 60}},
      {{GLOBAL}, "+a10 +b20 +c40 -a +d30 +e50 -b -c -d -e", 140, {90, 120, 50, 90, 0}},
      {{GLOBAL}, "+a40 -a +b20 -b c=a40 -c", 40, {0, 0, 0}},
      {{GLOBAL}, "+a40 -a +b20 c=a40 -c -b", 60, {0, 40, 0}},
      {{GLOBAL}, "+a10 -a +b30 c=a10 -c -b", 40, {30, 0, 30}},
      {{GLOBAL}, "+a40 -a +b20 c=a50 -c -b", 70, {0, 50, 0}},
      {{GLOBAL, .heap_limit = 50}, FOUR, 100, {40, 0, 30, 0}},
      {{GLOBAL}, LAST_GAP, 100, {0, 0, 50, 0}},
      {{GLOBAL, .rules_of_2018 = true}, LAST_GAP, 100, {0, 0, 50, 80}},
      {{.alignment = 20, .rules_of_2018 = true}, ALIGNED, 120, {0, 100, 40, 0}},
      {{GLOBAL}, "+a8 +b0 c=b4 -c +d6 e=b4 -a -b -d -e", 18, {0, 0, 14, 8, 14}},
  };
  for (int i = 0; i < BERTH_COUNT(cases); i++) {
    script s = parse(cases[i].events);
    assert_ok(run(&s, cases[i].options, nullptr));
    assert_int_equal(s.result.size, cases[i].size);
    for (int32_t b = 0; b < s.buffer_count; b++)
      assert_int_equal(s.offsets[b], cases[i].offsets[b]);
  }
}

static void a_limit_opens_a_second_heap(void **state) {
  script s = parse(FOUR);
  assert_ok(run(&s, (berth_heap_options){GLOBAL, .heap_limit = 50}, nullptr));
  assert_int_equal(s.result.heap_count, 2);
  assert_memory_equal(s.heaps, ((int32_t[]){0, 1, 1, 0}), 4 * sizeof(int32_t));
}

static int64_t peak_of(const char *events) {
  script s = parse(events);
  assert_ok(run(&s, (berth_heap_options){}, nullptr));
  return s.result.no_fragmentation_size;
}

static void statistics_count_live_bytes_and_callees(void **state) {
  assert_int_equal(peak_of(""), 0);
  assert_int_equal(peak_of(NESTED), 90);
  assert_int_equal(peak_of(SERIAL), 40);
  /* A loop, a broadcast of its result, a transpose, and their sum in place. */
  assert_int_equal(peak_of("+a16 !b16 +b32 -a +c32 -b d=b32 -c -d"), 64);
  assert_int_equal(peak_of("+a8 +b16 !b100 -a -b"), 108);
  assert_int_equal(peak_of("+a8 +b16 !a100 -a -b"), 124);
}

static void assert_forwarded(const char *events, const char *expected) {
  script s = parse(events);
  berth_arena arena = berth_arena_make(nullptr);
  berth_groups groups;
  berth_keyed *steps;
  assert_ok(berth_group_trace(&arena, (berth_trace){s.events, s.event_count, 4}, 1, &groups));
  assert_ok(berth_lazy_steps(&arena, &groups.model, true, &steps));
  for (int32_t i = 0; i < s.event_count; i++) {
    assert_int_equal("+-"[steps[i].item % 2], expected[3 * i]);
    assert_int_equal('a' + groups.model.lives[steps[i].item / 2].id, expected[3 * i + 1]);
  }
  berth_arena_release(&arena);
}

static void runs_are_forwarded_largest_first(void **state) {
  assert_forwarded(NESTED, "+c +d +b +a -c -d -b -a");
  assert_forwarded(SERIAL, "+b +a -b +c -c +d -a -d");
}

static void faulty_events_are_named(void **state) {
  static const char *const cases[][2] = {
      {"+a1 -a -a", "event 2 frees a buffer that is not live"},
      {"+a1 +a1", "event 1 allocates a buffer for the second time"},
      {"a=b1 +b1 -a -b", "event 0 shares with"},
      {"+a1 -a !b5", "event 2 is a call"},
      {"+a1 !a1", "buffer 0 is never freed"},
      {"+a2305843009213693952 +b1 -a -b", "event 1 brings the sum"},
  };
  for (int i = 0; i < BERTH_COUNT(cases); i++) {
    script s = parse(cases[i][0]);
    berth_error error;
    assert_int_equal(run(&s, (berth_heap_options){}, &error), BERTH_INVALID_INPUT);
    assert_contains(error.message, cases[i][1]);
  }
}

/* ---- The obvious versions, which look at every byte ---- */

enum { MAX_HEIGHT = MAX_BUFFERS * 32 };

/* Times are event numbers. A group's size and last free are at its root. */
typedef struct lives {
  int32_t start[MAX_BUFFERS], end[MAX_BUFFERS], root[MAX_BUFFERS], last[MAX_BUFFERS];
  int64_t size[MAX_BUFFERS];
} lives;

static script random_script(uint64_t *seed, lives *out) {
  script s = {.buffer_count = 1 + berth_random_below(seed, MAX_BUFFERS)};
  int32_t live[MAX_BUFFERS], live_count = 0, next = 0;
  *out = (lives){};
  for (int32_t time = 0; time < 2 * s.buffer_count; time++) {
    berth_event event = {BERTH_EVENT_ALLOC, next, 0, 1 + berth_random_below(seed, 24)};
    if (next == s.buffer_count || (live_count && berth_random_below(seed, 5) < 2)) {
      int32_t at = berth_random_below(seed, live_count);
      event = (berth_event){BERTH_EVENT_FREE, live[at], 0, 0};
      live[at] = live[--live_count];
      out->end[event.buffer] = out->last[out->root[event.buffer]] = time;
    } else {
      if (next && berth_random_below(seed, 4) == 0) {
        event.kind = BERTH_EVENT_SHARE;
        event.with = berth_random_below(seed, next);
      }
      int32_t root = out->root[next] =
          event.kind == BERTH_EVENT_SHARE ? out->root[event.with] : next;
      out->size[root] = berth_max(out->size[root], event.size);
      out->start[next] = time;
      live[live_count++] = next++;
    }
    s.events[s.event_count++] = event;
  }
  return s;
}

/* The aligned start of the smallest run of free bytes below `limit` that holds `size`. */
static int64_t tightest(const bool *taken, int64_t limit, int64_t size, int64_t alignment,
                        bool count_padding) {
  int64_t best = BERTH_NONE, least = INT64_MAX;
  for (int64_t begin = 0, end; begin < limit; begin = end + 1) {
    for (end = begin; end < limit && !taken[end];) end++;
    int64_t offset = berth_align_up(begin, alignment), run = end - (count_padding ? begin : offset);
    if (offset + size <= end && run < least) best = offset, least = run;
  }
  return best;
}

static int64_t top_of(const bool *taken) {
  int64_t top = MAX_HEIGHT;
  while (top && !taken[top - 1]) top--;
  return top;
}

static int64_t rank(const lives *l, int32_t root, bool temporal) {
  return temporal ? (l->last[root] - l->start[root]) * 1000 + l->size[root]
                  : l->size[root] * 1000 + l->end[root] - l->start[root];
}

static void obvious_global(const lives *l, int32_t count, bool temporal, int64_t alignment,
                           int64_t *offsets) {
  for (int32_t b = 0; b < count; b++) offsets[b] = BERTH_NONE;
  for (;;) {
    int32_t next = BERTH_NONE;
    for (int32_t b = 0; b < count; b++) {
      if (l->root[b] != b || offsets[b] != BERTH_NONE) continue;
      if (next == BERTH_NONE || rank(l, b, temporal) > rank(l, next, temporal)) next = b;
    }
    if (next == BERTH_NONE) return;
    bool taken[MAX_HEIGHT] = {false};
    for (int32_t a = 0; a < count; a++) {
      for (int32_t b = 0; l->root[a] == next && b < count; b++) {
        int32_t other = l->root[b];
        if (offsets[other] == BERTH_NONE || l->end[a] < l->start[b] || l->end[b] < l->start[a])
          continue;
        memset(taken + offsets[other], true, (size_t)l->size[other]);
      }
    }
    offsets[next] = tightest(taken, top_of(taken), l->size[next], alignment, false);
    if (offsets[next] == BERTH_NONE) offsets[next] = berth_align_up(top_of(taken), alignment);
  }
}

static void obvious_lazy(const lives *l, const script *s, int64_t alignment, int64_t *offsets) {
  bool taken[MAX_HEIGHT] = {false};
  int64_t height = 0;
  for (int32_t time = 0; time < s->event_count; time++) {
    int32_t root = l->root[s->events[time].buffer];
    int64_t *offset = &offsets[root], size = l->size[root];
    if (time == l->start[root]) {
      *offset = tightest(taken, height, size, alignment, true);
      int64_t top = berth_align_up(top_of(taken), alignment);
      if (*offset == BERTH_NONE && top < height) *offset = top;
    } else if (time != l->last[root]) {
      continue;
    } else if (*offset == BERTH_NONE) {
      *offset = berth_align_up(height, alignment);
    }
    if (*offset == BERTH_NONE) continue;
    memset(taken + *offset, time == l->start[root], (size_t)size);
    height = berth_max(height, *offset + size);
  }
}

static void algorithms_agree_with_obvious_ones(void **state) {
  uint64_t seed = 1;
  for (int round = 0; round < 600; round++) {
    lives l;
    script s = random_script(&seed, &l);
    int64_t alignment = 1 + round % 8, expected[MAX_BUFFERS], sizes[BERTH_HEAP_DECREASING_RUNS];
    for (berth_heap_algorithm which = 0; which < BERTH_HEAP_DECREASING_RUNS; which++) {
      assert_ok(run(&s, (berth_heap_options){.algorithm = which, .alignment = alignment}, nullptr));
      sizes[which] = s.result.size;
      if (which == BERTH_HEAP_BEST) continue;
      if (which == BERTH_HEAP_LAZY_BEST_FIT) {
        obvious_lazy(&l, &s, alignment, expected);
      } else {
        obvious_global(&l, s.buffer_count, which == BERTH_HEAP_GLOBAL_TEMPORAL, alignment,
                       expected);
      }
      int64_t height = 0;
      for (int32_t b = 0; b < s.buffer_count; b++) {
        assert_int_equal(s.offsets[b], expected[l.root[b]]);
        height = berth_max(height, s.offsets[b] + l.size[l.root[b]]);
      }
      assert_int_equal(s.result.size, height);
    }
    assert_int_equal(sizes[BERTH_HEAP_BEST], berth_min(sizes[BERTH_HEAP_GLOBAL_SPATIAL],
                                                       sizes[BERTH_HEAP_GLOBAL_TEMPORAL]));
  }
}

/* Best-fit takes a long trace a block of time at once, but not when heaps have a limit. */
static void a_long_trace_is_placed_as_if_in_order(void **state) {
  enum { BUFFERS = 60000, LIVE = 12 };
  static berth_event events[2 * BUFFERS];
  static int64_t offsets[2][BUFFERS];
  int32_t live[LIVE], count = 0;
  uint64_t seed = 5;
  for (int32_t buffer = 0; buffer < BUFFERS + LIVE; buffer++) {
    int32_t slot = buffer < LIVE      ? buffer
                   : buffer < BUFFERS ? berth_random_below(&seed, LIVE)
                                      : buffer - BUFFERS;
    if (buffer >= LIVE) events[count++] = (berth_event){BERTH_EVENT_FREE, .buffer = live[slot]};
    live[slot] = buffer;
    if (buffer < BUFFERS)
      events[count++] = (berth_event){BERTH_EVENT_ALLOC, .buffer = buffer,
                                      .size = 1 + berth_random_below(&seed, 1000)};
  }
  for (int limited = 0; limited < 2; limited++) {
    berth_heap_options options = {.algorithm = BERTH_HEAP_GLOBAL_SPATIAL,
                                  .heap_limit = limited << 30};
    berth_heap_result result;
    assert_ok(berth_heap_simulate(events, count, BUFFERS, &options, offsets[limited], nullptr,
                                  &result, nullptr));
  }
  assert_memory_equal(offsets[0], offsets[1], sizeof *offsets);
}

static berth_status simulate_2018(const berth_allocator *allocator, void *context) {
  berth_heap_options options = {.alignment = 20, .rules_of_2018 = true, .allocator = allocator};
  return run(context, options, nullptr);
}

static void any_allocation_may_fail(void **state) {
  uint64_t seed = 3;
  lives l;
  script s = random_script(&seed, &l);
  fail_each_allocation(simulate_2018, &s);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(offsets_are_those_of_xla),
      cmocka_unit_test(a_limit_opens_a_second_heap),
      cmocka_unit_test(statistics_count_live_bytes_and_callees),
      cmocka_unit_test(runs_are_forwarded_largest_first),
      cmocka_unit_test(faulty_events_are_named),
      cmocka_unit_test(algorithms_agree_with_obvious_ones),
      cmocka_unit_test(a_long_trace_is_placed_as_if_in_order),
      cmocka_unit_test(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
