#include "program/program.h"

const char *berth_verdict_text(berth_verdict verdict) {
  static const char *const texts[] = {
      [BERTH_REUSE_ALLOWED] = "it may overwrite that operand",
      [BERTH_REUSE_RESHAPED] = "it reads that operand in the order in which it writes",
      [BERTH_REUSE_REQUIRED] = "it updates that operand in place",
      [BERTH_REUSE_IS_COPY] = "it is a copy, which exists to get bytes of its own",
      [BERTH_REUSE_NOT_COMPILED] = "its code was not compiled to overwrite that operand",
      [BERTH_REUSE_MIXED_OUTPUTS] = "its outputs are not all written in one order",
      [BERTH_REUSE_IS_CONSTANT] = "the operand is a constant",
      [BERTH_REUSE_OTHER_SHAPE] = "the two differ in type, dimensions or layout",
      [BERTH_REUSE_NOT_ELEMENTWISE] = "it does not read that operand element by element",
      [BERTH_REUSE_OTHER_READERS] = "a sort must be its operand's only user",
      [BERTH_REUSE_OTHER_SLOT] = "it also reads that value as another operand"};
  return texts[verdict];
}

bool berth_may_join(const berth_program *program, const berth_reuse *reuse) {
  if (!berth_verdict_is_choice(reuse->verdict)) return false;
  const berth_group *from = &program->groups.at[program->values.at[reuse->input].group];
  const berth_group *to = &program->groups.at[program->values.at[reuse->output].group];
  return from != to && from->size == to->size && from->space == to->space && from->size > 0 &&
         !(from->roles & (BERTH_ROLE_READ_ONLY | BERTH_ROLE_CONSTANT)) &&
         !(berth_is_host(from) && berth_is_host(to));
}

