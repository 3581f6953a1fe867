/* The containers, each against an obvious one. */
#include <stdio.h>

#include "base/map.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "base/threads.h"
#include "base/tree.h"
#include "base/writer.h"
#include "support.h"

static void sort_is_stable_for_keys_of_any_width(void **state) {
  berth_arena arena = berth_arena_make(nullptr);
  uint64_t seed = 1;
  for (int round = 0; round < 256; round++) {
    berth_keyed items[500];
    int64_t keys[500];
    int32_t count = berth_random_below(&seed, 500);
    for (int32_t i = 0; i < count; i++) {
      keys[i] = (int64_t)berth_random(&seed) >> round % 64;
      items[i] = (berth_keyed){keys[i], i};
    }
    assert_ok(berth_sort(&arena, items, count));
    for (int32_t i = 0; i < count; i++) {
      int32_t before = 0;
      for (int32_t j = 0; j < count; j++)
        before += keys[j] < keys[i] || (keys[j] == keys[i] && j < i);
      assert_int_equal(items[before].item, i);
    }
  }
  assert_null(arena.blocks);
}

static void tree_agrees_with_an_array(void **state) {
  enum { KEYS = 200 };
  berth_arena arena = berth_arena_make(nullptr);
  berth_trees trees = {.arena = &arena};
  int32_t root = 0;
  bool present[KEYS] = {false};
  uint64_t seed = 2;
  for (int round = 0; round < 20000; round++) {
    int32_t key = berth_random_below(&seed, KEYS);
    if (present[key]) {
      berth_tree_remove(&trees, &root, key);
    } else {
      assert_ok(berth_tree_insert(&trees, &root, key, key));
    }
    present[key] = !present[key];
    int32_t asked = berth_random_below(&seed, KEYS), below = asked, above = asked;
    while (below >= 0 && !present[below]) below--;
    while (above < KEYS && !present[above]) above++;
    assert_int_equal(berth_tree_floor(&trees, root, asked), below);
    assert_int_equal(berth_tree_ceiling(&trees, root, asked), above < KEYS ? above : BERTH_NONE);
  }
  berth_arena_release(&arena);
}

static void map_keeps_first_items_until_cleared(void **state) {
  static char names[3000][16];
  berth_arena arena = berth_arena_make(nullptr);
  berth_map map = {.arena = &arena};
  for (int round = 0; round < 2; round++) {
    for (int32_t i = 0, item; i < 3000; i++) {
      snprintf(names[i], sizeof names[i], "%0*d", i % 13, i);
      assert_int_equal(berth_map_get(&map, berth_string_of(names[i])), BERTH_NONE);
      assert_ok(berth_map_add(&map, berth_string_of(names[i]), i, &item));
      assert_ok(berth_map_add(&map, berth_string_of(names[i / 2]), i, &item));
      assert_int_equal(item, i / 2);
    }
    berth_map_clear(&map);
  }
  berth_arena_release(&arena);
}

static berth_status fail_from_five(void *context, int32_t index) {
  ((bool *)context)[index] = true;
  return index < 5 ? BERTH_OK : index == 5 ? BERTH_INVALID_INPUT : BERTH_INTERNAL;
}

static void tasks_report_their_first_failure(void **state) {
  bool ran[50] = {false};
  assert_int_equal(berth_run_tasks(4, 50, fail_from_five, ran), BERTH_INVALID_INPUT);
  for (int i = 0; i <= 5; i++) assert_true(ran[i]);
}

static void sizes_read_well(void **state) {
  assert_string_equal(berth_format_size(1023).text, "1023 B");
  assert_string_equal(berth_format_size(1536).text, "1.50 KiB");
  assert_string_equal(berth_format_size(INT64_MAX).text, "8.00 EiB");
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sort_is_stable_for_keys_of_any_width),
      cmocka_unit_test(tree_agrees_with_an_array),
      cmocka_unit_test(map_keeps_first_items_until_cleared),
      cmocka_unit_test(tasks_report_their_first_failure),
      cmocka_unit_test(sizes_read_well),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
