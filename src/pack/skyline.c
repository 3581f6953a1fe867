#include "pack/skyline.h"

#include <math.h>

#include "pack/rows.h"

enum { FAN_BITS = 3, FAN = 1 << FAN_BITS, MAX_LEVELS = 12 };

enum { FIRST_CREDIT = 50'000'000, CREDIT_PER_ITEM = 1500, EARLIEST_ITEMS = 16 };

/* A tree over the items in start order. A leaf is an item; a node sums up its unplaced ones. */
typedef struct summary {
  uint32_t rank; /* The best, or 0 if there is none. */
  int32_t least_upper;
} summary;

/* A maximal run of sections at one height, stored at its first section. */
typedef struct segment {
  int64_t height;
  int32_t previous, next;
} segment;

struct berth_skyline {
  const berth_model *model;
  summary *levels[MAX_LEVELS];
  int level_count;
  segment *segments;
  int64_t *floors; /* The tops of the pinned items, or null. */
  double *weights, *sums;
  berth_arena *arena;
  berth_rows *rows; /* Made when first wanted. */
  bool by_rows;
  int32_t passes, unplaced;
  int64_t work, credit;
};

static berth_status find_floors(berth_arena *arena, berth_skyline *skyline) {
  const berth_model *model = skyline->model;
  int64_t *tops;
  BERTH_ALLOC(arena, skyline->floors, model->section_count);
  BERTH_ALLOC(arena, tops, model->piece_count);
  for (int32_t i = 0; i < model->item_count; i++) {
    const berth_item *item = &model->items[i];
    if (item->pin == BERTH_NONE) continue;
    BERTH_EACH(piece, item->pieces) tops[piece] = item->pin + model->pieces[piece].end;
  }
  BERTH_TRY(berth_envelope(arena, model->pieces, tops, model->piece_count, model->section_count,
                           skyline->floors));
  berth_arena_free(arena, tops);
  return BERTH_OK;
}

berth_status berth_skyline_create(berth_arena *arena, const berth_model *model,
                                  berth_skyline **out) {
  berth_skyline *skyline;
  BERTH_ALLOC(arena, skyline, 1);
  *out = skyline;
  skyline->model = model;
  skyline->arena = arena;
  for (int32_t count = model->item_count; skyline->level_count == 0 || count; count /= FAN) {
    BERTH_ALLOC(arena, skyline->levels[skyline->level_count], (int64_t)count + FAN);
    skyline->level_count++;
  }
  int32_t sections = model->section_count;
  BERTH_ALLOC(arena, skyline->segments, sections + 1);
  BERTH_ALLOC(arena, skyline->weights, sections);
  BERTH_ALLOC(arena, skyline->sums, sections + 1);
  if (model->has_pins) BERTH_TRY(find_floors(arena, skyline));
  for (int32_t section = 0; section < sections; section++) {
    double share = (double)model->loads[section] / (double)model->loads[model->peak_section];
    for (int squarings = 0; squarings < 3; squarings++) share *= share;
    skyline->weights[section] = 0.01 + share;
  }
  return BERTH_OK;
}

static inline summary sum_up(const summary *children) {
  summary sum = {0, INT32_MAX};
  for (int i = 0; i < FAN; i++) {
    if (children[i].rank > sum.rank) sum.rank = children[i].rank;
    sum.least_upper = berth_min32(sum.least_upper, children[i].least_upper);
  }
  return sum;
}

/* Only square roots are used: unlike pow(), they round alike everywhere. */
static double size_factor(int64_t size, int32_t pass) {
  static const int roots[] = {2, 0, 3};
  int count = roots[pass % BERTH_COUNT(roots)];
  float factor = count ? (float)size : 1;
  while (count--) factor = sqrtf(factor);
  return factor;
}

static void rank_items(berth_skyline *skyline) {
  const berth_model *model = skyline->model;
  for (int32_t section = 0; section < model->section_count; section++) {
    skyline->sums[section + 1] = skyline->sums[section] + skyline->weights[section];
  }
  for (int32_t i = 0; i < model->item_count; i++) {
    const berth_item *item = &model->items[i];
    int32_t lower = berth_item_lower(model, item), upper = berth_item_upper(model, item);
    double weight = skyline->sums[upper] - skyline->sums[lower];
    uint32_t rank = 1 + berth_rank(weight * size_factor(item->size, skyline->passes));
    skyline->levels[0][i] =
        item->pin == BERTH_NONE ? (summary){rank, upper} : (summary){0, INT32_MAX};
  }
  int32_t count = model->item_count;
  for (int level = 0; level + 1 < skyline->level_count; level++) {
    summary *nodes = skyline->levels[level];
    for (; count % FAN; count++) nodes[count] = (summary){0, INT32_MAX};
    count /= FAN;
    for (int32_t i = 0; i < count; i++) skyline->levels[level + 1][i] = sum_up(nodes + i * FAN);
  }
}

