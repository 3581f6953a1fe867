#include "schedule/model.h"

#include "program/timeline.h"

/* The current value as one region sees it. */
typedef struct view {
  int32_t value;  /* 1 + the value that this is about. */
  int32_t writer; /* A node, or BERTH_NONE. */
  bool outside;   /* The value was made before the region began, and passed in. */
  bool lasting;
  int32_t buffer; /* BERTH_NONE until a node reads it. */
} view;

typedef struct found_read {
  berth_read read;
  int32_t node;
} found_read;

typedef struct modeller {
  const berth_program *program;
  berth_model_options options;
  berth_arena *arena;
  berth_model *model;
  berth_timeline timeline;
  berth_needs needs;
  view *views;           /* By region. */
  berth_indices viewers; /* The regions that see the current value. */
  int32_t *latest;       /* By node: 1 + the latest buffer that it reads. */
  int32_t *offered;      /* By step: 1 + the latest value that it may write over. */
  berth_buckets offers;  /* By value: the steps that may write over it. */
  BERTH_VECTOR(found_read) reads;
} modeller;

static int64_t size_of(const modeller *state, int32_t value) {
  const berth_group *group = &state->program->groups.at[state->program->values.at[value].group];
  bool small = group->size < state->options.least_host &&
               (state->options.optimistic || berth_is_host(group));
  if (small || (group->roles & (BERTH_ROLE_READ_ONLY | BERTH_ROLE_CONSTANT))) return 0;
  return berth_align_up(group->size, state->program->alignment);
}

static bool can_fold(const modeller *state, const berth_graph *graph, int32_t index,
                     int32_t *out_anchor) {
  const berth_step *step = &state->program->steps.at[index];
  bool is_given = step->kind == BERTH_STEP_PARAMETER || step->kind == BERTH_STEP_CONSTANT;
  if (!is_given && step->kind != BERTH_STEP_FORWARD) return false;
  int32_t first = state->program->slots.at[step->slots.first];
  if (!is_given && state->program->values.at[first].slot == step->slots.first &&
      size_of(state, first))
    return false;
  *out_anchor = BERTH_NONE;
  BERTH_EACH_IN_BUCKET(before, graph->before, index) {
    int32_t anchor = state->model->anchor[before];
    if (anchor == BERTH_NONE) continue;
    if (*out_anchor != BERTH_NONE && *out_anchor != anchor) return false;
    *out_anchor = anchor;
  }
  return true;
}

static berth_status add_nodes(modeller *state, const berth_graph *graph) {
  const berth_program *program = state->program;
  berth_model *model = state->model;
  berth_edges edges = {};
  BERTH_RESERVE(state->arena, edges, graph->before.starts[program->steps.count]);
  for (int32_t region = 0; region < program->regions.count; region++) {
    model->regions[region].nodes.first = model->node_count;
    BERTH_EACH(step, program->regions.at[region].steps) {
      if (can_fold(state, graph, step, &model->anchor[step])) continue;
      int32_t node = model->anchor[step] = model->node_count++;
      model->nodes[node] = (berth_node){
          .step = step, .overlap = program->steps.at[step].callees.count ? BERTH_MAX_BYTES : 0};
      BERTH_EACH_IN_BUCKET(before, graph->before, step) {
        int32_t from = model->anchor[before];
        if (from == BERTH_NONE || state->latest[from] == -1 - node) continue;
        state->latest[from] = -1 - node;
        edges.at[edges.count++] = (berth_edge){from, node};
      }
    }
    model->regions[region].nodes.count = model->node_count - model->regions[region].nodes.first;
  }
  BERTH_TRY(berth_graph_of(&edges, model->node_count, state->arena, &model->graph));
  berth_arena_free(state->arena, edges.at);
  return BERTH_OK;
}

static berth_status find_offers(modeller *state) {
  const berth_program *program = state->program;
  const berth_value *values = program->values.at;
  berth_edges offers = {};
  bool *takes_over;
  BERTH_ALLOC(state->arena, takes_over, program->values.count);
  BERTH_RESERVE(state->arena, offers, (int64_t)program->reuses.count + program->ties.count);
  for (int32_t i = 0; i < program->reuses.count; i++) {
    const berth_reuse *reuse = &program->reuses.at[i];
    if (reuse->output == BERTH_NONE) continue;
    if (values[reuse->input].group != values[reuse->output].group &&
        !berth_may_join(program, reuse))
      continue;
    int32_t step = values[reuse->output].step;
    offers.at[offers.count++] = (berth_edge){reuse->input, step};
    if (!takes_over[reuse->output] && size_of(state, reuse->input)) {
      state->model->nodes[state->model->anchor[step]].overlap += size_of(state, reuse->output);
      takes_over[reuse->output] = true;
    }
  }
  for (int32_t i = 0; i < program->ties.count; i++) {
    const berth_tie *tie = &program->ties.at[i];
    if (tie->kind == BERTH_TIE_LOOP_ENTRY)
      offers.at[offers.count++] = (berth_edge){tie->input, tie->step};
  }
  BERTH_TRY(berth_bucket(state->arena, &offers.at->from, sizeof(berth_edge), offers.count,
                         program->values.count, &state->offers));
  for (int32_t i = 0; i < offers.count; i++)
    state->offers.items[i] = offers.at[state->offers.items[i]].to;
  return BERTH_OK;
}

