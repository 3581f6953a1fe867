/* Reading JSON where it lies. A tree of a large plan would take fifteen times its text.
 *
 * The text is checked once. A value is then a pointer to its first character, and lasts as long as
 * the text does. */
#ifndef BERTH_FORMATS_JSON_READ_H
#define BERTH_FORMATS_JSON_READ_H

#include "base/map.h"

enum { BERTH_JSON_MAX_DEPTH = 2048 };

typedef enum berth_json_type {
  BERTH_JSON_OBJECT,
  BERTH_JSON_ARRAY,
  BERTH_JSON_STRING,
  BERTH_JSON_INTEGER, /* One that fits in 64 bits. */
  BERTH_JSON_REAL,
  BERTH_JSON_BOOLEAN,
  BERTH_JSON_NULL
} berth_json_type;

/* The root is an object or an array. An error has its place in `text`. */
berth_status berth_json_open(const char *text, size_t size, const char **out_root,
                             berth_error *error);

berth_json_type berth_json_type_of(const char *value);

/* The first element of an array or the first name of an object, and then the next. NULL ends both.
 */
const char *berth_json_first(const char *container);
const char *berth_json_next(const char *item);

/* The value that goes with a name. */
const char *berth_json_value(const char *name);

/* False if the value is no integer. */
bool berth_json_integer(const char *value, int64_t *out);

/* A string is borrowed, or decoded into `arena` if it has escapes. */
berth_status berth_json_string(const char *value, berth_arena *arena, berth_string *out);

typedef struct berth_json_member {
  const char *name;
  berth_json_type type;
  bool optional;
  void *out; /* A berth_string, an int64_t or a bool; for an object or an array, the value. */
} berth_json_member;

/* Reads up to 12 members, which end in one with no name, and ignores the object's others. The
 * message of a failure is about the first faulty one in the list; the sound ones are still read. */
berth_status berth_json_unpack(const char *object, const berth_json_member *members,
                               berth_arena *arena, berth_error *error);

/* Puts a place such as "values[3]" before the message if `status` is BERTH_INVALID_INPUT. `row` may
 * be BERTH_NONE. */
berth_status berth_json_within(berth_status status, const char *name, int32_t row,
                               berth_error *error);

#endif
