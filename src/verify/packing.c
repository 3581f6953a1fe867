/* A sweep through time keeps the live claims in address order, and compares each new one with its
 * two neighbours. Colocated claims may lie on each other if they begin together: sorted by end, the
 * longest is then the one that faces the next owner. */
#include "verify/packing.h"

#include <stdckdint.h>

#include "base/sort.h"
#include "pack/problem.h"

enum { WORD_BITS = 64, MAX_LEVELS = 6 };

/* During [lower, upper), `buffer` holds addresses [begin, end). */
typedef struct claim {
  int64_t lower, upper, begin, end;
  int32_t buffer;
} claim;

typedef struct checker {
  berth_arena *arena;
  const berth_pack_problem *problem;
  const int64_t *offsets;
  berth_error *error;
  BERTH_VECTOR(claim) claims;
  berth_keyed *walls;
  int32_t *first_colocated; /* For each colocation, a buffer counted from 1. */
  /* The live claims' places in address order. Each level has a bit for each word below it. */
  uint64_t *live[MAX_LEVELS];
} checker;

#define NAME(buffer) berth_name_buffer(check->problem, buffer).text
#define FAULT(format, ...)                                                                \
  berth_fail(check->error, BERTH_INVALID_PLAN, "buffer %s at offset %" PRId64 " " format, \
             NAME(buffer), check->offsets[buffer], __VA_ARGS__)

static int64_t wall_above(const checker *check, int64_t address) {
  int64_t lowest = INT64_MAX;
  for (int32_t left = 0, right = check->problem->wall_count - 1; left <= right;) {
    int32_t probe = left + (right - left) / 2;
    if (check->walls[probe].key > address) {
      lowest = check->walls[probe].key;
      right = probe - 1;
    } else {
      left = probe + 1;
    }
  }
  return lowest;
}

static berth_status check_buffer(checker *check, int32_t buffer, int64_t *height) {
  const berth_pack_problem *problem = check->problem;
  int64_t offset = check->offsets[buffer], end;
  if (offset < 0 || ckd_add(&end, offset, problem->sizes[buffer])) {
    return FAULT("is outside %s", "the address space");
  }
  if (problem->alignments && offset % problem->alignments[buffer]) {
    return FAULT("is not aligned to %" PRId64, problem->alignments[buffer]);
  }
  if (problem->pins && problem->pins[buffer] >= 0 && problem->pins[buffer] != offset) {
    return FAULT("is pinned at %" PRId64, problem->pins[buffer]);
  }
  if (problem->colocations && problem->colocations[buffer] >= 0) {
    int32_t *first = &check->first_colocated[problem->colocations[buffer]];
    if (!*first) *first = buffer + 1;
    if (check->offsets[*first - 1] != offset) {
      return FAULT("is colocated with %s at offset %" PRId64, NAME(*first - 1),
                   check->offsets[*first - 1]);
    }
  }
  if (end == offset || problem->lowers[buffer] == problem->uppers[buffer]) return BERTH_OK;
  if (wall_above(check, offset) < end) {
    return FAULT("straddles the wall at %" PRId64, wall_above(check, offset));
  }
  *height = berth_max(*height, end);
  return BERTH_OK;
}

/* Claims bytes [begin, end) of the buffer for as much of [lower, upper) as it lives. */
static berth_status add_claim(checker *check, int32_t buffer, int64_t lower, int64_t upper,
                              int64_t begin, int64_t end) {
  int64_t offset = check->offsets[buffer];
  claim added = {berth_max(lower, check->problem->lowers[buffer]),
                 berth_min(upper, check->problem->uppers[buffer]), offset + begin, offset + end,
                 buffer};
  if (added.lower < added.upper && begin < end) BERTH_PUSH(check->arena, check->claims, added);
  return BERTH_OK;
}

static berth_status collect_claims(checker *check, bool partial, int64_t *height) {
  const berth_pack_problem *problem = check->problem;
  BERTH_RESERVE(check->arena, check->claims, problem->count);
  for (int32_t buffer = 0, next_gap = 0; buffer < problem->count; buffer++) {
    if (partial && check->offsets[buffer] == BERTH_NONE) continue;
    BERTH_TRY(check_buffer(check, buffer, height));
    int64_t resumes = INT64_MIN, size = problem->sizes[buffer];
    for (; next_gap < problem->gap_count && problem->gaps[next_gap].buffer <= buffer; next_gap++) {
      const berth_gap *gap = &problem->gaps[next_gap];
      if (gap->buffer != buffer) continue;
      BERTH_TRY(add_claim(check, buffer, resumes, gap->lower, 0, size));
      BERTH_TRY(
          add_claim(check, buffer, gap->lower, gap->upper, gap->window_begin, gap->window_end));
      resumes = gap->upper;
    }
    BERTH_TRY(add_claim(check, buffer, resumes, INT64_MAX, 0, size));
  }
  return BERTH_OK;
}

