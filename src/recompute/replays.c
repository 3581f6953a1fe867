#include "recompute/replays.h"

#include "program/timing.h"

/* A step that updates in place, or whose result is updated in place, loop state or an output, is
 * never repeated; nor is one with effects. */
static bool can_repeat(const replays *state, int32_t node) {
  const berth_program *program = state->model.program;
  const berth_step *step = &program->steps.at[state->model.nodes[node].step];
  bool can = step->repeatable &&
             (step->kind == BERTH_STEP_COMPUTE || step->kind == BERTH_STEP_COPY) &&
             !state->model.nodes[node].lasting &&
             state->outputs.starts[node] < state->outputs.starts[node + 1];
  BERTH_EACH(slot, step->slots) {
    const berth_value *value = &program->values.at[program->slots.at[slot]];
    can &= berth_group_size(program, value->group) == 1 && !(value->roles & BERTH_ROLE_OUTPUT);
  }
  return can;
}

/* An edge that carries no buffer must hold for every instance, and so ends at a node that has one.
 * So must the edge to a reader that also overwrites one of the node's operands. */
static berth_status add_guards(replays *state, const berth_graph *graph) {
  const berth_model *model = &state->model;
  const berth_program *program = model->program;
  for (int32_t node = 0; node < model->node_count; node++) {
    replay_node *own = &state->nodes[node];
    own->guards.first = state->guards.count;
    if (!own->repeatable) continue;
    uint64_t stamp = ++state->stamp;
    BERTH_EACH_IN_BUCKET(buffer, state->outputs, node) {
      BERTH_EACH_IN_BUCKET(reader, model->readers, buffer) state->node_mark[reader] = stamp;
    }
    BERTH_EACH_IN_BUCKET(next, model->graph.after, node) {
      int32_t step = model->nodes[next].step;
      bool only_reads = state->node_mark[next] == stamp && !program->steps.at[step].asynchronous;
      for (int32_t at = graph->before.starts[step] + program->steps.at[step].operands.count;
           only_reads && at < graph->before.starts[step + 1]; at++) {
        only_reads = model->anchor[graph->before.items[at]] != node;
      }
      if (only_reads) continue;
      state->nodes[next].repeatable = false;
      BERTH_PUSH(state->arena, state->guards, next);
    }
    own->guards.count = state->guards.count - own->guards.first;
  }
  return BERTH_OK;
}

berth_status berth_replays_init(replays *state, const berth_program *program,
                                const berth_recompute_goal *goal, berth_arena *arena) {
  *state = (replays){.arena = arena};
  berth_model *model = &state->model;
  berth_graph graph;
  berth_workload workload;
  BERTH_TRY(berth_safe_graph(program, arena, &graph));
  BERTH_TRY(berth_build_model(program, &graph, (berth_model_options){goal->least_host, false},
                              arena, model));
  BERTH_TRY(berth_workload_of(program, &goal->machine, true, arena, &workload));
  int32_t buffers = model->writers.count;
  BERTH_TRY(berth_bucket(arena, model->writers.at, sizeof(int32_t), buffers, model->node_count,
                         &state->outputs));
  BERTH_ALLOC(arena, state->nodes, model->node_count);
  BERTH_ALLOC(arena, state->node_mark, model->node_count);
  BERTH_ALLOC(arena, state->sizes, buffers);
  BERTH_ALLOC(arena, state->buffer_mark, buffers);
  BERTH_ALLOC(arena, state->newest_wait, buffers);
  BERTH_ALLOC(arena, state->touched, buffers);
  BERTH_ALLOC(arena, state->runs, program->regions.count);
  BERTH_ALLOC(arena, state->peaks, program->regions.count);
  for (int32_t node = 0; node < model->node_count; node++) {
    int32_t step = model->nodes[node].step;
    state->nodes[node] = (replay_node){
        workload.paces[workload.timeline.time[step]].elapsed, {0, 0}, can_repeat(state, node)};
    BERTH_EACH(at, model->nodes[node].reads)
    state->sizes[model->reads[at].buffer] = model->reads[at].size;
    BERTH_PUSH(arena, state->runs[program->steps.at[step].region].nodes, node);
  }
  BERTH_TRY(add_guards(state, &graph));
  BERTH_TRY(berth_refresh_replays(state));
  state->plain_seconds = state->seconds;
  return BERTH_OK;
}

/* Backwards, marking the buffers that a later instance reads. */
berth_status berth_try_replay(replays *state, int32_t region, bool *out_valid) {
  const berth_model *model = &state->model;
  replay_run *trial = &state->trial;
  int32_t count = state->proposal.count, kept = count;
  trial->nodes.count = trial->levels.count = 0;
  BERTH_RESERVE(state->arena, trial->nodes, count);
  BERTH_RESERVE(state->arena, trial->levels, count);
  uint64_t stamp = ++state->stamp, *marks = state->buffer_mark;
  int64_t live = model->regions[region].final, peak = model->regions[region].base;
  double seconds = 0;
  bool valid = true;
  for (int32_t at = count - 1; at >= 0; at--) {
    int32_t index = state->proposal.at[at];
    const berth_node *node = &model->nodes[index];
    const replay_node *own = &state->nodes[index];
    int64_t needed = 0, reusable = 0;
    BERTH_EACH_IN_BUCKET(buffer, state->outputs, index) {
      needed += marks[buffer] == stamp ? state->sizes[buffer] : 0;
      marks[buffer] = 0;
    }
    if (own->repeatable && !needed) continue;
    BERTH_EACH(guard, own->guards) valid &= state->node_mark[state->guards.at[guard]] == stamp;
    state->node_mark[index] = stamp;
    live -= needed + node->lasting;
    BERTH_EACH(i, node->reads) {
      const berth_read *read = &model->reads[i];
      int64_t dying = -(int64_t)(marks[read->buffer] != stamp) & read->size;
      marks[read->buffer] = stamp;
      live += dying;
      reusable += -(int64_t)read->reusable & dying;
    }
    trial->nodes.at[--kept] = index;
    trial->levels.at[kept] = live + node->transient - berth_min(reusable, node->overlap);
    peak = berth_max(peak, trial->levels.at[kept]);
    seconds += own->seconds;
  }
  trial->nodes.count = trial->levels.count = count - kept;
  memmove(trial->nodes.at, trial->nodes.at + kept, (size_t)(count - kept) * sizeof(int32_t));
  memmove(trial->levels.at, trial->levels.at + kept, (size_t)(count - kept) * sizeof(int64_t));
  trial->peak = peak;
  trial->seconds = seconds;
  state->work += 4 * (int64_t)count + 96;
  *out_valid = valid && live == model->regions[region].base;
  return BERTH_OK;
}

