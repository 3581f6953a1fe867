/* Reading the plan's JSON. Unknown members are ignored. */
#include "base/tree.h"
#include "formats/claims.h"
#include "formats/json_read.h"
#include "formats/planned.h"

typedef struct loader {
  const berth_claim_reader *reader;
  berth_claim *claim;
  berth_map computations;
  berth_map *steps; /* By region. */
  berth_trees ids;
  int32_t id_root;
} loader;

#define malformed(state, ...) berth_fail((state)->reader->error, BERTH_INVALID_INPUT, __VA_ARGS__)
#define wrong(state, ...) berth_fail((state)->reader->error, BERTH_INVALID_PLAN, __VA_ARGS__)

static berth_status unpack(const loader *state, const char *object, const char *place, int32_t row,
                           const berth_json_member *members) {
  const berth_claim_reader *reader = state->reader;
  return berth_json_within(berth_json_unpack(object, members, reader->arena, reader->error), place,
                           row, reader->error);
}

static berth_status index_names(loader *state) {
  const berth_module *module = state->reader->module;
  const hlo_numbering *numbering = state->reader->numbering;
  BERTH_TRY(berth_hlo_collect_names(module, false, state->reader->arena, &state->computations));
  BERTH_ALLOC(state->reader->arena, state->steps, numbering->computations.count);
  for (int32_t region = 0, unused; region < numbering->computations.count; region++) {
    state->steps[region].arena = state->reader->arena;
    for (int32_t step = numbering->first_step[region]; step < numbering->first_step[region + 1];
         step++) {
      BERTH_TRY(berth_map_add(&state->steps[region],
                              hlo_name(module, numbering->instructions.at[step]), step, &unused));
    }
  }
  return BERTH_OK;
}

#define PLANNED_MODULE "; if berth inserted or cloned anything, check against what --hlo wrote"

/* *out is BERTH_NONE for a computation that exists but is not planned. */
static berth_status find_region(const loader *state, berth_string name, int32_t *out) {
  int32_t computation = berth_map_get(&state->computations, name);
  if (computation == BERTH_NONE)
    return wrong(state, "the module has no computation '%.*s'" PLANNED_MODULE, BERTH_SHOW(name));
  *out = state->reader->numbering->region[computation];
  return BERTH_OK;
}

static berth_status find_step(const loader *state, int32_t region, berth_string name,
                              int32_t *out) {
  *out = berth_map_get(&state->steps[region], name);
  return *out != BERTH_NONE
             ? BERTH_OK
             : wrong(state, "the module has no instruction '%.*s' there" PLANNED_MODULE,
                     BERTH_SHOW(name));
}

/* `listed` is by step. */
static berth_status read_order(loader *state, berth_string computation, const char *names,
                               bool *listed) {
  int32_t region, step, count = 0;
  BERTH_TRY(find_region(state, computation, &region));
  if (berth_json_type_of(names) != BERTH_JSON_ARRAY)
    return malformed(state, "schedule.%.*s is not an array", BERTH_SHOW(computation));
  if (region == BERTH_NONE) return BERTH_OK;
  int32_t *order = state->claim->order + state->reader->numbering->first_step[region];
  if (*order != BERTH_NONE)
    return malformed(state, "schedule.%.*s is given twice", BERTH_SHOW(computation));
  for (const char *item = berth_json_first(names); item; item = berth_json_next(item)) {
    berth_string name;
    if (berth_json_type_of(item) != BERTH_JSON_STRING)
      return malformed(state, "schedule.%.*s[%d] is not a string", BERTH_SHOW(computation), count);
    BERTH_TRY(berth_json_string(item, state->reader->arena, &name));
    BERTH_TRY(find_step(state, region, name, &step));
    if (listed[step]) return wrong(state, "the schedule lists '%.*s' twice", BERTH_SHOW(name));
    listed[step] = true;
    order[count++] = step;
  }
  return BERTH_OK;
}

static berth_status read_schedule(loader *state, const char *schedule) {
  const hlo_numbering *numbering = state->reader->numbering;
  bool *listed;
  BERTH_ALLOC(state->reader->arena, listed, numbering->instructions.count);
  BERTH_ALLOC(state->reader->arena, state->claim->order, numbering->instructions.count);
  for (int32_t at = 0; at < numbering->instructions.count; at++)
    state->claim->order[at] = BERTH_NONE;
  for (const char *key = berth_json_first(schedule); key; key = berth_json_next(key)) {
    berth_string computation;
    BERTH_TRY(berth_json_string(key, state->reader->arena, &computation));
    BERTH_TRY(read_order(state, computation, berth_json_value(key), listed));
  }
  for (int32_t step = 0; step < numbering->instructions.count; step++) {
    if (listed[step]) continue;
    return wrong(state, "the schedule leaves out '%.*s'",
                 BERTH_SHOW(hlo_name(state->reader->module, numbering->instructions.at[step])));
  }
  return BERTH_OK;
}

