/* The reader that leaves JSON in place, against Jansson. */
#include <jansson.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "formats/json_read.h"
#include "support.h"

static void assert_same(const char *value, json_t *expected, berth_arena *arena) {
  berth_json_type type = berth_json_type_of(value);
  berth_string text;
  int64_t number;
  size_t count = 0;
  switch (type) {
    case BERTH_JSON_OBJECT:
      assert_true(json_is_object(expected));
      for (const char *key = berth_json_first(value); key; key = berth_json_next(key), count++) {
        assert_ok(berth_json_string(key, arena, &text));
        char *name = strndup(text.data, (size_t)text.size);
        assert_same(berth_json_value(key), json_object_get(expected, name), arena);
        free(name);
      }
      assert_int_equal(count, json_object_size(expected));
      break;
    case BERTH_JSON_ARRAY:
      assert_true(json_is_array(expected));
      for (const char *item = berth_json_first(value); item; item = berth_json_next(item))
        assert_same(item, json_array_get(expected, count++), arena);
      assert_int_equal(count, json_array_size(expected));
      break;
    case BERTH_JSON_STRING:
      assert_ok(berth_json_string(value, arena, &text));
      assert_true(json_is_string(expected) && berth_string_is(text, json_string_value(expected)));
      break;
    case BERTH_JSON_INTEGER:
      assert_true(berth_json_integer(value, &number) && json_is_integer(expected));
      assert_int_equal(number, json_integer_value(expected));
      break;
    default:
      assert_true(type == BERTH_JSON_REAL   ? json_is_real(expected)
                  : type == BERTH_JSON_NULL ? json_is_null(expected)
                                            : json_is_boolean(expected));
  }
}

static void damaged_text_reads_as_jansson_reads_it(void **state) {
  static const char sample[] =
      "{\"a\": [0, -12, 1.5e-3, 2E+2, true, false, null, [], {}],\r\n\t\"b\\\"\\\\\": "
      "{\"\xc3\xa9\":"
      " \"x\\u00e9\\ud83d\\ude00,]\", \"least\": -9223372036854775808}, \"\": [[\"\"], 7]} ";
  static const char letters[] = "{}[]\",:\\ \n0123-+.eEutn\xc3\x01";
  berth_arena arena = berth_arena_make(NULL);
  uint64_t seed = 3;
  int accepted = 0;
  for (int round = 0; round < 30000; round++) {
    int32_t size = sizeof sample - 1;
    if (round % 10 == 1) size = 1 + berth_random_below(&seed, size);
    char *text = memcpy(malloc((size_t)size), sample, (size_t)size);
    for (int i = 0; i < round % 3; i++)
      text[berth_random_below(&seed, size)] =
          letters[berth_random_below(&seed, sizeof letters - 1)];
    json_error_t problem;
    json_t *expected = json_loadb(text, (size_t)size, JSON_REJECT_DUPLICATES, &problem);
    const char *root;
    berth_status status = berth_json_open(text, (size_t)size, &root, NULL);
    /* Overflows and repeated names count only in the members that are read. */
    if (expected) {
      assert_ok(status);
      assert_same(root, expected, &arena);
      accepted++;
    } else if (json_error_code(&problem) != json_error_numeric_overflow &&
               json_error_code(&problem) != json_error_duplicate_key) {
      assert_int_equal(status, BERTH_INVALID_INPUT);
    }
    json_decref(expected);
    free(text);
  }
  assert_in_range(accepted, 10000, 20000);
  berth_arena_release(&arena);
}

static void the_first_faulty_member_is_named(void **state) {
  static const char *const cases[][2] = {
      {"{\"n\": 1, \"\\u006e\": 2, \"on\": true}", "'n' is given twice"},
      {"{\"on\": 1}", "'n' is missing"},
      {"{\"n\": 9223372036854775808}", "n: Expected integer, got real"},
      {"{\"other\": {\"n\": []}, \"n\": 1, \"on\": 1}", "on: Expected true or false, got integer"},
      {"[]", "Expected object, got array"}};
  for (int i = 0; i < BERTH_COUNT(cases); i++) {
    int64_t number;
    bool on;
    const berth_json_member members[] = {
        {"n", BERTH_JSON_INTEGER, false, &number}, {"on", BERTH_JSON_BOOLEAN, true, &on}, {0}};
    berth_arena arena = berth_arena_make(NULL);
    berth_error error;
    assert_int_equal(berth_json_unpack(cases[i][0], members, &arena, &error), BERTH_INVALID_INPUT);
    assert_string_equal(error.message, cases[i][1]);
    berth_arena_release(&arena);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_text_reads_as_jansson_reads_it),
                                     cmocka_unit_test(the_first_faulty_member_is_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
