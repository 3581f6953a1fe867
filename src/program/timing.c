#include "program/timing.h"

/* Keeps the totals of absurdly nested loops finite. */
static constexpr double MAX_TRIPS = 1e60;

static void add_bytes(berth_demand *demand, const berth_value *value, bool all_slow, double bytes) {
  *(value->space == BERTH_FAST_SPACE && !all_slow ? &demand->fast_bytes : &demand->slow_bytes) +=
      bytes;
}

bool berth_copy_touches_fast_memory(const berth_program *program, const berth_step *copy) {
  int32_t source = program->steps.at[program->edges.at[copy->operands.first]].slots.first,
          destination = copy->slots.first + (copy->transfer != BERTH_TRANSFER_NONE);
  return program->values.at[program->slots.at[source]].space == BERTH_FAST_SPACE ||
         program->values.at[program->slots.at[destination]].space == BERTH_FAST_SPACE;
}

static berth_status add_transfer(const berth_program *program, const berth_machine *machine,
                                 int32_t index, berth_arena *arena, berth_workload *out) {
  const berth_step *step = &program->steps.at[index];
  const berth_value *copy = &program->values.at[program->slots.at[step->slots.first + 1]];
  int32_t start = out->timeline.time[index],
          done = step->done == BERTH_NONE ? start : out->timeline.time[step->done];
  double seconds = step->transfer == BERTH_TRANSFER_PRELOADED
                       ? 0
                       : (double)copy->size / machine->bandwidth * out->trips[step->region];
  BERTH_PUSH(arena, out->transfers,
             (berth_transfer){start, done, seconds, copy->space != BERTH_FAST_SPACE, index, 0, 0});
  return BERTH_OK;
}

berth_status berth_workload_of(const berth_program *program, const berth_machine *machine,
                               bool all_slow, berth_arena *arena, berth_workload *out) {
  *out = (berth_workload){};
  BERTH_TRY(berth_flatten(program, nullptr, arena, &out->timeline));
  BERTH_ALLOC(arena, out->trips, program->regions.count);
  BERTH_ALLOC(arena, out->demands, program->steps.count);
  BERTH_ALLOC(arena, out->paces, program->steps.count);
  out->trips[0] = 1;
  for (int32_t region = 1; region < program->regions.count; region++) {
    const berth_step *caller = &program->steps.at[program->regions.at[region].caller];
    int64_t count = caller->kind == BERTH_STEP_LOOP
                        ? program->regions.at[caller->callees.first + 1].trip_count
                        : 1;
    double trips =
        out->trips[caller->region] * (double)(count == BERTH_NONE ? BERTH_UNKNOWN_TRIPS : count);
    out->trips[region] = trips < MAX_TRIPS ? trips : MAX_TRIPS;
  }
  for (int32_t time = 0; time < program->steps.count; time++) {
    int32_t index = out->timeline.step[time];
    const berth_step *step = &program->steps.at[index];
    berth_demand *demand = &out->demands[time];
    double trips = out->trips[step->region];
    float operations = step->cost.flops > step->cost.transcendentals ? step->cost.flops
                                                                     : step->cost.transcendentals;
    demand->compute = (operations < 1e38F ? operations : 1e38F) / machine->flops * trips;
    BERTH_EACH(use, step->uses) {
      add_bytes(demand, &program->values.at[program->uses.at[use].value], all_slow,
                program->uses.at[use].bytes * trips);
    }
    BERTH_EACH(slot, step->slots) {
      const berth_value *value = &program->values.at[program->slots.at[slot]];
      if (value->slot == slot) add_bytes(demand, value, all_slow, value->written * trips);
    }
    out->paces[time] = berth_pace_of(machine, *demand);
    if (step->transfer && !(all_slow && berth_copy_touches_fast_memory(program, step)))
      BERTH_TRY(add_transfer(program, machine, index, arena, out));
  }
  return BERTH_OK;
}

typedef struct recorder {
  berth_transfers *recorded;
  int32_t head[2], issued; /* Of the recorded transfers. */
  double finished[2];      /* The work of those before `head`. */
} recorder;

static void record(recorder *state, const berth_engine *engine) {
  for (int side = 0; side < 2; side++) {
    for (; state->head[side] < state->issued; state->head[side]++) {
      berth_transfer *next = &state->recorded->at[state->head[side]];
      if (next->evicts != side) continue;
      if (engine->served[side] < state->finished[side] + next->seconds) break;
      state->finished[side] += next->seconds;
      next->ended = engine->now;
    }
  }
}

/* A copy is served from when it was queued or the one ahead of it ended. */
static void set_beginnings(berth_transfers *transfers) {
  double free_at[2] = {0, 0};
  for (int32_t i = 0; i < transfers->count; i++) {
    berth_transfer *transfer = &transfers->at[i];
    if (transfer->began < free_at[transfer->evicts]) transfer->began = free_at[transfer->evicts];
    free_at[transfer->evicts] = transfer->ended;
  }
}

double berth_simulate(const berth_pace *paces, int32_t length, berth_transfers *transfers,
                      double *awaited, double *out_begins) {
  recorder state = {.recorded = transfers};
  berth_engine engine = {};
  for (int32_t time = 0; time < length; time++) {
    double *marks = awaited + 2 * time;
    berth_engine_await(&engine, marks);
    for (; state.issued < transfers->count && transfers->at[state.issued].start == time;
         state.issued++) {
      berth_transfer *next = &transfers->at[state.issued];
      awaited[2 * next->done + next->evicts] = engine.queued[next->evicts] += next->seconds;
      next->began = engine.now;
    }
    berth_engine_await(&engine, marks);
    if (out_begins) {
      record(&state, &engine);
      out_begins[time] = engine.now;
    }
    berth_engine_run(&engine, paces[time]);
    if (out_begins) record(&state, &engine);
  }
  if (out_begins) set_beginnings(transfers);
  return engine.now;
}

berth_status berth_modelled_seconds(const berth_program *program, const berth_machine *machine,
                                    bool all_slow, berth_arena *scratch, double *out) {
  berth_workload workload;
  double *awaited;
  BERTH_TRY(berth_workload_of(program, machine, all_slow, scratch, &workload));
  BERTH_ALLOC(scratch, awaited, 2 * (size_t)program->steps.count);
  *out =
      berth_simulate(workload.paces, program->steps.count, &workload.transfers, awaited, nullptr);
  return BERTH_OK;
}
