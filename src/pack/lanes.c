#include "pack/lanes.h"

#include "pack/blocks.h"
#include "pack/greedy.h"
#include "pack/search.h"

enum {
  MAX_AREA = 1 << 23,
  ATTEMPT_WORK = 5000,
  BLOCK_WORK = 200,
  LEAST_PATIENCE = 100000,
  PART_SLICE = 1'000'000
};

struct berth_lane {
  berth_arena arena; /* Holds the current attempt. */
  berth_search *search;
  berth_blocks blocks;
  bool glued, direct;
  int64_t capacity;
  int64_t patience; /* The work left before the attempt is dropped. */
  int32_t attempts, misses;
  uint64_t random;
  /* Of the latest round. */
  berth_answer answer;
  int64_t work;
};

int64_t berth_descent_work(const berth_model *model) {
  if (model->area > MAX_AREA) return INT64_MAX;
  int64_t live = model->area / berth_max32(model->section_count, 1);
  return model->item_count * (100 + 2 * (int64_t)model->section_count + 8 * live) +
         model->area * (8 + live / 8);
}

berth_status berth_lanes_init(berth_lanes *lanes, berth_arena *arena, berth_job *job,
                              int32_t count) {
  *lanes = (berth_lanes){.job = job};
  BERTH_ALLOC(arena, lanes->at, count);
  lanes->count = count;
  for (int32_t i = 0; i < count; i++) {
    lanes->at[i] = (berth_lane){.arena = berth_arena_make(job->allocator),
                                .direct = i % 4 < 2,
                                .glued = i % 2,
                                .attempts = i / 4,
                                .random = berth_random(&job->random)};
  }
  return BERTH_OK;
}

static void drop_attempt(berth_lane *lane) {
  berth_arena_release(&lane->arena);
  lane->search = nullptr;
}

void berth_lanes_release(berth_lanes *lanes) {
  for (int32_t i = 0; i < lanes->count; i++) drop_attempt(&lanes->at[i]);
}

/* Halfway down from the best height; after each miss half as far, until it starts over. */
static int64_t choose_capacity(const berth_job *job, const berth_lane *lane) {
  int64_t target = berth_job_target(job), step = job->model->step;
  int64_t highest = berth_max(berth_min(job->height - step, job->capacity), target);
  int64_t capacity =
      lane->direct ? target : highest - ((highest - target + 1) >> (1 + lane->misses % 4));
  return capacity - capacity % step;
}

static berth_status start_attempt(const berth_job *job, berth_lane *lane) {
  static const int skip_percents[] = {0, 30, 5, 60, 15, 45};
  const berth_model *model = job->model;
  if (lane->glued) {
    int skip = skip_percents[lane->attempts % BERTH_COUNT(skip_percents)];
    BERTH_TRY(
        berth_merge_blocks(&lane->arena, model, skip, berth_random(&lane->random), &lane->blocks));
    lane->work += BLOCK_WORK * (int64_t)model->item_count;
    model = &lane->blocks.model;
  }
  lane->capacity = choose_capacity(job, lane);
  /* The search that can prove the target in or out of reach keeps what it has learned. */
  lane->patience = lane->direct && !lane->glued
                       ? INT64_MAX
                       : (berth_descent_work(job->model) + LEAST_PATIENCE) * (4 + lane->misses);
  lane->attempts++;
  lane->work += ATTEMPT_WORK;
  return berth_search_create(&lane->arena, model, lane->capacity, berth_random(&lane->random),
                             &lane->search);
}

static berth_status run_lane(void *context, int32_t index) {
  const berth_lanes *lanes = context;
  const berth_job *job = lanes->job;
  berth_lane *lane = &lanes->at[index];
  lane->work = 0;
  if (lane->search && (lane->capacity >= job->height || lane->capacity < job->lower_bound)) {
    drop_attempt(lane);
  }
  if (!lane->search) BERTH_TRY(start_attempt(job, lane));
  return berth_search_run(lane->search, berth_min(lanes->slice, lane->patience), &lane->work,
                          &lane->answer);
}

static berth_status take_result(berth_job *job, berth_lane *lane) {
  const berth_model *model = job->model;
  job->work += lane->work;
  lane->patience -= lane->work;
  if (lane->answer == BERTH_UNKNOWN && lane->patience > 0) return BERTH_OK;
  if (lane->answer == BERTH_FOUND) {
    const int64_t *offsets = berth_search_offsets(lane->search);
    if (lane->glued) {
      int64_t *split;
      BERTH_ALLOC(&lane->arena, split, model->item_count);
      berth_split_blocks(&lane->blocks, model->item_count, offsets, split);
      offsets = split;
    }
    berth_job_offer(job, offsets, berth_height_of(model, offsets));
  } else if (lane->answer == BERTH_IMPOSSIBLE && !lane->glued && !model->has_raised_pieces) {
    job->lower_bound = berth_max(job->lower_bound, lane->capacity + model->step);
  } else {
    lane->misses++;
  }
  drop_attempt(lane);
  return BERTH_OK;
}

berth_status berth_lanes_run(berth_lanes *lanes, int threads, int64_t work) {
  lanes->slice = work / lanes->count + 1;
  BERTH_TRY(berth_run_tasks(threads, lanes->count, run_lane, lanes));
  for (int32_t i = 0; i < lanes->count; i++) BERTH_TRY(take_result(lanes->job, &lanes->at[i]));
  return BERTH_OK;
}

berth_status berth_solve_part(berth_job *job, int64_t work_limit) {
  BERTH_TRY(berth_run_greedy(job, 0, work_limit));
  int64_t descent = berth_descent_work(job->model);
  if (descent > (work_limit - job->work) / 2) return BERTH_OK;
  berth_arena scratch = berth_arena_make(job->allocator);
  berth_lanes lanes;
  berth_status status = berth_lanes_init(&lanes, &scratch, job, 2);
  while (status == BERTH_OK && berth_job_goes_on(job, work_limit)) {
    status = berth_lanes_run(&lanes, 1, berth_min(work_limit - job->work, PART_SLICE));
  }
  berth_lanes_release(&lanes);
  berth_arena_release(&scratch);
  return status;
}
