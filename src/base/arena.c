#include "base/arena.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct berth_block {
  alignas(max_align_t) berth_block *previous;
  berth_block *next;
};

berth_arena berth_arena_make(const berth_allocator *allocator) {
  return (berth_arena){.allocator = allocator ? *allocator : (berth_allocator){}};
}

/* First touches of small pages are a large share of the time that a big module takes. */
static void prefer_large_pages(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
  enum { PAGE = 4096, WORTHWHILE = 4 << 20 };
  size_t skip = (uintptr_t)block % PAGE;
  if (block && size >= WORTHWHILE) madvise((char *)block - skip, size + skip, MADV_HUGEPAGE);
#else
  (void)block, (void)size;
#endif
}

static void *reallocate(const berth_allocator *allocator, void *block, size_t size, bool zeroed) {
  if (allocator->reallocate) {
    block = allocator->reallocate(allocator->context, block, size);
    return block && zeroed ? memset(block, 0, size) : block;
  }
  if (size == 0) {
    free(block);
    return nullptr;
  }
  block = zeroed ? calloc(1, size) : realloc(block, size);
  prefer_large_pages(block, size);
  return block;
}

static void *place(berth_arena *arena, void *array, size_t count, size_t item_size, bool zeroed) {
  size_t size;
  if (ckd_mul(&size, count, item_size) || size > PTRDIFF_MAX / 2) return nullptr;
  berth_block *old = array ? (berth_block *)array - 1 : nullptr;
  berth_block *block = reallocate(&arena->allocator, old, sizeof *block + size, zeroed);
  if (!block) return nullptr;
  if (!array) *block = (berth_block){.next = arena->blocks};
  *(block->previous ? &block->previous->next : &arena->blocks) = block;
  if (block->next) block->next->previous = block;
  return block + 1;
}

void *berth_arena_alloc(berth_arena *arena, size_t count, size_t item_size) {
  return place(arena, nullptr, count, item_size, true);
}

void *berth_arena_resize(berth_arena *arena, void *array, size_t count, size_t item_size) {
  return place(arena, array, count, item_size, false);
}

void *berth_arena_grow(berth_arena *arena, void *array, int32_t *capacity, int64_t needed,
                       size_t item_size) {
  if (needed > INT32_MAX) return nullptr;
  int64_t wanted = (int64_t)*capacity * 2 + 8;
  if (wanted < needed || wanted > INT32_MAX) wanted = needed;
  array = berth_arena_resize(arena, array, (size_t)wanted, item_size);
  if (array) *capacity = (int32_t)wanted;
  return array;
}

void berth_arena_free(berth_arena *arena, void *array) {
  if (!array) return;
  berth_block *block = (berth_block *)array - 1;
  *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
  if (block->next) block->next->previous = block->previous;
  reallocate(&arena->allocator, block, 0, false);
}

void berth_arena_release(berth_arena *arena) {
  berth_arena owner = *arena;
  arena->blocks = nullptr;
  for (berth_block *block = owner.blocks, *next; block; block = next) {
    next = block->next;
    reallocate(&owner.allocator, block, 0, false);
  }
}

void berth_arena_adopt(berth_arena *arena, berth_arena *from) {
  if (!from->blocks) return;
  berth_block *last = from->blocks;
  while (last->next) last = last->next;
  last->next = arena->blocks;
  if (last->next) last->next->previous = last;
  arena->blocks = from->blocks;
  from->blocks = nullptr;
}
