#include "schedule/improve.h"

#include "schedule/cuts.h"

/* No region gets more work than this times the square of its nodes, which is ample. */
enum { SATURATION = 4000, LEAST_EXACT_WORK = 30000 };

/* Each round bounds, cuts and anneals, starting from the best order so far. */
enum { ROUNDS = 3 };

/* A node at the peak has a strain of 1. */
static constexpr double HEAT = 0.1;

typedef struct workshop {
  const berth_search_setup *setup;
  berth_model model;
  berth_sequence sequence;
  berth_cutter cutter;
  int64_t *peaks; /* By region. */
  int32_t *best;  /* Nodes. */
} workshop;

static berth_status open_workshop(workshop *shop, const berth_search_setup *setup, bool optimistic,
                                  berth_arena *scratch) {
  shop->setup = setup;
  BERTH_TRY(berth_build_model(setup->program, setup->graph,
                              (berth_model_options){setup->least_host, optimistic}, scratch,
                              &shop->model));
  BERTH_TRY(berth_sequence_init(&shop->sequence, &shop->model, setup->budget, scratch));
  BERTH_TRY(berth_cutter_init(&shop->cutter, &shop->sequence));
  BERTH_ALLOC(scratch, shop->peaks, setup->program->regions.count);
  BERTH_ALLOC(scratch, shop->best, shop->model.node_count);
  shop->sequence.random = setup->seed;
  return BERTH_OK;
}

/* Regions are taken last to first, and each gets its share by nodes of the work that is left. */
static int64_t share_of(const berth_model *model, int32_t region, int64_t left) {
  berth_range nodes = model->regions[region].nodes;
  return nodes.count ? left / (nodes.first + nodes.count) * nodes.count : 0;
}

static void keep_if_lower(workshop *shop) {
  berth_sequence *sequence = &shop->sequence;
  int64_t peak = berth_peak(sequence);
  if (peak > shop->peaks[sequence->region]) return;
  shop->peaks[sequence->region] = peak;
  BERTH_EACH(at, shop->model.regions[sequence->region].nodes) shop->best[at] = sequence->order[at];
}

/* Moves part of *purse to the sequence, after taking back what it has left. */
static void allow(berth_sequence *sequence, int64_t *purse, int64_t most) {
  *purse += sequence->work;
  sequence->work = berth_min(most, *purse);
  *purse -= sequence->work;
}

static berth_status improve_region(workshop *shop, int64_t *purse, bool *out_settled) {
  berth_sequence *sequence = &shop->sequence;
  int32_t region = sequence->region;
  int64_t total = *purse, *peak = &shop->peaks[region], bound = region == 0 ? shop->model.hosts : 0;
  allow(sequence, purse, berth_max(total / 16, berth_min(total / 2, LEAST_EXACT_WORK)));
  BERTH_TRY(berth_solve_exactly(sequence, bound, out_settled));
  keep_if_lower(shop);
  for (int round = 0; round < ROUNDS && !*out_settled && *purse > 0; round++) {
    allow(sequence, purse, total / 32);
    BERTH_TRY(berth_bound_region(&shop->cutter, bound, &bound));
    int64_t enough = bound + bound / 65536;
    *out_settled = *peak <= enough;
    if (*out_settled) break;
    if (round > 0 || !shop->setup->anneal_first) {
      allow(sequence, purse, total / 8);
      BERTH_TRY(berth_split_at_peaks(&shop->cutter, sequence->whole, enough));
    }
    allow(sequence, purse, *purse / (ROUNDS - round));
    berth_anneal(sequence, enough, HEAT);
    keep_if_lower(shop);
    berth_sequence_load(sequence, region, shop->best);
  }
  allow(sequence, purse, 0);
  return BERTH_OK;
}

