/* XLA's `-buffer-assignment.txt`. It lists a value only where it is defined, by name and index. */
#include "formats/claims.h"
#include "hlo/scan.h"
#include "hlo/shape.h"

/* The least that any of XLA's backends aligns to. */
enum { XLA_ALIGNMENT = 16 };

typedef struct dump {
  const berth_claim_reader *reader;
  berth_claim *claim;
  berth_map steps;
  const char *at, *line_end;
  int64_t total;
} dump;

#define fail_here(state, status, ...)                                       \
  berth_fail_at((state)->reader->error, status, (state)->reader->text.data, \
                (state)->reader->text.size, (state)->at, __VA_ARGS__)

static bool accept(dump *state, const char *text) {
  bool found = strncmp(state->at, text, strlen(text)) == 0;
  if (found) state->at += strlen(text);
  return found;
}

/* Moves past the next `text` on this line. */
static bool seek(dump *state, const char *text) {
  const char *found = memmem(state->at, (size_t)(state->line_end - state->at), text, strlen(text));
  if (found) state->at = found + strlen(text);
  return found;
}

static bool has(dump state, const char *text) { return seek(&state, text); }

static berth_status read_number(dump *state, const char *after, int64_t *out) {
  if (!seek(state, after))
    return fail_here(state, BERTH_INVALID_INPUT, "expected '%s' on this line", after);
  if (*state->at == '-') return fail_here(state, BERTH_INVALID_PLAN, "this number is negative");
  if (berth_hlo_scan_number(&state->at, out)) return BERTH_OK;
  return fail_here(state, BERTH_INVALID_INPUT, "expected a number after '%s'", after);
}

static berth_status read_allocation(dump *state) {
  berth_allocation allocation = {};
  int64_t space = 0;
  BERTH_TRY(read_number(state, "size ", &allocation.size));
  if (has(*state, ", color ")) BERTH_TRY(read_number(state, ", color ", &space));
  if (allocation.size > BERTH_MAX_BYTES - state->total || space > INT32_MAX) {
    return fail_here(state, BERTH_INVALID_PLAN, "the size or the color is out of range");
  }
  state->total += allocation.size;
  allocation.memory_space = (int32_t)space;
  allocation.live_out = has(*state, ", maybe-live-out");
  allocation.kind = has(*state, ", parameter ")     ? BERTH_ALLOCATION_PARAMETER
                    : has(*state, ", constant")     ? BERTH_ALLOCATION_CONSTANT
                    : has(*state, ", thread-local") ? BERTH_ALLOCATION_THREAD_LOCAL
                    : allocation.live_out           ? BERTH_ALLOCATION_OUTPUT
                                                    : BERTH_ALLOCATION_TEMP;
  BERTH_PUSH(state->reader->arena, state->claim->allocations, allocation);
  return BERTH_OK;
}

/* `<12 name{1,0} (phi) @0> (size=4,offset=64): shape`. Values of instructions that are not planned,
 * such as a reducer's, are passed over. */
static berth_status read_value(dump *state) {
  const berth_module *module = state->reader->module;
  const hlo_numbering *numbering = state->reader->numbering;
  berth_place place = {.allocation = state->claim->allocations.count - 1};
  int64_t number;
  if (place.allocation < 0)
    return fail_here(state, BERTH_INVALID_INPUT, "a value comes before any allocation");
  BERTH_TRY(read_number(state, "<", &number));
  accept(state, " ");
  berth_string name = hlo_word(state->at);
  state->at = hlo_end(name);
  hlo_index index = {.count = 0};
  for (bool more = accept(state, "{"); more && berth_hlo_scan_number(&state->at, &number);
       more = accept(state, ",")) {
    if (index.count == HLO_MAX_TUPLE_DEPTH) break;
    index.at[index.count++] = (int32_t)berth_min(number, INT32_MAX);
  }
  BERTH_TRY(read_number(state, "(size=", &place.size));
  BERTH_TRY(read_number(state, "offset=", &place.offset));
  int32_t step = berth_map_get(&state->steps, name);
  if (step == BERTH_NONE) return BERTH_OK;
  state->at = name.data;
  int32_t ordinal =
      berth_hlo_ordinal_of(module, hlo_at(module, numbering->instructions.at[step])->shape, &index);
  if (ordinal == BERTH_NONE)
    return fail_here(state, BERTH_INVALID_PLAN, "'%.*s' has no such index in the module",
                     BERTH_SHOW(name));
  berth_place *listed = &state->claim->places[numbering->first_slot[step] + ordinal];
  if (listed->allocation != BERTH_NONE)
    return fail_here(state, BERTH_INVALID_PLAN, "'%.*s' is listed twice", BERTH_SHOW(name));
  *listed = place;
  return BERTH_OK;
}

