/* Reading and printing modules. */
#include "formats/foreign.h"
#include "hlo/parse.h"
#include "hlo/print.h"

berth_status berth_module_parse(const char *text, size_t size, const berth_allocator *allocator,
                                berth_module **out_module, berth_error *error) {
  *out_module = nullptr;
  if (size > HLO_MAX_TEXT)
    return berth_fail(error, BERTH_INVALID_INPUT, "the text is larger than the limit of %d MiB",
                      HLO_MAX_TEXT >> 20);
  if (!text || text[size])
    return berth_fail(error, BERTH_INVALID_INPUT, "the text must be followed by a zero byte");
  berth_arena arena = berth_arena_make(allocator), scratch = arena;
  berth_module *module = berth_arena_alloc(&arena, 1, sizeof *module);
  if (!module) return berth_finish(BERTH_NO_MEMORY, error);
  module->arena = arena;
  module->text = (berth_string){text, (int32_t)size};
  berth_status status = berth_hlo_parse(module, &scratch, error);
  status = berth_name_foreign(status, BERTH_WANT_HLO, text, size, error);
  berth_arena_release(&scratch);
  if (status == BERTH_OK) {
    *out_module = module;
  } else {
    berth_module_destroy(module);
  }
  return berth_finish(status, error);
}

berth_status berth_module_print(const berth_module *module, berth_sink sink, berth_error *error) {
  berth_arena scratch = berth_arena_make(&module->arena.allocator);
  berth_writer writer;
  berth_writer_init(&writer, sink);
  berth_status status = berth_hlo_print(module, &scratch, &writer, error);
  berth_arena_release(&scratch);
  return berth_finish(status == BERTH_OK ? berth_writer_flush(&writer) : status, error);
}

void berth_module_destroy(berth_module *module) {
  if (module) berth_arena_release(&module->arena);
}
