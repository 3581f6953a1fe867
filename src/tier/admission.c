#include "tier/admission.h"

#include <string.h>

/* The first copy that starts after `start`. */
static int32_t first_after(const tier_queue *queue, int64_t start) {
  int32_t low = 0, high = queue->copies.count;
  while (low < high) {
    int32_t middle = low + (high - low) / 2;
    if (queue->copies.at[middle].start <= start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* A copy waits for the backlog that earlier ones left. */
static double finish_after(const tier_queue *queue, double backlog, int32_t start, double demand) {
  double available = queue->resource[start + 1];
  return (backlog > available ? backlog : available) + demand;
}

/* It and every copy that it delays must still be through in time. */
static bool has_bandwidth(const tier_queue *queue, int32_t start, int32_t end, double demand) {
  int32_t next = first_after(queue, start);
  double finish = finish_after(queue, next ? queue->copies.at[next - 1].finish : 0, start, demand);
  for (; finish <= queue->resource[end] && next < queue->copies.count; next++) {
    const tier_copy *delayed = &queue->copies.at[next];
    finish = finish_after(queue, finish, delayed->start, delayed->demand);
    if (finish <= delayed->finish) return true;
    end = delayed->end;
  }
  return finish <= queue->resource[end];
}

bool berth_queue_admits(const tier_queue *queue, int32_t start, int32_t end, double demand) {
  if (queue->ordered || queue->limit != BERTH_NONE) {
    int32_t meeting = 0;
    for (int32_t at = first_after(queue, (int64_t)start - queue->longest - 1);
         at < queue->copies.count && queue->copies.at[at].start <= end; at++) {
      const tier_copy *other = &queue->copies.at[at];
      if (other->end < start) continue;
      bool nested =
          (other->start < start && end < other->end) || (start < other->start && other->end < end);
      if (queue->ordered && (nested || other->pending)) return false;
      meeting++;
    }
    if (queue->limit != BERTH_NONE && meeting >= queue->limit) return false;
  }
  return !queue->resource || has_bandwidth(queue, start, end, demand);
}

static void settle(tier_queue *queue, int32_t first, bool all) {
  tier_copy *copies = queue->copies.at;
  for (int32_t at = first; queue->resource && at < queue->copies.count; at++) {
    double finish =
        finish_after(queue, at ? copies[at - 1].finish : 0, copies[at].start, copies[at].demand);
    if (!all && at > first && finish == copies[at].finish) break;
    copies[at].finish = finish;
  }
}

berth_status berth_queue_add(tier_queue *queue, int32_t start, int32_t end, double demand) {
  BERTH_RESERVE(queue->arena, queue->copies, 1);
  int32_t at = first_after(queue, start);
  memmove(queue->copies.at + at + 1, queue->copies.at + at,
          (size_t)(queue->copies.count++ - at) * sizeof(tier_copy));
  queue->copies.at[at] = (tier_copy){start, end, demand, 0, true};
  queue->longest = berth_max32(queue->longest, end - start);
  queue->pending_from = queue->pending++ ? berth_min32(queue->pending_from, start) : start;
  settle(queue, at, false);
  return BERTH_OK;
}

void berth_queue_commit(tier_queue *queue) {
  for (int32_t at = first_after(queue, queue->pending_from - 1); queue->pending; at++) {
    queue->pending -= queue->copies.at[at].pending;
    queue->copies.at[at].pending = false;
  }
}

void berth_queue_undo(tier_queue *queue) {
  if (!queue->pending) return;
  int32_t first = first_after(queue, queue->pending_from - 1), kept = first;
  for (int32_t at = first; at < queue->copies.count; at++) {
    if (!queue->copies.at[at].pending) queue->copies.at[kept++] = queue->copies.at[at];
  }
  queue->copies.count = kept;
  queue->pending = 0;
  settle(queue, first, true);
}

void berth_queue_remove(tier_queue *queue, int32_t start, int32_t end) {
  int32_t at = first_after(queue, start - 1);
  while (queue->copies.at[at].end != end) at++;
  memmove(queue->copies.at + at, queue->copies.at + at + 1, (size_t)(--queue->copies.count - at) * sizeof(tier_copy));
  settle(queue, at, true);
}
