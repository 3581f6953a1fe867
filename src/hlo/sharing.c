#include "hlo/sharing.h"

#include "hlo/in_place.h"
#include "hlo/scan.h"
#include "hlo/shape.h"

enum { BATCH = 64 };

enum note {
  ANALYSED = 1, /* Of a fused parameter, and then: */
  ELEMENTWISE_THROUGHOUT = 2,
  AFTER_REDUCE = 4,
  ONE_USER = 8,
  MANY_USERS = 16
};

berth_status berth_hlo_sharing_init(hlo_sharing *sharing, const berth_module *module,
                                    berth_target target, berth_arena *arena) {
  *sharing = (hlo_sharing){.module = module, .target = target};
  BERTH_ALLOC(arena, sharing->fates, module->instructions.count);
  BERTH_ALLOC(arena, sharing->notes, module->instructions.count);
  return BERTH_OK;
}

static const hlo_fusion_facts *analyse(hlo_sharing *sharing, const hlo_instruction *fusion,
                                       int32_t batch);

static bool is_elementwise_on(hlo_sharing *sharing, const hlo_instruction *user, int32_t operand) {
  const berth_module *module = sharing->module;
  if (user->kind == HLO_UPDATE_SLICE) return operand == 0;
  if (user->kind == HLO_FUSION) {
    int32_t parameter = hlo_parameter(module, hlo_body(module, user, 0), operand);
    if (!(sharing->notes[parameter] & ANALYSED)) analyse(sharing, user, BERTH_NONE);
    return sharing->notes[parameter] & ELEMENTWISE_THROUGHOUT;
  }
  if (user->kind != HLO_BITCAST_CONVERT) return user->traits & HLO_ELEMENTWISE;
  const hlo_array *from = hlo_array_of(module, hlo_operand_shape(module, user, 0));
  const hlo_array *to = hlo_array_of(module, user->shape);
  return from && to && from->bits == to->bits;
}

/* Whether the k-th element in memory of the result comes from the k-th of the operand. */
static bool keeps_memory_order(hlo_sharing *sharing, const hlo_instruction *user, int32_t operand) {
  const berth_module *module = sharing->module;
  const hlo_array *from = hlo_array_of(module, hlo_operand_shape(module, user, operand));
  const hlo_array *to = hlo_array_of(module, user->shape);
  if (!from || !to || user->kind == HLO_FUSION) return false;
  if (user->kind == HLO_BITCAST) return from->elements == to->elements;
  return is_elementwise_on(sharing, user, operand) && berth_hlo_same_walk(module, from, to);
}

/* On a GPU the search stops at the reductions of an input fusion, which are its last steps. */
static bool stops_search(const hlo_sharing *sharing, const hlo_fusion_facts *facts,
                         const hlo_instruction *at) {
  return sharing->target == BERTH_TARGET_GPU && at->kind == HLO_REDUCE &&
         facts->fusion->fusion_kind == HLO_INPUT_FUSION;
}

/* If such a reduction is followed by more than elementwise work, no parameter is safe. */
static void survey(hlo_sharing *sharing, hlo_fusion_facts *facts, int32_t index) {
  const hlo_instruction *at = hlo_at(sharing->module, index);
  sharing->fates[index] = (hlo_fate){};
  facts->reduces |=
      at->kind == HLO_REDUCE || at->kind == HLO_REDUCE_WINDOW || at->kind == HLO_FUSION;
  facts->transposes |= at->kind == HLO_TRANSPOSE || at->kind == HLO_COPY;
  if (sharing->target != BERTH_TARGET_GPU) return;
  bool after = false;
  for (int32_t k = 0; k < at->operand_count; k++) {
    after |= (sharing->notes[hlo_operand(sharing->module, at, k)] & AFTER_REDUCE) != 0;
  }
  bool harmless = (at->traits & HLO_ELEMENTWISE) || at->kind == HLO_BITCAST ||
                  at->kind == HLO_TUPLE || at->kind == HLO_GET_ELEMENT;
  facts->moves_all |= after && !harmless;
  sharing->notes[index] &= (uint8_t)~AFTER_REDUCE;
  if (after || stops_search(sharing, facts, at)) sharing->notes[index] |= AFTER_REDUCE;
}

static void share_fate(hlo_fate *fate, hlo_fate later) {
  if (later.only && later.only != fate->only) fate->only = fate->only ? BERTH_NONE : later.only;
  fate->outputs |= later.outputs;
  fate->moved |= later.moved;
  fate->reordered |= later.reordered;
  fate->tupled |= later.tupled;
}

