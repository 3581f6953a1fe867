#include "hlo/forwarding.h"

#include "hlo/in_place.h"
#include "hlo/scan.h"

/* The ordinal of element k of the subshape at `ordinal`, or BERTH_NONE. */
static int32_t element_of(const berth_module *module, int32_t shape, int32_t ordinal, int32_t k) {
  if (ordinal == BERTH_NONE || k < 0 || k >= hlo_arity(module, shape + ordinal)) return BERTH_NONE;
  return ordinal + hlo_element(module, shape + ordinal, k);
}

/* A start's result begins with its operands: in a tuple of their own, unless `bare`. */
static bool route_into_start(const berth_module *module, const hlo_instruction *start, int32_t k,
                             bool bare, hlo_route *out) {
  int32_t first = element_of(module, start->shape, 0, 0);
  *out = (hlo_route){bare ? first : element_of(module, start->shape, first, k),
                     hlo_operand(module, start, k), 0, true};
  return true;
}

static bool route_of_async_start(const berth_module *module, const hlo_instruction *start,
                                 int32_t k, hlo_route *out) {
  if (k < start->operand_count) return route_into_start(module, start, k, false, out);
  if (k > start->operand_count || !hlo_is_control_flow(start)) return false;
  *out = (hlo_route){element_of(module, start->shape, 0, 1), hlo_body(module, start, 0)->root, 0,
                     true};
  return true;
}

bool berth_hlo_route(const berth_module *module, const hlo_instruction *instruction, int32_t k,
                     hlo_route *out) {
  int32_t shape = instruction->shape, count = instruction->operand_count;
  int32_t first = count ? hlo_operand(module, instruction, 0) : BERTH_NONE;
  int32_t given = count ? hlo_at(module, first)->shape : shape;
  *out = (hlo_route){0, first, 0, false};
  switch (instruction->kind) {
    case HLO_TUPLE:
      if (k >= count) return false;
      *out = (hlo_route){element_of(module, shape, 0, k), hlo_operand(module, instruction, k), 0,
                         false};
      return true;
    case HLO_GET_ELEMENT:
      out->input = element_of(module, given, 0, instruction->number);
      return k == 0;
    case HLO_BITCAST:
    case HLO_DOMAIN:
    case HLO_BARRIER:
    case HLO_ALL_REDUCE_DONE:
      return k == 0;
    case HLO_COPY:
      *out = (hlo_route){element_of(module, shape, 0, k), first, element_of(module, given, 0, k),
                         false};
      return k < hlo_arity(module, shape);
    case HLO_CALL:
      out->source = hlo_body(module, instruction, 0)->root;
      return k == 0;
    case HLO_SEND:
      out->output = element_of(module, shape, 0, 0);
      return k == 0;
    case HLO_RECV_DONE:
      *out = (hlo_route){element_of(module, shape, 0, 0), first, element_of(module, given, 0, 0),
                         false};
      return k == 0;
    case HLO_COPY_START: /* Until 2020 its result had no place for the source. */
      out->output = element_of(module, shape, 0, 1);
      return k == 0 && hlo_arity(module, shape) != 2;
    case HLO_COPY_DONE:
      out->input = element_of(module, given, 0, 0);
      return k == 0;
    case HLO_ASYNC_START:
      return route_of_async_start(module, instruction, k, out);
    case HLO_ASYNC_UPDATE:
      *out = (hlo_route){element_of(module, shape, 0, k), first, element_of(module, given, 0, k),
                         true};
      return k < 2;
    case HLO_GATHER_START:
      return k < count && route_into_start(module, instruction, k, count == 1, out);
    case HLO_PERMUTE_START: {
      bool bare = count == 1 || berth_hlo_permutes_in_place(module, instruction);
      return k < (bare ? 1 : count) && route_into_start(module, instruction, k, bare, out);
    }
    case HLO_ASYNC_DONE:
    case HLO_COLLECTIVE_DONE:
      *out = (hlo_route){0, first, element_of(module, given, 0, 1), true};
      return k == 0;
    default:
      return false;
  }
}

bool berth_hlo_preloads(const berth_module *module, const hlo_instruction *instruction) {
  berth_string attributes = hlo_text(module, instruction->attributes);
  return instruction->kind == HLO_COPY_START &&
         berth_hlo_attribute(attributes, "cross_program_prefetch_index").data;
}

bool berth_hlo_is_paired(const hlo_instruction *instruction, hlo_phase phase) {
  hlo_async rule = berth_hlo_async[instruction->kind];
  return rule.paired && rule.phase == phase;
}

int32_t berth_hlo_start_of(const berth_module *module, const hlo_instruction *done) {
  if (!berth_hlo_is_paired(done, HLO_FINISHES)) return BERTH_NONE;
  int32_t start = hlo_operand(module, done, 0);
  while (hlo_at(module, start)->kind == HLO_ASYNC_UPDATE)
    start = hlo_operand(module, hlo_at(module, start), 0);
  return berth_hlo_is_paired(hlo_at(module, start), HLO_STARTS) ? start : BERTH_NONE;
}

berth_range berth_hlo_arriving(const berth_module *module, const hlo_instruction *start) {
  hlo_arrival arrival = berth_hlo_async[start->kind].arrival;
  if (arrival == HLO_NOWHERE) return (berth_range){0, 0};
  int32_t first =
      arrival == HLO_IN_WHOLE ? 0 : element_of(module, start->shape, 0, arrival == HLO_IN_SECOND);
  return (berth_range){first,
                       first == BERTH_NONE ? 0 : hlo_node_count(module, start->shape + first)};
}

bool berth_hlo_in_flight(const berth_module *module, int32_t *instruction, int32_t *ordinal) {
  berth_hlo_trace(module, BERTH_TARGET_CPU, instruction, ordinal);
  hlo_phase phase = berth_hlo_async[hlo_at(module, *instruction)->kind].phase;
  return phase == HLO_STARTS || phase == HLO_CONTINUES;
}
