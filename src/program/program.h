/* The neutral program: all that the planning stages know.
 *
 * Steps lie in nested regions, each with one caller. Region 0 is the entry, and a region comes
 * after its caller's. Steps are numbered region by region in the given order, which is
 * topological. An *order* permutes the steps within each region's range.
 *
 * A step's result has one slot for each array or tuple in it, and each slot holds a value: one that
 * the step defines, or one that it forwards. */
#ifndef BERTH_PROGRAM_PROGRAM_H
#define BERTH_PROGRAM_PROGRAM_H

#include "base/map.h"
#include "base/numbers.h"
#include "base/sort.h"

enum { BERTH_FAST_SPACE = 1 };

typedef enum berth_step_kind : uint8_t {
  BERTH_STEP_COMPUTE,
  BERTH_STEP_COPY,
  BERTH_STEP_PARAMETER,
  BERTH_STEP_CONSTANT,
  BERTH_STEP_FORWARD, /* It regroups or renames values, and writes at most a pointer table. */
  BERTH_STEP_LOOP,    /* Its callees are the condition and the body. */
  BERTH_STEP_BRANCH,  /* Operand 0 chooses one of its callees. */
  BERTH_STEP_CALL,
  BERTH_STEP_ASYNC /* Its callee may run until the step `done`. */
} berth_step_kind;

/* Of a step that starts a copy between memory spaces; its slot 1 is the copy. */
typedef enum berth_transfer_kind : uint8_t {
  BERTH_TRANSFER_NONE,
  BERTH_TRANSFER_QUEUED,
  BERTH_TRANSFER_PRELOADED /* The data are still there from the last run. */
} berth_transfer_kind;

typedef struct berth_cost {
  float flops, transcendentals;
} berth_cost;

typedef struct berth_source {
  berth_string file, operation; /* Either may be empty. In HLO, C escapes are left as they are. */
  int32_t line;
} berth_source;

typedef struct berth_step {
  berth_string name;
  int32_t region;
  berth_step_kind kind;
  bool ordered;      /* It has side effects or is a collective, itself or in its callees. */
  bool repeatable;   /* Running it again gives the same result and does no harm. */
  bool asynchronous; /* It starts, continues or ends asynchronous work, and takes no time itself. */
  bool finishes;     /* It ends such work. */
  bool narrows;      /* Its one slot shows only the first bytes of its value, so a copy of it is not
                        whole. */
  berth_transfer_kind transfer;
  int8_t urgency;       /* To the list scheduler: 1 for a scalar or an outfeed, -1 for an infeed. */
  berth_range operands; /* In `edges`; its control predecessors follow. */
  int32_t control_count;
  berth_range callees, slots, uses, reuses;
  int32_t done;    /* Of a step that starts asynchronous work, or BERTH_NONE. */
  int32_t source;  /* Or BERTH_NONE. */
  berth_cost cost; /* Without its callees'. */
} berth_step;

typedef struct berth_region {
  berth_string name;
  berth_range steps;
  int32_t caller; /* BERTH_NONE for the entry. */
  int32_t root;
  int32_t parameter;  /* Parameter 0, or BERTH_NONE. */
  int64_t trip_count; /* Of a loop's body, if known; otherwise BERTH_NONE. */
} berth_region;

typedef enum berth_role {
  BERTH_ROLE_READ_ONLY = 1, /* An argument that the caller keeps. */
  BERTH_ROLE_DONATED = 2,
  BERTH_ROLE_CONSTANT = 4,
  BERTH_ROLE_OUTPUT = 8,
  BERTH_ROLE_TABLE = 16, /* A tuple's pointers. */
  BERTH_ROLE_PHI = 32,   /* Where control flow merges values. It writes nothing. */
  BERTH_ROLE_KEPT = 64,  /* A preloaded copy, which holds its bytes from one run to the next. */
  BERTH_ROLE_ARGUMENT = BERTH_ROLE_READ_ONLY | BERTH_ROLE_DONATED,
  BERTH_ROLE_GIVEN = BERTH_ROLE_ARGUMENT | BERTH_ROLE_CONSTANT
} berth_role;

typedef struct berth_value {
  int64_t size;
  int32_t step, slot; /* Where it is defined. */
  int32_t group;
  int32_t id; /* XLA's, which breaks ties. */
  int32_t alignment, space;
  unsigned roles;
  float written; /* The bytes of it that its step writes. */
} berth_value;

/* Values that must have one address. */
typedef struct berth_group {
  int64_t size;
  int32_t alignment, space;
  unsigned roles; /* Of any member. */
} berth_group;

/* A use as XLA counts them. One that only hands its value on is no read. */
typedef struct berth_use {
  int32_t value, step, operand;
  int32_t
      ordinal; /* Of the slot within the operand; BERTH_NONE if it reads the value indirectly. */
  bool reads;
  bool as_weight; /* Only as the right operand of a product. */
  float bytes;    /* That the step reads of it. */
} berth_use;

typedef enum berth_tie_kind {
  BERTH_TIE_IN_PLACE,   /* `step` updates its operand. */
  BERTH_TIE_LOOP_ENTRY, /* The loop `step` starts from its operand. */
  BERTH_TIE_RESULT, /* The root `step` yields loop state, a branch's result or a donated output. */
  BERTH_TIE_PHI     /* Two phis of one loop. No copy can part them. */
} berth_tie_kind;

