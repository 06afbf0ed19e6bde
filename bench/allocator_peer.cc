// In C++, so that the sets are the standard library's, as PyTorch's are.
#include "allocator_peer.h"

#include <mutex>
#include <set>

namespace {

constexpr size_t mebibyte = size_t{1} << 20;
constexpr size_t smallest_block = 512;

struct Block {
  size_t size;
  size_t address;
  bool is_small;
  bool is_free;
  Block *below, *above;
};

struct BySizeThenAddress {
  bool operator()(const Block *a, const Block *b) const {
    return a->size != b->size ? a->size < b->size : a->address < b->address;
  }
};

using Pool = std::set<Block *, BySizeThenAddress>;

size_t round_up(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

size_t segment_size(size_t size) {
  if (size <= mebibyte) return 2 * mebibyte;
  return size < 10 * mebibyte ? 20 * mebibyte : round_up(size, 2 * mebibyte);
}

void split(Pool &pool, Block *block, size_t size) {
  size_t left = block->size - size;
  if (block->is_small ? left < smallest_block : left <= mebibyte) return;
  auto *rest = new Block{left, block->address + size, block->is_small, true, block, block->above};
  if (rest->above) rest->above->below = rest;
  block->above = rest;
  block->size = size;
  pool.insert(rest);
}

void join(Block *lower) {
  Block *upper = lower->above;
  lower->size += upper->size;
  lower->above = upper->above;
  if (lower->above) lower->above->below = lower;
  delete upper;
}

}  // namespace

struct peer {
  std::mutex mutex;
  Pool small, large;
  size_t reserved = 0;
};

peer *peer_create(void) {
  return new peer;
}

void peer_destroy(peer *allocator) {
  for (Block *block : allocator->small) delete block;
  for (Block *block : allocator->large) delete block;
  delete allocator;
}

void *peer_allocate(peer *allocator, size_t bytes) {
  std::lock_guard<std::mutex> lock(allocator->mutex);
  Block key{round_up(bytes, smallest_block)};
  key.is_small = key.size <= mebibyte;
  Pool &pool = key.is_small ? allocator->small : allocator->large;
  Block *block;
  auto best_fit = pool.lower_bound(&key);
  if (best_fit == pool.end()) {
    block = new Block{segment_size(key.size), allocator->reserved, key.is_small};
    allocator->reserved += block->size;
  } else {
    block = *best_fit;
    pool.erase(best_fit);
  }
  block->is_free = false;
  split(pool, block, key.size);
  return block;
}

void peer_free(peer *allocator, void *handle) {
  std::lock_guard<std::mutex> lock(allocator->mutex);
  auto *block = static_cast<Block *>(handle);
  Pool &pool = block->is_small ? allocator->small : allocator->large;
  if (block->above && block->above->is_free) {
    pool.erase(block->above);
    join(block);
  }
  if (block->below && block->below->is_free) {
    block = block->below;
    pool.erase(block);
    join(block);
  }
  block->is_free = true;
  pool.insert(block);
}

size_t peer_reserved(const peer *allocator) {
  return allocator->reserved;
}
