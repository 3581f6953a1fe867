/* The options of the time model and of the fast memory: their defaults and their ranges. */
#include "api/pipeline.h"

static bool settle_rate(double *rate, double preset) {
  if (*rate == 0) *rate = preset;
  return *rate >= 1e-9 && *rate <= 1e30;
}

berth_status berth_settle_time_options(berth_pipeline *run) {
  /* Round figures for a server CPU, a data-centre GPU and a TPU. */
  static const berth_machine presets[] = {
      {2e12, 2e11, 1e12}, {2e12, 2e11, 1e12}, {5e14, 3e12, 1e13}, {2e14, 8e11, 8e12}};
  berth_machine machine = run->options.machine, preset = presets[run->options.target];
  berth_fast_memory memory = run->options.fast_memory;
  /* Fast memory stays faster when only the slow one's bandwidth is given. */
  if (machine.bandwidth > 0) preset.fast_bandwidth *= machine.bandwidth / preset.bandwidth;
  if (!settle_rate(&machine.flops, preset.flops) ||
      !settle_rate(&machine.bandwidth, preset.bandwidth) ||
      !settle_rate(&machine.fast_bandwidth,
                   preset.fast_bandwidth < 1e30 ? preset.fast_bandwidth : 1e30)) {
    return berth_fail(run->error, BERTH_INVALID_INPUT,
                      "the machine's rates must be from 1e-9 to 1e30 a second");
  }
  if (memory.least_overlap == 0 && memory.preferred_overlap == 0 && memory.most_overlap == 0) {
    memory.least_overlap = memory.picker == BERTH_PICKER_COUNT ? 2 : 0.8;
    memory.preferred_overlap = memory.picker == BERTH_PICKER_COUNT ? 2 : 1.5;
    memory.most_overlap = 10;
  }
  if (!(memory.least_overlap >= 0 && memory.least_overlap <= memory.preferred_overlap &&
        memory.preferred_overlap <= memory.most_overlap)) {
    return berth_fail(run->error, BERTH_INVALID_INPUT,
                      "the least, preferred and most overlap must be in ascending order");
  }
  if (memory.capacity < 0 || memory.copy_limit < 0 ||
      (unsigned)memory.tiering > BERTH_TIERING_GREEDY ||
      (unsigned)memory.picker > BERTH_PICKER_COUNT || !(run->options.recompute_percent >= 0)) {
    return berth_fail(run->error, BERTH_INVALID_INPUT,
                      "an option for fast memory or recomputation is out of range");
  }
  run->planned->machine = machine;
  run->planned->fast_memory = memory.capacity ? memory : (berth_fast_memory){};
  return BERTH_OK;
}
