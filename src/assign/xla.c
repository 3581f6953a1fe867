/* XLA's procedure: after parking, each space's tables get slots of their own, and its other
 * temporaries become events for the heap simulator. */
#include "assign/job.h"
#include "pack/events.h"

typedef struct simulation {
  const berth_job *job;
  const berth_program *program;
  const berth_live_range *ranges;
  berth_arena *scratch;
  int32_t *buffer;      /* By value: 1 + its number in the simulation, until it is freed. */
  int32_t *first;       /* By group: 1 + the buffer that was allocated first. */
  berth_buckets offers; /* By value: the reuses that have it as their output. */
  int32_t *position;    /* By value: 1 + the first edge that names it at the step where it ends. */
  berth_keyed *values;
  BERTH_VECTOR(berth_event) events;
} simulation;

static bool is_alone(const berth_program *program, int32_t value) {
  return berth_group_size(program, program->values.at[value].group) == 1;
}

static berth_status index_operands(simulation *state) {
  const berth_program *program = state->program;
  BERTH_ALLOC(state->scratch, state->position, program->values.count);
  for (int32_t step = 0; step < program->steps.count; step++) {
    BERTH_EACH(edge, program->steps.at[step].operands) {
      int32_t slot = program->steps.at[program->edges.at[edge]].slots.first,
              input = program->slots.at[slot];
      if (program->values.at[input].slot == slot && !state->position[input] &&
          state->ranges[input].end == state->job->timeline.time[step])
        state->position[input] = edge + 1;
    }
  }
  return berth_bucket(state->scratch, &program->reuses.at->output, sizeof(berth_reuse),
                      program->reuses.count, program->values.count, &state->offers);
}

/* The first dying operand that a value may take over, or BERTH_NONE. */
static int32_t operand_to_reuse(const simulation *state, int32_t value) {
  const berth_program *program = state->program;
  int32_t chosen = BERTH_NONE;
  if (!is_alone(program, value)) return BERTH_NONE;
  BERTH_EACH_IN_BUCKET(at, state->offers, value) {
    int32_t input = program->reuses.at[at].input;
    if (program->reuses.at[at].verdict == BERTH_REUSE_ALLOWED && state->position[input] &&
        state->buffer[input] && is_alone(program, input) &&
        state->ranges[input].end == state->ranges[value].start &&
        (chosen == BERTH_NONE || state->position[input] < state->position[chosen])) {
      chosen = input;
    }
  }
  return chosen;
}

static void free_value(simulation *state, int32_t value) {
  if (!state->buffer[value]) return;
  state->events.at[state->events.count++] =
      (berth_event){.kind = BERTH_EVENT_FREE, .buffer = state->buffer[value] - 1};
  state->buffer[value] = 0;
}

static void start_value(simulation *state, int32_t index) {
  const berth_value *value = &state->program->values.at[index];
  berth_event event = {.kind = BERTH_EVENT_SHARE,
                       .buffer = state->buffer[index] - 1,
                       .with = state->first[value->group] - 1,
                       .size = state->program->groups.at[value->group].size};
  if (event.with == BERTH_NONE) {
    state->first[value->group] = state->buffer[index];
    int32_t operand = operand_to_reuse(state, index);
    if (operand == BERTH_NONE) {
      event.kind = BERTH_EVENT_ALLOC;
    } else {
      event.with = state->buffer[operand] - 1;
      free_value(state, operand);
    }
  }
  state->events.at[state->events.count++] = event;
}

