/* The lists of aliases of a module and of its instructions. */
#include <stdlib.h>

#include "hlo/reader.h"
#include "hlo/shape.h"

enum { MAX_REPEATS = 16 };

static berth_status read_ordinal(hlo_reader *reader, int32_t shape, int32_t *out) {
  BERTH_TRY(hlo_expect(reader, '{', "a shape index"));
  const char *start = reader->at - 1;
  for (*out = 0; !hlo_accept(reader, '}'); hlo_accept(reader, ',')) {
    int64_t k;
    BERTH_TRY(berth_hlo_read_number(reader, INT32_MAX, &k));
    if (k >= hlo_arity(reader->module, shape + *out)) {
      return hlo_fail_at(reader, start, "the alias names an index that its shape does not have");
    }
    *out += hlo_element(reader->module, shape + *out, (int32_t)k);
  }
  return BERTH_OK;
}

static int compare_aliases(const void *left, const void *right) {
  const hlo_alias *a = left, *b = right;
  return (a->output > b->output) - (a->output < b->output);
}

/* Sorts the module's aliases from `first` on, and keeps one of each that is repeated. */
static berth_status merge_aliases(hlo_reader *reader, const char *start, int32_t first) {
  berth_module *module = reader->module;
  int32_t count = module->aliases.count - first, kept = 1;
  if (count < 2) return BERTH_OK;
  hlo_alias *aliases = module->aliases.at + first;
  qsort(aliases, (size_t)count, sizeof *aliases, compare_aliases);
  for (int32_t i = 1; i < count; i++) {
    const hlo_alias *last = &aliases[kept - 1];
    if (aliases[i].output != last->output) {
      aliases[kept++] = aliases[i];
    } else if (aliases[i].operand != last->operand || aliases[i].input != last->input) {
      return hlo_fail_at(reader, start, "one output is aliased twice");
    }
  }
  module->aliases.count = first + kept;
  return BERTH_OK;
}

berth_status berth_hlo_read_aliases(hlo_reader *reader, int32_t shape, int32_t base,
                                    const int32_t *sources, int32_t source_count,
                                    berth_range *out) {
  berth_module *module = reader->module;
  const char *start = reader->at;
  out->first = module->aliases.count;
  BERTH_TRY(hlo_expect(reader, '{', "'{'"));
  for (; !hlo_accept(reader, '}'); hlo_accept(reader, ',')) {
    const char *entry = hlo_skip_blank(reader->at);
    int32_t output, input;
    int64_t source;
    berth_string kind;
    BERTH_TRY(read_ordinal(reader, shape + base, &output));
    BERTH_TRY(hlo_expect(reader, ':', "':'"));
    BERTH_TRY(hlo_expect(reader, '(', "'('"));
    BERTH_TRY(berth_hlo_read_number(reader, INT32_MAX, &source));
    if (source >= source_count) {
      return hlo_fail_at(reader, entry, "the alias names input %d, but there are %d", (int)source,
                         source_count);
    }
    int32_t source_shape = hlo_at(module, sources[source])->shape;
    BERTH_TRY(hlo_expect(reader, ',', "','"));
    BERTH_TRY(read_ordinal(reader, source_shape, &input));
    if (hlo_accept(reader, ',')) BERTH_TRY(hlo_read_name(reader, "the alias's kind", &kind));
    BERTH_TRY(hlo_expect(reader, ')', "')'"));
    output += base;
    if (!berth_hlo_same_structure(module, shape + output, source_shape + input)) {
      return hlo_fail_at(reader, entry, "the alias joins shapes that are nested differently");
    }
    for (int32_t i = 0; i < hlo_node_count(module, shape + output); i++) {
      BERTH_PUSH(&module->arena, module->aliases,
                 (hlo_alias){output + i, (int32_t)source, input + i, false});
    }
    if ((module->aliases.count - out->first) / MAX_REPEATS >= hlo_node_count(module, shape)) {
      return hlo_fail_at(reader, entry, "the aliases are stated %d times over; the limit is %d",
                         MAX_REPEATS, MAX_REPEATS - 1);
    }
  }
  BERTH_TRY(merge_aliases(reader, start, out->first));
  out->count = module->aliases.count - out->first;
  return BERTH_OK;
}
