/* Turning a valid problem, in its public form, into an instance. */
#ifndef BERTH_PACK_LOWER_H
#define BERTH_PACK_LOWER_H

#include "pack/pack.h"

typedef struct berth_lowered {
  berth_instance instance;
  int32_t *item_of; /* For each buffer. */
} berth_lowered;

/* Makes an item of each buffer or set of colocated ones, with the pin of any of them. */
berth_status berth_problem_lower(berth_arena *arena, const berth_pack_problem *problem,
                                 berth_lowered *out, berth_error *error);

#endif