static berth_status open_view(modeller *state, int32_t region, view opened) {
  state->views[region] = opened;
  BERTH_PUSH(state->arena, state->viewers, region);
  return BERTH_OK;
}

static berth_status add_read(modeller *state, int32_t value, int32_t step, bool reusable) {
  berth_model *model = state->model;
  view *seen = &state->views[state->program->steps.at[step].region];
  int32_t node = model->anchor[step];
  if (node == BERTH_NONE || node == seen->writer) return BERTH_OK;
  if (seen->buffer == BERTH_NONE) {
    seen->buffer = model->writers.count;
    BERTH_PUSH(state->arena, model->writers, seen->writer);
  }
  if (state->latest[node] == seen->buffer + 1) return BERTH_OK;
  state->latest[node] = seen->buffer + 1;
  BERTH_PUSH(state->arena, state->reads,
             (found_read){{size_of(state, value), seen->buffer, reusable}, node});
  return BERTH_OK;
}

static int32_t time_of(const modeller *state, const berth_need *need) {
  return need->step == BERTH_NONE ? state->timeline.spans[need->region].upper - 1
                                  : state->timeline.time[need->step];
}

/* Whether a callee counts a value that it is passed, and frees it. If so its caller does not. */
static bool hands_over(const modeller *state, int32_t caller, int32_t last_need) {
  berth_step_kind kind = state->program->steps.at[caller].kind;
  if (kind == BERTH_STEP_LOOP || !state->program->steps.at[caller].callees.count) return false;
  return state->options.optimistic ||
         (kind != BERTH_STEP_ASYNC && last_need <= state->timeline.time[caller]);
}

/* A need is a read by each caller around it, out to the region that has the value's writer. */
static berth_status add_need(modeller *state, berth_need need, int32_t last_need) {
  const berth_program *program = state->program;
  for (;;) {
    view *seen = &state->views[need.region];
    int32_t caller = program->regions.at[need.region].caller;
    if (seen->value != need.value + 1)
      BERTH_TRY(open_view(state, need.region,
                          (view){need.value + 1, BERTH_NONE, true, false, BERTH_NONE}));
    bool counted =
        !seen->outside || (!state->options.optimistic && hands_over(state, caller, last_need));
    if (counted && need.step == BERTH_NONE) seen->lasting = true;
    if (counted && need.step != BERTH_NONE) {
      bool reusable =
          state->offered[need.step] == need.value + 1 || hands_over(state, need.step, last_need);
      BERTH_TRY(add_read(state, need.value, need.step, reusable));
    }
    if (!seen->outside) break;
    need = (berth_need){need.value, program->steps.at[caller].region, caller};
  }
  /* The callees that it comes out of must keep it to their ends. */
  for (int32_t i = 0; state->viewers.at[i] != need.region; i++)
    state->views[state->viewers.at[i]].lasting = true;
  return BERTH_OK;
}

static berth_status add_value(modeller *state, int32_t value) {
  const berth_program *program = state->program;
  berth_model *model = state->model;
  int32_t source = program->values.at[value].step, last_need = 0, first_read = state->reads.count;
  int64_t size = size_of(state, value);
  state->viewers.count = 0;
  for (int32_t step = source; step != BERTH_NONE; step = berth_caller_of(program, step)) {
    int32_t writer =
        program->steps.at[step].kind == BERTH_STEP_PARAMETER ? BERTH_NONE : model->anchor[step];
    BERTH_TRY(open_view(state, program->steps.at[step].region,
                        (view){value + 1, writer, false, false, BERTH_NONE}));
  }
  int32_t writer = state->views[program->steps.at[source].region].writer;
  if (writer != BERTH_NONE) model->nodes[writer].transient += size;
  BERTH_EACH_IN_BUCKET(step, state->offers, value) state->offered[step] = value + 1;
  BERTH_EACH_IN_BUCKET(need, state->needs.of_value, value)
  last_need = berth_max32(last_need, time_of(state, &state->needs.list.at[need]));
  BERTH_EACH_IN_BUCKET(need, state->needs.of_value, value)
  BERTH_TRY(add_need(state, state->needs.list.at[need], last_need));

  for (int32_t i = 0; i < state->viewers.count; i++) {
    const view *seen = &state->views[state->viewers.at[i]];
    if (!seen->lasting && seen->buffer == BERTH_NONE) continue;
    berth_model_region *region = &model->regions[state->viewers.at[i]];
    *(seen->writer == BERTH_NONE ? &region->base : &model->nodes[seen->writer].kept) += size;
    if (seen->lasting) region->final += size;
    if (seen->lasting)
      *(seen->writer == BERTH_NONE ? &region->lasting : &model->nodes[seen->writer].lasting) +=
          size;
  }
  for (int32_t i = first_read; i < state->reads.count; i++) {
    int32_t *node = &state->reads.at[i].node;
    if (state->views[program->steps.at[model->nodes[*node].step].region].lasting)
      *node = BERTH_NONE;
  }
  return BERTH_OK;
}

