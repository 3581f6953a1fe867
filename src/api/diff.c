/* The public functions of profiles and their comparison. */
#include "report/diff.h"

#include "api/plan.h"
#include "api/report.h"
#include "formats/foreign.h"

static berth_profile *create_profile(const berth_allocator *allocator) {
  berth_arena arena = berth_arena_make(allocator);
  berth_profile *profile = berth_arena_alloc(&arena, 1, sizeof *profile);
  if (profile) profile->arena = arena;
  return profile;
}

static berth_status hand_over(berth_profile *profile, berth_status status, berth_profile **out,
                              berth_error *error) {
  *out = status == BERTH_OK ? profile : nullptr;
  if (status != BERTH_OK) berth_profile_destroy(profile);
  return berth_finish(status, error);
}

berth_status berth_profile_of_plan(const berth_plan *plan, berth_profile **out_profile,
                                   berth_error *error) {
  berth_profile *profile = create_profile(&plan->arena.allocator);
  berth_arena scratch = berth_arena_make(&plan->arena.allocator);
  berth_status status =
      profile ? berth_profile_planned(&plan->planned, &scratch, profile) : BERTH_NO_MEMORY;
  berth_arena_release(&scratch);
  return hand_over(profile, status, out_profile, error);
}

berth_status berth_profile_read(const char *text, size_t size, const berth_allocator *allocator,
                                berth_profile **out_profile, berth_error *error) {
  berth_profile *profile = create_profile(allocator);
  berth_status status =
      profile ? berth_profile_json(size ? text : "", size, profile, error) : BERTH_NO_MEMORY;
  status = berth_name_foreign(status, BERTH_WANT_JSON, text, size, error);
  return hand_over(profile, status, out_profile, error);
}

int64_t berth_profile_total_bytes(const berth_profile *profile) {
  return profile->totals[BERTH_PROFILE_TOTAL];
}

berth_status berth_diff_write(const berth_profile *before, const berth_profile *after,
                              const berth_report_options *options, berth_sink sink,
                              berth_error *error) {
  berth_report report;
  berth_status status =
      berth_report_open(options, BERTH_REPORT_JSON, &before->arena.allocator, sink, &report, error);
  if (status == BERTH_OK)
    status = berth_put_diff(before, after, report.format == BERTH_REPORT_JSON, &report.screen);
  return berth_report_close(&report, status, error);
}

void berth_profile_destroy(berth_profile *profile) {
  if (profile) berth_arena_release(&profile->arena);
}