static void mark_outputs(hlo_sharing *sharing, hlo_fusion_facts *facts, int32_t root) {
  const berth_module *module = sharing->module;
  const hlo_array *previous = nullptr;
  for (int32_t output = 0; output < hlo_node_count(module, facts->fusion->shape); output++) {
    const hlo_array *array = hlo_array_of(module, facts->fusion->shape + output);
    if (!array) continue;
    int32_t maker = root, ordinal = output;
    berth_hlo_trace(module, BERTH_TARGET_CPU, &maker, &ordinal);
    share_fate(&sharing->fates[maker],
               (hlo_fate){.outputs = (uint64_t)(output / BATCH == facts->batch) << output % BATCH,
                          .only = output + 1});
    facts->mixed_outputs |= previous && !berth_hlo_same_walk(module, previous, array);
    facts->outputs++;
    previous = array;
  }
}

static void pass_back(hlo_sharing *sharing, const hlo_fusion_facts *facts, int32_t index) {
  const hlo_instruction *at = hlo_at(sharing->module, index);
  int32_t followed = stops_search(sharing, facts, at) ? 0 : at->operand_count;
  for (int32_t k = 0; k < followed; k++) {
    hlo_fate fate = sharing->fates[index];
    if (at->kind == HLO_TUPLE) {
      fate.tupled = true;
    } else if (!fate.moved || !fate.reordered) {
      bool in_order = keeps_memory_order(sharing, at, k);
      fate.reordered |= !in_order;
      fate.moved |= sharing->target == BERTH_TARGET_GPU ? !in_order || at->kind == HLO_COPY
                                                        : !is_elementwise_on(sharing, at, k);
    }
    share_fate(&sharing->fates[hlo_operand(sharing->module, at, k)], fate);
  }
}

/* `batch` is BERTH_NONE if any will do. Recursion is as deep as fusions nest, which the parser
 * limits. */
static const hlo_fusion_facts *analyse(hlo_sharing *sharing, const hlo_instruction *fusion,
                                       int32_t batch) {
  if (sharing->latest.fusion == fusion && (batch == BERTH_NONE || sharing->latest.batch == batch))
    return &sharing->latest;
  const berth_module *module = sharing->module;
  const hlo_computation *body = hlo_body(module, fusion, 0);
  hlo_fusion_facts facts = {.fusion = fusion, .batch = berth_max32(batch, 0)};
  BERTH_EACH(at, body->order) survey(sharing, &facts, module->lists.at[at]);
  mark_outputs(sharing, &facts, body->root);
  for (int32_t i = body->order.count - 1; i >= 0; i--)
    pass_back(sharing, &facts, module->lists.at[body->order.first + i]);
  BERTH_EACH(at, body->parameters) {
    hlo_fate *fate = &sharing->fates[module->lists.at[at]];
    fate->moved |= facts.moves_all;
    sharing->notes[module->lists.at[at]] |=
        ANALYSED | (fate->moved || fate->tupled ? 0 : ELEMENTWISE_THROUGHOUT);
  }
  sharing->latest = facts;
  return &sharing->latest;
}

/* Whether the parameter is used once, as operand `position` of the body's root. */
static bool only_feeds_root(const berth_module *module, const hlo_computation *body, int32_t number,
                            int32_t position) {
  int32_t parameter = hlo_parameter(module, body, number), uses = 0;
  const hlo_instruction *root = hlo_at(module, body->root);
  if (position >= root->operand_count || hlo_operand(module, root, position) != parameter)
    return false;
  BERTH_EACH(at, body->order) {
    const hlo_instruction *user = hlo_at(module, module->lists.at[at]);
    for (int32_t k = 0; k < user->operand_count; k++)
      uses += hlo_operand(module, user, k) == parameter;
  }
  return uses == 1;
}

static bool is_addend_of_product(const berth_module *module, const hlo_computation *body,
                                 int32_t number) {
  for (int32_t side = 0; side < 2; side++) {
    hlo_kind other = hlo_at(module, hlo_operand(module, hlo_at(module, body->root), side))->kind;
    if ((other == HLO_DOT || other == HLO_CONVOLUTION) &&
        only_feeds_root(module, body, number, !side))
      return true;
  }
  return false;
}

