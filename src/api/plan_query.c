/* Reading a finished plan, and writing it out. */
#include "api/plan.h"
#include "hlo/print.h"
#include "hlo/scan.h"
#include "report/summary.h"

berth_summary berth_plan_summary(const berth_plan *plan) { return berth_summarise(&plan->planned); }

berth_allocation berth_plan_allocation(const berth_plan *plan, int32_t allocation) {
  return plan->planned.placement.allocations.at[allocation];
}

berth_region_info berth_plan_region(const berth_plan *plan, int32_t region) {
  const berth_region *at = &plan->planned.program.regions.at[region];
  return (berth_region_info){at->name.data, at->name.size, at->steps.first, at->steps.count,
                             at->root};
}

berth_step_info berth_plan_step(const berth_plan *plan, int32_t step) {
  const berth_planned *planned = &plan->planned;
  const berth_step *at = &planned->program.steps.at[step];
  int32_t instruction = planned->numbering.instructions.at[step];
  berth_string opcode =
      hlo_word(hlo_text(&planned->module, hlo_at(&planned->module, instruction)->opcode).data);
  int32_t inserted = plan->insertions ? plan->insertions[step] : 0;
  berth_string original =
      inserted < 0 ? hlo_name(&planned->module, planned->clones.at[-inserted - 1].original)
                   : (berth_string){nullptr, 0};
  return (berth_step_info){
      .name = at->name.data,
      .name_size = at->name.size,
      .opcode = opcode.data,
      .opcode_size = opcode.size,
      .operand_count = at->operands.count,
      .place_count = at->slots.count,
      .first_callee = at->callees.first,
      .callee_count = at->callees.count,
      .reason = inserted > 0 ? planned->copies.at[inserted - 1].reason : nullptr,
      .original = original.data,
      .original_size = original.size};
}

berth_place berth_plan_place(const berth_plan *plan, int32_t step, int32_t index) {
  return berth_place_of(&plan->planned, plan->planned.program.steps.at[step].slots.first + index);
}

int32_t berth_plan_operand(const berth_plan *plan, int32_t step, int32_t operand) {
  const berth_program *program = &plan->planned.program;
  return program->edges.at[program->steps.at[step].operands.first + operand];
}

int32_t berth_plan_step_of(const berth_plan *plan, berth_ref value) {
  const berth_planned *planned = &plan->planned;
  if (value < 1 || value > planned->module.instructions.count) return BERTH_NONE;
  int32_t step = planned->numbering.step[value - 1];
  return planned->numbering.instructions.at[step] == value - 1 ? step : BERTH_NONE;
}

static berth_status write_format(const berth_planned *plan, berth_format format,
                                 berth_arena *scratch, berth_writer *writer, berth_error *error) {
  switch (format) {
    case BERTH_FORMAT_SUMMARY:
      return berth_write_summary(plan, scratch, writer);
    case BERTH_FORMAT_JSON:
      berth_write_plan_json(plan, writer);
      return BERTH_OK;
    case BERTH_FORMAT_HLO:
      return berth_hlo_print(&plan->module, scratch, writer, error);
    case BERTH_FORMAT_BUFFER_INFO:
      return berth_write_buffer_info(plan, scratch, writer);
    case BERTH_FORMAT_TRACE:
      return berth_write_trace(plan, scratch, writer);
    case BERTH_FORMAT_INTERVALS:
      return berth_write_temp_intervals(plan, scratch, writer);
    default:
      return berth_fail(error, BERTH_INVALID_INPUT, "the format is not a berth_format");
  }
}

berth_status berth_plan_write(const berth_plan *plan, berth_format format, berth_sink sink,
                              berth_error *error) {
  if (format == BERTH_FORMAT_HTML) return berth_plan_write_html(plan, sink, error);
  berth_arena scratch = berth_arena_make(&plan->arena.allocator);
  berth_writer writer;
  berth_writer_init(&writer, sink);
  berth_status status = write_format(&plan->planned, format, &scratch, &writer, error);
  berth_arena_release(&scratch);
  return berth_finish(status == BERTH_OK ? berth_writer_flush(&writer) : status, error);
}