static void toggle(checker *check, int32_t place) {
  for (int level = 0; level < MAX_LEVELS; level++, place /= WORD_BITS) {
    uint64_t *word = &check->live[level][place / WORD_BITS], before = *word;
    *word ^= (uint64_t)1 << place % WORD_BITS;
    if (before && *word) return;
  }
}

/* The nearest live place above or below `place`, or BERTH_NONE. */
static int32_t neighbour(const checker *check, int32_t place, bool above) {
  for (int level = 0; level < MAX_LEVELS; level++, place /= WORD_BITS) {
    uint64_t bit = (uint64_t)1 << place % WORD_BITS;
    uint64_t word = check->live[level][place / WORD_BITS] & (above ? ~(bit | (bit - 1)) : bit - 1);
    if (!word) continue;
    for (place /= WORD_BITS;; word = check->live[--level][place]) {
      place = place * WORD_BITS +
              (above ? __builtin_ctzll(word) : WORD_BITS - 1 - __builtin_clzll(word));
      if (level == 0) return place;
    }
  }
  return BERTH_NONE;
}

static berth_status compare(const checker *check, const claim *added, const claim *old) {
  if (added->end <= old->begin || old->end <= added->begin) return BERTH_OK;
  const int32_t *colocations = check->problem->colocations;
  int32_t buffer = added->buffer;
  if (colocations && colocations[buffer] >= 0 && colocations[buffer] == colocations[old->buffer] &&
      added->begin == old->begin) {
    return BERTH_OK;
  }
  return FAULT("overlaps %s at offset %" PRId64 " at time %" PRId64, NAME(old->buffer),
               check->offsets[old->buffer], added->lower);
}

static berth_status sort_by_address(checker *check, berth_keyed *order) {
  int32_t count = check->claims.count;
  claim *claims = check->claims.at, *sorted;
  for (int32_t i = 0; i < count; i++) order[i] = (berth_keyed){claims[i].end, i};
  if (check->problem->colocations) BERTH_TRY(berth_sort(check->arena, order, count));
  for (int32_t i = 0; i < count; i++) order[i].key = claims[order[i].item].begin;
  BERTH_TRY(berth_sort(check->arena, order, count));
  BERTH_ALLOC(check->arena, sorted, count);
  for (int32_t i = 0; i < count; i++) sorted[i] = claims[order[i].item];
  berth_arena_free(check->arena, claims);
  check->claims.at = sorted;
  return BERTH_OK;
}

static berth_status sweep(checker *check) {
  int32_t count = check->claims.count;
  berth_keyed *starts, *ends;
  BERTH_ALLOC(check->arena, starts, count);
  BERTH_TRY(sort_by_address(check, starts));
  BERTH_ALLOC(check->arena, ends, count);
  const claim *claims = check->claims.at;
  for (int32_t i = 0; i < count; i++) {
    starts[i] = (berth_keyed){claims[i].lower, i};
    ends[i] = (berth_keyed){claims[i].upper, i};
  }
  BERTH_TRY(berth_sort(check->arena, starts, count));
  BERTH_TRY(berth_sort(check->arena, ends, count));
  for (int32_t level = 0, words = count; level < MAX_LEVELS; level++) {
    words = words / WORD_BITS + 1;
    BERTH_ALLOC(check->arena, check->live[level], words);
  }
  for (int32_t started = 0, ended = 0; started < count; started++) {
    while (ends[ended].key <= starts[started].key) toggle(check, ends[ended++].item);
    int32_t place = starts[started].item;
    __builtin_prefetch(&claims[starts[berth_min32(started + 16, count - 1)].item].end);
    for (int above = 0; above < 2; above++) {
      int32_t other = neighbour(check, place, above);
      if (other != BERTH_NONE) BERTH_TRY(compare(check, &claims[place], &claims[other]));
    }
    toggle(check, place);
  }
  return BERTH_OK;
}

static berth_status verify(checker *check, bool partial, int64_t *height) {
  const berth_pack_problem *problem = check->problem;
  BERTH_ALLOC(check->arena, check->first_colocated, problem->colocations ? problem->count : 0);
  BERTH_ALLOC(check->arena, check->walls, problem->wall_count);
  for (int32_t i = 0; i < problem->wall_count; i++) check->walls[i].key = problem->walls[i];
  BERTH_TRY(berth_sort(check->arena, check->walls, problem->wall_count));
  BERTH_TRY(collect_claims(check, partial, height));
  return sweep(check);
}

berth_status berth_verify_packing(const berth_allocator *allocator,
                                  const berth_pack_problem *problem, const int64_t *offsets,
                                  bool partial, int64_t *out_height, berth_error *error) {
  berth_arena scratch = berth_arena_make(allocator);
  checker check = {.arena = &scratch, .problem = problem, .offsets = offsets, .error = error};
  *out_height = 0;
  berth_status status = verify(&check, partial, out_height);
  berth_arena_release(&scratch);
  return status;
}
