/* XLA's liveness CSV (BufferInfoString), byte for byte. */
#include <stdio.h>
#include <stdlib.h>

#include "formats/planned.h"
#include "program/timeline.h"

typedef struct listed_use {
  int32_t time;
  const berth_use *use;
  char text[48]; /* What follows the user's name, as far as it decides the order. */
} listed_use;

typedef struct table {
  const berth_planned *plan;
  berth_arena *scratch;
  berth_writer *writer;
  berth_timeline timeline;
  BERTH_VECTOR(listed_use) uses;
} table;

/* Uses at one time have one user. XLA sorts them as text, so operand 10 comes before operand 2. */
static int compare_uses(const void *left, const void *right) {
  const listed_use *a = left, *b = right;
  if (a->time != b->time) return a->time < b->time ? -1 : 1;
  int order = strcmp(a->text, b->text);
  return order ? order : (a->use > b->use) - (a->use < b->use);
}

static void put_index(const table *out, const char *before, int32_t step, int32_t ordinal) {
  int32_t shape = berth_shape_of(out->plan, step);
  if (hlo_array_of(&out->plan->module, shape)) return;
  berth_put(out->writer, before);
  berth_hlo_put_index(out->writer, &out->plan->module, shape, ordinal, ",");
  berth_put(out->writer, "}");
}

static int32_t operand_of(const berth_program *program, const berth_use *use) {
  return program->edges.at[program->steps.at[use->step].operands.first + use->operand];
}

static berth_status gather_uses(table *out, int32_t value) {
  const berth_program *program = &out->plan->program;
  out->uses.count = 0;
  BERTH_EACH_IN_BUCKET(index, program->value_uses, value) {
    listed_use listed = {.use = &program->uses.at[index],
                         .time = out->timeline.time[program->uses.at[index].step]};
    if (listed.use->ordinal == BERTH_NONE) continue;
    hlo_label label = berth_hlo_label(
        &out->plan->module, out->plan->numbering.instructions.at[operand_of(program, listed.use)],
        listed.use->ordinal);
    snprintf(listed.text, sizeof listed.text, "%d %.32s", listed.use->operand,
             label.text + strcspn(label.text, "{"));
    BERTH_PUSH(out->scratch, out->uses, listed);
  }
  if (out->uses.count > 1)
    qsort(out->uses.at, (size_t)out->uses.count, sizeof(listed_use), compare_uses);
  return BERTH_OK;
}

static void put_row(const table *out, int32_t index, berth_live_range range) {
  const berth_program *program = &out->plan->program;
  const berth_value *value = &program->values.at[index];
  const berth_step *step = &program->steps.at[value->step];
  berth_writer *writer = out->writer;
  berth_put_format(writer, "%d,\"<%d ", value->id, value->id);
  berth_put_string(writer, step->name);
  put_index(out, "{", value->step, value->slot - step->slots.first);
  berth_put_format(writer, "%s @%d>\",%" PRId64 ",%" PRId64 ",%d,%d,%d,\"",
                   value->roles & BERTH_ROLE_PHI ? " (phi)" : "", value->space,
                   out->plan->placement.offset[index], value->size, out->timeline.time[value->step],
                   range.end, out->uses.count);
  for (int32_t i = 0; i < out->uses.count; i++) {
    if (i) berth_put(writer, ";");
    berth_put_int(writer, out->uses.at[i].time);
  }
  berth_put(writer, "\",\"");
  for (int32_t i = 0; i < out->uses.count; i++) {
    const berth_use *use = out->uses.at[i].use;
    if (i) berth_put(writer, ";");
    berth_put_string(writer, program->steps.at[use->step].name);
    berth_put(writer, ", operand ");
    berth_put_int(writer, use->operand);
    put_index(out, " {", operand_of(program, use), use->ordinal);
  }
  berth_put(writer, "\"\n");
}

berth_status berth_write_buffer_info(const berth_planned *plan, berth_arena *scratch,
                                     berth_writer *writer) {
  const berth_program *program = &plan->program;
  table out = {.plan = plan, .scratch = scratch, .writer = writer};
  berth_live_range *ranges;
  berth_keyed *by_id;
  BERTH_TRY(berth_flatten(program, nullptr, scratch, &out.timeline));
  BERTH_TRY(berth_live_ranges(program, &out.timeline, scratch, &ranges));
  BERTH_ALLOC(scratch, by_id, program->values.count);
  for (int32_t value = 0; value < program->values.count; value++)
    by_id[value] = (berth_keyed){program->values.at[value].id, value};
  BERTH_TRY(berth_sort(scratch, by_id, program->values.count));
  berth_put(
      writer,
      "buffer_id,buffer_name,offset,size,definition_time,end_time,num_uses,use_times,use_names\n");
  for (int32_t i = 0; i < program->values.count; i++) {
    BERTH_TRY(gather_uses(&out, by_id[i].item));
    put_row(&out, by_id[i].item, ranges[by_id[i].item]);
  }
  return BERTH_OK;
}