/* `values` is in the order of the ids, which numbers the buffers. */
static berth_status make_events(simulation *state, int32_t count) {
  berth_keyed *starts = state->values, *ends;
  BERTH_ALLOC(state->scratch, ends, count);
  state->events.count = 0;
  BERTH_RESERVE(state->scratch, state->events, 2 * (int64_t)count);
  for (int32_t i = 0; i < count; i++) {
    berth_live_range range = state->ranges[starts[i].item];
    state->buffer[starts[i].item] = i + 1;
    starts[i].key = (int64_t)range.start << 32 | range.end;
  }
  BERTH_TRY(berth_sort(state->scratch, starts, count));
  for (int32_t i = 0; i < count; i++)
    ends[i] = (berth_keyed){state->ranges[starts[i].item].end, starts[i].item};
  BERTH_TRY(berth_sort(state->scratch, ends, count));
  for (int32_t started = 0, ended = 0; ended < count;) {
    if (started < count && starts[started].key >> 32 <= ends[ended].key) {
      start_value(state, starts[started++].item);
    } else {
      free_value(state, ends[ended++].item);
    }
  }
  berth_arena_free(state->scratch, ends);
  return BERTH_OK;
}

static berth_status lay_out_space(simulation *state, const berth_space *space,
                                  berth_heap_algorithm heap, int64_t to_beat, berth_layout *layout,
                                  int64_t *out_size) {
  const berth_program *program = state->program;
  int64_t alignment = state->job->allocations.at[space->temp].alignment, tables_end = 0;
  int32_t count = 0;
  BERTH_EACH(at, space->groups) {
    int32_t index = state->job->by_space[at].item;
    const berth_group *group = &program->groups.at[index];
    if (layout->allocation[index] != space->temp || group->size == 0) continue;
    if (group->roles & BERTH_ROLE_TABLE) {
      layout->offset[index] = berth_align_up(tables_end, alignment);
      tables_end = layout->offset[index] + group->size;
      continue;
    }
    BERTH_EACH_IN_BUCKET(value, program->group_values, index)
    state->values[count++] = (berth_keyed){program->values.at[value].id, value};
  }
  *out_size = tables_end;
  if (count == 0) return BERTH_OK;

  int64_t *offsets, base = berth_align_up(tables_end, alignment);
  BERTH_TRY(berth_sort(state->scratch, state->values, count));
  BERTH_TRY(make_events(state, count));
  BERTH_ALLOC(state->scratch, offsets, count);
  berth_trace trace = {state->events.at, state->events.count, count};
  berth_heap_options options = {.algorithm = heap, .alignment = alignment};
  berth_heap_result result;
  BERTH_TRY(berth_replay_trace(state->scratch, trace, &options,
                               to_beat == INT64_MAX ? to_beat : berth_max(to_beat - base, 1),
                               offsets, nullptr, &result));
  *out_size = base + result.size;
  BERTH_EACH(at, space->groups) {
    int32_t group = state->job->by_space[at].item;
    if (state->first[group]) layout->offset[group] = base + offsets[state->first[group] - 1];
  }
  berth_arena_free(state->scratch, offsets);
  return BERTH_OK;
}

berth_status berth_lay_out_like_xla(const berth_job *job, berth_heap_algorithm heap,
                                    const int64_t *to_beat, berth_arena *scratch,
                                    berth_layout *layout) {
  const berth_program *program = job->program;
  berth_live_range *ranges;
  BERTH_TRY(berth_live_ranges(program, &job->timeline, scratch, &ranges));
  berth_arena parking = berth_arena_make(&scratch->allocator);
  berth_status status = berth_park(job, ranges, &parking, layout);
  berth_arena_release(&parking);
  BERTH_TRY(status);

  simulation state = {.job = job, .program = program, .ranges = ranges, .scratch = scratch};
  BERTH_TRY(index_operands(&state));
  BERTH_ALLOC(scratch, state.buffer, program->values.count);
  BERTH_ALLOC(scratch, state.first, program->groups.count);
  BERTH_ALLOC(scratch, state.values, program->values.count);
  for (int32_t space = 0; space < job->spaces.count; space++) {
    BERTH_TRY(lay_out_space(&state, &job->spaces.at[space], heap,
                            to_beat ? to_beat[space] : INT64_MAX, layout,
                            &layout->temp_size[space]));
  }
  return BERTH_OK;
}
