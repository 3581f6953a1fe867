#include "pack/model.h"

#include "base/sort.h"

int64_t berth_gcd(int64_t a, int64_t b) {
  while (b && a != 1) {
    if ((a & (a - 1)) == 0 && a && (b & (a - 1)) == 0) break; /* Usual, and spares a division. */
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* The space from a wall to the next one. */
static int64_t width_above(const berth_model *model, int32_t wall) {
  return wall + 1 < model->wall_count ? model->walls[wall + 1] - model->walls[wall] : INT64_MAX;
}

static berth_status index_walls(berth_arena *arena, berth_model *model) {
  BERTH_ALLOC(arena, model->wider, model->wall_count);
  berth_wider *wider = model->wider;
  int32_t last = model->wall_count - 1;
  if (last >= 0) wider[last] = (berth_wider){last, last, 0};
  for (int32_t wall = last - 1; wall >= 0; wall--) {
    int32_t next = wall + 1;
    while (width_above(model, next) <= width_above(model, wall)) next = wider[next].next;
    const berth_wider *near = &wider[next], *far = &wider[near->leap];
    bool doubles = near->depth - far->depth == far->depth - wider[far->leap].depth;
    wider[wall] = (berth_wider){next, doubles ? far->leap : next, near->depth + 1};
  }
  return BERTH_OK;
}

/* The first wall from this one on with `size` bytes above it, in O(log n). */
static int32_t wide_enough(const berth_model *model, int32_t wall, int64_t size) {
  while (width_above(model, wall) < size) {
    berth_wider wider = model->wider[wall];
    wall = width_above(model, wider.leap) < size ? wider.leap : wider.next;
  }
  return wall;
}

int64_t berth_clear_walls(const berth_model *model, const berth_item *item, int64_t least) {
  const int64_t *walls = model->walls;
  int64_t offset = berth_align_up(least, item->alignment);
  int32_t next = 0;
  for (int32_t beyond = model->wall_count; next < beyond;) {
    int32_t middle = next + (beyond - next) / 2;
    if (walls[middle] <= offset) {
      next = middle + 1;
    } else {
      beyond = middle;
    }
  }
  for (; next < model->wall_count && walls[next] < offset + item->size; next++) {
    if (walls[next] <= offset) continue;
    next = wide_enough(model, next, item->size);
    offset = berth_align_up(walls[next], item->alignment);
  }
  return offset;
}

/* Tallest first; a union-find skips the sections that are already set. */
berth_status berth_envelope(berth_arena *scratch, const berth_piece *pieces, const int64_t *values,
                            int32_t piece_count, int32_t section_count, int64_t *out_heights) {
  berth_keyed *order;
  int32_t *unset, count = 0;
  BERTH_ALLOC(scratch, order, piece_count);
  BERTH_ALLOC(scratch, unset, section_count + 1);
  for (int32_t piece = 0; piece < piece_count; piece++) {
    if (values[piece] > 0) order[count++] = (berth_keyed){-values[piece], piece};
  }
  BERTH_TRY(berth_sort(scratch, order, count));
  for (int32_t section = 0; section <= section_count; section++) unset[section] = section;
  memset(out_heights, 0, (size_t)section_count * sizeof *out_heights);
  for (int32_t i = 0; i < count; i++) {
    const berth_piece *piece = &pieces[order[i].item];
    for (int32_t at = piece->lower; (at = berth_find(unset, at)) < piece->upper;) {
      out_heights[at] = -order[i].key;
      unset[at] = at + 1;
    }
  }
  berth_arena_free(scratch, order);
  berth_arena_free(scratch, unset);
  return BERTH_OK;
}

static berth_status copy_in_start_order(berth_arena *arena, const berth_instance *instance,
                                        berth_model *model) {
  berth_keyed *order;
  BERTH_ALLOC(arena, order, instance->item_count);
  for (int32_t id = 0; id < instance->item_count; id++) {
    berth_range pieces = instance->items[id].pieces;
    if (pieces.count == 0) continue;
    order[model->item_count++] = (berth_keyed){instance->pieces[pieces.first].lower, id};
    model->piece_count += pieces.count;
  }
  BERTH_TRY(berth_sort(arena, order, model->item_count));
  BERTH_ALLOC(arena, model->items, model->item_count);
  BERTH_ALLOC(arena, model->lives, model->item_count);
  BERTH_ALLOC(arena, model->pieces, model->piece_count);
  for (int32_t i = 0; i < model->item_count; i++) {
    model->items[i] = instance->items[order[i].item];
    model->lives[i].id = order[i].item;
  }
  for (int32_t i = 0, next = 0; i < model->item_count; i++) {
    berth_range source = model->items[i].pieces;
    model->items[i].pieces.first = next;
    BERTH_EACH(piece, source) model->pieces[next++] = instance->pieces[piece];
  }
  berth_arena_free(arena, order);
  return BERTH_OK;
}

/* Turns the pieces' times into sections, and fills in the lives. */
static berth_status cut_sections(berth_arena *arena, berth_model *model) {
  int32_t count = model->piece_count, *owners;
  berth_keyed *starts, *ends;
  BERTH_ALLOC(arena, starts, count);
  BERTH_ALLOC(arena, ends, count);
  BERTH_ALLOC(arena, owners, count);
  for (int32_t item = 0; item < model->item_count; item++) {
    BERTH_EACH(piece, model->items[item].pieces) {
      starts[piece] = (berth_keyed){model->pieces[piece].lower, piece};
      ends[piece] = (berth_keyed){model->pieces[piece].upper, piece};
      owners[piece] = item;
    }
  }
  BERTH_TRY(berth_sort(arena, starts, count));
  BERTH_TRY(berth_sort(arena, ends, count));
  for (int32_t started = 0, ended = 0; ended < count; ended++) {
    model->section_count += started < count && starts[started].key < ends[ended].key;
    for (; started < count && starts[started].key < ends[ended].key; started++) {
      int32_t piece = starts[started].item;
      model->pieces[piece].lower = model->section_count - 1;
      if (piece == 0 || owners[piece - 1] != owners[piece]) {
        model->lives[owners[piece]].start = started + ended;
      }
    }
    berth_piece *piece = &model->pieces[ends[ended].item];
    piece->upper = model->section_count;
    model->area += piece->upper - piece->lower;
    berth_life *life = &model->lives[owners[ends[ended].item]];
    life->end = started + ended;
    if (life->first_end == 0) life->first_end = life->end;
  }
  berth_arena_free(arena, starts);
  berth_arena_free(arena, ends);
  berth_arena_free(arena, owners);
  return BERTH_OK;
}

static berth_status index_starts(berth_arena *arena, berth_model *model) {
  BERTH_ALLOC(arena, model->first_item, model->section_count + 2);
  for (int32_t section = 0, item = 0; section < model->section_count + 2; section++) {
    while (item < model->item_count && berth_item_lower(model, &model->items[item]) < section)
      item++;
    model->first_item[section] = item;
  }
  return BERTH_OK;
}

static void survey(berth_model *model) {
  for (int32_t i = 0; i < model->item_count; i++) {
    const berth_item *item = &model->items[i];
    model->grain = berth_gcd(model->grain, item->pin == BERTH_NONE ? item->alignment : item->pin);
    int64_t reach = 0;
    BERTH_EACH(piece, item->pieces) reach = berth_max(reach, model->pieces[piece].end);
    model->has_hollow_tops |= reach < item->size;
    model->has_pins |= item->pin != BERTH_NONE;
    model->has_hints |= item->hint != BERTH_NONE;
    model->has_mixed_alignments |= item->alignment != model->items[0].alignment;
    int64_t lowest = berth_lowest_offset(model, item);
    model->lower_bound = berth_max(model->lower_bound, lowest + item->size);
  }
  for (int32_t i = 0; i < model->piece_count; i++) {
    model->grain = berth_gcd(model->grain, model->pieces[i].begin);
    model->has_raised_pieces |= model->pieces[i].begin > 0;
  }
  model->grain = berth_max(model->grain, 1);
}

/* With every item dropped as far as it goes, offsets are sums of ends, pins and walls, rounded up
 * to alignments. An alignment that divides all of those rounds nothing. */
static void find_step(berth_model *model) {
  int64_t unit = 0, sizes = 0;
  for (int32_t i = 0; i < model->piece_count; i++) {
    unit = berth_gcd(berth_gcd(unit, model->pieces[i].end), model->pieces[i].begin);
  }
  for (int32_t i = 0; i < model->wall_count; i++) unit = berth_gcd(unit, model->walls[i]);
  for (int32_t i = 0; i < model->item_count; i++) {
    unit = berth_gcd(unit, berth_max(model->items[i].pin, 0));
    sizes = berth_gcd(sizes, model->items[i].size);
  }
  for (int64_t before = 0; unit != before;) {
    before = unit;
    for (int32_t i = 0; i < model->item_count; i++) {
      int64_t alignment = model->items[i].alignment;
      if (alignment > 1 && unit % alignment) unit = berth_gcd(unit, alignment);
    }
  }
  model->step = berth_max(berth_gcd(unit, sizes), 1);
}

static berth_status measure_loads(berth_arena *arena, berth_model *model) {
  int64_t *padding;
  BERTH_ALLOC(arena, padding, model->piece_count);
  BERTH_ALLOC(arena, model->loads, model->section_count + 1);
  BERTH_ALLOC(arena, model->overhang, model->section_count);
  bool padded = false;
  for (int32_t item = 0; item < model->item_count; item++) {
    BERTH_EACH(index, model->items[item].pieces) {
      berth_piece *piece = &model->pieces[index];
      piece->end = berth_align_up(piece->end, model->grain);
      model->loads[piece->lower] += piece->end - piece->begin;
      model->loads[piece->upper] -= piece->end - piece->begin;
      if (piece->end <= model->items[item].size) continue;
      padding[index] = piece->end - model->items[item].size;
      padded = true;
    }
  }
  if (padded)
    BERTH_TRY(berth_envelope(arena, model->pieces, padding, model->piece_count,
                             model->section_count, model->overhang));
  berth_arena_free(arena, padding);
  for (int32_t section = 0; section < model->section_count; section++) {
    int64_t load = model->loads[section];
    model->loads[section + 1] += load;
    if (load > model->loads[model->peak_section]) model->peak_section = section;
    model->lower_bound = berth_max(model->lower_bound, load - model->overhang[section]);
  }
  return BERTH_OK;
}

berth_status berth_model_build(berth_arena *arena, const berth_instance *instance,
                               berth_model *out) {
  *out = (berth_model){.walls = instance->walls, .wall_count = instance->wall_count};
  BERTH_TRY(copy_in_start_order(arena, instance, out));
  BERTH_TRY(cut_sections(arena, out));
  BERTH_TRY(index_starts(arena, out));
  BERTH_TRY(index_walls(arena, out));
  survey(out);
  BERTH_TRY(measure_loads(arena, out));
  find_step(out);
  out->lower_bound = berth_align_up(out->lower_bound, out->step);
  return BERTH_OK;
}

int64_t berth_height_of(const berth_model *model, const int64_t *offsets) {
  int64_t height = 0;
  for (int32_t i = 0; i < model->item_count; i++) {
    height = berth_max(height, offsets[i] + model->items[i].size);
  }
  return height;
}

double berth_mean_load(const berth_model *model) {
  double total = 0;
  for (int32_t i = 0; i < model->section_count; i++) total += (double)model->loads[i];
  return total / model->section_count;
}
