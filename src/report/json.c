#include "report/json.h"

void berth_json_append(json_t **array, json_t *item) {
  if (json_array_append_new(*array, item) == 0) return;
  json_decref(*array);
  *array = nullptr;
}

static int put_piece(const char *data, size_t size, void *writer) {
  berth_put_string(writer, (berth_string){data, (int32_t)size});
  return 0;
}

static int put_piece_in_page(const char *data, size_t size, void *writer) {
  const char *end = data + size;
  for (const char *angle; (angle = memchr(data, '<', (size_t)(end - data))); data = angle + 1) {
    put_piece(data, (size_t)(angle - data), writer);
    berth_put(writer, "\\u003c");
  }
  return put_piece(data, (size_t)(end - data), writer);
}

berth_status berth_json_write(json_t *root, bool in_page, berth_writer *writer) {
  size_t flags = JSON_REAL_PRECISION(6) | (in_page ? JSON_COMPACT : JSON_INDENT(2));
  int failed = json_dump_callback(root, in_page ? put_piece_in_page : put_piece, writer, flags);
  json_decref(root);
  berth_put(writer, "\n");
  return failed ? BERTH_NO_MEMORY : BERTH_OK;
}
