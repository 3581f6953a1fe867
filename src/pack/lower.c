#include "pack/lower.h"

#include <stdckdint.h>

#include "base/sort.h"
#include "pack/model.h"
#include "pack/problem.h"

/* Maps times to 32 bits in their order: by a shift or, if they are too far apart, by rank. */
typedef struct clock_map {
  int64_t origin;
  berth_keyed *times;
  int32_t time_count;
} clock_map;

static int32_t tick_of(const clock_map *clock, int64_t time) {
  if (!clock->times) return (int32_t)(time - clock->origin);
  int32_t first = 0;
  for (int32_t beyond = clock->time_count; first < beyond;) {
    int32_t middle = first + (beyond - first) / 2;
    if (clock->times[middle].key < time) {
      first = middle + 1;
    } else {
      beyond = middle;
    }
  }
  return first;
}

static berth_status map_clock(berth_arena *arena, const berth_pack_problem *problem,
                              clock_map *clock) {
  int64_t last = INT64_MIN;
  *clock = (clock_map){.origin = INT64_MAX};
  for (int32_t i = 0; i < problem->count; i++) {
    clock->origin = berth_min(clock->origin, problem->lowers[i]);
    last = berth_max(last, problem->uppers[i]);
  }
  if ((uint64_t)last - (uint64_t)clock->origin <= INT32_MAX) return BERTH_OK;
  BERTH_ALLOC(arena, clock->times, 2 * (problem->count + problem->gap_count));
  for (int32_t i = 0; i < problem->count; i++) {
    clock->times[clock->time_count++].key = problem->lowers[i];
    clock->times[clock->time_count++].key = problem->uppers[i];
  }
  for (int32_t i = 0; i < problem->gap_count; i++) {
    clock->times[clock->time_count++].key = problem->gaps[i].lower;
    clock->times[clock->time_count++].key = problem->gaps[i].upper;
  }
  return berth_sort(arena, clock->times, clock->time_count);
}

typedef struct lowering {
  berth_arena *arena;
  const berth_pack_problem *problem;
  clock_map clock;
  berth_buckets gaps; /* By buffer. */
  BERTH_VECTOR(berth_piece) pieces;
  int64_t room; /* What is left of the limit for the padding of colocated buffers. */
} lowering;

static berth_status add_piece(lowering *state, int64_t lower, int64_t upper, int64_t begin,
                              int64_t end) {
  if (lower >= upper || begin >= end) return BERTH_OK;
  berth_piece piece = {tick_of(&state->clock, lower), tick_of(&state->clock, upper), begin, end};
  BERTH_PUSH(state->arena, state->pieces, piece);
  return BERTH_OK;
}

static berth_status add_member(lowering *state, int32_t buffer, berth_item *item,
                               berth_error *error) {
  const berth_pack_problem *problem = state->problem;
  int64_t time = problem->lowers[buffer], upper = problem->uppers[buffer];
  int64_t size = problem->sizes[buffer];
  int64_t alignment = problem->alignments ? problem->alignments[buffer] : 1;
  if (item->alignment > 1) {
    int64_t factor = item->alignment / berth_gcd(item->alignment, alignment);
    if (ckd_mul(&alignment, alignment, factor) ||
        !berth_take_room(&state->room, alignment - item->alignment)) {
      return BERTH_REFUSE_BUFFER("and those colocated with it need an alignment beyond %s",
                                 "2^61 bytes");
    }
  }
  item->alignment = alignment;
  if (time < upper) item->size = berth_max(item->size, size);
  if (problem->pins) item->pin = berth_max(item->pin, problem->pins[buffer]);
  int64_t hint = problem->hints ? problem->hints[buffer] : BERTH_NONE;
  if (hint <= BERTH_MAX_BYTES) item->hint = berth_max(item->hint, hint);
  if (problem->gap_count) {
    BERTH_EACH_IN_BUCKET(index, state->gaps, buffer) {
      const berth_gap *gap = &problem->gaps[index];
      int64_t from = berth_min(berth_max(gap->lower, time), upper);
      int64_t to = berth_min(berth_max(gap->upper, from), upper);
      BERTH_TRY(add_piece(state, time, from, 0, size));
      BERTH_TRY(add_piece(state, from, to, gap->window_begin, gap->window_end));
      time = to;
    }
  }
  return add_piece(state, time, upper, 0, size);
}

