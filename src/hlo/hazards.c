/* Fusions that overwrite elements of an operand before they have read them.
 *
 * One pass over the body tracks what has become of the operand that is updated. A search then
 * follows the elements of the update, and of the other outputs, back to those that they read. Only
 * what is known to go wrong is refused; for the rest, the backend that built the fusion is trusted.
 */
#include <stdlib.h>

#include "hlo/in_place.h"
#include "hlo/scan.h"
#include "hlo/shape.h"

/* The later of two states is the worse. */
typedef enum state { UNRELATED, SAME_PLACE, WHOLE, SHIFTED, REORDERED } state;

typedef struct update {
  const berth_module *module;
  const hlo_instruction *fusion, *writer;
  const hlo_array *base, *window;
} update;

/* One start index: a known number, or else whatever an instruction computes. */
typedef struct start {
  int64_t number;
  int32_t instruction;
} start;

static int64_t extent(const berth_module *module, const hlo_array *array, int32_t k) {
  return module->numbers.at[array->dimensions.first + k];
}

static bool same_extents(const berth_module *module, const hlo_array *a, const hlo_array *b) {
  bool same = a && b && a->dimensions.count == b->dimensions.count;
  for (int32_t k = 0; same && k < a->dimensions.count; k++)
    same = extent(module, a, k) == extent(module, b, k);
  return same;
}

/* Looks through the fusion's parameters and through copies. *outside says which side it is on. */
static int32_t origin(const update *site, int32_t index, bool *outside) {
  for (;;) {
    const hlo_instruction *at = hlo_at(site->module, index);
    if (at->kind == HLO_COPY) {
      index = hlo_operand(site->module, at, 0);
    } else if (at->kind == HLO_PARAMETER && !*outside) {
      index = hlo_operand(site->module, site->fusion, at->number);
      *outside = true;
    } else {
      return index;
    }
  }
}

/* Fusions often compute one index twice. When `budget` runs out the two count as equal. */
static bool same_expression(const update *site, int32_t a, int32_t b, int *budget) {
  const berth_module *module = site->module;
  if (a == b || --*budget < 0) return true;
  bool a_outside = false, b_outside = false;
  a = origin(site, a, &a_outside);
  b = origin(site, b, &b_outside);
  const hlo_instruction *x = hlo_at(module, a), *y = hlo_at(module, b);
  bool same = berth_string_equal(hlo_text(module, x->opcode), hlo_text(module, y->opcode)) &&
              x->operand_count == y->operand_count && x->number == y->number;
  if (a == b || !same || x->kind == HLO_CONSTANT) return same;
  if (a_outside || b_outside) {
    return a_outside == b_outside && x->kind == HLO_GET_ELEMENT &&
           hlo_operand(module, x, 0) == hlo_operand(module, y, 0);
  }
  for (int32_t k = 0; same && k < x->operand_count; k++) {
    same = same_expression(site, hlo_operand(module, x, k), hlo_operand(module, y, k), budget);
  }
  return same;
}

/* Number k of a list such as `{1, 2}`. */
static int64_t listed_number(berth_string list, int32_t k) {
  const char *at = list.data;
  for (; at && at < hlo_end(list) && (k > 0 || !hlo_is(*at, HLO_DIGIT)); at++) {
    if (k == 0 && *at == '-') return BERTH_NONE;
    k -= *at == ',';
  }
  int64_t number;
  return at && at < hlo_end(list) && berth_hlo_scan_number(&at, &number) ? number : BERTH_NONE;
}

/* Item k of a list whose items are parted by `separator`. */
static berth_string listed_item(berth_string list, char separator, int32_t k) {
  int32_t first = 0, end;
  for (; first < list.size && k > 0; first++) k -= list.data[first] == separator;
  for (end = first; end < list.size && list.data[end] != separator;) end++;
  return end > first ? (berth_string){list.data + first, end - first} : (berth_string){"", 0};
}