berth_status berth_improve_order(const berth_search_setup *setup, const int32_t *const *starts,
                                 int32_t start_count, berth_arena *scratch, int32_t *out_order,
                                 bool *out_settled) {
  workshop shop;
  int32_t **orders;
  BERTH_TRY(open_workshop(&shop, setup, false, scratch));
  BERTH_ALLOC(scratch, orders, start_count);
  for (int32_t i = 0; i < start_count; i++) {
    BERTH_ALLOC(scratch, orders[i], shop.model.node_count);
    berth_nodes_of(&shop.model, starts[i], orders[i]);
  }
  int64_t left = setup->work;
  *out_settled = true;
  for (int32_t region = setup->program->regions.count - 1; region >= 0; region--) {
    berth_charge_callees(&shop.model, region, shop.peaks);
    shop.peaks[region] = INT64_MAX;
    for (int32_t i = start_count - 1; i >= 0; i--) {
      berth_sequence_load(&shop.sequence, region, orders[i]);
      keep_if_lower(&shop);
    }
    berth_sequence_load(&shop.sequence, region, shop.best);
    int64_t count = shop.model.regions[region].nodes.count;
    int64_t purse = berth_min(share_of(&shop.model, region, left),
                              SATURATION * (count + 8) * berth_min(count + 8, 1 << 16));
    bool settled;
    left -= purse;
    shop.sequence.work = 0;
    BERTH_TRY(improve_region(&shop, &purse, &settled));
    left += purse;
    *out_settled &= settled;
  }
  return berth_steps_of(&shop.model, shop.best, scratch, out_order);
}

berth_status berth_relax_order(const berth_search_setup *setup, const int32_t *order, int64_t slack,
                               berth_arena *scratch, int32_t *out_order) {
  workshop shop;
  berth_sequence *sequence = &shop.sequence;
  const berth_program *program = setup->program;
  int64_t *limits;
  BERTH_TRY(open_workshop(&shop, setup, false, scratch));
  BERTH_ALLOC(scratch, limits, program->regions.count);
  berth_nodes_of(&shop.model, order, shop.best);
  for (int32_t region = program->regions.count - 1; region >= 0; region--) {
    berth_charge_callees(&shop.model, region, shop.peaks);
    shop.peaks[region] = berth_sequence_load(sequence, region, shop.best);
  }
  /* A callee may use all the room that there is above its caller. */
  limits[0] = berth_max(shop.peaks[0], shop.model.hosts) + slack;
  for (int32_t region = 1; region < program->regions.count; region++) {
    int32_t caller = program->regions.at[region].caller, node = shop.model.anchor[caller];
    limits[region] = shop.model.nodes[node].transient + limits[program->steps.at[caller].region] -
                     sequence->level[sequence->position[node]];
  }
  for (int32_t region = program->regions.count - 1; region >= 0; region--) {
    berth_charge_callees(&shop.model, region, shop.peaks);
    berth_sequence_load(sequence, region, shop.best);
    sequence->work = setup->work / berth_max32(shop.model.node_count, 1) *
                     shop.model.regions[region].nodes.count;
    BERTH_TRY(berth_relax(sequence, limits[region]));
    shop.peaks[region] = berth_peak(sequence);
  }
  return berth_steps_of(&shop.model, sequence->order, scratch, out_order);
}

berth_status berth_bound_orders(const berth_search_setup *setup, const int32_t *order,
                                berth_arena *scratch, int64_t *out) {
  workshop shop;
  const berth_program *program = setup->program;
  BERTH_TRY(open_workshop(&shop, setup, true, scratch));
  berth_nodes_of(&shop.model, order, shop.best);
  int64_t left = setup->work;
  for (int32_t region = program->regions.count - 1; region >= 0; region--) {
    berth_charge_callees(&shop.model, region, shop.peaks);
    berth_sequence_load(&shop.sequence, region, shop.best);
    left -= shop.sequence.work = share_of(&shop.model, region, left);
    BERTH_TRY(
        berth_bound_region(&shop.cutter, region == 0 ? shop.model.hosts : 0, &shop.peaks[region]));
    left += shop.sequence.work;
  }
  /* The model pads every size, but the topmost temporary of each memory space needs no padding. */
  int64_t padding = 0, others = 0;
  for (int32_t index = 0; index < program->groups.count; index++) {
    const berth_group *group = &program->groups.at[index];
    if (group->size < setup->least_host || (group->roles & (BERTH_ROLE_GIVEN | BERTH_ROLE_OUTPUT)))
      continue;
    int64_t pad = berth_align_up(group->size, program->alignment) - group->size;
    if (group->space) {
      others += pad;
    } else {
      padding = berth_max(padding, pad);
    }
  }
  *out = berth_max(0, shop.peaks[0] - shop.model.hosts - padding - others);
  return BERTH_OK;
}