void berth_accept_replay(replays *state, int32_t region) {
  replay_run old = state->runs[region];
  state->runs[region] = state->trial;
  state->peaks[region] = state->trial.peak;
  state->seconds += state->trial.seconds - old.seconds;
  state->trial = old;
}

berth_status berth_propose_insertion(replays *state, int32_t region, int32_t at,
                                     const int32_t *added, int32_t count) {
  const berth_indices *nodes = &state->runs[region].nodes;
  state->proposal.count = 0;
  BERTH_RESERVE(state->arena, state->proposal, nodes->count + count);
  state->proposal.count = nodes->count + count;
  if (nodes->count == 0) return BERTH_OK;
  memcpy(state->proposal.at, nodes->at, (size_t)at * sizeof(int32_t));
  for (int32_t i = 0; i < count; i++) state->proposal.at[at + i] = added[i];
  memcpy(state->proposal.at + at + count, nodes->at + at,
         (size_t)(nodes->count - at) * sizeof(int32_t));
  return BERTH_OK;
}

berth_status berth_refresh_replays(replays *state) {
  double seconds = 0;
  for (int32_t region = state->model.program->regions.count - 1; region >= 0; region--) {
    bool valid;
    berth_charge_callees(&state->model, region, state->peaks);
    BERTH_TRY(berth_propose_insertion(state, region, 0, nullptr, 0));
    BERTH_TRY(berth_try_replay(state, region, &valid));
    berth_accept_replay(state, region);
    seconds += state->runs[region].seconds;
  }
  state->seconds = seconds;
  return BERTH_OK;
}

void berth_callee_contexts(const replays *state, int32_t region, int64_t *contexts) {
  const replay_run *run = &state->runs[region];
  for (int32_t at = 0; at < run->nodes.count; at++) {
    const berth_node *node = &state->model.nodes[run->nodes.at[at]];
    BERTH_EACH(callee, state->model.program->steps.at[node->step].callees)
    contexts[callee] = contexts[region] + run->levels.at[at] - node->transient;
  }
}

void berth_replay_contexts(const replays *state, int64_t *out) {
  out[0] = 0;
  for (int32_t region = 0; region < state->model.program->regions.count; region++)
    berth_callee_contexts(state, region, out);
}

berth_status berth_find_waits(replays *state, int32_t region) {
  const berth_model *model = &state->model;
  const berth_indices *nodes = &state->runs[region].nodes;
  state->waits.count = 0;
  BERTH_EACH(node, model->regions[region].nodes) {
    BERTH_EACH(i, model->nodes[node].reads)
    state->newest_wait[model->reads[i].buffer] = state->touched[model->reads[i].buffer] =
        BERTH_NONE;
  }
  for (int32_t at = 0; at < nodes->count; at++) {
    BERTH_EACH(i, model->nodes[nodes->at[at]].reads) {
      int32_t buffer = model->reads[i].buffer;
      BERTH_PUSH(state->arena, state->waits,
                 (replay_wait){buffer, state->touched[buffer], at, state->newest_wait[buffer]});
      state->newest_wait[buffer] = state->waits.count - 1;
      state->touched[buffer] = at;
    }
    BERTH_EACH_IN_BUCKET(buffer, state->outputs, nodes->at[at]) state->touched[buffer] = at;
  }
  state->work += 6 * (int64_t)nodes->count;
  return BERTH_OK;
}

bool berth_is_waiting(const replays *state, int32_t buffer, int32_t at) {
  for (int32_t i = state->newest_wait[buffer]; i != BERTH_NONE && state->waits.at[i].to >= at;
       i = state->waits.at[i].older) {
    if (state->waits.at[i].from < at) return true;
  }
  return false;
}

berth_status berth_save_replays(const replays *state, berth_indices *out) {
  out->count = 0;
  for (int32_t region = 0; region < state->model.program->regions.count; region++) {
    const berth_indices *nodes = &state->runs[region].nodes;
    for (int32_t at = 0; at <= nodes->count; at++)
      BERTH_PUSH(state->arena, *out, at < nodes->count ? nodes->at[at] : BERTH_NONE);
  }
  return BERTH_OK;
}

berth_status berth_load_replays(replays *state, const berth_indices *saved) {
  for (int32_t region = 0, at = 0; at < saved->count; region++, at++) {
    berth_indices *nodes = &state->runs[region].nodes;
    for (nodes->count = 0; saved->at[at] != BERTH_NONE; at++)
      BERTH_PUSH(state->arena, *nodes, saved->at[at]);
  }
  return berth_refresh_replays(state);
}
