/* Choosing among orders. Searches work on a model of live bytes, but a candidate counts for what it
 * packs into, so the result is never worse than any order that it started from.
 *
 * A round is a fixed number of independent searches, and ties go to the earlier candidate, so the
 * number of threads changes nothing. */
#include "schedule/schedule.h"

#include "assign/assign.h"
#include "schedule/classic.h"
#include "schedule/improve.h"

enum { STARTS = 5, MAX_RUNS = 16, RELAX_TRIES = 6 };

/* At effort 1: the work of one search, besides that for each step, and of one lower bound. */
enum {
  RUN_WORK = 30'000'000,
  RUN_WORK_PER_STEP = 100,
  BOUND_WORK = 4'000'000,
  QUICK_BOUND_WORK = 400000
};

typedef struct candidate {
  berth_arena arena;
  int32_t *order;
  uint64_t hash;             /* Of the order. */
  berth_placement placement; /* Empty if its bound shows that it cannot win. */
  int64_t working;           /* INT64_MAX then. */
  int64_t least_host;        /* Of the model that found it. */
  bool settled;
} candidate;

typedef struct contest {
  const berth_program *program;
  const berth_schedule_goal *goal;
  berth_arena *arena;
  berth_graph graph;
  berth_budget packing; /* For one candidate: counted, and on one thread. */
  const int32_t *starts[STARTS + 1];
  candidate best, runs[MAX_RUNS];
  BERTH_VECTOR(uint64_t) packed; /* The hashes of the orders that have been offered. */
  int32_t round;
  int64_t work;  /* Of one search. */
  int64_t bound; /* On the temp bytes of every order. */
} contest;

static bool fits(const contest *state, const candidate *found) {
  return found->working < INT64_MAX &&
         berth_total_bytes(&found->placement.allocations) <= state->goal->memory_limit;
}

static berth_status open_candidate(const contest *state, candidate *out) {
  *out = (candidate){.arena = berth_arena_make(&state->arena->allocator), .working = INT64_MAX};
  BERTH_ALLOC(&out->arena, out->order, state->program->steps.count);
  return BERTH_OK;
}

/* Whether packing this order again would be in vain. Only the given order can win a tie. */
static bool is_repeat(const contest *state, candidate *found, bool given) {
  for (int32_t at = 0; at < state->program->steps.count; at++)
    found->hash = berth_random(&found->hash) + (uint64_t)found->order[at];
  if (given) return state->best.order && found->hash == state->best.hash;
  for (int32_t i = 0; i < state->packed.count; i++) {
    if (state->packed.at[i] == found->hash) return true;
  }
  return false;
}

static berth_status pack(const contest *state, int64_t to_beat, candidate *found) {
  berth_assign_goal goal = {state->goal->heap, &state->packing, to_beat, nullptr};
  BERTH_TRY(berth_assign(state->program, found->order, &goal, &found->arena, &found->placement));
  if (found->placement.allocation)
    found->working = berth_working_bytes(&found->placement.allocations);
  return BERTH_OK;
}

static void promote(contest *state, candidate *winner) {
  candidate loser = state->best;
  state->best = *winner;
  *winner = loser;
}

/* Keeps the better of the candidate and the best so far, and releases the other. */
static berth_status offer(contest *state, candidate *found) {
  const candidate *best = &state->best;
  BERTH_PUSH(state->arena, state->packed, found->hash);
  if (found->working < best->working ||
      (found->working == best->working &&
       found->placement.lower_bound < best->placement.lower_bound)) {
    promote(state, found);
  }
  berth_arena_release(&found->arena);
  return BERTH_OK;
}

static berth_status make_classic(contest *state, berth_schedule which, int32_t **out) {
  BERTH_ALLOC(state->arena, *out, state->program->steps.count);
  berth_arena scratch = berth_arena_make(&state->arena->allocator);
  berth_status status = berth_classic_order(state->program, &state->graph, which, &scratch, *out);
  berth_arena_release(&scratch);
  return status;
}

static berth_status try_start(contest *state, int32_t index) {
  candidate *found = &state->runs[0];
  BERTH_TRY(open_candidate(state, found));
  memcpy(found->order, state->starts[index],
         (size_t)state->program->steps.count * sizeof *found->order);
  /* The given order wins a tie, since there is then no reason to change it. */
  bool given = index == 1;
  if (!is_repeat(state, found, given)) BERTH_TRY(pack(state, state->best.working - !given, found));
  if (given && found->working <= state->best.working) promote(state, found);
  return offer(state, found);
}

