#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "base/numbers.h"

enum { MAX_THREADS = 256, LEAST_WORK = 40000, THREAD_WORK = 500000 };

typedef struct task_queue {
  pthread_mutex_t lock;
  berth_status (*task)(void *context, int32_t index);
  void *context;
  int32_t next, end; /* A failure moves the end to the failed task. */
  berth_status status;
} task_queue;

static void *work(void *argument) {
  task_queue *queue = argument;
  pthread_mutex_lock(&queue->lock);
  while (queue->next < queue->end) {
    int32_t index = queue->next++;
    pthread_mutex_unlock(&queue->lock);
    berth_status status = queue->task(queue->context, index);
    pthread_mutex_lock(&queue->lock);
    if (status != BERTH_OK && index < queue->end) {
      queue->end = index;
      queue->status = status;
    }
  }
  pthread_mutex_unlock(&queue->lock);
  return NULL;
}

int berth_thread_count(int threads) {
#ifdef CPU_COUNT
  cpu_set_t allowed;
  if (threads <= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    threads = CPU_COUNT(&allowed);
#endif
  if (threads <= 0) threads = (int)sysconf(_SC_NPROCESSORS_ONLN);
  return threads < 1 ? 1 : threads > MAX_THREADS ? MAX_THREADS : threads;
}

berth_status berth_run_tasks(int threads, int32_t count,
                             berth_status (*task)(void *context, int32_t index), void *context) {
  task_queue queue = {PTHREAD_MUTEX_INITIALIZER, task, context, 0, count, BERTH_OK};
  pthread_t helpers[MAX_THREADS];
  int wanted = count > 1 ? berth_thread_count(threads) : 1, started = 0;
  /* A thread that cannot be created only makes the work slower. */
  while (started + 1 < wanted && started + 1 < count &&
         pthread_create(&helpers[started], NULL, work, &queue) == 0) {
    started++;
  }
  work(&queue);
  while (started) pthread_join(helpers[--started], NULL);
  pthread_mutex_destroy(&queue.lock);
  return queue.status;
}

double berth_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

berth_status berth_budget_start(const berth_search_options *options, berth_budget *out,
                                berth_error *error) {
  if ((unsigned)options->effort > BERTH_EFFORT_3) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the effort is not a berth_effort");
  }
  if (!(options->time_limit >= 0) || options->threads < 0) {
    return berth_fail(error, BERTH_INVALID_INPUT, "the time limit and threads cannot be negative");
  }
  out->options = *options;
  out->level = options->effort == BERTH_EFFORT_DEFAULT ? 1 : (int)options->effort - BERTH_EFFORT_0;
  out->deadline = options->time_limit > 0 ? berth_now() + options->time_limit : 0;
  return BERTH_OK;
}

int64_t berth_scale_work(const berth_budget *budget, int32_t steps, int64_t work) {
  if (budget->level > 1 || budget->deadline > 0 || steps > 1 << 12) return work;
  int64_t square = (int64_t)steps * steps;
  return berth_min(work, LEAST_WORK + square * square / 8);
}

int berth_threads_for(const berth_budget *budget, int64_t work) {
  return work < THREAD_WORK ? 1 : budget->options.threads;
}

bool berth_budget_interrupted(const berth_budget *budget) {
  if (budget->options.cancel && budget->options.cancel(budget->options.context)) return true;
  return budget->deadline > 0 && berth_now() >= budget->deadline;
}