static berth_string slice_bounds(const berth_module *module, const hlo_instruction *slice,
                                 int32_t k) {
  return listed_item(berth_hlo_attribute(hlo_text(module, slice->attributes), "slice"), ',', k);
}

static int64_t slice_stride(const berth_module *module, const hlo_instruction *slice, int32_t k) {
  return berth_max(1, listed_number(listed_item(slice_bounds(module, slice, k), ':', 2), 0));
}

/* Where a slice or the update starts in dimension k. Until 2019 one vector held all the starts. */
static start start_of(const update *site, const hlo_instruction *user, int32_t k) {
  const berth_module *module = site->module;
  if (user->kind == HLO_SLICE)
    return (start){listed_number(slice_bounds(module, user, k), 0), BERTH_NONE};
  int32_t first = user->kind == HLO_UPDATE_SLICE ? 2 : 1;
  bool vector = user->operand_count == first + 1, outside = false;
  if (!vector && first + k >= user->operand_count) return (start){BERTH_NONE, BERTH_NONE};
  start found = {BERTH_NONE, hlo_operand(module, user, vector ? first : first + k)};
  const hlo_instruction *source = hlo_at(module, origin(site, found.instruction, &outside));
  if (source->kind == HLO_CONSTANT) {
    int64_t last = berth_max(0, extent(module, site->base, k) - extent(module, site->window, k));
    found.number = berth_min(listed_number(hlo_text(module, source->opcode), vector ? k : 0), last);
  }
  return found;
}

static state state_of_slice(const update *site, const hlo_instruction *slice) {
  const berth_module *module = site->module;
  if (!same_extents(module, hlo_array_of(module, hlo_operand_shape(module, slice, 0)),
                    site->base) ||
      !same_extents(module, hlo_array_of(module, slice->shape), site->window)) {
    return UNRELATED;
  }
  state result = SAME_PLACE;
  for (int32_t k = 0; k < site->base->dimensions.count; k++) {
    int64_t length = extent(module, site->window, k);
    if (length > 1 && slice_stride(module, slice, k) > 1)
      return UNRELATED; /* Left to the search. */
    start read = start_of(site, slice, k), written = start_of(site, site->writer, k);
    bool known = read.number != BERTH_NONE && written.number != BERTH_NONE;
    int budget = 64;
    bool same = known ? read.number == written.number
                      : read.instruction != BERTH_NONE && written.instruction != BERTH_NONE &&
                            same_expression(site, read.instruction, written.instruction, &budget);
    if (same || length == extent(module, site->base, k)) continue;
    bool apart =
        known &&
        berth_max(read.number, written.number) - berth_min(read.number, written.number) >= length;
    if (apart || length == 1) return UNRELATED;
    result = SHIFTED;
  }
  return result;
}

/* Whether a reverse or a transpose moves any element. */
static bool moves_elements(const berth_module *module, const hlo_instruction *move) {
  const hlo_array *source = hlo_array_of(module, hlo_operand_shape(module, move, 0));
  berth_string list = berth_hlo_attribute(hlo_text(module, move->attributes), "dimensions");
  int64_t previous = BERTH_NONE;
  for (int32_t k = 0; source && k < source->dimensions.count; k++) {
    int64_t dimension = listed_number(list, k);
    if (dimension == BERTH_NONE || dimension >= source->dimensions.count) break;
    if (extent(module, source, (int32_t)dimension) <= 1) continue;
    if (move->kind == HLO_REVERSE || dimension < previous) return true;
    previous = dimension;
  }
  return false;
}