static berth_search_setup setup_of(const contest *state, int64_t least_host, int64_t work) {
  return (berth_search_setup){state->program,   &state->graph, state->goal->budget,
                              least_host,       work,          state->goal->budget->options.seed,
                              state->round == 1};
}

/* The searches differ in their random numbers, and in which idle outputs they count on: all, none,
 * or those as large as the temporaries that decide the best order so far. */
static berth_status run_search(void *context, int32_t index) {
  contest *state = context;
  candidate *found = &state->runs[index];
  BERTH_TRY(open_candidate(state, found));
  const int64_t choices[] = {state->round ? state->best.least_host : 0,
                             state->round ? state->best.placement.critical_size : BERTH_MAX_BYTES};
  berth_search_setup setup = setup_of(state, found->least_host = choices[index % 2], state->work);
  setup.seed = berth_random(&setup.seed) + (uint64_t)state->round * MAX_RUNS + (uint64_t)index;
  setup.seed = berth_random(&setup.seed);
  berth_arena scratch = berth_arena_make(&state->arena->allocator);
  /* The first two rounds begin afresh, each in its own way; the rest go on from the best order. */
  int32_t skipped = state->round < 2;
  berth_status status = berth_improve_order(&setup, state->starts + skipped, STARTS + 1 - skipped,
                                            &scratch, found->order, &found->settled);
  berth_arena_release(&scratch);
  BERTH_TRY(status);
  return is_repeat(state, found, false) ? BERTH_OK : pack(state, state->best.working - 1, found);
}

static berth_status raise_bound(contest *state, const berth_placement *placement,
                                const int32_t *order, int64_t work) {
  const int64_t sizes[] = {placement->critical_size, 0};
  for (int i = 0; i < 1 + (sizes[0] > state->program->alignment); i++) {
    berth_search_setup setup = setup_of(state, sizes[i], work);
    berth_arena scratch = berth_arena_make(&state->arena->allocator);
    int64_t bound = 0;
    berth_status status = berth_bound_orders(&setup, order, &scratch, &bound);
    berth_arena_release(&scratch);
    BERTH_TRY(status);
    state->bound = berth_max(state->bound, bound);
  }
  return BERTH_OK;
}

static int64_t working_bound(const contest *state, const berth_placement *placement) {
  return berth_min(
      placement->lower_bound,
      berth_bytes_of_kind(&placement->allocations, BERTH_ALLOCATION_OUTPUT) + state->bound);
}

static berth_status search(contest *state) {
  const berth_budget *budget = state->goal->budget;
  int32_t runs = budget->level == 1   ? 2
                 : budget->level == 2 ? 4
                                      : MAX_RUNS,
          rounds = budget->level == 1 ? 3 : 5;
  int32_t steps = state->program->steps.count;
  state->work = berth_scale_work(budget, steps, RUN_WORK + (int64_t)RUN_WORK_PER_STEP * steps);
  state->work = state->work * (budget->level == 1 ? 2 : budget->level == 2 ? 5 : 12) / 2;
  if (budget->deadline > 0)
    runs = berth_min32(berth_max32(2, berth_thread_count(budget->options.threads)), MAX_RUNS);
  for (; state->round < rounds || budget->deadline > 0; state->round++) {
    state->starts[0] = state->best.order;
    BERTH_TRY(berth_run_tasks(berth_threads_for(budget, state->work), runs, run_search, state));
    bool settled = state->round > 0;
    for (int32_t i = 0; i < runs; i++) {
      settled &= state->runs[i].settled && state->runs[i].working >= state->best.working;
      BERTH_TRY(offer(state, &state->runs[i]));
    }
    if (fits(state, &state->best)) break;
    BERTH_TRY(raise_bound(state, &state->best.placement, state->best.order, BOUND_WORK));
    if (settled || state->best.working <= working_bound(state, &state->best.placement) ||
        berth_budget_interrupted(budget))
      break;
  }
  return BERTH_OK;
}

/* The model may be wrong about how much room there is, so the slack shrinks until the result fits.
 */
