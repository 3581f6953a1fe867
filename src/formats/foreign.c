#include "formats/foreign.h"

#include "base/map.h"
#include "base/numbers.h"

enum { HEAD_SIZE = 4096 };

typedef enum file_kind {
  GZIP,
  ARCHIVE,
  WORKBOOK,
  WIDE_TEXT,
  BYTECODE,
  BINARY_PROTO,
  TEXT_KINDS, /* These may follow blank lines and comments. */
  MARKDOWN = TEXT_KINDS,
  HLO,
  MLIR,
  TEXT_PROTO,
  JAXPR,
  PICTURE,
  LFS_POINTER,
  XLA_REPORT,
  XLA_ASSIGNMENT,
  JSON,
  COMMENTED_JSON,
  CSV,
  UNKNOWN
} file_kind;

#define DUMP_TEXT                                                                             \
  "; for HLO text, use jax.jit(f).lower(*args).compile().as_text(), or run the program with " \
  "XLA_FLAGS='--xla_dump_to=FOLDER --xla_dump_hlo_as_text' and give berth that folder"
#define BESIDE_IT "; the module is the *after_optimizations.txt beside it"

static const struct {
  const char *text;
  int wanted_by;
} descriptions[UNKNOWN] = {
    [GZIP] = {"a gzip file; unpack it with gunzip, and give berth the text", 0},
    [ARCHIVE] = {"an archive or a compressed file; unpack it, and give berth the text", 0},
    [WORKBOOK] = {"a workbook; for 'berth pack', save it as CSV in UTF-8", 0},
    [WIDE_TEXT] = {"UTF-16 or UTF-32 text; save it as UTF-8", 0},
    [BYTECODE] = {"StableHLO or other MLIR bytecode" DUMP_TEXT, 0},
    [BINARY_PROTO] = {"a binary proto" DUMP_TEXT, 0},
    [MARKDOWN] = {"a Markdown code block; remove the lines with ```", 0},
    [HLO] = {"an HLO module; give it to 'berth plan', or to 'berth check' ahead of its plan",
             BERTH_WANT_HLO},
    [MLIR] = {"StableHLO or other MLIR text" DUMP_TEXT, 0},
    [TEXT_PROTO] = {"a text proto" DUMP_TEXT, 0},
    [JAXPR] = {"a jaxpr" DUMP_TEXT, 0},
    [PICTURE] = {"a graph or a web page" DUMP_TEXT, 0},
    [LFS_POINTER] = {"a Git LFS pointer; fetch the file with 'git lfs pull'", 0},
    [XLA_REPORT] = {"one of XLA's reports on a module" BESIDE_IT, 0},
    [XLA_ASSIGNMENT] = {"XLA's buffer assignment, which 'berth check' takes second" BESIDE_IT,
                        BERTH_WANT_PLAN},
    [JSON] = {"JSON; give a plan to 'berth diff', or to 'berth check' after its module",
              BERTH_WANT_PLAN | BERTH_WANT_JSON},
    [COMMENTED_JSON] = {"JSON behind a comment; remove the comment, since JSON has none", 0},
    [CSV] = {"a table of buffers; give it to 'berth pack'", BERTH_WANT_CSV}};

/* How a file starts, and what else its head holds. The first that matches counts. */
static const struct {
  file_kind kind;
  const char *start, *inside;
} signatures[] = {{GZIP, "\x1f\x8b", ""},
                  {WORKBOOK, "PK\3\4", "[Content_Types]"},
                  {WORKBOOK, "PK\3\4", "xl/worksheets"},
                  {WORKBOOK, "PK\3\4", "spreadsheet"},
                  {WORKBOOK, "\xd0\xcf\x11\xe0", ""},
                  {ARCHIVE, "PK\3\4", ""},
                  {ARCHIVE, "\x28\xb5\x2f\xfd", ""}, /* zstd */
                  {ARCHIVE, "\xfd\x37zXZ", ""},
                  {ARCHIVE, "BZh", "1AY&SY"},
                  {WIDE_TEXT, "\xff\xfe", ""},
                  {WIDE_TEXT, "\xfe\xff", ""},
                  {BYTECODE, "ML\xefR", ""},
                  {BINARY_PROTO, "\n", "\x12"}, /* The tags of fields 1 and 2. */
                  {MARKDOWN, "```", ""},
                  {HLO, "HloModule ", ""},
                  {MLIR, "module @", ""},
                  {MLIR, "module attributes", ""},
                  {MLIR, "module", "func.func"},
                  {MLIR, "\"builtin.module\"", ""},
                  {MLIR, "func.func ", ""},
                  {MLIR, "#loc", ""},
                  {MLIR, "#map", ""},
                  {TEXT_PROTO, "hlo_module {", ""},
                  {TEXT_PROTO, "hlo {", "hlo_module {"},
                  {TEXT_PROTO, "name: \"", ""},
                  {JAXPR, "{ lambda ", ""},
                  {JAXPR, "let ", "{ lambda "},
                  {PICTURE, "digraph ", ""},
                  {PICTURE, "<!", "html"},
                  {LFS_POINTER, "version https://git-lfs", ""},
                  {XLA_REPORT, "HloLiveRange ", ""},
                  {XLA_REPORT, "Memory Space: ", ""},
                  {XLA_REPORT, "Total bytes used: ", ""},
                  {XLA_ASSIGNMENT, "BufferAssignment:", ""},
                  {JSON, "{", ""},
                  {CSV, "id,", "size"},
                  {CSV, "buffer_id,", "size"}};

static const char *skip_comments(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n");
    const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : nullptr;
    if (!end && strncmp(at, "//", 2) != 0 && strncmp(at, "# ", 2) != 0) return at;
    at = end ? end + 2 : at + strcspn(at, "\r\n");
  }
}

static file_kind kind_of(const char *text, size_t size) {
  char head[HEAD_SIZE + 1] = {};
  size = size < HEAD_SIZE ? size : HEAD_SIZE;
  memcpy(head, text, size);
  const char *first = head + berth_mark_size(head, size), *content = skip_comments(first);
  first += strspn(first, " \t\r\n");
  for (int32_t i = 0; i < BERTH_COUNT(signatures); i++) {
    const char *start = signatures[i].start, *inside = signatures[i].inside;
    file_kind kind = signatures[i].kind;
    if (strncmp(kind < TEXT_KINDS ? head : content, start, strlen(start)) == 0 &&
        memmem(head, size, inside, strlen(inside))) {
      return kind == JSON && content != first ? COMMENTED_JSON : kind;
    }
  }
  return UNKNOWN;
}

berth_status berth_name_foreign(berth_status status, berth_wanted wanted, const char *text,
                                size_t size, berth_error *error) {
  if (status != BERTH_INVALID_INPUT || size == 0) return status;
  file_kind kind = kind_of(text, size);
  if (kind == UNKNOWN || (descriptions[kind].wanted_by & (int)wanted)) return status;
  const char *instead = wanted == BERTH_WANT_HLO   ? "HLO text"
                        : wanted == BERTH_WANT_CSV ? "a CSV of buffers"
                                                   : "a plan";
  return berth_fail(error, status, "expected %s, but this is %s", instead, descriptions[kind].text);
}