/* Replaces the pieces from `first` on, those of colocated buffers, by their outline. */
static berth_status outline(lowering *state, berth_arena *scratch, int32_t first, int32_t buffer,
                            berth_error *error) {
  const berth_pack_problem *problem = state->problem;
  berth_piece *pieces = state->pieces.at + first;
  int32_t count = state->pieces.count - first;
  berth_keyed *edges;
  int64_t *values, *begins, *ends;
  BERTH_ALLOC(scratch, edges, 2 * count);
  BERTH_ALLOC(scratch, values, count);
  BERTH_ALLOC(scratch, begins, 2 * count);
  BERTH_ALLOC(scratch, ends, 2 * count);
  for (int32_t i = 0; i < count; i++) {
    edges[i] = (berth_keyed){pieces[i].upper, ~i};
    edges[count + i] = (berth_keyed){pieces[i].lower, i};
  }
  BERTH_TRY(berth_sort(scratch, edges, 2 * count));
  for (int32_t at = 0, live = 0, raised = 0; at < 2 * count; at++) {
    bool starts = edges[at].item >= 0;
    berth_piece *piece = &pieces[starts ? edges[at].item : ~edges[at].item];
    *(starts ? &piece->lower : &piece->upper) = at;
    live += starts ? 1 : -1;
    if (piece->begin > 0) raised += starts ? 1 : -1;
    if (raised && live > 1) {
      return BERTH_REFUSE_BUFFER("is colocated with another, and while both are live one has %s",
                                 "a window that does not begin at 0");
    }
  }
  for (int32_t i = 0; i < count; i++) values[i] = pieces[i].begin;
  BERTH_TRY(berth_envelope(scratch, pieces, values, count, 2 * count, begins));
  for (int32_t i = 0; i < count; i++) values[i] = pieces[i].end;
  BERTH_TRY(berth_envelope(scratch, pieces, values, count, 2 * count, ends));
  state->pieces.count = first;
  for (int32_t at = 0; at + 1 < 2 * count; at++) {
    berth_piece slice = {(int32_t)edges[at].key, (int32_t)edges[at + 1].key, begins[at], ends[at]};
    if (slice.end == 0 || slice.lower == slice.upper) continue;
    berth_piece *last =
        state->pieces.count > first ? &state->pieces.at[state->pieces.count - 1] : nullptr;
    if (last && last->upper == slice.lower && last->begin == slice.begin &&
        last->end == slice.end) {
      last->upper = slice.upper;
    } else {
      BERTH_PUSH(state->arena, state->pieces, slice);
    }
  }
  return BERTH_OK;
}

static berth_status add_colocated(lowering *state, berth_buckets members, int32_t buffer,
                                  int32_t index, berth_item *item, berth_lowered *out,
                                  berth_error *error) {
  BERTH_EACH_IN_BUCKET(member, members, state->problem->colocations[buffer]) {
    out->item_of[member] = index;
    BERTH_TRY(add_member(state, member, item, error));
  }
  berth_arena scratch = berth_arena_make(&state->arena->allocator);
  berth_status status = outline(state, &scratch, item->pieces.first, buffer, error);
  berth_arena_release(&scratch);
  return status;
}

static berth_status sort_walls(berth_arena *arena, const berth_pack_problem *problem,
                               berth_instance *instance) {
  berth_keyed *order;
  int64_t *walls;
  BERTH_ALLOC(arena, order, problem->wall_count);
  BERTH_ALLOC(arena, walls, problem->wall_count);
  for (int32_t i = 0; i < problem->wall_count; i++) order[i].key = problem->walls[i];
  BERTH_TRY(berth_sort(arena, order, problem->wall_count));
  for (int32_t i = 0; i < problem->wall_count; i++) {
    if (order[i].key > (i ? order[i - 1].key : 0)) walls[instance->wall_count++] = order[i].key;
  }
  instance->walls = walls;
  return BERTH_OK;
}

berth_status berth_problem_lower(berth_arena *arena, const berth_pack_problem *problem,
                                 berth_lowered *out, berth_error *error) {
  lowering state = {.arena = arena, .problem = problem, .room = BERTH_MAX_BYTES};
  berth_buckets members = {};
  berth_item *items;
  int32_t count = problem->count;
  *out = (berth_lowered){};
  BERTH_TRY(map_clock(arena, problem, &state.clock));
  BERTH_TRY(sort_walls(arena, problem, &out->instance));
  if (problem->gap_count) {
    BERTH_TRY(berth_bucket(arena, &problem->gaps->buffer, sizeof *problem->gaps, problem->gap_count,
                           count, &state.gaps));
  }
  if (problem->colocations) {
    BERTH_TRY(berth_bucket(arena, problem->colocations, sizeof(int32_t), count, count, &members));
  }
  BERTH_ALLOC(arena, items, count);
  BERTH_ALLOC(arena, out->item_of, count);
  BERTH_RESERVE(arena, state.pieces, count);
  for (int32_t buffer = 0; buffer < count; buffer++) {
    int32_t colocation = members.items ? problem->colocations[buffer] : BERTH_NONE;
    if (colocation != BERTH_NONE && members.items[members.starts[colocation]] != buffer) continue;
    int32_t index = out->item_of[buffer] = out->instance.item_count++;
    berth_item *item = &items[index];
    *item = (berth_item){{state.pieces.count, 0}, 0, 1, BERTH_NONE, BERTH_NONE};
    BERTH_TRY(colocation == BERTH_NONE
                  ? add_member(&state, buffer, item, error)
                  : add_colocated(&state, members, buffer, index, item, out, error));
    item->pieces.count = state.pieces.count - item->pieces.first;
  }
  out->instance.items = items;
  out->instance.pieces = state.pieces.at;

  return BERTH_OK;
}
