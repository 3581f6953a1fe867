/* Changes to how a module takes its arguments, made to learn what they would save. A changed module
 * is fit to be planned, but not to be printed. */
#ifndef BERTH_HLO_WHAT_IF_H
#define BERTH_HLO_WHAT_IF_H

#include "hlo/module.h"

/* One array among the entry's parameters. */
typedef struct hlo_argument {
  int32_t parameter; /* The instruction. */
  int32_t ordinal;
  int64_t bytes;
  int32_t output;     /* The ordinal of the result that it is donated to, or BERTH_NONE. */
  int32_t conversion; /* The instruction whose result could be passed instead, or BERTH_NONE. */
  bool offered;       /* The module lists it as a `buffer_donor`. */
  bool returned;      /* It is itself a result. */
} hlo_argument;

typedef BERTH_VECTOR(hlo_argument) hlo_arguments;

/* By parameter number and ordinal. */
berth_status berth_hlo_list_arguments(const berth_module *module, berth_target target,
                                      berth_arena *arena, hlo_arguments *out);

/* The name that the framework gave it, such as "params['w']", and how much of that names the
 * function's argument ("params"). */
berth_string berth_hlo_argument_name(const berth_module *module, int32_t parameter,
                                     int32_t *out_stem_size);

/* Gives each argument, none of them donated yet, a free output if there is one: as JAX does, the
 * first of its shape, and otherwise as XLA does, the first of its size. */
berth_status berth_hlo_pair_outputs(const berth_module *module, berth_target target,
                                    hlo_arguments *arguments, berth_arena *scratch);

/* Donates each argument to its output. */
berth_status berth_hlo_donate(berth_module *module, const hlo_arguments *arguments);

/* Takes donations back, with the copies that they may have forced. The planner inserts again any
 * that is still needed. */
berth_status berth_hlo_withdraw(berth_module *module, berth_target target,
                                const hlo_arguments *arguments, berth_arena *scratch);

/* Sets each argument's `conversion`. */
berth_status berth_hlo_find_conversions(const berth_module *module, berth_target target,
                                        berth_arena *scratch, hlo_arguments *arguments);

/* Passes each argument as its conversion gives it. */
berth_status berth_hlo_convert_ahead(berth_module *module, berth_target target,
                                     const hlo_arguments *arguments, berth_arena *scratch);

/* ---- What the changes share ---- */

/* The instruction that makes the data at this ordinal of a result. */
int32_t berth_hlo_maker_of(const berth_module *module, berth_target target, int32_t instruction,
                           int32_t ordinal);

/* By instruction: whether it makes one of the entry's results. */
berth_status berth_hlo_mark_results(const berth_module *module, berth_target target,
                                    berth_arena *arena, bool **out);

/* Makes an instruction of one operand another name for `source`. Its control edges stay. */
void berth_hlo_make_alias(berth_module *module, int32_t index, int32_t source);

#endif