/* Once layouts are assigned, a transpose is a bitcast and then a copy into another order. */
static bool copies_a_transpose(const berth_module *module, const hlo_instruction *copy) {
  const hlo_instruction *source = hlo_at(module, hlo_operand(module, copy, 0));
  const hlo_array *from = hlo_array_of(module, source->shape),
                  *to = hlo_array_of(module, copy->shape);
  if (source->kind != HLO_BITCAST || !same_extents(module, from, to)) return false;
  int32_t rank = from->dimensions.count;
  for (int32_t i = 0, j = 0; i < rank && j < rank;) {
    int32_t a = (int32_t)extent(module, from, rank + i), b = (int32_t)extent(module, to, rank + j);
    bool skip_a = extent(module, from, a) <= 1, skip_b = extent(module, to, b) <= 1;
    if (!skip_a && !skip_b && a != b) return true;
    i += skip_a || !skip_b;
    j += skip_b || !skip_a;
  }
  return false;
}

static state state_of(const update *site, const hlo_instruction *at, const uint8_t *marks) {
  const berth_module *module = site->module;
  state worst = UNRELATED;
  for (int32_t k = 0; k < at->operand_count; k++) {
    if (marks[hlo_operand(module, at, k)] > worst) worst = marks[hlo_operand(module, at, k)];
  }
  if (worst == UNRELATED) return UNRELATED;
  switch (at->kind) {
    case HLO_SLICE:
    case HLO_DYNAMIC_SLICE:
      return marks[hlo_operand(module, at, 0)] == WHOLE ? state_of_slice(site, at) : UNRELATED;
    case HLO_REVERSE:
    case HLO_TRANSPOSE:
      return moves_elements(module, at) ? REORDERED : worst;
    case HLO_COPY:
      return copies_a_transpose(module, at) ? REORDERED : worst;
    case HLO_BITCAST:
    case HLO_RESHAPE:
      return worst;
    default:
      return at->traits & HLO_ELEMENTWISE ? worst : UNRELATED;
  }
}

/* ---- Following elements back ---- */

/* The search gives up beyond these. Marks number its views, so they must fit a byte. */
enum { MAX_AXES = 8, MAX_DEPTH = 256, MAX_VISITS = 4096, MAX_VIEWS = UINT8_MAX };

/* Keeps its sums from overflowing. */
static constexpr int64_t MAX_ELEMENTS = INT64_MAX / (4 * MAX_DEPTH);

/* A coordinate in an array: `offset`, plus `stride` times the result's coordinate `along`. */
typedef struct axis {
  int32_t along;
  int64_t stride, offset;
} axis;

/* Which elements of an array a box of the result's elements reads. */
typedef struct view {
  int64_t low[MAX_AXES], high[MAX_AXES];
  axis axes[MAX_AXES];
  bool transposes; /* A bitcast that permutes dimensions moves the elements. */
  uint8_t serial;
} view;

typedef struct search {
  const update *site;
  int32_t operand, element; /* What is updated, as berth_hlo_trace gives it. */
  berth_target target;
  uint8_t *marks; /* 0 if it does not depend on the operand; else the last view it was seen in. */
  int64_t starts[MAX_AXES]; /* Of the window. One that is not known is put in the middle. */
  const hlo_array *result;
  int visits, views;
} search;

static bool is_operand(const search *walk, int32_t index) {
  int32_t part = 0;
  if (hlo_at(walk->site->module, index)->kind == HLO_GET_ELEMENT)
    berth_hlo_trace(walk->site->module, walk->target, &index, &part);
  return index == walk->operand && part == walk->element;
}

static int64_t steps_to(int64_t distance, int64_t step) {
  return distance > 0 ? (distance + step - 1) / step : 0;
}

/* Keeps the elements whose coordinate k is among `length` from `first` on, and makes it count from
 * there. False if none is left. */
static bool crop(view *seen, int32_t k, int64_t first, int64_t length) {
  axis *line = &seen->axes[k];
  line->offset -= first;
  if (!line->stride) return line->offset >= 0 && line->offset < length;
  /* Counted in the direction of the stride, the coordinates to keep begin `ahead` of the offset. */
  int64_t step = line->stride > 0 ? line->stride : -line->stride;
  int64_t ahead = line->stride > 0 ? -line->offset : line->offset - length + 1;
  seen->low[line->along] = berth_max(seen->low[line->along], steps_to(ahead, step));
  seen->high[line->along] = berth_min(seen->high[line->along], steps_to(ahead + length, step));
  return seen->low[line->along] < seen->high[line->along];
}

