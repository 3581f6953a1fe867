/* Minimum cuts, by Dinic's algorithm (1970). Vertex 0 is the source and vertex 1 the sink. */
#ifndef BERTH_SCHEDULE_FLOW_H
#define BERTH_SCHEDULE_FLOW_H

#include "base/arena.h"
#include "base/numbers.h"

enum { BERTH_SOURCE, BERTH_SINK };

/* Above any cut of sizes, and small enough to add flow to. */
static constexpr int64_t BERTH_UNCUT = (int64_t)1 << 62;

/* Arcs come in pairs, so that arc ^ 1 is the way back. */
typedef struct berth_arc {
  int64_t room;
  int32_t to, next;
} berth_arc;

typedef struct berth_vertex {
  int32_t first, current, distance;
} berth_vertex;

/* All zeros but for the arena is ready for berth_network_reset. */
typedef struct berth_network {
  berth_arena *arena;
  BERTH_VECTOR(berth_vertex) vertices;
  BERTH_VECTOR(berth_arc) arcs;
  berth_indices queue;
  int64_t flow;
  int64_t work; /* Arcs visited. */
} berth_network;

berth_status berth_network_reset(berth_network *network);
berth_status berth_add_vertex(berth_network *network, int32_t *out);

/* Arcs that no cut can cross forwards are dropped. */
berth_status berth_add_arc(berth_network *network, int32_t from, int32_t to, int64_t room);

/* Sets `flow`: the weight of the minimum cut, or less than that if `work` passes `most_work`. */
berth_status berth_max_flow(berth_network *network, int64_t most_work, bool *out_finished);

/* Chooses the minimum cut that puts on the source's side as many of the `wanted` vertices as any
 * does, and the fewest others. Those vertices then have a distance that is not BERTH_NONE. */
void berth_choose_cut(berth_network *network, berth_range wanted);

#endif
