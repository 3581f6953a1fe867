/* All that `explain` says of a plan. The trials are chosen and planned elsewhere, and judged here.
 */
#ifndef BERTH_REPORT_FINDINGS_H
#define BERTH_REPORT_FINDINGS_H

#include "hlo/what_if.h"
#include "report/copy_notes.h"
#include "report/json.h"
#include "report/peak.h"

#define BERTH_EXPLANATION_FORMAT "berth-explanation"
enum { BERTH_EXPLANATION_VERSION = 1 };

typedef enum berth_change {
  BERTH_CHANGE_ORDER,
  BERTH_CHANGE_DONATE,
  BERTH_CHANGE_CONVERT,
  BERTH_CHANGE_RECOMPUTE,
  BERTH_CHANGE_WITHDRAW /* Not advice: it measures what a donation saves. */
} berth_change;

/* One change, and the plan that it led to. */
typedef struct berth_trial {
  berth_change change;
  const char *subject; /* The argument's name, or "" for all that the change applies to. */
  hlo_arguments arguments;
  double percent; /* More modelled time that recomputation may take. */
  int level;      /* The effort of that search. */
  berth_summary result;
  berth_shares recomputed; /* By source line. */
} berth_trial;

typedef struct berth_advice {
  const berth_trial *trial;
  int64_t saved; /* Of the total. */
  const char *text;
} berth_advice;

typedef struct berth_useless_donation {
  const char *argument, *cause;
  int64_t bytes;
} berth_useless_donation;

/* A plan on the curve of memory against modelled time. */
typedef struct berth_point {
  const berth_trial *trial; /* Null for the plan that is explained. */
  int64_t total_bytes;
  double slowdown; /* In percent of the time without recomputation. */
} berth_point;

/* These add up to the working bytes. */
typedef struct berth_blame {
  int64_t unavoidable; /* Proved: every order needs it. */
  int64_t order;       /* A better order was found without it. */
  int64_t fragmentation;
  int64_t undecided;
  bool searched; /* For a better order. */
} berth_blame;

typedef struct berth_findings {
  berth_survey survey;
  berth_peak peak;
  berth_summary summary;
  berth_copy_notes copies;

  /* The caller's part, between the two calls below. */
  int64_t memory_limit;
  bool tried; /* Changes were looked for, though there may be none. */
  enum { BERTH_NOT_TRIED, BERTH_TRIED_GREEDILY, BERTH_TRIED_FULLY } recomputation;
  BERTH_VECTOR(berth_trial) trials;
  hlo_arguments unpaired; /* Offered for donation, but no output fits. */
  int32_t unjudged;       /* Donated arguments for which there was no trial to spare. */

  berth_blame blame;
  BERTH_VECTOR(berth_advice) advice; /* Those that save anything, the most first. */
  BERTH_VECTOR(berth_useless_donation) useless;
  BERTH_VECTOR(berth_point)
  curve; /* Ever slower and smaller; empty if recomputation saves nothing. */
} berth_findings;

berth_status berth_findings_open(const berth_planned *plan, berth_arena *arena,
                                 berth_findings *out);
berth_status berth_findings_judge(berth_findings *findings, berth_arena *arena);

/* The bytes that a plan computes again, by source line. */
berth_status berth_list_recomputed(const berth_planned *plan, berth_arena *arena,
                                   berth_shares *out);

/* The copy that a donation is behind, or null. */
const berth_copy_note *berth_copy_for_donation(const berth_findings *findings,
                                               const hlo_argument *argument);

/* What a fact adds to its size and shape, as clauses: padding, stacking, and who keeps it alive. */
const char *berth_fact_remarks(const berth_fact *fact, berth_words *words);

void berth_put_findings(const berth_findings *findings, berth_screen *screen);

/* Null if memory runs out. */
json_t *berth_findings_json(const berth_findings *findings, berth_words *words);
json_t *berth_fact_json(const berth_fact *fact);

#endif
