/* Whether an instruction may write an output over an operand: today's XLA rules, made safe. */
#ifndef BERTH_HLO_SHARING_H
#define BERTH_HLO_SHARING_H

#include "hlo/module.h"
#include "program/program.h"

/* What a pass over a fusion's body found. */
typedef struct hlo_fusion_facts {
  const hlo_instruction *fusion;
  int32_t batch; /* Of 64 ordinals of its result. */
  bool reduces, transposes, mixed_outputs;
  bool moves_all; /* No parameter counts as read element by element. */
  int32_t outputs;
} hlo_fusion_facts;

/* What becomes of a fused instruction's result on its ways to the root. */
typedef struct hlo_fate {
  uint64_t outputs; /* Those of the batch that it reaches, one bit each. */
  int32_t only;     /* 1 + the one output that it reaches, 0 for none, or BERTH_NONE for several. */
  bool moved;       /* It is read other than element by element. */
  bool reordered;   /* It is read other than in the order of memory. */
  bool tupled;      /* It reaches a tuple. */
} hlo_fate;

/* Caches for one thread. */
typedef struct hlo_sharing {
  const berth_module *module;
  berth_target target;
  hlo_fusion_facts latest;
  hlo_fate *fates; /* By instruction of the latest fusion. */
  uint8_t *notes;  /* By instruction. */
  bool users_counted;
} hlo_sharing;

berth_status berth_hlo_sharing_init(hlo_sharing *sharing, const berth_module *module,
                                    berth_target target, berth_arena *arena);

/* The verdict for one operand slot. `input` and `output` are ordinals. Sharing is safe only if the
 * verdict is for every slot through which the instruction sees the value. */
berth_verdict berth_hlo_may_share(hlo_sharing *sharing, const hlo_instruction *user,
                                  int32_t operand, int32_t input, int32_t output);

#endif
