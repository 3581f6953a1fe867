#include "hlo/calls.h"

/* Recursion is as deep as calls nest, which the parser limits. */
static void visit(const berth_module *module, int32_t index, hlo_context context,
                  hlo_call_graph *graph) {
  bool first = !graph->contexts[index];
  graph->contexts[index] |= (uint8_t)context;
  const hlo_computation *computation = &module->computations.at[index];
  for (int32_t i = 0; computation->depth > 1 && i < computation->order.count; i++) {
    const hlo_instruction *instruction =
        hlo_at(module, module->lists.at[computation->order.first + i]);
    if (!instruction->callee_count) continue;
    hlo_context inner = instruction->wrapped == HLO_FUSION                           ? HLO_FUSED
                        : context == HLO_PLANNED && hlo_is_control_flow(instruction) ? HLO_PLANNED
                                                                                     : HLO_EMBEDDED;
    for (int32_t k = 0; k < instruction->callee_count; k++) {
      int32_t callee = hlo_callee(module, instruction, k);
      if (!(graph->contexts[callee] & inner)) visit(module, callee, inner, graph);
    }
  }
  if (first) graph->order.at[graph->order.count++] = index;
}

berth_status berth_hlo_call_graph(const berth_module *module, berth_arena *arena,
                                  hlo_call_graph *out) {
  *out = (hlo_call_graph){};
  BERTH_ALLOC(arena, out->contexts, module->computations.count);
  BERTH_RESERVE(arena, out->order, module->computations.count);
  visit(module, module->entry, HLO_PLANNED, out);
  return BERTH_OK;
}

static berth_status refuse_slots(const berth_module *module, int32_t instruction, const char *where,
                                 berth_error *error) {
  return hlo_fail(module, instruction, error, BERTH_INVALID_INPUT,
                  "the %s hold more than the limit of %d arrays and tuples", where, HLO_MAX_SLOTS);
}

typedef struct census {
  int64_t *copies; /* By computation: how many cloning will make of it. */
  int64_t results, operands;
} census;

static berth_status count_instruction(const berth_module *module, int32_t index, int64_t copies,
                                      census *counts, berth_error *error) {
  const hlo_instruction *instruction = hlo_at(module, index);
  /* A control edge costs as much as an operand that is an array. */
  int64_t seen = instruction->control_count, times = berth_max(copies, 1);
  for (int32_t k = 0; k < instruction->operand_count; k++)
    seen += instruction->kind == HLO_GET_ELEMENT && k == 0
                ? 0
                : hlo_node_count(module, hlo_operand_shape(module, instruction, k));
  counts->results += times * hlo_node_count(module, instruction->shape);
  counts->operands += times * berth_min(seen, INT32_MAX);
  if (counts->results > HLO_MAX_SLOTS) return refuse_slots(module, index, "results", error);
  if (counts->operands > HLO_MAX_SLOTS) return refuse_slots(module, index, "operands", error);
  for (int32_t k = 0; k < instruction->callee_count && hlo_is_control_flow(instruction); k++)
    counts->copies[hlo_callee(module, instruction, k)] += copies;
  return BERTH_OK;
}

berth_status berth_hlo_check_growth(const berth_module *module, const hlo_call_graph *graph,
                                    berth_arena *scratch, int64_t *out_added, berth_error *error) {
  census counts = {};
  BERTH_ALLOC(scratch, counts.copies, module->computations.count);
  counts.copies[module->entry] = 1;
  *out_added = 0;
  for (int32_t i = graph->order.count - 1; i >= 0; i--) {
    int32_t index = graph->order.at[i];
    const hlo_computation *computation = &module->computations.at[index];
    int64_t copies = berth_min(counts.copies[index], INT32_MAX);
    *out_added += (copies - (graph->contexts[index] == HLO_PLANNED)) * computation->order.count;
    if (*out_added > HLO_MAX_CLONED) {
      berth_describe(error,
                     "giving each caller its own copy of '%.*s' would add more than the limit of "
                     "%d instructions",
                     BERTH_SHOW(hlo_text(module, computation->name)), HLO_MAX_CLONED);
      berth_hlo_locate(module, computation->name, error);
      return BERTH_INVALID_INPUT;
    }
    BERTH_EACH(at, computation->order)
    BERTH_TRY(count_instruction(module, module->lists.at[at], copies, &counts, error));
  }
  return BERTH_OK;
}

berth_status berth_hlo_cloner_init(hlo_cloner *state, berth_module *module, berth_arena *scratch,
                                   berth_error *error) {
  *state = (hlo_cloner){.module = module, .scratch = scratch, .error = error};
  BERTH_ALLOC(scratch, state->twin, module->instructions.count);
  return berth_hlo_collect_names(module, false, scratch, &state->names);
}

