#include "schedule/classic.h"

#include <stdlib.h>

static bool is_given(const berth_step *step) {
  return step->kind == BERTH_STEP_PARAMETER || step->kind == BERTH_STEP_CONSTANT;
}

int64_t berth_defined_bytes(const berth_program *program, int32_t index) {
  const berth_step *step = &program->steps.at[index];
  int64_t bytes = 0;
  BERTH_EACH(slot, step->slots) {
    const berth_value *value = &program->values.at[program->slots.at[slot]];
    /* To XLA's schedulers, a caller defines all of its result. */
    if ((value->slot == slot || step->callees.count) && !is_given(step))
      bytes = berth_min(bytes + value->size, BERTH_MAX_BYTES);
  }
  return bytes;
}

berth_status berth_count_users(const berth_program *program, berth_arena *arena, int32_t **out) {
  int32_t *latest;
  BERTH_ALLOC(arena, *out, program->steps.count);
  BERTH_ALLOC(arena, latest, program->steps.count);
  for (int32_t step = 0; step < program->steps.count; step++) {
    BERTH_EACH(edge, program->steps.at[step].operands) {
      int32_t operand = program->edges.at[edge];
      (*out)[operand] += latest[operand] != step + 1;
      latest[operand] = step + 1;
    }
  }
  berth_arena_free(arena, latest);
  return BERTH_OK;
}

static berth_status breadth_first(const berth_program *program, const berth_graph *graph,
                                  berth_arena *scratch, int32_t *order) {
  int32_t *waiting, end = 0;
  BERTH_ALLOC(scratch, waiting, program->steps.count);
  for (int32_t region = 0; region < program->regions.count; region++) {
    BERTH_EACH(step, program->regions.at[region].steps) {
      waiting[step] = graph->before.starts[step + 1] - graph->before.starts[step];
      if (!waiting[step]) order[end++] = step;
    }
    BERTH_EACH(at, program->regions.at[region].steps) {
      BERTH_EACH_IN_BUCKET(next, graph->after, order[at]) {
        if (--waiting[next] == 0) order[end++] = next;
      }
    }
  }
  return BERTH_OK;
}

/* How early the DFS scheduler visits a step among its user's operands. */
typedef struct urgency {
  int64_t fan_out, weight;
  berth_string name;
  int32_t step;
} urgency;

static int compare_urgency(const void *left, const void *right) {
  const urgency *a = left, *b = right;
  if (a->fan_out != b->fan_out) return a->fan_out > b->fan_out ? -1 : 1;
  if (a->weight != b->weight) return a->weight > b->weight ? -1 : 1;
  int order = memcmp(a->name.data, b->name.data, (size_t)berth_min32(a->name.size, b->name.size));
  return order ? order : (a->name.size > b->name.size) - (a->name.size < b->name.size);
}

static berth_status find_urgencies(const berth_program *program, berth_arena *scratch,
                                   int32_t *order, urgency *all) {
  int32_t *users, *latest;
  BERTH_TRY(berth_count_users(program, scratch, &users));
  BERTH_ALLOC(scratch, latest, program->steps.count);
  BERTH_TRY(berth_post_order(program, nullptr, scratch, order));
  for (int32_t region = 0; region < program->regions.count; region++) {
    berth_range steps = program->regions.at[region].steps;
    int64_t defined = 0;
    BERTH_EACH(at, steps) {
      const berth_step *step = &program->steps.at[order[at]];
      urgency *own = &all[order[at]];
      *own = (urgency){.name = step->name, .step = order[at]};
      if (is_given(step)) continue;
      own->fan_out = berth_max32(users[order[at]] - 1, 0);
      own->weight = berth_defined_bytes(program, order[at]);
      defined = berth_min(defined + own->weight, BERTH_MAX_BYTES);
      BERTH_EACH(edge, step->operands) {
        int32_t operand = program->edges.at[edge];
        if (latest[operand] == at + 1) continue;
        latest[operand] = at + 1;
        own->fan_out = berth_min(own->fan_out + all[operand].fan_out, steps.count);
        own->weight = berth_min(own->weight + all[operand].weight, defined);
      }
    }
  }
  return BERTH_OK;
}

/* A post-order of the graph. What safety adds is visited last, so that it changes XLA's order only
 * where that would be unsafe. */
static berth_status depth_first(const berth_program *program, const berth_graph *graph, bool sorted,
                                berth_arena *scratch, int32_t *order) {
  int32_t count = program->steps.count, edge_count = graph->before.starts[count];
  berth_buckets visits = {.starts = graph->before.starts};
  urgency *all = nullptr;
  BERTH_VECTOR(urgency) some = {};
  BERTH_ALLOC(scratch, visits.items, edge_count);
  memcpy(visits.items, graph->before.items, (size_t)edge_count * sizeof *visits.items);
  if (sorted) {
    BERTH_ALLOC(scratch, all, count);
    BERTH_TRY(find_urgencies(program, scratch, order, all));
  }
  for (int32_t step = 0; step < count; step++) {
    int32_t *own = visits.items + visits.starts[step],
            fixed = berth_predecessors(&program->steps.at[step]).count;
    for (int32_t k = 0; k < fixed; k++) own[k] = berth_visited_predecessor(program, step, k);
    if (!sorted || fixed < 2) continue;
    BERTH_RESERVE(scratch, some, fixed);
    for (int32_t k = 0; k < fixed; k++) some.at[k] = all[own[k]];
    qsort(some.at, (size_t)fixed, sizeof(urgency), compare_urgency);
    for (int32_t k = 0; k < fixed; k++) own[k] = some.at[k].step;
  }
  return berth_post_order(program, &visits, scratch, order);
}

berth_status berth_classic_order(const berth_program *program, const berth_graph *graph,
                                 berth_schedule which, berth_arena *scratch, int32_t *order) {
  switch (which) {
    case BERTH_SCHEDULE_LIST:
      return berth_list_order(program, graph, scratch, order);
    case BERTH_SCHEDULE_DFS:
    case BERTH_SCHEDULE_POST_ORDER:
      return depth_first(program, graph, which == BERTH_SCHEDULE_DFS, scratch, order);
    case BERTH_SCHEDULE_BFS:
      return breadth_first(program, graph, scratch, order);
    default:
      for (int32_t step = 0; step < program->steps.count; step++) order[step] = step;
      return BERTH_OK;
  }
}