/* A step's entries are sorted by input, and then by output with BERTH_NONE last. */
static int32_t find_entry(const berth_program *program, berth_range range, int32_t input,
                          int32_t output) {
  int32_t low = range.first;
  for (int32_t high = low + range.count; low < high;) {
    int32_t middle = low + (high - low) / 2;
    const berth_reuse *reuse = &program->reuses.at[middle];
    if (reuse->input == input && reuse->output == output) return middle;
    if (reuse->input != input ? reuse->input < input : (uint32_t)reuse->output < (uint32_t)output) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return BERTH_NONE;
}

int32_t berth_find_reuse(const berth_program *program, int32_t output, int32_t input) {
  berth_range range = program->steps.at[program->values.at[output].step].reuses;
  int32_t own = find_entry(program, range, input, output);
  return own != BERTH_NONE ? own : find_entry(program, range, input, BERTH_NONE);
}

berth_verdict berth_reuse_verdict(const berth_program *program, int32_t output, int32_t input) {
  int32_t entry = berth_find_reuse(program, output, input);
  return entry == BERTH_NONE ? BERTH_REUSE_NOT_ELEMENTWISE : program->reuses.at[entry].verdict;
}

berth_status berth_program_index(berth_program *program, berth_arena *arena) {
  int32_t count = program->values.count, *parents;
  berth_value *values = program->values.at;
  BERTH_ALLOC(arena, parents, count);
  for (int32_t value = 0; value < count; value++) parents[value] = value;
  for (int32_t i = 0; i < program->ties.count; i++) {
    int32_t a = berth_find(parents, program->ties.at[i].input);
    int32_t b = berth_find(parents, program->ties.at[i].output);
    parents[berth_max32(a, b)] = berth_min32(a, b);
  }
  BERTH_RESERVE(arena, program->groups, count);
  for (int32_t value = 0; value < count; value++) {
    int32_t first = berth_find(parents, value);
    if (first == value)
      program->groups.at[program->groups.count] = (berth_group){.space = values[value].space};
    values[value].group = first == value ? program->groups.count++ : values[first].group;
    berth_group *group = &program->groups.at[values[value].group];
    group->size = berth_max(group->size, values[value].size);
    group->alignment = berth_max32(group->alignment, values[value].alignment);
    group->roles |= values[value].roles;
  }
  berth_arena_free(arena, parents);
  BERTH_RESERVE(arena, program->uses, 0);
  BERTH_RESERVE(arena, program->reuses, 0);
  BERTH_TRY(berth_bucket(arena, &values->group, sizeof *values, count, program->groups.count,
                         &program->group_values));
  return berth_bucket(arena, &program->uses.at->value, sizeof(berth_use), program->uses.count,
                      count, &program->value_uses);
}

berth_status berth_region_depths(const berth_program *program, berth_arena *arena, int32_t **out) {
  BERTH_ALLOC(arena, *out, program->regions.count);
  for (int32_t region = 1; region < program->regions.count; region++) {
    (*out)[region] = (*out)[program->steps.at[program->regions.at[region].caller].region] + 1;
  }
  return BERTH_OK;
}

static berth_status need_slots(const berth_program *program, int32_t holder, int32_t region,
                               berth_arena *arena, berth_needs *out) {
  BERTH_EACH(slot, program->steps.at[holder].slots)
  BERTH_PUSH(arena, out->list, (berth_need){program->slots.at[slot], region, BERTH_NONE});
  return BERTH_OK;
}

berth_status berth_find_needs(const berth_program *program, berth_arena *arena, berth_needs *out) {
  *out = (berth_needs){};
  BERTH_RESERVE(
      arena, out->list,
      (int64_t)program->uses.count + program->steps.at[program->regions.at[0].root].slots.count);
  for (int32_t index = 0; index < program->uses.count; index++) {
    const berth_use *use = &program->uses.at[index];
    if (use->reads)
      out->list.at[out->list.count++] =
          (berth_need){use->value, program->steps.at[use->step].region, use->step};
  }
  for (int32_t index = 0; index < program->regions.count; index++) {
    const berth_region *region = &program->regions.at[index];
    berth_step_kind kind = berth_region_kind(program, index);
    if (index == 0 || kind == BERTH_STEP_LOOP || kind == BERTH_STEP_BRANCH)
      BERTH_TRY(need_slots(program, region->root, index, arena, out));
    bool is_condition =
        kind == BERTH_STEP_LOOP && program->steps.at[region->caller].callees.first == index;
    if (is_condition) BERTH_TRY(need_slots(program, region->parameter, index, arena, out));
  }
  return berth_bucket(arena, &out->list.at->value, sizeof(berth_need), out->list.count,
                      program->values.count, &out->of_value);
}

void berth_needs_release(berth_needs *needs, berth_arena *arena) {
  berth_arena_free(arena, needs->list.at);
  berth_arena_free(arena, needs->of_value.starts);
  berth_arena_free(arena, needs->of_value.items);
}

int32_t berth_visited_predecessor(const berth_program *program, int32_t index, int32_t k) {
  const berth_step *step = &program->steps.at[index];
  int32_t at = k < step->control_count ? step->operands.count + step->control_count - 1 - k
                                       : k - step->control_count;
  return program->edges.at[step->operands.first + at];
}

berth_status berth_post_order(const berth_program *program, const berth_buckets *visits,
                              berth_arena *scratch, int32_t *order) {
  enum { USED = 1, SEEN = 2 };
  int32_t count = program->steps.count, placed = 0;
  uint8_t *marks;
  struct {
    int32_t step, next;
  } *stack;
  BERTH_ALLOC(scratch, marks, count);
  BERTH_ALLOC(scratch, stack, count);
  for (int32_t step = 0; step < count; step++) {
    BERTH_EACH(edge, program->steps.at[step].operands) marks[program->edges.at[edge]] = USED;
  }
  for (int32_t start = 0; start < count; start++) {
    if (marks[start]) continue;
    marks[start] = SEEN;
    stack[0].step = start;
    stack[0].next = 0;
    for (int32_t top = 0; top >= 0;) {
      int32_t step = stack[top].step, k = stack[top].next++;
      if (k == (visits ? visits->starts[step + 1] - visits->starts[step]
                       : berth_predecessors(&program->steps.at[step]).count)) {
        order[placed++] = stack[top--].step;
        continue;
      }
      int32_t before = visits ? visits->items[visits->starts[step] + k]
                              : berth_visited_predecessor(program, step, k);
      if (marks[before] == SEEN) continue;
      marks[before] = SEEN;
      stack[++top].step = before;
      stack[top].next = 0;
    }
  }
  berth_arena_free(scratch, marks);
  berth_arena_free(scratch, stack);
  return BERTH_OK;
}