static bool crop_to_window(const search *walk, view *seen) {
  const update *site = walk->site;
  for (int32_t k = 0; k < site->window->dimensions.count; k++) {
    if (!crop(seen, k, walk->starts[k], extent(site->module, site->window, k))) return false;
  }
  return true;
}

static bool varies(const view *seen, int32_t along) {
  return seen->high[along] - seen->low[along] > 1;
}

/* Whether coordinate k, plus `shift`, is always the result's coordinate k. */
static bool lines_up(const view *seen, int32_t k, int64_t shift) {
  axis line = seen->axes[k];
  bool moves = line.stride && varies(seen, line.along);
  if (moves != varies(seen, k) || (moves && (line.along != k || line.stride != 1))) return false;
  return line.offset + line.stride * seen->low[line.along] + shift == seen->low[k];
}

/* What a read of the operand does to elements in the window. One loop visits results that have the
 * shape of the operand or of the window, so those may read the element that it is about to write.
 */
static state state_of_read(const search *walk, view *seen) {
  const update *site = walk->site;
  if (!crop_to_window(walk, seen)) return UNRELATED;
  int32_t rank = site->base->dimensions.count, previous = BERTH_NONE;
  for (int32_t k = 0; k < rank; k++) {
    axis line = seen->axes[k];
    if (!line.stride || !varies(seen, line.along)) continue;
    if (line.stride < 0 || line.along < previous) return REORDERED;
    previous = line.along;
  }
  bool whole = same_extents(site->module, walk->result, site->base);
  if (!whole && !same_extents(site->module, walk->result, site->window)) return UNRELATED;
  for (int32_t k = 0; k < rank; k++) {
    if (!lines_up(seen, k, whole ? walk->starts[k] : 0)) return SHIFTED;
  }
  return SAME_PLACE;
}

/* Where a slice starts in dimension k; BERTH_NONE if that is unknown. */
static int64_t slice_start(const search *walk, const hlo_instruction *slice, int32_t k,
                           int64_t last) {
  const update *site = walk->site;
  const berth_module *module = site->module;
  if (slice->kind == HLO_SLICE) {
    int64_t first = listed_number(slice_bounds(module, slice, k), 0);
    return first > last ? BERTH_NONE : first;
  }
  bool vector = slice->operand_count == 2, outside = false;
  if (!vector && 1 + k >= slice->operand_count) return BERTH_NONE;
  int32_t index = hlo_operand(module, slice, vector ? 1 : 1 + k);
  const hlo_instruction *source = hlo_at(module, origin(site, index, &outside));
  if (source->kind == HLO_CONSTANT)
    return berth_min(listed_number(hlo_text(module, source->opcode), vector ? k : 0), last);
  if (last == 0) return 0;
  if (k >= site->base->dimensions.count) return BERTH_NONE;
  int32_t written = start_of(site, site->writer, k).instruction;
  int budget = 64;
  return written != BERTH_NONE && same_expression(site, index, written, &budget) && budget >= 0
             ? berth_min(walk->starts[k], last)
             : BERTH_NONE;
}

/* Dimension k of an array, or the k-th from the most major one in memory. */
static int32_t dimension_at(const berth_module *module, const hlo_array *array, int32_t k,
                            bool in_memory) {
  return in_memory ? (int32_t)extent(module, array, 2 * array->dimensions.count - 1 - k) : k;
}

/* Follows a reshape or a bitcast that keeps every dimension longer than 1. */
static bool regroup(const berth_module *module, const hlo_array *to, const hlo_array *from,
                    bool in_memory, const view *seen, view *out) {
  int32_t next = 0;
  for (int32_t k = 0; k < from->dimensions.count; k++) {
    int32_t source = dimension_at(module, from, k, in_memory), result;
    out->axes[source] = (axis){};
    if (extent(module, from, source) == 1) continue;
    do {
      if (next == to->dimensions.count) return false;
      result = dimension_at(module, to, next++, in_memory);
    } while (extent(module, to, result) == 1);
    if (extent(module, to, result) != extent(module, from, source)) return false;
    out->axes[source] = seen->axes[result];
  }
  return from->elements == to->elements;
}