typedef struct query {
  int32_t upper, item;
  uint32_t rank;
} query;

/* Improves on the query's answer from nodes [first, beyond) of a level, the most promising first.
 * It recurses once for each level. */
static void descend(berth_skyline *skyline, int level, int32_t first, int32_t beyond, query *best) {
  const summary *nodes = skyline->levels[level];
  for (uint64_t ceiling = UINT64_MAX;;) {
    uint64_t chosen = 0;
    for (int32_t i = first; i < beyond; i++) {
      uint64_t key = (uint64_t)nodes[i].rank << 32 | (uint32_t)~i;
      key &= -(uint64_t)((nodes[i].least_upper <= best->upper) & (key < ceiling));
      chosen = key > chosen ? key : chosen;
    }
    skyline->work += 6 + beyond - first;
    if (chosen >> 32 <= best->rank) return;
    int32_t node = (int32_t)~(uint32_t)chosen;
    if (level == 0) {
      best->item = node;
      best->rank = nodes[node].rank;
      return;
    }
    descend(skyline, level - 1, node * FAN, node * FAN + FAN, best);
    if (best->rank == nodes[node].rank) return;
    ceiling = chosen;
  }
}

/* Improves on the query's answer from the few items that fit and start the earliest, which tend to
 * be the longest. It takes logarithmic time, as descend() does not where most items are too long.
 */
static void try_earliest(berth_skyline *skyline, int32_t first, int32_t beyond, query *best) {
  int level = 0;
  for (int32_t node = first, tried = 0;
       tried < EARLIEST_ITEMS && (int64_t)node << (FAN_BITS * level) < beyond; skyline->work += 2) {
    summary at = skyline->levels[level][node];
    bool fits = at.least_upper <= best->upper;
    if (fits && level > 0) {
      node *= FAN;
      level--;
      continue;
    }
    if (fits && at.rank > best->rank) *best = (query){best->upper, node, at.rank};
    tried += fits;
    for (node++; node % FAN == 0 && level + 1 < skyline->level_count; level++) node /= FAN;
  }
}

/* The best-ranked unplaced item within sections [lower, upper), or BERTH_NONE. Once
 * queries have cost more than their credit, it settles for a good one. */
static int32_t best_inside(berth_skyline *skyline, int32_t lower, int32_t upper) {
  query best = {upper, BERTH_NONE, 0};
  int32_t firsts[MAX_LEVELS], beyonds[MAX_LEVELS];
  int32_t first = skyline->model->first_item[lower], beyond = skyline->model->first_item[upper];
  if (skyline->work > skyline->credit) {
    try_earliest(skyline, first, beyond, &best);
    return best.item;
  }
  int level = 0;
  for (; beyond - first > 2 * FAN; level++) {
    firsts[level] = first;
    beyonds[level] = beyond;
    first = (first + FAN - 1) / FAN;
    beyond /= FAN;
  }
  descend(skyline, level, first, beyond, &best);
  while (level--) {
    descend(skyline, level, firsts[level], first * FAN, &best);
    descend(skyline, level, beyond * FAN, beyonds[level], &best);
    first = firsts[level];
    beyond = beyonds[level];
  }
  return best.item;
}

static void remove_item(berth_skyline *skyline, int32_t node) {
  summary now = {0, INT32_MAX};
  for (int level = 0; level < skyline->level_count; level++, node /= FAN) {
    summary *nodes = skyline->levels[level];
    if (nodes[node].rank == now.rank && nodes[node].least_upper == now.least_upper) return;
    nodes[node] = now;
    now = sum_up(nodes + (node & -FAN));
  }
}

/* Starts a new segment at `section`, which lies within segment `at`. */
static void split(segment *segments, int32_t at, int32_t section) {
  segments[section] = (segment){segments[at].height, at, segments[at].next};
  segments[segments[at].next].previous = section;
  segments[at].next = section;
}

static void absorb_next(segment *segments, int32_t at) {
  segments[at].next = segments[segments[at].next].next;
  segments[segments[at].next].previous = at;
}

/* Sets the height of a segment. Returns the segment that it is then part of. */
static int32_t set_height(segment *segments, int32_t at, int64_t height) {
  segments[at].height = height;
  if (segments[segments[at].next].height == height) absorb_next(segments, at);
  int32_t previous = segments[at].previous;
  if (previous == BERTH_NONE || segments[previous].height != height) return at;
  absorb_next(segments, previous);
  return previous;
}

static void lay_floor(berth_skyline *skyline) {
  segment *segments = skyline->segments;
  int32_t count = skyline->model->section_count, last = 0;
  segments[0] = (segment){skyline->floors ? skyline->floors[0] : 0, BERTH_NONE, count};
  segments[count] = (segment){INT64_MAX, 0, count};
  for (int32_t section = 1; skyline->floors && section < count; section++) {
    if (skyline->floors[section] == segments[last].height) continue;
    split(segments, last, section);
    segments[last = section].height = skyline->floors[section];
  }
}

