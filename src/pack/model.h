/* An instance in the form that the solvers work on. */
#ifndef BERTH_PACK_MODEL_H
#define BERTH_PACK_MODEL_H

#include <string.h>

#include "pack/pack.h"

/* An item's life in XLA's time, which counts allocs and frees. */
typedef struct berth_life {
  int32_t id;                    /* In the instance, or of the first buffer in a trace. */
  int32_t start, first_end, end; /* Its first alloc, the matching free, and its last free. */
} berth_life;

/* The next wall that has more space above it, and one further along that chain (Myers, "An
 * applicative random-access stack", 1983). */
typedef struct berth_wider {
  int32_t next, leap, depth;
} berth_wider;

/* Time is counted in sections: the maximal sets of pieces that are live together. Items are in the
 * order of their starts, and each has a piece. A piece's end is rounded up over any padding that no
 * other item could use. */
typedef struct berth_model {
  berth_item *items;
  berth_life *lives;
  berth_piece *pieces;
  const int64_t *walls;
  int32_t item_count, piece_count, wall_count, section_count;
  int32_t peak_section; /* One with the most bytes live. */
  int64_t lower_bound;

  /* A model of a trace leaves the rest zero. */
  int32_t *first_item; /* For each section and two more: the first that starts there or later. */
  berth_wider *wider;  /* For each wall. */
  int64_t *loads;      /* Of each section, padding included. */
  int64_t *overhang;   /* Of each section: the most padding that can lie above the height. */
  int64_t grain;       /* Divides every offset. */
  int64_t step;        /* Divides the optimal height. */
  int64_t area;        /* The sum of the pieces' lengths. */
  bool has_pins, has_hints, has_mixed_alignments;
  bool has_hollow_tops;   /* Items that are larger than any of their pieces reaches. */
  bool has_raised_pieces; /* Ones that do not begin at their item's offset. */
} berth_model;

int64_t berth_gcd(int64_t a, int64_t b);

/* In O(n). The walls are borrowed. */
berth_status berth_model_build(berth_arena *arena, const berth_instance *instance,
                               berth_model *out);

double berth_mean_load(const berth_model *model);

int64_t berth_height_of(const berth_model *model, const int64_t *offsets);

/* Sets each section's height to the largest `values[p]` of the pieces p in it, and at least 0. */
berth_status berth_envelope(berth_arena *scratch, const berth_piece *pieces, const int64_t *values,
                            int32_t piece_count, int32_t section_count, int64_t *out_heights);

/* The lowest aligned offset from `least` on at which `item` straddles none of the walls. */
int64_t berth_clear_walls(const berth_model *model, const berth_item *item, int64_t least);

static inline int64_t berth_settle(const berth_model *model, const berth_item *item,
                                   int64_t least) {
  return model->wall_count ? berth_clear_walls(model, item, least)
                           : berth_align_up(least, item->alignment);
}

static inline int64_t berth_lowest_offset(const berth_model *model, const berth_item *item) {
  return item->pin == BERTH_NONE ? berth_settle(model, item, 0) : item->pin;
}

static inline int32_t berth_item_lower(const berth_model *model, const berth_item *item) {
  return model->pieces[item->pieces.first].lower;
}

/* The section after an item's last. */
static inline int32_t berth_item_upper(const berth_model *model, const berth_item *item) {
  return model->pieces[item->pieces.first + item->pieces.count - 1].upper;
}

/* An integer that orders as `score` does, which is not negative. */
static inline uint32_t berth_rank(double score) {
  float rounded = (float)score;
  uint32_t bits;
  memcpy(&bits, &rounded, sizeof bits);
  return bits;
}

#endif