/* Multiplies coordinate k by a slice's stride, unless it would grow too large. */
static bool stretch(view *seen, int32_t k, int64_t stride) {
  axis *line = &seen->axes[k];
  if (llabs(line->offset) + llabs(line->stride) * seen->high[line->along] > MAX_ELEMENTS / stride)
    return stride == 1;
  line->offset *= stride;
  line->stride *= stride;
  return true;
}

/* Follows a broadcast, whose `dimensions` say where each dimension of its operand goes. */
static bool spread(const berth_module *module, const hlo_array *to, const hlo_array *from,
                   berth_string dimensions, const view *seen, view *out) {
  for (int32_t k = 0; k < from->dimensions.count; k++) {
    int64_t number = listed_number(dimensions, k), length = extent(module, from, k);
    if (number < 0 || number >= to->dimensions.count ||
        (length > 1 && length != extent(module, to, (int32_t)number)))
      return false;
    out->axes[k] = length > 1 ? seen->axes[number] : (axis){};
  }
  return true;
}

/* Turns a view of an instruction into one of an operand of it that has the shape `from`, and that
 * a concatenation puts at `position`. False if it reads none of it, or if that cannot be told. */
static bool look_through(const search *walk, const hlo_instruction *at, const hlo_array *from,
                         int64_t position, const view *seen, view *out) {
  const berth_module *module = walk->site->module;
  const hlo_array *to = hlo_array_of(module, at->shape);
  berth_string attributes = hlo_text(module, at->attributes);
  berth_string list = berth_hlo_attribute(attributes, "dimensions");
  int32_t rank = from->dimensions.count;
  *out = *seen;
  if (at->kind == HLO_RESHAPE) return regroup(module, to, from, false, seen, out);
  if (at->kind == HLO_BITCAST) {
    return regroup(module, to, from, true, seen, out) &&
           (seen->transposes || regroup(module, to, from, false, seen, out));
  }
  if (at->kind == HLO_BROADCAST) return spread(module, to, from, list, seen, out);
  if (rank != to->dimensions.count) return false;
  if (at == walk->site->writer) return crop_to_window(walk, out);
  if (at->kind == HLO_COPY) return (out->transposes = true);
  for (int32_t k = 0; k < rank; k++) {
    int64_t length = extent(module, from, k), number = listed_number(list, k);
    if (number >= rank) return false;
    if (at->kind == HLO_SLICE || at->kind == HLO_DYNAMIC_SLICE) {
      int64_t first = slice_start(walk, at, k, length - extent(module, to, k));
      if (first < 0 || !stretch(out, k, slice_stride(module, at, k))) return false;
      out->axes[k].offset += first;
    } else if (at->kind == HLO_TRANSPOSE) {
      if (number == BERTH_NONE) return false;
      out->axes[number] = seen->axes[k];
    } else if (at->kind == HLO_REVERSE) {
      if (number == BERTH_NONE) break;
      axis line = seen->axes[number];
      out->axes[number] =
          (axis){line.along, -line.stride, extent(module, from, (int32_t)number) - 1 - line.offset};
    } else if (berth_string_is(hlo_text(module, at->opcode), "concatenate")) {
      if (!crop(out, k, k == listed_number(list, 0) ? position : 0, length)) return false;
    } else if (berth_string_is(hlo_text(module, at->opcode), "pad")) {
      berth_string item = listed_item(berth_hlo_attribute(attributes, "padding"), 'x', k);
      bool cuts = item.size && item.data[0] == '-';
      int64_t low = listed_number((berth_string){item.data + cuts, item.size - cuts}, 0);
      if (low < 0 || low > (cuts ? length : extent(module, to, k)) ||
          listed_number(listed_item(item, '_', 2), 0) > 0 ||
          !crop(out, k, cuts ? -low : low, length))
        return false;
    } else {
      return false;
    }
  }
  return true;
}