berth_status berth_hlo_clone_computation(hlo_cloner *state, int32_t index, int32_t *out) {
  berth_module *module = state->module;
  hlo_computation original = module->computations.at[index];
  state->order.count = 0;
  BERTH_EACH(at, original.order) {
    int32_t source = module->lists.at[at];
    hlo_instruction made = *hlo_at(module, source);
    int32_t callees_end = made.operand_count + made.callee_count;
    state->links.count = 0;
    for (int32_t k = 0; k < callees_end + made.control_count; k++) {
      int32_t link = module->links.at[made.links + k];
      bool is_callee = k >= made.operand_count && k < callees_end;
      BERTH_PUSH(state->scratch, state->links, is_callee ? link : state->twin[link]);
    }
    BERTH_TRY(berth_hlo_add_instruction(module, made, state->links.at, &state->twin[source]));
    BERTH_PUSH(state->scratch, state->order, state->twin[source]);
  }
  hlo_span name;
  BERTH_TRY(berth_hlo_add_fresh_name(module, &state->names, hlo_text(module, original.name),
                                     &state->serial, &name));
  BERTH_TRY(berth_hlo_add_computation(module, name, state->order.at, state->order.count,
                                      state->twin[original.root], out, state->error));
  module->computations.at[*out].attributes = original.attributes;
  return BERTH_OK;
}

/* Gives the instructions of one planned computation callees of their own. `origin` names the
 * computation of the input that each computation stands for; only those are ever cloned, so that
 * `twin` need not grow. */
static berth_status claim_callees(hlo_cloner *state, int32_t index, uint8_t *contexts,
                                  berth_indices *origin, berth_indices *queue) {
  berth_module *module = state->module;
  BERTH_EACH(at, module->computations.at[index].order) {
    hlo_instruction instruction = *hlo_at(module, module->lists.at[at]);
    for (int32_t k = 0; k < instruction.callee_count && hlo_is_control_flow(&instruction); k++) {
      int32_t source = origin->at[hlo_callee(module, &instruction, k)], callee = source;
      if (contexts[source] != HLO_PLANNED) {
        BERTH_TRY(berth_hlo_clone_computation(state, source, &callee));
        BERTH_PUSH(state->scratch, *origin, source);
      }
      contexts[source] = 0;
      module->links.at[instruction.links + instruction.operand_count + k] = callee;
      BERTH_PUSH(state->scratch, *queue, callee);
    }
  }
  return BERTH_OK;
}

berth_status berth_hlo_flatten(berth_module *module, berth_arena *scratch, berth_error *error) {
  hlo_call_graph graph;
  int64_t added;
  BERTH_TRY(berth_hlo_call_graph(module, scratch, &graph));
  BERTH_TRY(berth_hlo_check_growth(module, &graph, scratch, &added, error));
  if (!added) return BERTH_OK;

  BERTH_TRY(berth_hlo_own(module));
  hlo_cloner state;
  BERTH_TRY(berth_hlo_cloner_init(&state, module, scratch, error));
  berth_indices origin = {}, queue = {};
  for (int32_t index = 0; index < module->computations.count; index++)
    BERTH_PUSH(scratch, origin, index);
  BERTH_PUSH(scratch, queue, module->entry);
  for (int32_t next = 0; next < queue.count; next++) {
    BERTH_TRY(claim_callees(&state, queue.at[next], graph.contexts, &origin, &queue));
  }
  return BERTH_OK;
}

berth_status berth_hlo_number(const berth_module *module, berth_arena *arena, hlo_numbering *out,
                              berth_error *error) {
  *out = (hlo_numbering){};
  BERTH_ALLOC(arena, out->region, module->computations.count);
  BERTH_ALLOC(arena, out->first_step, module->computations.count + 1);
  BERTH_ALLOC(arena, out->step, module->instructions.count);
  for (int32_t index = 0; index < module->computations.count; index++)
    out->region[index] = BERTH_NONE;
  BERTH_PUSH(arena, out->computations, module->entry);
  for (int32_t region = 0; region < out->computations.count; region++) {
    out->region[out->computations.at[region]] = region;
    BERTH_EACH(at, module->computations.at[out->computations.at[region]].order) {
      int32_t index = module->lists.at[at];
      const hlo_instruction *instruction = hlo_at(module, index);
      out->step[index] = out->instructions.count;
      BERTH_PUSH(arena, out->instructions, index);
      for (int32_t k = 0; k < instruction->callee_count && hlo_is_control_flow(instruction); k++) {
        BERTH_PUSH(arena, out->computations, hlo_callee(module, instruction, k));
      }
    }
    out->first_step[region + 1] = out->instructions.count;
  }
  BERTH_ALLOC(arena, out->first_slot, out->instructions.count + 1);
  for (int32_t step = 0; step < out->instructions.count; step++) {
    int32_t count = hlo_node_count(module, hlo_at(module, out->instructions.at[step])->shape);
    /* Edits can add to what was counted. */
    if (count > HLO_MAX_SLOTS - out->first_slot[step])
      return refuse_slots(module, out->instructions.at[step], "results", error);
    out->first_slot[step + 1] = out->first_slot[step] + count;
  }
  return BERTH_OK;
}
