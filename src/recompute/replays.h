/* Orders in which a node may come more than once.
 *
 * Each read takes the latest instance of its buffer, so adding or removing an instance needs no
 * other change, and one that nothing reads is dropped. The first instance that is left is the
 * original. */
#ifndef BERTH_RECOMPUTE_REPLAYS_H
#define BERTH_RECOMPUTE_REPLAYS_H

#include "recompute/recompute.h"
#include "schedule/model.h"

typedef struct replay_node {
  double seconds;
  berth_range
      guards; /* Nodes that every instance must precede, such as writers over its operands. */
  bool repeatable;
} replay_node;

/* Between two positions that touch a buffer, it only waits. */
typedef struct replay_wait {
  int32_t buffer, from, to;
  int32_t older; /* The same buffer's wait before this one, or BERTH_NONE. */
} replay_wait;

typedef struct replay_run {
  berth_indices nodes;
  BERTH_VECTOR(int64_t) levels;
  int64_t peak;
  double seconds;
} replay_run;

typedef struct replays {
  berth_arena *arena;
  berth_model model;
  replay_node *nodes;
  berth_indices guards;
  berth_buckets outputs; /* By node: buffers. */
  int64_t *sizes;        /* By buffer. */
  replay_run *runs;      /* By region. */
  int64_t *peaks;        /* By region. */
  double plain_seconds, seconds;
  berth_indices proposal;
  replay_run trial;
  BERTH_VECTOR(replay_wait) waits; /* Of one region, by their ends. */
  int32_t *newest_wait, *touched;  /* By buffer. */
  uint64_t *buffer_mark, *node_mark, stamp;
  int64_t work;
} replays;

berth_status berth_replays_init(replays *state, const berth_program *program,
                                const berth_recompute_goal *goal, berth_arena *arena);

/* Works out `trial` from `proposal`, without its unread instances. */
berth_status berth_try_replay(replays *state, int32_t region, bool *out_valid);

/* Makes the trial the region's run. Its callers' levels are stale until berth_refresh_replays. */
void berth_accept_replay(replays *state, int32_t region);

/* Makes the proposal a region's nodes with `count` more at position `at`. */
berth_status berth_propose_insertion(replays *state, int32_t region, int32_t at,
                                     const int32_t *added, int32_t count);

/* Works out every region's levels again, callees first. */
berth_status berth_refresh_replays(replays *state);

/* By region: the bytes that its callers hold while it runs. */
void berth_replay_contexts(const replays *state, int64_t *out);

/* The same for the callees of one region, whose own is known. */
void berth_callee_contexts(const replays *state, int32_t region, int64_t *contexts);

berth_status berth_find_waits(replays *state, int32_t region);

/* Whether a buffer is live just before this position, in the region whose waits were found last. */
bool berth_is_waiting(const replays *state, int32_t buffer, int32_t at);

/* All regions' nodes, each followed by BERTH_NONE. */
berth_status berth_save_replays(const replays *state, berth_indices *out);
berth_status berth_load_replays(replays *state, const berth_indices *saved);

/* ---- The methods ---- */

berth_status berth_anneal_replays(replays *state, const berth_recompute_goal *goal);
berth_status berth_replay_like_xla(replays *state, const berth_recompute_goal *goal);

#endif
