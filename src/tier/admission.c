#include "tier/admission.h"

static int64_t key_of(int64_t start, int32_t serial) { return start * ((int64_t)1 << 32) + serial; }

/* The last copy that starts at or before `start`, or BERTH_NONE. */
static int32_t last_by(const tier_queue *queue, int64_t start) {
  return berth_tree_floor(&queue->trees, queue->root, key_of(start, INT32_MAX));
}

static int32_t after(const tier_queue *queue, int32_t copy) {
  return copy == BERTH_NONE ? queue->first - 1 : queue->copies.at[copy].next;
}

/* A copy waits for the backlog that earlier ones left. */
static double finish_after(const tier_queue *queue, double backlog, int32_t start, double demand) {
  double available = queue->resource[start + 1];
  return (backlog > available ? backlog : available) + demand;
}

static double backlog_after(const tier_queue *queue, int32_t copy) {
  return copy == BERTH_NONE ? 0 : queue->copies.at[copy].finish;
}

/* It and every copy that it delays must still be through in time. */
static bool has_bandwidth(tier_queue *queue, int32_t start, int32_t end, double demand) {
  int32_t previous = last_by(queue, start), seen = 0;
  double finish = finish_after(queue, backlog_after(queue, previous), start, demand);
  for (int32_t next = after(queue, previous); finish <= queue->resource[end] && next != BERTH_NONE;
       next = after(queue, next)) {
    const tier_copy *delayed = &queue->copies.at[next];
    queue->work++;
    if (++seen == queue->reach) return false;
    finish = finish_after(queue, finish, delayed->start, delayed->demand);
    if (finish <= delayed->finish) return true;
    end = delayed->end;
  }
  return finish <= queue->resource[end];
}

static bool is_within_limits(tier_queue *queue, int32_t start, int32_t end) {
  int32_t meeting = 0, seen = 0;
  for (int32_t at = after(queue, last_by(queue, (int64_t)start - queue->longest - 1));
       at != BERTH_NONE && queue->copies.at[at].start <= end; at = after(queue, at)) {
    const tier_copy *other = &queue->copies.at[at];
    queue->work++;
    if (++seen == queue->reach) return false;
    if (other->end < start) continue;
    bool nested =
        (other->start < start && end < other->end) || (start < other->start && other->end < end);
    if ((queue->ordered && (nested || other->pending)) || ++meeting == queue->limit) return false;
  }
  return queue->limit != 0;
}

bool berth_queue_admits(tier_queue *queue, int32_t start, int32_t end, double demand) {
  queue->work += 8;
  if ((queue->ordered || queue->limit != BERTH_NONE) && !is_within_limits(queue, start, end))
    return false;
  return !queue->resource || has_bandwidth(queue, start, end, demand);
}

/* Passes a change on to the copies from `at` on. */
static void settle(tier_queue *queue, int32_t at) {
  for (; queue->resource && at != BERTH_NONE; at = after(queue, at), queue->work++) {
    tier_copy *copy = &queue->copies.at[at];
    double finish =
        finish_after(queue, backlog_after(queue, copy->previous), copy->start, copy->demand);
    if (finish == copy->finish) break;
    copy->finish = finish;
  }
}

static void join(tier_queue *queue, int32_t previous, int32_t next) {
  if (previous == BERTH_NONE) queue->first = next + 1;
  if (previous != BERTH_NONE) queue->copies.at[previous].next = next;
  if (next != BERTH_NONE) queue->copies.at[next].previous = previous;
}

berth_status berth_queue_add(tier_queue *queue, int32_t start, int32_t end, double demand) {
  int32_t previous = last_by(queue, start), next = after(queue, previous), at = queue->vacant - 1;
  tier_copy copy = {.start = start, .end = end, .demand = demand, .finish = -1, .pending = true};
  if (previous != BERTH_NONE && queue->copies.at[previous].start == start)
    copy.serial = queue->copies.at[previous].serial + 1;
  if (at == BERTH_NONE) {
    at = queue->copies.count;
    BERTH_PUSH(queue->arena, queue->copies, copy);
  } else {
    queue->vacant = queue->copies.at[at].next;
    queue->copies.at[at] = copy;
  }
  queue->trees.arena = queue->arena;
  BERTH_TRY(berth_tree_insert(&queue->trees, &queue->root, key_of(start, copy.serial), at));
  BERTH_PUSH(queue->arena, queue->pending, at);
  join(queue, previous, at);
  join(queue, at, next);
  queue->longest = berth_max32(queue->longest, end - start);
  settle(queue, at);
  return BERTH_OK;
}

void berth_queue_commit(tier_queue *queue) {
  while (queue->pending.count)
    queue->copies.at[queue->pending.at[--queue->pending.count]].pending = false;
}

static void take_out(tier_queue *queue, int32_t at) {
  tier_copy gone = queue->copies.at[at];
  berth_tree_remove(&queue->trees, &queue->root, key_of(gone.start, gone.serial));
  join(queue, gone.previous, gone.next);
  settle(queue, gone.next);
  queue->copies.at[at] = (tier_copy){.next = queue->vacant};
  queue->vacant = at + 1;
}

void berth_queue_undo(tier_queue *queue) {
  while (queue->pending.count) take_out(queue, queue->pending.at[--queue->pending.count]);
}

void berth_queue_remove(tier_queue *queue, int32_t start, int32_t end) {
  int32_t at = last_by(queue, start);
  for (; queue->copies.at[at].end != end; queue->work++) at = queue->copies.at[at].previous;
  take_out(queue, at);
}

void berth_queue_release(tier_queue *queue) {
  berth_arena_free(queue->arena, queue->copies.at);
  berth_arena_free(queue->arena, queue->pending.at);
  berth_arena_free(queue->arena, queue->trees.nodes.at);
}
