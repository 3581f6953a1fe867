/* Minimum cuts against brute force. */
#include "schedule/flow.h"
#include "support.h"

enum { VERTICES = 9 };

static int64_t weight_of(int64_t rooms[VERTICES][VERTICES], unsigned side) {
  int64_t weight = 0;
  for (int from = 0; from < VERTICES; from++) {
    for (int to = 0; to < VERTICES; to++)
      weight += (side >> from & 1) && !(side >> to & 1) ? rooms[from][to] : 0;
  }
  return weight;
}

static void the_flow_and_the_chosen_cut_are_the_minimum(void **state) {
  berth_arena arena = berth_arena_make(nullptr);
  berth_network network = {.arena = &arena};
  uint64_t seed = 7;
  for (int round = 0; round < 500; round++) {
    int64_t rooms[VERTICES][VERTICES] = {{}}, least = INT64_MAX;
    assert_ok(berth_network_reset(&network));
    for (int32_t vertex = BERTH_SINK; vertex + 1 < VERTICES;)
      assert_ok(berth_add_vertex(&network, &vertex));
    for (int arcs = berth_random_below(&seed, 40); arcs > 0; arcs--) {
      int32_t from = berth_random_below(&seed, VERTICES), to = berth_random_below(&seed, VERTICES),
              room = berth_random_below(&seed, 9);
      rooms[from][to] += room;
      assert_ok(berth_add_arc(&network, from, to, room));
    }
    for (unsigned side = 1; side < 1 << VERTICES; side += 4)
      least = berth_min(least, weight_of(rooms, side));
    bool finished;
    assert_ok(berth_max_flow(&network, INT64_MAX, &finished));
    assert_true(finished);
    assert_int_equal(network.flow, least);
    berth_choose_cut(&network, (berth_range){2, round % 7});
    unsigned chosen = 0;
    for (int vertex = 0; vertex < VERTICES; vertex++)
      chosen |= (unsigned)(network.vertices.at[vertex].distance != BERTH_NONE) << vertex;
    assert_int_equal(chosen % 4, 1);
    assert_int_equal(weight_of(rooms, chosen), least);
  }
  berth_arena_release(&arena);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_flow_and_the_chosen_cut_are_the_minimum)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
