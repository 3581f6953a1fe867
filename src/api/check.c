/* Verifying a plan that was made elsewhere. */
#include "api/plan.h"
#include "formats/claims.h"
#include "formats/foreign.h"
#include "hlo/in_place.h"
#include "hlo/validate.h"

static berth_status read_claim(const berth_claim_reader *reader, berth_claim *out) {
  int32_t slot_count = reader->numbering->first_slot[reader->numbering->instructions.count];
  BERTH_ALLOC(reader->arena, out->places, slot_count);
  for (int32_t slot = 0; slot < slot_count; slot++) out->places[slot].allocation = BERTH_NONE;
  char first = reader->text.data[strspn(reader->text.data, " \t\r\n")];
  berth_status status =
      first == '{' ? berth_read_plan_json(reader, out) : berth_read_xla_assignment(reader, out);
  return berth_name_foreign(status, BERTH_WANT_PLAN, reader->text.data, (size_t)reader->text.size,
                            reader->error);
}

/* No plan is valid for a fusion that overwrites what it has yet to read. */
static berth_status check_fusions(const berth_module *module, const hlo_numbering *numbering,
                                  berth_target target, berth_arena *scratch, berth_error *error) {
  uint8_t *marks;
  BERTH_ALLOC(scratch, marks, module->instructions.count);
  for (int32_t step = 0; step < numbering->instructions.count; step++) {
    int32_t index = numbering->instructions.at[step];
    const hlo_instruction *fusion = hlo_at(module, index);
    if (fusion->wrapped != HLO_FUSION) continue;
    for (int32_t ordinal = 0; ordinal < hlo_node_count(module, fusion->shape); ordinal++) {
      hlo_alias pair;
      if (berth_hlo_in_place(module, target, fusion, ordinal, &pair))
        BERTH_TRY(berth_hlo_check_in_place(module, target, index, ordinal, marks, error));
    }
  }
  return BERTH_OK;
}

static berth_status check(berth_module *module, berth_string text, berth_check_options options,
                          berth_check_result *out, berth_error *error) {
  berth_arena *scratch = &module->arena;
  hlo_numbering numbering;
  berth_claim claim = {};
  BERTH_TRY(berth_check_target(options.target, options.alignment, error));
  BERTH_TRY(berth_hlo_flatten(module, scratch, error));
  BERTH_TRY(berth_hlo_number(module, scratch, &numbering, error));
  int32_t mark = berth_mark_size(text.data, (size_t)text.size);
  text = (berth_string){text.data + mark, text.size - mark};
  out->error_in_plan = true;
  BERTH_TRY(read_claim(&(berth_claim_reader){module, &numbering, text, scratch, error}, &claim));
  out->error_in_plan = false;
  if (options.target) claim.target = options.target;
  if (options.fast_memory > 0) claim.fast_memory.capacity = options.fast_memory;
  if (options.alignment) claim.alignment = options.alignment;
  BERTH_TRY(berth_hlo_validate(module, claim.target, scratch, error));
  BERTH_TRY(check_fusions(module, &numbering, claim.target, scratch, error));
  BERTH_TRY(berth_verify(module, &numbering, &claim, scratch, error));
  out->working_bytes = berth_working_bytes(&claim.allocations);
  out->total_bytes = berth_total_bytes(&claim.allocations);
  return BERTH_OK;
}

berth_status berth_check_plan(const berth_module *module, const char *text, size_t size,
                              const berth_check_options *options, berth_check_result *out,
                              berth_error *error) {
  *out = (berth_check_result){};
  if (!text || size > HLO_MAX_TEXT || text[size]) {
    out->error_in_plan = true;
    return berth_fail(error, BERTH_INVALID_INPUT,
                      "the plan must be at most %d MiB, and followed by a zero byte",
                      HLO_MAX_TEXT >> 20);
  }
  berth_module flat = berth_hlo_borrow(module);
  berth_status status = check(&flat, (berth_string){text, (int32_t)size},
                              options ? *options : (berth_check_options){}, out, error);
  berth_arena_release(&flat.arena);
  return berth_finish(status, error);
}