static berth_status relax(contest *state) {
  int64_t slack = state->goal->memory_limit - berth_total_bytes(&state->best.placement.allocations);
  candidate *found = &state->runs[0];
  for (int attempt = 0; attempt < RELAX_TRIES; attempt++) {
    BERTH_TRY(open_candidate(state, found));
    berth_search_setup setup =
        setup_of(state, attempt % 2 ? BERTH_MAX_BYTES : state->best.least_host, RUN_WORK / 2);
    berth_arena scratch = berth_arena_make(&state->arena->allocator);
    berth_status status =
        berth_relax_order(&setup, state->best.order, slack, &scratch, found->order);
    berth_arena_release(&scratch);
    BERTH_TRY(status);
    BERTH_TRY(pack(state, INT64_MAX, found));
    bool done = fits(state, found);
    if (done) promote(state, found);
    berth_arena_release(&found->arena);
    if (done || berth_budget_interrupted(state->goal->budget)) break;
    if (attempt % 2) slack = attempt == 1 ? slack / 4 * 3 : slack / 4;
  }
  return BERTH_OK;
}

static berth_status find_best(contest *state) {
  static const berth_schedule classics[STARTS] = {BERTH_SCHEDULE_KEEP, BERTH_SCHEDULE_BFS,
                                                  BERTH_SCHEDULE_LIST, BERTH_SCHEDULE_DFS,
                                                  BERTH_SCHEDULE_POST_ORDER};
  for (int32_t i = 0; i < STARTS; i++) {
    int32_t *order;
    BERTH_TRY(make_classic(state, classics[i], &order));
    state->starts[i + 1] = order;
  }
  /* Without a limit the search goes first, and most starts are then ruled out by their bounds. */
  bool searches = state->goal->budget->level > 0, limited = state->goal->memory_limit > 0;
  if (searches && !limited) BERTH_TRY(search(state));
  for (int32_t i = 1; i <= STARTS && !fits(state, &state->best); i++) {
    BERTH_TRY(try_start(state, i));
    if (i == 1 && fits(state, &state->best)) return BERTH_OK;
  }
  if (searches && limited && !fits(state, &state->best)) BERTH_TRY(search(state));
  return searches && fits(state, &state->best) ? relax(state) : BERTH_OK;
}

static berth_status run_contest(contest *state, berth_scheduled *out) {
  const berth_schedule_goal *goal = state->goal;
  int level = goal->budget->level;
  if (goal->schedule == BERTH_SCHEDULE_KEEP && level == 0) {
    return berth_assign(state->program, nullptr,
                        &(berth_assign_goal){goal->heap, goal->budget, INT64_MAX, nullptr},
                        state->arena, &out->placement);
  }
  BERTH_TRY(berth_safe_graph(state->program, state->arena, &state->graph));
  if (goal->schedule == BERTH_SCHEDULE_BEST) {
    BERTH_TRY(find_best(state));
    berth_arena_adopt(state->arena, &state->best.arena);
    *out = (berth_scheduled){state->best.order, state->best.placement, BERTH_NONE};
  } else {
    BERTH_TRY(make_classic(state, goal->schedule, &out->order));
    BERTH_TRY(berth_assign(state->program, out->order,
                           &(berth_assign_goal){goal->heap, goal->budget, INT64_MAX, nullptr},
                           state->arena, &out->placement));
  }
  if (level > 0) {
    if (state->round == 0)
      BERTH_TRY(raise_bound(state, &out->placement, out->order, QUICK_BOUND_WORK));
    out->any_order_bound = working_bound(state, &out->placement);
  }
  int32_t kept = 0;
  while (kept < state->program->steps.count && out->order[kept] == kept) kept++;
  if (kept == state->program->steps.count) out->order = nullptr;
  return BERTH_OK;
}

berth_status berth_schedule_program(const berth_program *program, const berth_schedule_goal *goal,
                                    berth_arena *arena, berth_scheduled *out) {
  contest state = {.program = program,
                   .goal = goal,
                   .arena = arena,
                   .packing = *goal->budget,
                   .best = {.working = INT64_MAX}};
  state.packing.deadline = 0;
  state.packing.options.time_limit = 0;
  state.packing.options.threads = 1;
  *out = (berth_scheduled){.any_order_bound = BERTH_NONE};
  berth_status status = run_contest(&state, out);
  berth_arena_release(&state.best.arena);
  for (int32_t i = 0; i < MAX_RUNS; i++) berth_arena_release(&state.runs[i].arena);
  return status;
}
