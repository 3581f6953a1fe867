/* Reading whole files. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

static constexpr size_t MAX_INPUT = (size_t)2000 << 20;

/* Like realloc; large pages spare a big input most of its page faults. */
static char *resize_input(char *data, size_t capacity) {
#ifdef MADV_HUGEPAGE
  const size_t large_page = 2 << 20;
  if (!data && capacity >= large_page / 4) {
    capacity += -capacity % large_page;
    data = aligned_alloc(large_page, capacity);
    if (data) madvise(data, capacity, MADV_HUGEPAGE);
    return data;
  }
#endif
  return realloc(data, capacity);
}

/* Returns an errno. */
static int read_all(int file, cli_input *input) {
  struct stat info;
  if (fstat(file, &info) != 0) return errno;
  size_t expected = S_ISREG(info.st_mode) ? (size_t)info.st_size : 1 << 16;
  if (expected > MAX_INPUT) return EFBIG;
  for (size_t capacity = 0;;) {
    if (input->size + 1 >= capacity) {
      capacity = capacity ? 2 * capacity : expected + 2;
      char *grown = resize_input(input->data, capacity);
      if (!grown) return ENOMEM;
      input->data = grown;
    }
    ssize_t got = read(file, input->data + input->size, capacity - 1 - input->size);
    if (got < 0) return errno;
    input->size += (size_t)got;
    input->data[input->size] = '\0';
    if (input->size > MAX_INPUT) return EFBIG;
    if (got == 0) return 0;
  }
}

bool cli_read(const char *path, cli_input *out) {
  bool standard = strcmp(path, "-") == 0;
  *out = (cli_input){.name = standard ? "<stdin>" : path};
  int file = standard ? STDIN_FILENO : open(path, O_RDONLY);
  int failure = file < 0 ? errno : read_all(file, out);
  if (file >= 0 && !standard) close(file);
  if (!failure) return true;
  cli_complain("cannot read %s: %s", out->name,
               failure == EFBIG ? "it is larger than the limit of 2000 MiB" : strerror(failure));
  cli_input_release(out);
  return false;
}

void cli_input_release(cli_input *input) {
  free(input->data);
  input->data = nullptr;
}