/* One reason why two values are in a group. */
typedef struct berth_tie {
  berth_tie_kind kind;
  int32_t step, operand,
      ordinal; /* Where `input` is seen; the operand is BERTH_NONE for a result. */
  int32_t input, output;
} berth_tie;

/* Whether an output may be written over an input. The later of two verdicts is the stricter. */
typedef enum berth_verdict {
  BERTH_REUSE_ALLOWED,
  BERTH_REUSE_RESHAPED, /* Allowed, though XLA's procedure would not see it. */
  BERTH_REUSE_REQUIRED,
  /* The planner never chooses these three, but they are safe where the program forces them. */
  BERTH_REUSE_IS_COPY,
  BERTH_REUSE_NOT_COMPILED,
  BERTH_REUSE_MIXED_OUTPUTS,
  BERTH_REUSE_IS_CONSTANT,
  BERTH_REUSE_OTHER_SHAPE,
  BERTH_REUSE_NOT_ELEMENTWISE,
  BERTH_REUSE_OTHER_READERS,
  BERTH_REUSE_OTHER_SLOT
} berth_verdict;

static inline bool berth_verdict_is_choice(berth_verdict verdict) {
  return verdict <= BERTH_REUSE_RESHAPED;
}

static inline bool berth_verdict_is_safe(berth_verdict verdict) {
  return verdict <= BERTH_REUSE_MIXED_OUTPUTS;
}

/* The reason, as a clause about the step. */
const char *berth_verdict_text(berth_verdict verdict);

/* Every array that a step reads has a verdict for each of the step's outputs. */
typedef struct berth_reuse {
  int32_t input;
  int32_t output; /* BERTH_NONE stands for all outputs that have no entry of their own. */
  berth_verdict verdict;
} berth_reuse;

/* Memory that no step touches: the values of reducers and comparators. */
typedef struct berth_local {
  int64_t size;
  bool constant;
} berth_local;

typedef struct berth_program {
  BERTH_VECTOR(berth_region) regions;
  BERTH_VECTOR(berth_step) steps;
  BERTH_VECTOR(berth_value) values;
  BERTH_VECTOR(berth_group) groups;
  BERTH_VECTOR(berth_use) uses;
  BERTH_VECTOR(berth_tie) ties;
  BERTH_VECTOR(berth_reuse) reuses;
  BERTH_VECTOR(berth_source) sources;
  BERTH_VECTOR(berth_local) locals;
  berth_indices edges;
  berth_indices slots; /* Each one's value; so a value's positions are the slots that hold it. */
  berth_buckets value_uses; /* Indices into `uses`. */
  berth_buckets group_values;
  int32_t alignment; /* The least of any value. */
} berth_program;

/* A step's operands and control predecessors together. */
static inline berth_range berth_predecessors(const berth_step *step) {
  return (berth_range){step->operands.first, step->operands.count + step->control_count};
}

static inline int32_t berth_group_size(const berth_program *program, int32_t group) {
  return program->group_values.starts[group + 1] - program->group_values.starts[group];
}

/* The kind of the step that calls `region`; BERTH_STEP_CALL for the entry. */
static inline berth_step_kind berth_region_kind(const berth_program *program, int32_t region) {
  int32_t caller = program->regions.at[region].caller;
  return caller == BERTH_NONE ? BERTH_STEP_CALL : program->steps.at[caller].kind;
}

/* Whether a group is an output or a donated argument, whose allocation may hold others while idle.
 */
static inline bool berth_is_host(const berth_group *group) {
  return (group->roles & (BERTH_ROLE_OUTPUT | BERTH_ROLE_DONATED)) &&
         !(group->roles & (BERTH_ROLE_READ_ONLY | BERTH_ROLE_CONSTANT));
}

/* Whether the planner may choose this reuse in an order where the input dies at that step. */
bool berth_may_join(const berth_program *program, const berth_reuse *reuse);

/* The entry of `reuses` that is about this pair, or BERTH_NONE. */
int32_t berth_find_reuse(const berth_program *program, int32_t output, int32_t input);

/* The verdict on writing `output` over `input` at the step that defines `output`. */
berth_verdict berth_reuse_verdict(const berth_program *program, int32_t output, int32_t input);

/* Forms the groups from the ties, and indexes the uses. */
berth_status berth_program_index(berth_program *program, berth_arena *arena);

/* By region: how many regions are around it. */
berth_status berth_region_depths(const berth_program *program, berth_arena *arena, int32_t **out);

/* The step that calls the region of `step`, or BERTH_NONE. */
static inline int32_t berth_caller_of(const berth_program *program, int32_t step) {
  return program->regions.at[program->steps.at[step].region].caller;
}

/* A point where a value must hold its data: a read, or the end of a region that yields it. */
typedef struct berth_need {
  int32_t value, region;
  int32_t step; /* BERTH_NONE for the region's end. */
} berth_need;

typedef struct berth_needs {
  BERTH_VECTOR(berth_need) list;
  berth_buckets of_value;
} berth_needs;

berth_status berth_find_needs(const berth_program *program, berth_arena *arena, berth_needs *out);
void berth_needs_release(berth_needs *needs, berth_arena *arena);

/* Predecessor k of a step as XLA visits them: control edges last to first, then the operands. */
int32_t berth_visited_predecessor(const berth_program *program, int32_t index, int32_t k);

/* Fills `order` with a post-order of each region, from the steps that have no users. `visits` lists
 * each step's predecessors in the order to visit them; null stands for XLA's. */
berth_status berth_post_order(const berth_program *program, const berth_buckets *visits,
                              berth_arena *scratch, int32_t *order);

#endif