static berth_status index_reads(modeller *state) {
  berth_model *model = state->model;
  berth_buckets by_node;
  BERTH_RESERVE(state->arena, state->reads, 0);
  BERTH_TRY(berth_bucket(state->arena, &state->reads.at->node, sizeof(found_read),
                         state->reads.count, model->node_count, &by_node));
  int32_t count = by_node.starts[model->node_count];
  BERTH_ALLOC(state->arena, model->reads, count);
  for (int32_t i = 0; i < count; i++) model->reads[i] = state->reads.at[by_node.items[i]].read;
  for (int32_t node = 0; node < model->node_count; node++) {
    model->nodes[node].reads =
        (berth_range){by_node.starts[node], by_node.starts[node + 1] - by_node.starts[node]};
  }
  BERTH_TRY(berth_bucket(state->arena, &model->reads->buffer, sizeof(berth_read), count,
                         model->writers.count, &model->readers));
  for (int32_t i = 0; i < count; i++)
    model->readers.items[i] = state->reads.at[by_node.items[model->readers.items[i]]].node;
  berth_arena_free(state->arena, state->reads.at);
  return BERTH_OK;
}

berth_status berth_build_model(const berth_program *program, const berth_graph *graph,
                               berth_model_options options, berth_arena *arena, berth_model *out) {
  *out = (berth_model){.program = program};
  modeller state = {.program = program, .options = options, .arena = arena, .model = out};
  BERTH_ALLOC(arena, out->nodes, program->steps.count);
  BERTH_ALLOC(arena, out->anchor, program->steps.count);
  BERTH_ALLOC(arena, out->regions, program->regions.count);
  BERTH_ALLOC(arena, state.views, program->regions.count);
  BERTH_ALLOC(arena, state.latest, program->steps.count);
  BERTH_ALLOC(arena, state.offered, program->steps.count);
  BERTH_TRY(berth_flatten(program, nullptr, arena, &state.timeline));
  BERTH_TRY(berth_find_needs(program, arena, &state.needs));
  BERTH_TRY(add_nodes(&state, graph));
  BERTH_TRY(find_offers(&state));
  for (int32_t value = 0; value < program->values.count; value++) {
    if (size_of(&state, value)) BERTH_TRY(add_value(&state, value));
  }
  for (int32_t group = 0; group < program->groups.count; group++) {
    if (berth_is_host(&program->groups.at[group]))
      out->hosts +=
          size_of(&state, program->group_values.items[program->group_values.starts[group]]);
  }
  berth_needs_release(&state.needs, arena);
  return index_reads(&state);
}

void berth_charge_callees(berth_model *model, int32_t region, const int64_t *peaks) {
  BERTH_EACH(index, model->regions[region].nodes) {
    berth_node *node = &model->nodes[index];
    berth_range callees = model->program->steps.at[node->step].callees;
    if (callees.count) node->transient = node->kept;
    BERTH_EACH(callee, callees) node->transient = berth_max(node->transient, peaks[callee]);
  }
}

void berth_nodes_of(const berth_model *model, const int32_t *steps, int32_t *out_nodes) {
  for (int32_t at = 0, count = 0; at < model->program->steps.count; at++) {
    int32_t node = model->anchor[steps[at]];
    if (node != BERTH_NONE && model->nodes[node].step == steps[at]) out_nodes[count++] = node;
  }
}

berth_status berth_steps_of(const berth_model *model, const int32_t *nodes, berth_arena *scratch,
                            int32_t *out_steps) {
  const berth_program *program = model->program;
  berth_buckets folded;
  BERTH_TRY(berth_bucket(scratch, model->anchor, sizeof *model->anchor, program->steps.count,
                         model->node_count, &folded));
  for (int32_t region = 0; region < program->regions.count; region++) {
    BERTH_EACH(step, program->regions.at[region].steps) {
      if (model->anchor[step] == BERTH_NONE) *out_steps++ = step;
    }
    BERTH_EACH(at, model->regions[region].nodes) {
      BERTH_EACH_IN_BUCKET(step, folded, nodes[at]) *out_steps++ = step;
    }
  }
  berth_arena_free(scratch, folded.starts);
  berth_arena_free(scratch, folded.items);
  return BERTH_OK;
}
