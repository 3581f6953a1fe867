/* The plan's JSON, read with Jansson. Unknown members are ignored. */
#include <stdio.h>

#include "base/tree.h"
#include "formats/claims.h"
#include "formats/json_load.h"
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

typedef struct member {
  const char *name;
  const char *format; /* Jansson's, for an object with this member alone. */
  void *out;
} member;

/* Reads members in turn, up to one with no name. Jansson would not say which has the wrong type. */
static bool unpack(json_t *object, json_error_t *problem, const member *members) {
  for (const member *at = members; at->name; at++) {
    if (json_unpack_ex(object, problem, 0, at->format, at->name, at->out) == 0) continue;
    if (json_object_get(object, at->name)) {
      json_error_t cause = *problem;
      snprintf(problem->text, sizeof problem->text, "%.40s: %.100s", at->name, cause.text);
    }
    return false;
  }
  return true;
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
static berth_status find_region(const loader *state, const char *name, int32_t *out) {
  int32_t computation = berth_map_get(&state->computations, berth_string_of(name));
  if (computation == BERTH_NONE)
    return wrong(state, "the module has no computation '%.120s'" PLANNED_MODULE, name);
  *out = state->reader->numbering->region[computation];
  return BERTH_OK;
}

static berth_status find_step(const loader *state, int32_t region, const char *name, int32_t *out) {
  *out = berth_map_get(&state->steps[region], berth_string_of(name));
  return *out != BERTH_NONE
             ? BERTH_OK
             : wrong(state, "the module has no instruction '%.120s' there" PLANNED_MODULE, name);
}

static berth_status read_schedule(loader *state, json_t *schedule) {
  const hlo_numbering *numbering = state->reader->numbering;
  bool *listed;
  BERTH_ALLOC(state->reader->arena, listed, numbering->instructions.count);
  BERTH_ALLOC(state->reader->arena, state->claim->order, numbering->instructions.count);
  const char *computation;
  json_t *names;
  json_object_foreach(schedule, computation, names) {
    int32_t region, step;
    BERTH_TRY(find_region(state, computation, &region));
    if (!json_is_array(names))
      return malformed(state, "schedule.%.120s is not an array", computation);
    for (size_t i = 0; region != BERTH_NONE && i < json_array_size(names); i++) {
      const char *name = json_string_value(json_array_get(names, i));
      if (!name) return malformed(state, "schedule.%.120s[%zu] is not a string", computation, i);
      BERTH_TRY(find_step(state, region, name, &step));
      if (listed[step]) return wrong(state, "the schedule lists '%.120s' twice", name);
      listed[step] = true;
      state->claim->order[(size_t)numbering->first_step[region] + i] = step;
    }
  }
  for (int32_t step = 0; step < numbering->instructions.count; step++) {
    if (listed[step]) continue;
    return wrong(state, "the schedule leaves out '%.*s'",
                 BERTH_SHOW(hlo_name(state->reader->module, numbering->instructions.at[step])));
  }
  return BERTH_OK;
}

static berth_status read_allocation(loader *state, json_t *row, size_t number, int64_t *total) {
  json_int_t id, size, space = 0;
  const char *kind;
  json_error_t problem;
  const member members[] = {{"id", "{s:I}", &id},
                            {"kind", "{s:s}", &kind},
                            {"size", "{s:I}", &size},
                            {"memory_space", "{s?I}", &space},
                            {}};
  if (!unpack(row, &problem, members)) {
    return malformed(state, "allocations[%zu]: %s", number, problem.text);
  }
  berth_allocation allocation = {.size = size, .memory_space = (int32_t)space};
  while (strcmp(kind, berth_allocation_kind_names[allocation.kind]) != 0) {
    if (++allocation.kind == BERTH_ALLOCATION_KINDS)
      return malformed(state, "allocations[%zu]: unknown kind '%.120s'", number, kind);
  }
  if (size < 0 || size > BERTH_MAX_BYTES - *total || space != allocation.memory_space) {
    return wrong(state, "allocations[%zu]: its size or memory space is out of range", number);
  }
  *total += size;
  int32_t twin = berth_tree_floor(&state->ids, state->id_root, id);
  if (twin != BERTH_NONE && twin == berth_tree_ceiling(&state->ids, state->id_root, id)) {
    return wrong(state, "allocations[%zu]: the id %lld is used twice", number, (long long)id);
  }
  BERTH_TRY(berth_tree_insert(&state->ids, &state->id_root, id, state->claim->allocations.count));
  BERTH_PUSH(state->reader->arena, state->claim->allocations, allocation);
  return BERTH_OK;
}

static berth_status read_value(loader *state, json_t *row, size_t number) {
  const berth_module *module = state->reader->module;
  const hlo_numbering *numbering = state->reader->numbering;
  const char *computation, *name;
  json_t *path;
  json_int_t id, offset, size;
  json_error_t problem;
  const member members[] = {{"computation", "{s:s}", &computation},
                            {"instruction", "{s:s}", &name},
                            {"index", "{s:o}", &path},
                            {"allocation", "{s:I}", &id},
                            {"offset", "{s:I}", &offset},
                            {"size", "{s:I}", &size},
                            {}};
  if (!unpack(row, &problem, members)) {
    return malformed(state, "values[%zu]: %s", number, problem.text);
  }
  hlo_index index = {.count = 0};
  bool valid = json_is_array(path) && json_array_size(path) <= HLO_MAX_TUPLE_DEPTH;
  for (; valid && (size_t)index.count < json_array_size(path); index.count++) {
    json_t *element = json_array_get(path, (size_t)index.count);
    index.at[index.count] = (int32_t)json_integer_value(element);
    valid = json_is_integer(element) && index.at[index.count] == json_integer_value(element);
  }
  if (!valid) return malformed(state, "values[%zu]: its index is not a shape index", number);

  int32_t region, step;
  BERTH_TRY(find_region(state, computation, &region));
  if (region == BERTH_NONE) return BERTH_OK;
  BERTH_TRY(find_step(state, region, name, &step));
  int32_t ordinal =
      berth_hlo_ordinal_of(module, hlo_at(module, numbering->instructions.at[step])->shape, &index);
  int32_t allocation = berth_tree_floor(&state->ids, state->id_root, id);
  if (ordinal == BERTH_NONE)
    return wrong(state, "values[%zu]: '%.120s' has no such index", number, name);
  if (allocation == BERTH_NONE ||
      allocation != berth_tree_ceiling(&state->ids, state->id_root, id)) {
    return wrong(state, "values[%zu]: there is no allocation %lld", number, (long long)id);
  }
  berth_place *place = &state->claim->places[numbering->first_slot[step] + ordinal];
  if (place->allocation != BERTH_NONE)
    return wrong(state, "values[%zu]: '%.120s' is listed twice", number, name);
  *place = (berth_place){allocation, offset, size};
  return BERTH_OK;
}

static berth_status check_total(const loader *state, json_t *root, const char *name,
                                int64_t actual) {
  json_t *stated = json_object_get(json_object_get(root, "summary"), name);
  if (!stated || json_integer_value(stated) == actual) return BERTH_OK;
  return wrong(state, "summary.%s is not what the allocations add up to, %" PRId64, name, actual);
}

static berth_status read_fast_memory(loader *state, json_t *object) {
  json_int_t capacity = 0, limit = BERTH_NONE;
  int ordered = false;
  json_error_t problem;
  const member members[] = {{"capacity", "{s:I}", &capacity},
                            {"copy_limit", "{s?I}", &limit},
                            {"ordered_copies", "{s?b}", &ordered},
                            {}};
  if (object && !unpack(object, &problem, members)) {
    return malformed(state, "fast_memory: %s", problem.text);
  }
  state->claim->fast_memory =
      (berth_fast_memory){.capacity = capacity,
                          .limit_copies = limit >= 0,
                          .copy_limit = (int32_t)berth_min(limit, INT32_MAX),
                          .ordered_copies = ordered};
  return BERTH_OK;
}

static berth_status read_root(loader *state, json_t *root) {
  const char *format = BERTH_PLAN_FORMAT, *target = berth_target_name(BERTH_TARGET_DEFAULT);
  json_int_t version = BERTH_PLAN_VERSION, alignment;
  json_t *schedule, *allocations, *values;
  json_error_t problem;
  const member members[] = {
      {"format", "{s?s}", &format},     {"version", "{s?I}", &version},
      {"target", "{s?s}", &target},     {"alignment", "{s:I}", &alignment},
      {"schedule", "{s:o}", &schedule}, {"allocations", "{s:o}", &allocations},
      {"values", "{s:o}", &values},     {}};
  bool failed = !unpack(root, &problem, members);
  if (strcmp(format, BERTH_PLAN_FORMAT) != 0)
    return malformed(state, "the format is '%.120s', not " BERTH_PLAN_FORMAT, format);
  if (version != BERTH_PLAN_VERSION) {
    return malformed(state, "this is a plan of version %lld; this berth reads version %d",
                     (long long)version, BERTH_PLAN_VERSION);
  }
  if (failed) return malformed(state, "not a plan: %s", problem.text);
  if (alignment < 1 || !json_is_object(schedule) || !json_is_array(allocations) ||
      !json_is_array(values)) {
    return malformed(state,
                     "a plan needs a positive alignment, an object of schedules, and arrays of "
                     "allocations and values");
  }
  state->claim->alignment = alignment;
  while (strcmp(target, berth_target_name(state->claim->target)) != 0) {
    if (!berth_target_name(++state->claim->target))
      return malformed(state, "unknown target '%.120s'", target);
  }
  BERTH_TRY(read_fast_memory(state, json_object_get(root, "fast_memory")));
  int64_t total = 0;
  BERTH_TRY(index_names(state));
  BERTH_TRY(read_schedule(state, schedule));
  for (size_t i = 0; i < json_array_size(allocations); i++)
    BERTH_TRY(read_allocation(state, json_array_get(allocations, i), i, &total));
  for (size_t i = 0; i < json_array_size(values); i++)
    BERTH_TRY(read_value(state, json_array_get(values, i), i));
  BERTH_TRY(check_total(state, root, "total_bytes", total));
  return check_total(state, root, "working_bytes", berth_working_bytes(&state->claim->allocations));
}

berth_status berth_read_plan_json(const berth_claim_reader *reader, berth_claim *claim) {
  json_t *root;
  BERTH_TRY(berth_json_load(reader->text.data, (size_t)reader->text.size, &root, reader->error));
  loader state = {.reader = reader, .claim = claim, .ids = {.arena = reader->arena}};
  berth_status status = read_root(&state, root);
  json_decref(root);
  return status;
}