/* Null for what the search does not follow.  */
static const hlo_array *followed_array(const berth_module *module, int32_t index) {
  const hlo_array *array = hlo_array_of(module, hlo_at(module, index)->shape);
  return array && array->dimensions.count <= MAX_AXES && array->elements > 0 &&
                 array->elements < MAX_ELEMENTS
             ? array
             : nullptr;
}

/* The first hazard among the reads that `index` makes for these elements, or else a lesser state.
 */
static state follow(search *walk, int32_t index, const view *seen, int depth) {
  const berth_module *module = walk->site->module;
  const hlo_instruction *at = hlo_at(module, index);
  const hlo_array *to = followed_array(module, index);
  if (!to || !walk->marks[index] || walk->marks[index] == seen->serial || depth == MAX_DEPTH ||
      ++walk->visits > MAX_VISITS)
    return UNRELATED;
  walk->marks[index] = seen->serial;
  view next = *seen;
  if (is_operand(walk, index))
    return same_extents(module, to, walk->site->base) ? state_of_read(walk, &next) : UNRELATED;

  bool joins = berth_string_is(hlo_text(module, at->opcode), "concatenate");
  bool pointwise = (at->traits & HLO_ELEMENTWISE) && at->kind != HLO_COPY;
  int64_t position = 0, along = 0;
  if (joins)
    along = listed_number(berth_hlo_attribute(hlo_text(module, at->attributes), "dimensions"), 0);
  for (int32_t k = 0; k < at->operand_count; k++) {
    int32_t operand = hlo_operand(module, at, k);
    const hlo_array *from = followed_array(module, operand);
    state found = UNRELATED;
    if (pointwise) {
      if (same_extents(module, from, to)) found = follow(walk, operand, seen, depth + 1);
    } else if (from && walk->marks[operand] && (joins || k == (at == walk->site->writer)) &&
               walk->views < MAX_VIEWS && look_through(walk, at, from, position, seen, &next)) {
      next.serial = (uint8_t)++walk->views;
      found = follow(walk, operand, &next, depth + 1);
    }
    if (found >= SHIFTED) return found;
    if (!joins) continue;
    from = hlo_array_of(module, hlo_at(module, operand)->shape);
    if (!from || along < 0 || along >= from->dimensions.count || position > to->elements ||
        extent(module, from, (int32_t)along) > to->elements)
      break;
    position += extent(module, from, (int32_t)along);
  }
  return UNRELATED;
}

/* Follows all the elements of a result. Of one that is an update in place, only the new ones are
 * computed. */
static state follow_result(search *walk, const hlo_computation *body, int32_t index) {
  const berth_module *module = walk->site->module;
  const hlo_instruction *at = hlo_at(module, index);
  if (at->kind == HLO_UPDATE_SLICE) index = hlo_operand(module, at, 1);
  walk->result = followed_array(module, index);
  if (!walk->result || !walk->marks[index]) return UNRELATED;
  BERTH_EACH(entry, body->order) {
    uint8_t *mark = &walk->marks[module->lists.at[entry]];
    *mark = *mark != 0;
  }
  view all = {.transposes = at == walk->site->writer, .serial = 2};
  walk->views = all.serial;
  walk->visits = 0;
  for (int32_t k = 0; k < walk->result->dimensions.count; k++) {
    all.high[k] = extent(module, walk->result, k);
    all.axes[k] = (axis){k, 1, 0};
  }
  return follow(walk, index, &all, 0);
}

