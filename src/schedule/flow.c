#include "schedule/flow.h"

berth_status berth_add_vertex(berth_network *network, int32_t *out) {
  *out = network->vertices.count;
  BERTH_PUSH(network->arena, network->vertices, (berth_vertex){.first = BERTH_NONE});
  return BERTH_OK;
}

berth_status berth_network_reset(berth_network *network) {
  int32_t unused;
  network->vertices.count = network->arcs.count = 0;
  network->flow = network->work = 0;
  BERTH_TRY(berth_add_vertex(network, &unused));
  return berth_add_vertex(network, &unused);
}

berth_status berth_add_arc(berth_network *network, int32_t from, int32_t to, int64_t room) {
  if (from == BERTH_SOURCE && to == BERTH_SINK) network->flow += room;
  if (room == 0 || from == to || from == BERTH_SINK || to == BERTH_SOURCE || from + to == 1)
    return BERTH_OK;
  berth_vertex *vertices = network->vertices.at;
  BERTH_RESERVE(network->arena, network->arcs, 2);
  network->arcs.at[network->arcs.count] = (berth_arc){room, to, vertices[from].first};
  vertices[from].first = network->arcs.count++;
  network->arcs.at[network->arcs.count] = (berth_arc){0, from, vertices[to].first};
  vertices[to].first = network->arcs.count++;
  return BERTH_OK;
}

/* Gives a distance to all that the first `count` of the queue reach, or that reach them, through
 * arcs with room and vertices that have none yet. */
static void spread(berth_network *network, int32_t count, bool backwards) {
  berth_vertex *vertices = network->vertices.at;
  const berth_arc *arcs = network->arcs.at;
  int32_t *queue = network->queue.at;
  for (int32_t next = 0; next < count; next++) {
    for (int32_t arc = vertices[queue[next]].first; arc != BERTH_NONE; arc = arcs[arc].next) {
      network->work++;
      if (!arcs[arc ^ backwards].room || vertices[arcs[arc].to].distance != BERTH_NONE) continue;
      vertices[arcs[arc].to].distance = vertices[queue[next]].distance + 1;
      queue[count++] = arcs[arc].to;
    }
  }
}

static void measure_to_sink(berth_network *network) {
  for (int32_t i = 0; i < network->vertices.count; i++) {
    berth_vertex *vertex = &network->vertices.at[i];
    *vertex = (berth_vertex){vertex->first, vertex->first, i == BERTH_SINK ? 0 : BERTH_NONE};
  }
  network->queue.at[0] = BERTH_SINK;
  spread(network, 1, true);
}

/* Follows arcs that lead one nearer to the sink, and fills each path found. The source itself may
 * take any arc, so that one round serves paths of many lengths. */
static void push_paths(berth_network *network) {
  berth_vertex *vertices = network->vertices.at;
  berth_arc *arcs = network->arcs.at;
  int32_t *path = network->queue.at, length = 0;
  for (;;) {
    int32_t at = length ? arcs[path[length - 1]].to : BERTH_SOURCE;
    if (at == BERTH_SINK) {
      int64_t amount = BERTH_UNCUT;
      for (int32_t i = 0; i < length; i++) amount = berth_min(amount, arcs[path[i]].room);
      network->flow += amount;
      network->work += length;
      for (int32_t i = length - 1; i >= 0; i--) {
        arcs[path[i] ^ 1].room += amount;
        arcs[path[i]].room -= amount;
        if (arcs[path[i]].room == 0) length = i;
      }
      continue;
    }
    int32_t *arc = &vertices[at].current;
    for (; *arc != BERTH_NONE; *arc = arcs[*arc].next, network->work++) {
      int32_t to = arcs[*arc].to, distance = vertices[to].distance;
      bool nearer = at == BERTH_SOURCE
                        ? distance != BERTH_NONE
                        : distance == vertices[at].distance - 1 && to != BERTH_SOURCE;
      if (arcs[*arc].room && nearer) break;
    }
    if (*arc != BERTH_NONE) {
      path[length++] = *arc;
    } else if (length--) {
      vertices[at].distance = BERTH_NONE;
    } else {
      return;
    }
  }
}

berth_status berth_max_flow(berth_network *network, int64_t most_work, bool *out_finished) {
  BERTH_RESERVE(network->arena, network->queue, network->vertices.count);
  for (;;) {
    measure_to_sink(network);
    *out_finished = network->vertices.at[BERTH_SOURCE].distance == BERTH_NONE;
    if (*out_finished || network->work > most_work) return BERTH_OK;
    push_paths(network);
  }
}

void berth_choose_cut(berth_network *network, berth_range wanted) {
  berth_vertex *vertices = network->vertices.at;
  int32_t count = 0;
  network->queue.at[count++] = BERTH_SOURCE;
  BERTH_EACH(vertex, wanted) {
    if (vertices[vertex].distance == BERTH_NONE) network->queue.at[count++] = vertex;
  }
  for (int32_t i = 0; i < network->vertices.count; i++) vertices[i].distance = BERTH_NONE;
  for (int32_t i = 0; i < count; i++) vertices[network->queue.at[i]].distance = 0;
  spread(network, count, false);
}