/* Which element of a flat tuple an ordinal is; 0 for an array. */
static int32_t position_of(int32_t output) { return output ? output - 1 : 0; }

static berth_verdict allow_if(bool allowed) {
  return allowed ? BERTH_REUSE_ALLOWED : BERTH_REUSE_NOT_ELEMENTWISE;
}

static berth_verdict fusion_verdict(hlo_sharing *sharing, const hlo_instruction *fusion,
                                    int32_t operand, int32_t output) {
  const berth_module *module = sharing->module;
  const hlo_computation *body = hlo_body(module, fusion, 0);
  hlo_kind root = hlo_at(module, body->root)->kind;
  bool gpu = sharing->target == BERTH_TARGET_GPU;
  if (gpu && root == HLO_SORT)
    return allow_if(only_feeds_root(module, body, operand, position_of(output)));
  if (!gpu && fusion->fusion_kind == HLO_OUTPUT_FUSION && root == HLO_ADD) {
    return allow_if(is_addend_of_product(module, body, operand));
  }
  const hlo_fusion_facts *facts = analyse(sharing, fusion, BERTH_NONE);
  const hlo_fate *fate = &sharing->fates[hlo_parameter(module, body, operand)];
  bool loops = fusion->fusion_kind == HLO_LOOP_FUSION || fusion->fusion_kind == HLO_INPUT_FUSION;
  if (fate->moved || (!gpu && !loops && fate->tupled)) return BERTH_REUSE_NOT_ELEMENTWISE;
  if (gpu && fate->only != output + 1) {
    if (fate->only != BERTH_NONE || facts->transposes) return BERTH_REUSE_NOT_ELEMENTWISE;
    analyse(sharing, fusion, output / BATCH);
    if (!(fate->outputs >> output % BATCH & 1)) return BERTH_REUSE_NOT_ELEMENTWISE;
  }
  if (facts->outputs == 1 || !(facts->mixed_outputs || facts->reduces)) return BERTH_REUSE_ALLOWED;
  /* The GPU's search stops at reductions, so it cannot tell which parameters they read. */
  return fate->only == output + 1 && !(gpu && facts->reduces) ? BERTH_REUSE_ALLOWED
                                                              : BERTH_REUSE_MIXED_OUTPUTS;
}

/* A CPU loop writes its one output element by element. If each comes from the element at the same
 * place in the operand, bitcasts on the way do no harm, though XLA's test stops at them. */
static bool only_reshapes(hlo_sharing *sharing, const hlo_instruction *fusion, int32_t operand) {
  bool on_cpu = sharing->target == BERTH_TARGET_DEFAULT || sharing->target == BERTH_TARGET_CPU;
  if (!on_cpu || fusion->kind != HLO_FUSION || fusion->fusion_kind != HLO_LOOP_FUSION) return false;
  const berth_module *module = sharing->module;
  const hlo_computation *body = hlo_body(module, fusion, 0);
  const hlo_array *read = hlo_array_of(module, hlo_operand_shape(module, fusion, operand));
  const hlo_array *written = hlo_array_of(module, fusion->shape);
  if (!read || !written || read->type != written->type || read->bytes != written->bytes ||
      read->elements != written->elements || read->tiling != written->tiling ||
      read->tiled_bytes != read->bytes || written->tiled_bytes != written->bytes || read->dynamic ||
      written->dynamic ||
      !berth_hlo_same_array(module, hlo_operand_shape(module, fusion, operand),
                            hlo_at(module, hlo_parameter(module, body, operand))->shape) ||
      !berth_hlo_same_array(module, fusion->shape, hlo_at(module, body->root)->shape)) {
    return false;
  }
  analyse(sharing, fusion, BERTH_NONE);
  const hlo_fate *fate = &sharing->fates[hlo_parameter(module, body, operand)];
  return !fate->reordered && fate->only;
}

static bool has_one_user(hlo_sharing *sharing, int32_t instruction) {
  const berth_module *module = sharing->module;
  for (int32_t index = 0; !sharing->users_counted && index < module->computations.count; index++) {
    BERTH_EACH(at, module->computations.at[index].order) {
      const hlo_instruction *user = hlo_at(module, module->lists.at[at]);
      for (int32_t k = 0; k < user->operand_count; k++) {
        uint8_t *notes = &sharing->notes[hlo_operand(module, user, k)];
        *notes |= *notes & ONE_USER ? MANY_USERS : ONE_USER;
      }
    }
  }
  sharing->users_counted = true;
  return !(sharing->notes[instruction] & MANY_USERS);
}