/* The allocation with this id, or BERTH_NONE. */
static int32_t find_allocation(const loader *state, int64_t id) {
  int32_t below = berth_tree_floor(&state->ids, state->id_root, id);
  return below == berth_tree_ceiling(&state->ids, state->id_root, id) ? below : BERTH_NONE;
}

static berth_status read_allocation(loader *state, const char *row, int64_t *total) {
  int32_t number = state->claim->allocations.count;
  int64_t id = 0, size = 0, space = 0;
  berth_string kind = {"", 0};
  const berth_json_member members[] = {{"id", BERTH_JSON_INTEGER, false, &id},
                                       {"kind", BERTH_JSON_STRING, false, &kind},
                                       {"size", BERTH_JSON_INTEGER, false, &size},
                                       {"memory_space", BERTH_JSON_INTEGER, true, &space},
                                       {0}};
  BERTH_TRY(unpack(state, row, "allocations", number, members));
  berth_allocation allocation = {.size = size, .memory_space = (int32_t)space};
  while (!berth_string_is(kind, berth_allocation_kind_names[allocation.kind])) {
    if (++allocation.kind == BERTH_ALLOCATION_KINDS)
      return malformed(state, "allocations[%d]: unknown kind '%.*s'", number, BERTH_SHOW(kind));
  }
  if (size < 0 || size > BERTH_MAX_BYTES - *total || space != allocation.memory_space) {
    return wrong(state, "allocations[%d]: its size or memory space is out of range", number);
  }
  *total += size;
  if (find_allocation(state, id) != BERTH_NONE)
    return wrong(state, "allocations[%d]: the id %" PRId64 " is used twice", number, id);
  BERTH_TRY(berth_tree_insert(&state->ids, &state->id_root, id, number));
  BERTH_PUSH(state->reader->arena, state->claim->allocations, allocation);
  return BERTH_OK;
}

static bool read_index(const char *path, hlo_index *out) {
  out->count = 0;
  for (const char *item = berth_json_first(path); item; item = berth_json_next(item)) {
    int64_t element;
    if (out->count == HLO_MAX_TUPLE_DEPTH || !berth_json_integer(item, &element) ||
        element != (int32_t)element)
      return false;
    out->at[out->count++] = (int32_t)element;
  }
  return true;
}

static berth_status read_value(loader *state, const char *row, int32_t number) {
  const berth_module *module = state->reader->module;
  const hlo_numbering *numbering = state->reader->numbering;
  berth_string computation = {"", 0}, name = computation;
  const char *path = NULL;
  int64_t id = 0, offset = 0, size = 0;
  const berth_json_member members[] = {{"computation", BERTH_JSON_STRING, false, &computation},
                                       {"instruction", BERTH_JSON_STRING, false, &name},
                                       {"index", BERTH_JSON_ARRAY, false, &path},
                                       {"allocation", BERTH_JSON_INTEGER, false, &id},
                                       {"offset", BERTH_JSON_INTEGER, false, &offset},
                                       {"size", BERTH_JSON_INTEGER, false, &size},
                                       {0}};
  BERTH_TRY(unpack(state, row, "values", number, members));
  hlo_index index;
  if (!read_index(path, &index))
    return malformed(state, "values[%d]: its index is not a shape index", number);

  int32_t region, step;
  BERTH_TRY(find_region(state, computation, &region));
  if (region == BERTH_NONE) return BERTH_OK;
  BERTH_TRY(find_step(state, region, name, &step));
  int32_t ordinal =
      berth_hlo_ordinal_of(module, hlo_at(module, numbering->instructions.at[step])->shape, &index);
  int32_t allocation = find_allocation(state, id);
  if (ordinal == BERTH_NONE)
    return wrong(state, "values[%d]: '%.*s' has no such index", number, BERTH_SHOW(name));
  if (allocation == BERTH_NONE)
    return wrong(state, "values[%d]: there is no allocation %" PRId64, number, id);
  berth_place *place = &state->claim->places[numbering->first_slot[step] + ordinal];
  if (place->allocation != BERTH_NONE)
    return wrong(state, "values[%d]: '%.*s' is listed twice", number, BERTH_SHOW(name));
  *place = (berth_place){allocation, offset, size};
  return BERTH_OK;
}

