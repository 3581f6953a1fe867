#include "sinks.h"

#include <stdlib.h>
#include <string.h>

static bool append(void *context, const char *data, size_t size) {
  captured *into = context;
  char *grown = realloc(into->text, into->size + size + 1);
  if (!grown) return false;
  memcpy(grown + into->size, data, size);
  into->text = grown;
  into->size += size;
  grown[into->size] = '\0';
  return true;
}

berth_sink capture(captured *into) {
  *into = (captured){calloc(1, 1), 0};
  return (berth_sink){append, into};
}

static bool discard(void *context, const char *data, size_t size) { return true; }

const berth_sink nowhere = {discard, nullptr};
