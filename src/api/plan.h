/* The plan object, and the steps that planning and checking share. */
#ifndef BERTH_API_PLAN_H
#define BERTH_API_PLAN_H

#include "formats/planned.h"

struct berth_plan {
  berth_planned planned;
  berth_arena arena;    /* For the object itself, and what outlives an analysis. */
  berth_arena analysis; /* For the numbering and the program. */
  int32_t *insertions; /* By step: 1 + a copy's number, or minus that of a clone. It may be null. */
};

berth_status berth_check_target(berth_target target, int64_t alignment, berth_error *error);

#endif