static berth_status check_total(const loader *state, const char *summary, const char *name,
                                int64_t actual) {
  int64_t stated = actual;
  const berth_json_member members[] = {{name, BERTH_JSON_INTEGER, true, &stated}, {0}};
  if (summary) BERTH_TRY(unpack(state, summary, "summary", BERTH_NONE, members));
  if (stated == actual) return BERTH_OK;
  return wrong(state, "summary.%s is not what the allocations add up to, %" PRId64, name, actual);
}

static berth_status read_fast_memory(loader *state, const char *object) {
  int64_t capacity = 0, limit = BERTH_NONE;
  bool ordered = false;
  const berth_json_member members[] = {{"capacity", BERTH_JSON_INTEGER, false, &capacity},
                                       {"copy_limit", BERTH_JSON_INTEGER, true, &limit},
                                       {"ordered_copies", BERTH_JSON_BOOLEAN, true, &ordered},
                                       {0}};
  if (object) BERTH_TRY(unpack(state, object, "fast_memory", BERTH_NONE, members));
  state->claim->fast_memory =
      (berth_fast_memory){.capacity = capacity,
                          .limit_copies = limit >= 0,
                          .copy_limit = (int32_t)berth_min(limit, INT32_MAX),
                          .ordered_copies = ordered};
  return BERTH_OK;
}

typedef struct parts {
  const char *schedule, *allocations, *values, *summary, *fast_memory;
} parts;

static berth_status read_root(loader *state, const char *root, parts *out) {
  berth_string format = berth_string_of(BERTH_PLAN_FORMAT),
               target = berth_string_of(berth_target_name(BERTH_TARGET_DEFAULT));
  int64_t version = BERTH_PLAN_VERSION;
  const berth_json_member members[] = {
      {"format", BERTH_JSON_STRING, true, &format},
      {"version", BERTH_JSON_INTEGER, true, &version},
      {"target", BERTH_JSON_STRING, true, &target},
      {"alignment", BERTH_JSON_INTEGER, false, &state->claim->alignment},
      {"schedule", BERTH_JSON_OBJECT, false, &out->schedule},
      {"allocations", BERTH_JSON_ARRAY, false, &out->allocations},
      {"values", BERTH_JSON_ARRAY, false, &out->values},
      {"summary", BERTH_JSON_OBJECT, true, &out->summary},
      {"fast_memory", BERTH_JSON_OBJECT, true, &out->fast_memory},
      {0}};
  berth_status status = unpack(state, root, "not a plan", BERTH_NONE, members);
  if (!berth_string_is(format, BERTH_PLAN_FORMAT))
    return malformed(state, "the format is '%.*s', not " BERTH_PLAN_FORMAT, BERTH_SHOW(format));
  if (version != BERTH_PLAN_VERSION) {
    return malformed(state, "this is a plan of version %" PRId64 "; this berth reads version %d",
                     version, BERTH_PLAN_VERSION);
  }
  BERTH_TRY(status);
  if (state->claim->alignment < 1) return malformed(state, "a plan needs a positive alignment");
  while (!berth_string_is(target, berth_target_name(state->claim->target))) {
    if (!berth_target_name(++state->claim->target))
      return malformed(state, "unknown target '%.*s'", BERTH_SHOW(target));
  }
  return BERTH_OK;
}

berth_status berth_read_plan_json(const berth_claim_reader *reader, berth_claim *claim) {
  loader state = {.reader = reader, .claim = claim, .ids = {.arena = reader->arena}};
  const char *root;
  parts plan = {0};
  BERTH_TRY(berth_json_open(reader->text.data, (size_t)reader->text.size, &root, reader->error));
  BERTH_TRY(read_root(&state, root, &plan));
  BERTH_TRY(read_fast_memory(&state, plan.fast_memory));
  BERTH_TRY(index_names(&state));
  BERTH_TRY(read_schedule(&state, plan.schedule));
  int64_t total = 0;
  int32_t number = 0;
  for (const char *row = berth_json_first(plan.allocations); row; row = berth_json_next(row))
    BERTH_TRY(read_allocation(&state, row, &total));
  for (const char *row = berth_json_first(plan.values); row; row = berth_json_next(row))
    BERTH_TRY(read_value(&state, row, number++));
  BERTH_TRY(check_total(&state, plan.summary, "total_bytes", total));
  return check_total(&state, plan.summary, "working_bytes",
                     berth_working_bytes(&claim->allocations));
}
