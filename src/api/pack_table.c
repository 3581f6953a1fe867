/* The public functions of interval tables. */
#include "formats/foreign.h"
#include "formats/intervals.h"

berth_status berth_pack_table_read(const char *text, size_t size, bool solved,
                                   const berth_allocator *allocator, berth_pack_table **out_table,
                                   berth_error *error) {
  berth_arena arena = berth_arena_make(allocator);
  berth_pack_table *table = berth_arena_alloc(&arena, 1, sizeof *table);
  *out_table = nullptr;
  if (!table) return berth_finish(BERTH_NO_MEMORY, error);
  table->arena = arena;
  berth_status status = berth_read_intervals(size ? text : "", size, solved, table, error);
  status = berth_name_foreign(status, BERTH_WANT_CSV, text, size, error);
  if (status == BERTH_OK) {
    *out_table = table;
  } else {
    berth_pack_table_destroy(table);
  }
  return berth_finish(status, error);
}

const berth_pack_problem *berth_pack_table_problem(const berth_pack_table *table) {
  return &table->problem;
}

const int64_t *berth_pack_table_offsets(const berth_pack_table *table) { return table->offsets; }

berth_status berth_pack_table_write(const berth_pack_table *table, const int64_t *offsets,
                                    berth_sink sink, berth_error *error) {
  return berth_finish(berth_write_intervals(table, offsets, sink), error);
}

void berth_pack_table_destroy(berth_pack_table *table) {
  if (table) berth_arena_release(&table->arena);
}