static void begin_search(search *walk, const hlo_computation *body) {
  const update *site = walk->site;
  const berth_module *module = site->module;
  for (int32_t k = 0; k < site->base->dimensions.count; k++) {
    int64_t known = start_of(site, site->writer, k).number;
    int64_t last = extent(module, site->base, k) - extent(module, site->window, k);
    walk->starts[k] = known != BERTH_NONE ? known : last - last / 2;
  }
  BERTH_EACH(entry, body->order) {
    int32_t index = module->lists.at[entry];
    const hlo_instruction *at = hlo_at(module, index);
    bool depends = is_operand(walk, index);
    for (int32_t k = 0; k < at->operand_count; k++)
      depends |= walk->marks[hlo_operand(module, at, k)] != 0;
    walk->marks[index] = depends;
  }
}

/* The first hazard in an output other than the update. */
static state follow_other_outputs(search *walk, const hlo_computation *body) {
  const berth_module *module = walk->site->module;
  int32_t shape = hlo_at(module, body->root)->shape;
  for (int32_t output = 1; output < hlo_node_count(module, shape); output++) {
    int32_t index = body->root, ordinal = output;
    berth_hlo_trace(module, walk->target, &index, &ordinal);
    if (ordinal || hlo_at(module, index) == walk->site->writer) continue;
    state found = follow_result(walk, body, index);
    if (found >= SHIFTED) return found;
  }
  return UNRELATED;
}

berth_status berth_hlo_check_in_place(const berth_module *module, berth_target target,
                                      int32_t fusion, int32_t output, uint8_t *marks,
                                      berth_error *error) {
  update site = {.module = module, .fusion = hlo_at(module, fusion)};
  const hlo_computation *body = hlo_body(module, site.fusion, 0);
  int32_t writer = body->root, ordinal = output - berth_hlo_result_ordinal(module, site.fusion);
  if (ordinal < 0 || ordinal >= hlo_node_count(module, hlo_at(module, writer)->shape))
    return BERTH_OK;
  berth_hlo_trace(module, target, &writer, &ordinal);
  site.writer = hlo_at(module, writer);
  if (site.writer->kind != HLO_UPDATE_SLICE) return BERTH_OK;
  site.base = hlo_array_of(module, hlo_operand_shape(module, site.writer, 0));
  site.window = hlo_array_of(module, hlo_operand_shape(module, site.writer, 1));
  if (!site.base || !site.window || site.base->dimensions.count != site.window->dimensions.count)
    return BERTH_OK;
  int32_t parameter = hlo_operand(module, site.writer, 0), element = 0;
  berth_hlo_trace(module, target, &parameter, &element);

  search walk = {
      .site = &site, .operand = parameter, .element = element, .target = target, .marks = marks};
  BERTH_EACH(at, body->order) {
    int32_t index = module->lists.at[at];
    marks[index] =
        is_operand(&walk, index) ? WHOLE : (uint8_t)state_of(&site, hlo_at(module, index), marks);
  }
  state found = marks[hlo_operand(module, site.writer, 1)];
  if (found < SHIFTED && followed_array(module, hlo_operand(module, site.writer, 0)) &&
      followed_array(module, hlo_operand(module, site.writer, 1))) {
    begin_search(&walk, body);
    found = follow_result(&walk, body, writer);
    state other = found < SHIFTED ? follow_other_outputs(&walk, body) : UNRELATED;
    if (other >= SHIFTED) {
      return hlo_fail(module, fusion, error, BERTH_INVALID_INPUT,
                      "'%.*s' updates its operand in place while another output reads it %s, so it "
                      "would read elements that it has overwritten; take that output out of the "
                      "fusion",
                      BERTH_SHOW(hlo_name(module, fusion)),
                      other == SHIFTED ? "shifted" : "reversed or transposed");
    }
  }
  if (found < SHIFTED) return BERTH_OK;
  return hlo_fail(
      module, fusion, error, BERTH_INVALID_INPUT,
      "'%.*s' updates its operand in place from a %s slice of the same place, so it would "
      "read elements that it has overwritten; take the slice out of the fusion",
      BERTH_SHOW(hlo_name(module, fusion)),
      found == SHIFTED ? "shifted" : "reversed or transposed");
}
