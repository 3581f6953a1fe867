#include "tier/chart.h"

/* A use, seen from one of the regions around it. */
typedef struct sighting {
  int32_t step;
  int32_t read; /* BERTH_NONE if it only hands the value on. */
} sighting;

typedef struct charter {
  tier_chart *chart;
  const berth_program *program;
  berth_arena *arena;
  berth_buckets slots; /* By value. */
  int32_t *slot_step;
  int32_t *holder,
      *home;     /* By region: the current value's holder; 1 + the value, if it is made there. */
  bool *bundled; /* By step: its whole result goes into a tuple, as more than its first element. */
  int32_t *blocked;   /* By step: 1 + the latest value that it cannot take a copy of. */
  int32_t *binds;     /* By step: 1 + the latest value that it, or a callee, ties to another. */
  bool *born_tied;    /* By value. */
  berth_buckets ties; /* By input. */
  BERTH_VECTOR(berth_keyed) uses, order;
  BERTH_VECTOR(sighting) sightings;
} charter;

int32_t berth_step_from(const tier_chart *chart, int32_t first, int32_t time) {
  berth_range steps = chart->program->regions.at[chart->program->steps.at[first].region].steps;
  for (int32_t end = steps.first + steps.count; first < end;) {
    int32_t middle = first + (end - first) / 2;
    if (tier_entry(chart, middle) < time) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

static bool could_move(const tier_chart *chart, const berth_value *value) {
  return value->space == 0 && value->size > 0 && value->size <= chart->capacity &&
         !(value->roles & BERTH_ROLE_TABLE);
}

static bool is_in_flight(const berth_program *program, int32_t step) {
  for (; step != BERTH_NONE; step = berth_caller_of(program, step)) {
    if (program->steps.at[step].asynchronous) return true;
  }
  return false;
}

/* A step that updates the value cannot take a copy, nor can a caller that hands the value back,
 * since the copy would then live on in its result. */
static void mark_steps(charter *state, int32_t value) {
  const berth_program *program = state->program;
  BERTH_EACH_IN_BUCKET(tie, state->ties, value) {
    for (int32_t step = program->ties.at[tie].step; step != BERTH_NONE;
         step = berth_caller_of(program, step)) {
      state->blocked[step] = value + 1;
      if (program->ties.at[tie].kind != BERTH_TIE_PHI) state->binds[step] = value + 1;
    }
  }
  BERTH_EACH_IN_BUCKET(slot, state->slots, value)
  state->holder[program->steps.at[state->slot_step[slot]].region] = BERTH_NONE;
  BERTH_EACH_IN_BUCKET(slot, state->slots, value) {
    int32_t index = state->slot_step[slot];
    const berth_step *step = &program->steps.at[index];
    /* The data are there only after the done that hands them on. */
    if (step->finishes) state->holder[step->region] = BERTH_NONE;
    if (step->slots.count == 1 && !step->narrows && state->holder[step->region] == BERTH_NONE)
      state->holder[step->region] = index;
    if (step->callees.count && (step->slots.count == 1 || state->bundled[index] ||
                                program->regions.at[step->region].root == index))
      state->blocked[index] = value + 1;
    int32_t operand = step->operands.count ? program->edges.at[step->operands.first] : index;
    if (operand != index && program->steps.at[operand].callees.count)
      state->blocked[operand] = value + 1;
  }
}

static berth_status sight_uses(charter *state, int32_t value) {
  const berth_program *program = state->program;
  tier_chart *chart = state->chart;
  state->uses.count = state->sightings.count = state->order.count = 0;
  BERTH_EACH_IN_BUCKET(use, program->value_uses, value) {
    BERTH_PUSH(state->arena, state->uses,
               (berth_keyed){tier_time(chart, program->uses.at[use].step), use});
  }
  BERTH_TRY(berth_sort(state->arena, state->uses.at, state->uses.count));
  for (int32_t step = program->values.at[value].step; step != BERTH_NONE;
       step = berth_caller_of(program, step)) {
    state->home[program->steps.at[step].region] = value + 1;
  }
  chart->reads_of[value].first = chart->reads.count;
  for (int32_t i = 0; i < state->uses.count; i++) {
    const berth_use *use = &program->uses.at[state->uses.at[i].item];
    const berth_step *user = &program->steps.at[use->step];
    int32_t operand = program->edges.at[user->operands.first + use->operand], read = BERTH_NONE;
    if (program->steps.at[operand].callees.count) state->blocked[operand] = value + 1;
    if (user->kind == BERTH_STEP_FORWARD && program->regions.at[user->region].root != use->step)
      continue;
    if (use->bytes > 0) {
      read = chart->reads.count;
      BERTH_PUSH(state->arena, chart->reads,
                 (tier_read){tier_time(chart, use->step),
                             use->bytes * chart->workload.trips[user->region]});
    }
    for (int32_t step = use->step;; step = berth_caller_of(program, step)) {
      BERTH_PUSH(state->arena, state->order, (berth_keyed){step, state->sightings.count});
      BERTH_PUSH(state->arena, state->sightings, (sighting){step, read});
      if (user->asynchronous) state->blocked[step] = value + 1;
      if (state->home[program->steps.at[step].region] == value + 1) break;
    }
  }
  chart->reads_of[value].count = chart->reads.count - chart->reads_of[value].first;
  return berth_sort(state->arena, state->order.at, state->order.count);
}

/* A loop's condition hands its state on to the body without any step that could be given a copy. */
static bool can_leave(const charter *state, int32_t index, int32_t region) {
  const berth_program *program = state->program;
  const berth_value *value = &program->values.at[index];
  const berth_region *at = &program->regions.at[region];
  const int32_t *starts = &state->chart->liveness.starts[index];
  bool of_condition = value->step == at->parameter &&
                      berth_region_kind(program, region) == BERTH_STEP_LOOP &&
                      program->steps.at[at->caller].callees.first == region;
  return program->steps.at[value->step].region == region && !(value->roles & BERTH_ROLE_GIVEN) &&
         starts[0] < starts[1] && !of_condition && !is_in_flight(program, value->step) &&
         at->root != value->step && (region == 0 || !(value->roles & BERTH_ROLE_OUTPUT));
}

static void count_loose_visits(const charter *state, tier_track *track) {
  const berth_program *program = state->program;
  bool bound = false;
  BERTH_EACH_IN_BUCKET(tie, state->ties, track->value)
  bound |= program->ties.at[tie].kind != BERTH_TIE_PHI;
  BERTH_EACH(visit, track->visits) {
    int32_t step = state->chart->visits.at[visit].step;
    if (bound &&
        (state->binds[step] == track->value + 1 || program->regions.at[track->region].root == step))
      return;
    track->loose++;
  }
  track->evictable &= !bound;
}

static berth_status add_tracks(charter *state, int32_t index) {
  const berth_program *program = state->program;
  const berth_value *value = &program->values.at[index];
  tier_chart *chart = state->chart;
  mark_steps(state, index);
  BERTH_TRY(sight_uses(state, index));
  bool alone = berth_group_size(program, value->group) == 1;
  berth_range *tracks = &chart->tracks_of[index];
  tracks->first = chart->tracks.count;
  for (int32_t i = 0; i < state->order.count; i++) {
    sighting seen = state->sightings.at[state->order.at[i].item];
    const berth_step *step = &program->steps.at[seen.step];
    if (tracks->count == 0 || chart->tracks.at[chart->tracks.count - 1].region != step->region) {
      int32_t holder = is_in_flight(program, berth_caller_of(program, seen.step))
                           ? BERTH_NONE
                           : state->holder[step->region];
      bool evictable =
          tracks->count == 0 && holder != BERTH_NONE && can_leave(state, index, step->region);
      BERTH_PUSH(state->arena, chart->tracks,
                 (tier_track){index,
                              step->region,
                              holder,
                              {chart->visits.count, 0},
                              0,
                              evictable,
                              state->born_tied[index]});
      tracks->count++;
    }
    tier_track *track = &chart->tracks.at[chart->tracks.count - 1];
    if (track->visits.count == 0 || chart->visits.at[chart->visits.count - 1].step != seen.step) {
      bool after_holder = track->holder != BERTH_NONE && track->holder < seen.step;
      bool movable = after_holder && state->blocked[seen.step] != index + 1 &&
                     !step->asynchronous && step->kind != BERTH_STEP_FORWARD &&
                     (alone || !step->callees.count);
      /* A caller that the value comes out of has it as no operand. */
      BERTH_EACH(callee, step->callees) movable &= state->home[callee] != index + 1;
      BERTH_PUSH(state->arena, chart->visits,
                 (tier_visit){chart->tracks.count - 1, seen.step, {0, 0}, movable});
      track->visits.count++;
      track->evictable &= after_holder && !step->asynchronous;
    }
    berth_range *reads = &chart->visits.at[chart->visits.count - 1].reads;
    if (seen.read != BERTH_NONE && reads->count++ == 0) reads->first = seen.read;
  }
  BERTH_EACH(track, *tracks) count_loose_visits(state, &chart->tracks.at[track]);
  return BERTH_OK;
}

/* Tables, and the contexts and results of asynchronous work, stay where they are. */
static void find_candidates(tier_chart *chart) {
  const berth_program *program = chart->program;
  for (int32_t index = 0; index < program->groups.count; index++) {
    const berth_group *group = &program->groups.at[index];
    bool *can = &chart->can_live_fast[index];
    *can = group->space == 0 && group->size > 0 && group->size <= chart->goal->memory.capacity &&
           !(group->roles & (BERTH_ROLE_GIVEN | BERTH_ROLE_OUTPUT | BERTH_ROLE_TABLE));
    BERTH_EACH_IN_BUCKET(value, program->group_values, index) {
      *can &= !is_in_flight(program, program->values.at[value].step);
      BERTH_EACH_IN_BUCKET(use, program->value_uses, value) *can &=
          !program->steps.at[program->uses.at[use].step].asynchronous;
    }
    if (group->space == BERTH_FAST_SPACE &&
        (group->roles & (BERTH_ROLE_GIVEN | BERTH_ROLE_OUTPUT))) {
      chart->capacity -= berth_align_up(group->size, program->alignment);
    }
  }
}

/* A copy that starts just before a branch must not take the bytes that the choice is read from. */
static void hold_selectors(tier_chart *chart) {
  const berth_program *program = chart->program;
  for (int32_t index = 0; index < program->uses.count; index++) {
    const berth_use *use = &program->uses.at[index];
    if (!use->reads || !program->steps.at[use->step].callees.count) continue;
    int32_t tick = 2 * tier_entry(chart, use->step),
            span = berth_span_before(&chart->liveness, use->value, tick - 1);
    if (span != BERTH_NONE && chart->liveness.spans.at[span].upper == tick &&
        program->steps.at[use->step].kind == BERTH_STEP_BRANCH) {
      chart->liveness.spans.at[span].upper++;
    }
  }
}

berth_status berth_make_chart(const berth_program *program, const berth_tier_goal *goal,
                              berth_arena *arena, tier_chart *out) {
  *out = (tier_chart){.program = program,
                      .goal = goal,
                      .capacity = berth_min(goal->memory.capacity, BERTH_MAX_BYTES)};
  charter state = {.chart = out, .program = program, .arena = arena};
  int32_t values = program->values.count;
  BERTH_TRY(berth_workload_of(program, &goal->machine, false, arena, &out->workload));
  BERTH_TRY(berth_exact_liveness(program, &out->workload.timeline, arena, &out->liveness));
  hold_selectors(out);
  BERTH_TRY(berth_find_occupancy(program, &out->workload.timeline, &out->liveness, arena,
                                 &out->occupancy));
  BERTH_TRY(berth_bucket(arena, program->slots.at, sizeof(int32_t), program->slots.count, values,
                         &state.slots));
  BERTH_TRY(berth_bucket(arena, program->ties.count ? &program->ties.at->input : nullptr,
                         sizeof(berth_tie), program->ties.count, values, &state.ties));
  BERTH_ALLOC(arena, out->reads_of, values);
  BERTH_ALLOC(arena, out->tracks_of, values);
  BERTH_ALLOC(arena, out->can_live_fast, program->groups.count);
  BERTH_ALLOC(arena, state.slot_step, program->slots.count);
  BERTH_ALLOC(arena, state.holder, program->regions.count);
  BERTH_ALLOC(arena, state.home, program->regions.count);
  BERTH_ALLOC(arena, state.bundled, program->steps.count);
  BERTH_ALLOC(arena, state.blocked, program->steps.count);
  for (int32_t step = 0; step < program->steps.count; step++) {
    berth_range operands = program->steps.at[step].operands;
    BERTH_EACH(slot, program->steps.at[step].slots) state.slot_step[slot] = step;
    for (int32_t k = 1; k < operands.count && program->steps.at[step].kind == BERTH_STEP_FORWARD;
         k++)
      state.bundled[program->edges.at[operands.first + k]] = true;
  }
  BERTH_ALLOC(arena, state.binds, program->steps.count);
  BERTH_ALLOC(arena, state.born_tied, values);
  BERTH_ALLOC(arena, out->lives, out->liveness.spans.count);
  for (int32_t i = 0; i < program->ties.count; i++) {
    state.born_tied[program->ties.at[i].output] = true;
    state.born_tied[program->ties.at[i].input] |= program->ties.at[i].kind == BERTH_TIE_PHI;
  }
  for (int32_t i = 0; i < out->liveness.spans.count; i++)
    out->lives[i] = (berth_span){out->liveness.spans.at[i].lower / 2,
                                 (out->liveness.spans.at[i].upper + 1) / 2};
  find_candidates(out);
  for (int32_t value = 0; value < values; value++) {
    const berth_value *at = &program->values.at[value];
    if (could_move(out, at)) BERTH_TRY(add_tracks(&state, value));
  }
  return BERTH_OK;
}

/* The larger of two bounds. No step runs faster than with all that fits in fast memory. And the
 * slow memory must carry all that does not fit, the outputs, and each argument that is read. */
double berth_least_seconds(const tier_chart *chart) {
  const berth_program *program = chart->program;
  const berth_machine *machine = &chart->goal->machine;
  double steps = 0, slow_bytes = 0;
  for (int32_t time = 0; time < program->steps.count; time++) {
    const berth_step *step = &program->steps.at[chart->workload.timeline.step[time]];
    berth_demand demand = chart->workload.demands[time];
    double movable = 0;
    BERTH_EACH(at, step->uses) {
      const berth_value *value = &program->values.at[program->uses.at[at].value];
      if (could_move(chart, value)) movable += program->uses.at[at].bytes;
    }
    BERTH_EACH(slot, step->slots) {
      const berth_value *value = &program->values.at[program->slots.at[slot]];
      if (value->slot == slot && could_move(chart, value)) movable += value->written;
    }
    movable *= chart->workload.trips[step->region];
    demand =
        (berth_demand){demand.compute, demand.slow_bytes - movable, demand.fast_bytes + movable};
    double moved = berth_pace_of(machine, demand).elapsed,
           unmoved = chart->workload.paces[time].elapsed;
    steps += moved < unmoved ? moved : unmoved;
    slow_bytes += demand.slow_bytes;
  }
  for (int32_t index = 0;
       index < program->values.count && !chart->goal->memory.cross_program_prefetch; index++) {
    const berth_value *value = &program->values.at[index];
    double read = 0, size = (double)value->size;
    BERTH_EACH(at, chart->reads_of[index]) read += chart->reads.at[at].bytes;
    if (value->roles & BERTH_ROLE_GIVEN) slow_bytes += read < size ? read : size;
    if ((value->roles & BERTH_ROLE_OUTPUT) && could_move(chart, value) &&
        chart->workload.trips[program->steps.at[value->step].region] > 0) {
      slow_bytes += value->written;
    }
  }
  return steps > slow_bytes / machine->bandwidth ? steps : slow_bytes / machine->bandwidth;
}
