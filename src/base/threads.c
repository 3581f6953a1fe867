#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum { MAX_THREADS = 256, THREAD_WORK = 500000 };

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
  return nullptr;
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
         pthread_create(&helpers[started], nullptr, work, &queue) == 0) {
    started++;
  }
  work(&queue);
  while (started) pthread_join(helpers[--started], nullptr);
  pthread_mutex_destroy(&queue.lock);
  return queue.status;
}

int berth_threads_for(const berth_budget *budget, int64_t work) {
  return work < THREAD_WORK ? 1 : budget->options.threads;
}
