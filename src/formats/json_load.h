/* Reading JSON text with Jansson. */
#ifndef BERTH_FORMATS_JSON_LOAD_H
#define BERTH_FORMATS_JSON_LOAD_H

#include <jansson.h>

#include "base/error.h"

/* On success the caller owns *out_root. Otherwise the error has its place in `text`. */
berth_status berth_json_load(const char *text, size_t size, json_t **out_root, berth_error *error);

#endif