/* A last line with no line break must have the colon that XLA writes after all that is read. */
static berth_status check_whole(dump *state, bool has_end) {
  if (*state->line_end || has_end) return BERTH_OK;
  state->at = state->line_end;
  return fail_here(state, BERTH_INVALID_INPUT, "the text ends inside this line; is it cut short?");
}

/* Lines that are not known are passed over, so none may be disguised. */
static berth_status check_bytes(dump *state) {
  berth_string text = state->reader->text;
  for (const char *at = text.data; at < hlo_end(text); at++) {
    const char *stray = *at == '\0'                          ? "a zero byte"
                        : *at == '\033'                      ? "a terminal's colour code"
                        : at[0] == '\xc2' && at[1] == '\xa0' ? "a no-break space"
                                                             : nullptr;
    if (!stray) continue;
    state->at = at;
    return fail_here(state, BERTH_INVALID_INPUT, "this is %s; use the file as XLA wrote it", stray);
  }
  return BERTH_OK;
}

static berth_status read_lines(dump *state) {
  for (bool in_repeats = false; *state->at; state->at = state->line_end) {
    state->at += strspn(state->at, "\r\n");
    state->line_end = state->at + strcspn(state->at, "\r\n");
    if (in_repeats && accept(state, "  ")) continue;
    state->at += strspn(state->at, " \t");
    in_repeats = accept(state, "reused by buffers of a different color");
    if (accept(state, "Total bytes used") || accept(state, "Used values")) break;
    if (accept(state, "allocation ")) {
      BERTH_TRY(check_whole(state, has(*state, "size ") && state->line_end[-1] == ':'));
      BERTH_TRY(read_allocation(state));
    } else if (accept(state, "value: ")) {
      BERTH_TRY(check_whole(state, has(*state, "):")));
      BERTH_TRY(read_value(state));
    }
  }
  return BERTH_OK;
}

berth_status berth_read_xla_assignment(const berth_claim_reader *reader, berth_claim *claim) {
  dump state = {
      .reader = reader, .claim = claim, .steps = {.arena = reader->arena}, .at = reader->text.data};
  claim->from_xla = true;
  claim->alignment = XLA_ALIGNMENT;
  for (int32_t step = 0, first; step < reader->numbering->instructions.count; step++) {
    berth_string name = hlo_name(reader->module, reader->numbering->instructions.at[step]);
    BERTH_TRY(berth_map_add(&state.steps, name, step, &first));
    if (first == step) continue;
    return berth_fail(reader->error, BERTH_INVALID_INPUT,
                      "the module has two instructions named '%.*s', so it is "
                      "not the one that XLA dumped with this assignment",
                      BERTH_SHOW(name));
  }
  BERTH_TRY(check_bytes(&state));
  BERTH_TRY(read_lines(&state));
  if (claim->allocations.count) return BERTH_OK;
  return berth_fail(reader->error, BERTH_INVALID_INPUT,
                    "this is neither a berth plan nor XLA's -buffer-assignment.txt: %s",
                    reader->text.size ? "it lists no allocation" : "it is empty");
}
