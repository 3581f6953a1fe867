#include "pack/problem.h"

#include <stdio.h>

enum { MAX_ROWS = 1 << 27 }; /* Keeps event counts and tree indices within 32 bits. */

berth_buffer_name berth_name_buffer(const berth_pack_problem *problem, int32_t buffer) {
  berth_buffer_name name;
  if (problem->names && problem->names[buffer]) {
    snprintf(name.text, sizeof name.text, "'%.64s'", problem->names[buffer]);
  } else {
    snprintf(name.text, sizeof name.text, "%d", buffer);
  }
  return name;
}

static berth_status validate_buffer(const berth_pack_problem *problem, int32_t buffer,
                                    berth_error *error) {
  int64_t lower = problem->lowers[buffer], upper = problem->uppers[buffer];
  if (upper < lower)
    return BERTH_REFUSE_BUFFER("ends at %" PRId64 " but starts at %" PRId64, upper, lower);
  if (problem->sizes[buffer] < 0) {
    return BERTH_REFUSE_BUFFER("has a negative size, %" PRId64, problem->sizes[buffer]);
  }
  if (problem->alignments && problem->alignments[buffer] < 1) {
    return BERTH_REFUSE_BUFFER("has alignment %" PRId64 "; use 1 for none",
                               problem->alignments[buffer]);
  }
  if (problem->pins && problem->pins[buffer] < BERTH_NONE) {
    return BERTH_REFUSE_BUFFER("is pinned at a negative offset, %" PRId64, problem->pins[buffer]);
  }
  int32_t colocation = problem->colocations ? problem->colocations[buffer] : BERTH_NONE;
  if (colocation < BERTH_NONE || colocation >= problem->count) {
    return BERTH_REFUSE_BUFFER("has colocation %d, which is not below the number of buffers",
                               colocation);
  }
  return BERTH_OK;
}

static berth_status validate_gap(const berth_pack_problem *problem, int32_t index,
                                 berth_error *error) {
  const berth_gap *gap = &problem->gaps[index];
  int32_t buffer = gap->buffer;
  if (gap->upper < gap->lower) {
    return BERTH_REFUSE_BUFFER("has a gap that ends at %" PRId64 " but starts at %" PRId64,
                               gap->upper, gap->lower);
  }
  if (index > 0 && gap[-1].buffer == buffer && gap[-1].upper > gap->lower) {
    return BERTH_REFUSE_BUFFER(
        "has a gap that starts at %" PRId64 ", before the one ahead of it ends", gap->lower);
  }
  if (gap->window_begin < 0 || gap->window_end < gap->window_begin ||
      gap->window_end > problem->sizes[buffer]) {
    return BERTH_REFUSE_BUFFER("has a window %" PRId64 ":%" PRId64
                               ", which is not a range of its %" PRId64 " bytes",
                               gap->window_begin, gap->window_end, problem->sizes[buffer]);
  }
  return BERTH_OK;
}

berth_status berth_problem_validate(const berth_pack_problem *problem, int32_t *out_buffer,
                                    berth_error *error) {
  *out_buffer = BERTH_NONE;
  if ((uint32_t)problem->count > MAX_ROWS || (uint32_t)problem->gap_count > MAX_ROWS ||
      (uint32_t)problem->wall_count > MAX_ROWS) {
    return berth_fail(error, BERTH_INVALID_INPUT,
                      "there can be from 0 to %d buffers, gaps and walls", MAX_ROWS);
  }
  if ((problem->count && !(problem->lowers && problem->uppers && problem->sizes)) ||
      (problem->gap_count && !problem->gaps) || (problem->wall_count && !problem->walls)) {
    return berth_fail(error, BERTH_INVALID_INPUT, "an array of the problem is NULL");
  }
  int64_t room = BERTH_MAX_BYTES, highest = 0;
  for (int32_t wall = 0; wall < problem->wall_count; wall++) {
    highest = berth_max(highest, problem->walls[wall]);
    if (problem->walls[wall] >= 0 && highest <= room) continue;
    return berth_fail(error, BERTH_INVALID_INPUT, "the wall at %" PRId64 " is not from 0 to 2^61",
                      problem->walls[wall]);
  }
  for (int32_t buffer = 0; buffer < problem->count; buffer++) {
    *out_buffer = buffer;
    BERTH_TRY(validate_buffer(problem, buffer, error));
    if (problem->pins) highest = berth_max(highest, problem->pins[buffer]);
    if (!berth_take_room(&room, problem->sizes[buffer]) ||
        !berth_take_room(&room, problem->alignments ? problem->alignments[buffer] - 1 : 0) ||
        highest > room) {
      return BERTH_REFUSE_BUFFER("brings the sizes, alignments and pins above the limit of %s",
                                 "2^61 bytes");
    }
  }
  for (int32_t index = 0, previous = 0; index < problem->gap_count; index++) {
    int32_t buffer = problem->gaps[index].buffer;
    if (buffer < previous || buffer >= problem->count) {
      *out_buffer = BERTH_NONE;
      return berth_fail(error, BERTH_INVALID_INPUT, "gap %d names no buffer, or is out of order",
                        index);
    }
    *out_buffer = previous = buffer;
    BERTH_TRY(validate_gap(problem, index, error));
  }
  return BERTH_OK;
}