/* `sums` is spent by now, and collects by how far each section's items stick out. */
static void reweigh(berth_skyline *skyline, const int64_t *offsets, int64_t target,
                    int64_t height) {
  const berth_model *model = skyline->model;
  double *excess = skyline->sums, running = 0, total = 0;
  memset(excess, 0, ((size_t)model->section_count + 1) * sizeof *excess);
  for (int32_t i = 0; i < model->item_count; i++) {
    const berth_item *item = &model->items[i];
    int64_t over = berth_min(offsets[i] + item->size - target, item->size);
    if (over <= 0) continue;
    excess[berth_item_lower(model, item)] += (double)over;
    excess[berth_item_upper(model, item)] -= (double)over;
  }
  for (int32_t section = 0; section < model->section_count; section++) {
    running += excess[section];
    if (running >= 1) skyline->weights[section] *= 1.5 + 2 * running / (double)(height - target);
    total += skyline->weights[section];
  }
  for (int32_t section = 0; section < model->section_count; section++) {
    skyline->weights[section] = 1e-6 + skyline->weights[section] * model->section_count / total;
  }
  excess[0] = 0;
}

/* Lays an item in the valley that starts at `at`. Returns the segment of its top. */
static int32_t lay(berth_skyline *skyline, int32_t at, int32_t index, int64_t *offsets) {
  const berth_model *model = skyline->model;
  const berth_item *item = &model->items[index];
  segment *segments = skyline->segments;
  int32_t lower = berth_item_lower(model, item), upper = berth_item_upper(model, item);
  offsets[index] = berth_settle(model, item, segments[at].height);
  remove_item(skyline, index);
  if (skyline->by_rows) skyline->rows->uppers[index] = INT32_MAX;
  skyline->unplaced--;
  skyline->credit += CREDIT_PER_ITEM;
  if (upper < segments[at].next) split(segments, at, upper);
  if (lower > at) split(segments, at, lower);
  return set_height(segments, lower, berth_align_up(offsets[index] + item->size, model->grain));
}

/* Fills or raises a valley whose lower side has height `rim`. Returns a segment near it. */
static int32_t treat_valley(berth_skyline *skyline, int32_t at, int64_t rim, int64_t *offsets) {
  segment valley = skyline->segments[at];
  int32_t row[BERTH_ROW_SECTIONS], count;
  if (skyline->by_rows && skyline->work <= skyline->credit &&
      berth_rows_can_cover(skyline->model, at, valley.next)) {
    count =
        berth_rows_cover(skyline->rows, at, valley.next, rim - valley.height, row, &skyline->work);
  } else {
    row[0] = best_inside(skyline, at, valley.next);
    count = row[0] != BERTH_NONE;
  }
  if (count == 0) return set_height(skyline->segments, at, rim);
  /* From the right, so that what is left of the valley still starts where it did. */
  while (--count) lay(skyline, at, row[count], offsets);
  return lay(skyline, at, row[0], offsets);
}

/* Ranks suit a problem with a peak, and rows one that is about equally full throughout. */
static bool wants_rows(const berth_skyline *skyline) {
  const berth_model *model = skyline->model;
  bool even = berth_mean_load(model) > 0.9 * (double)model->loads[model->peak_section];
  return even ? skyline->passes % 2 == 0 : skyline->passes % 6 == 5;
}

berth_status berth_skyline_pass(berth_skyline *skyline, int64_t target, int64_t *work,
                                int64_t *out_offsets, int64_t *out_height) {
  const berth_model *model = skyline->model;
  const segment *segments = skyline->segments;
  skyline->by_rows = wants_rows(skyline);
  if (skyline->by_rows && !skyline->rows)
    BERTH_TRY(berth_rows_create(skyline->arena, model, &skyline->rows));
  for (int32_t i = 0; i < model->item_count; i++) {
    out_offsets[i] = model->items[i].pin;
    skyline->unplaced += out_offsets[i] == BERTH_NONE;
  }
  skyline->work = 40 * (int64_t)model->item_count + 60 * (int64_t)skyline->unplaced;
  skyline->credit = skyline->work + FIRST_CREDIT;
  rank_items(skyline);
  if (skyline->by_rows) berth_rows_reset(skyline->rows);
  lay_floor(skyline);
  for (int32_t at = 0; skyline->unplaced;) {
    segment here = segments[at];
    int64_t left = here.previous == BERTH_NONE ? INT64_MAX : segments[here.previous].height;
    int64_t rim = berth_min(left, segments[here.next].height);
    if (rim > here.height) {
      at = treat_valley(skyline, at, rim, out_offsets);
    } else {
      at = left < here.height ? here.previous : here.next;
    }
  }
  int64_t height = *out_height = berth_height_of(model, out_offsets);
  if (height > target) reweigh(skyline, out_offsets, target, height);
  skyline->passes++;
  *work += skyline->work;
  return BERTH_OK;
}