/* A cuBLASLt matmul adds its product to operand 2 unless beta is 0. */
static bool accumulates(const berth_module *module, const hlo_instruction *call) {
  static const char prefix[] = "\"__cublas$lt$matmul";
  berth_string attributes = hlo_text(module, call->attributes);
  berth_string target = berth_hlo_attribute(attributes, "custom_call_target");
  if (!target.data || strncmp(target.data, prefix, sizeof prefix - 1) != 0) return false;
  berth_string config = berth_hlo_attribute(attributes, "backend_config");
  const char *inner = berth_hlo_field(config, "gemm_backend_config");
  if (inner) config = (berth_string){inner, (int32_t)(hlo_end(config) - inner)};
  const char *beta = berth_hlo_field(config, "beta");
  return beta && hlo_is(beta[strspn(beta, "-0.")], HLO_DIGIT);
}

static bool is_declared(const berth_module *module, const hlo_instruction *user, int32_t operand,
                        int32_t output) {
  berth_range own = berth_hlo_aliases_of(module, user, output);
  BERTH_EACH(at, own) {
    if (module->aliases.at[at].operand == operand) return true;
  }
  return false;
}

/* Today's XLA test, with the safe rule for fusions of several outputs. */
static berth_verdict xla_verdict(hlo_sharing *sharing, const hlo_instruction *user, int32_t operand,
                                 int32_t input, int32_t output) {
  const berth_module *module = sharing->module;
  hlo_alias pair;
  if (berth_hlo_in_place(module, sharing->target, user, output, &pair) && pair.operand == operand &&
      pair.input == input) {
    return BERTH_REUSE_REQUIRED;
  }
  int32_t source = hlo_operand(module, user, operand),
          shape = hlo_at(module, source)->shape + input;
  const hlo_array *read = hlo_array_of(module, shape),
                  *written = hlo_array_of(module, user->shape + output);
  if (hlo_at(module, source)->kind == HLO_CONSTANT) return BERTH_REUSE_IS_CONSTANT;
  if (!read || !written) return BERTH_REUSE_OTHER_SHAPE;
  bool gpu = sharing->target == BERTH_TARGET_GPU;
  bool alike = gpu && user->kind == HLO_FUSION
                   ? read->elements == written->elements && read->bits == written->bits &&
                         read->space == written->space && !read->dynamic && !written->dynamic
                   : berth_hlo_same_array(module, shape, user->shape + output);
  if (!alike) return BERTH_REUSE_OTHER_SHAPE;
  if (input != 0) return BERTH_REUSE_NOT_ELEMENTWISE;
  switch (user->kind) {
    case HLO_FUSION:
      return fusion_verdict(sharing, user, operand, output);
    case HLO_DECLARED:
      return allow_if(is_declared(module, user, operand, output));
    case HLO_COPY:
      return BERTH_REUSE_IS_COPY;
    case HLO_SORT:
      if (operand != position_of(output)) return BERTH_REUSE_NOT_ELEMENTWISE;
      return has_one_user(sharing, source) ? BERTH_REUSE_ALLOWED : BERTH_REUSE_OTHER_READERS;
    case HLO_TRIANGULAR_SOLVE:
      return allow_if(operand == 1);
    case HLO_ALL_REDUCE:
      return allow_if(gpu && operand == position_of(output));
    case HLO_CUSTOM_CALL:
      return allow_if(gpu && operand == 2 && position_of(output) == 0 && accumulates(module, user));
    default:
      return allow_if(is_elementwise_on(sharing, user, operand));
  }
}

berth_verdict berth_hlo_may_share(hlo_sharing *sharing, const hlo_instruction *user,
                                  int32_t operand, int32_t input, int32_t output) {
  berth_verdict verdict = xla_verdict(sharing, user, operand, input, output);
  bool refused = verdict == BERTH_REUSE_OTHER_SHAPE || verdict == BERTH_REUSE_NOT_ELEMENTWISE;
  if (refused && only_reshapes(sharing, user, operand)) verdict = BERTH_REUSE_RESHAPED;
  /* Sharing that the code was not compiled for is never chosen, but stays safe where forced. */
  bool barred = sharing->module->fixed_reuse && berth_verdict_is_choice(verdict) &&
                !is_declared(sharing->module, user, operand, output);
  return barred ? BERTH_REUSE_NOT_COMPILED : verdict;
}
