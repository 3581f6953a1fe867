/* The call graph: which computations are planned, and the numbers of their steps and slots. */
#ifndef BERTH_HLO_CALLS_H
#define BERTH_HLO_CALLS_H

#include "hlo/module.h"

enum { HLO_MAX_CLONED = 4'000'000, HLO_MAX_SLOTS = 200'000'000 };

typedef enum hlo_context { HLO_PLANNED = 1, HLO_EMBEDDED = 2, HLO_FUSED = 4 } hlo_context;

/* The computations that the entry reaches, callees first, and each one's contexts. */
typedef struct hlo_call_graph {
  berth_indices order;
  uint8_t *contexts;
} hlo_call_graph;

berth_status berth_hlo_call_graph(const berth_module *module, berth_arena *arena,
                                  hlo_call_graph *out);

/* Holds the module, as it will be once it is flat, to the limits. It takes time by the text's size.
 * *out_added is the number of instructions that cloning will add. */
berth_status berth_hlo_check_growth(const berth_module *module, const hlo_call_graph *graph,
                                    berth_arena *scratch, int64_t *out_added, berth_error *error);

typedef struct hlo_cloner {
  berth_module *module;
  berth_arena *scratch;
  berth_error *error;
  berth_map names;
  int32_t serial;
  int32_t *twin; /* By original instruction: its latest clone. */
  berth_indices links, order;
} hlo_cloner;

/* The module is its own. Only computations that it has now can be cloned. */
berth_status berth_hlo_cloner_init(hlo_cloner *state, berth_module *module, berth_arena *scratch,
                                   berth_error *error);

/* The clone has a fresh name, and calls what the original calls. */
berth_status berth_hlo_clone_computation(hlo_cloner *state, int32_t index, int32_t *out);

/* Clones computations until each planned one has a single caller and no other context. */
berth_status berth_hlo_flatten(berth_module *module, berth_arena *scratch, berth_error *error);

/* The planned computations of a flat module are its regions, and their instructions its steps,
 * numbered as program.h says. */
typedef struct hlo_numbering {
  berth_indices computations; /* By region. */
  berth_indices instructions; /* By step. */
  int32_t *region;            /* By computation, or BERTH_NONE. */
  int32_t *step;              /* By instruction; valid for those that are steps. */
  int32_t *first_step;        /* By region, and one more. */
  int32_t *first_slot;        /* By step, and one more. */
} hlo_numbering;

berth_status berth_hlo_number(const berth_module *module, berth_arena *arena, hlo_numbering *out,
                              berth_error *error);

static inline int32_t hlo_first_slot(const hlo_numbering *numbering, int32_t instruction) {
  return numbering->first_slot[numbering->step[instruction]];
}

#endif
