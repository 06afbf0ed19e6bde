/* A block's threads as fibers. A thread keeps its fiber only while it waits at a barrier, so a
 * kernel without barriers runs all of its threads on one. Callers take turns.
 *
 * Switching uses the compiler's own jumps: swapcontext makes a system call each time, and the
 * sanitizers, which this file is built without, take over the C library's. */
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "internal.h"

/* A caller must assume nothing about the registers that such a function leaves alone. */
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif

enum { MAX_THREADS = 1024, WARP_SIZE = 32, STACK_BYTES = 512 << 10, STACK_GUARD_BYTES = 64 << 10 };

typedef void *jump_buffer[5];

typedef struct barrier {
  unsigned arrived, round;
} barrier;

typedef struct fiber {
  jump_buffer place;
  bool exists;
  unsigned thread;
  const barrier *waits_at; /* NULL where it has no thread */
  unsigned round;
} fiber;

static fiber fibers[MAX_THREADS];
static fiber *current;
static jump_buffer scheduler;

static struct block_state {
  standin_entry *entry;
  const void *arguments;
  bool backward;
  unsigned threads, started;
  barrier whole, warps[MAX_THREADS / WARP_SIZE];
} block;

/* Two sets, since a thread may give its next value before a slower one has read the last. */
static unsigned long long exchanged[2][MAX_THREADS];

OPAQUE _Noreturn static void jump(jump_buffer to) {
  __builtin_longjmp(to, 1);
}

OPAQUE static void switch_over(jump_buffer from, jump_buffer to) {
  if (!__builtin_setjmp(from)) jump(to);
}

static void arrive(barrier *at, unsigned expected) {
  current->waits_at = at;
  current->round = at->round;
  if (++at->arrived == expected) *at = (barrier){0, at->round + 1};
  switch_over(current->place, scheduler);
}

static void block_barrier(void) {
  arrive(&block.whole, block.threads);
}

static unsigned long long warp_exchange(unsigned long long bits, int lane) {
  unsigned thread = current->thread;
  barrier *warp = &block.warps[thread / WARP_SIZE];
  unsigned long long *values = exchanged[warp->round % 2];
  values[thread] = bits;
  arrive(warp, WARP_SIZE);
  return values[thread - thread % WARP_SIZE + (unsigned)lane % WARP_SIZE];
}

static void run_threads(void) {
  for (;;) {
    while (block.started < block.threads) {
      unsigned turn = block.started++;
      current->thread = block.backward ? block.threads - 1 - turn : turn;
      block.entry->machine->thread.x = current->thread;
      block.entry->run(block.arguments);
    }
    current->waits_at = NULL;
    switch_over(current->place, scheduler);
  }
}

OPAQUE _Noreturn static void start_fiber(void) {
  static ucontext_t context;
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack, STACK_GUARD_BYTES, PROT_NONE) != 0) abort();
  getcontext(&context);
  /* Stacks that all began at one offset in their pages would evict each other from the cache. */
  size_t stagger = (size_t)(current - fibers) % 64 * 320;
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - stagger};
  makecontext(&context, run_threads, 0);
  current->exists = true;
  setcontext(&context);
  abort();
}

OPAQUE static void resume(fiber *next) {
  current = next;
  block.entry->machine->thread.x = next->thread;
  if (__builtin_setjmp(scheduler)) return;
  if (current->exists) jump(current->place);
  start_fiber();
}

static bool can_go_on(const fiber *waiting) {
  return waiting->waits_at && waiting->waits_at->round != waiting->round;
}

/* Each warp goes as far as it can before the next has a turn, which exposes a missing barrier. */
static bool run_warp(unsigned first, unsigned end) {
  bool moved = false;
  for (bool moving = true; moving; moved |= moving) {
    moving = false;
    for (unsigned i = first; i < end; i++) {
      if (!can_go_on(&fibers[i])) continue;
      resume(&fibers[i]);
      moving = true;
    }
  }
  return moved;
}

bool run_block(standin_entry *entry, const void *arguments, bool backward) {
  block = (struct block_state){entry, arguments, backward, entry->machine->block_size.x};
  entry->machine->block_barrier = block_barrier;
  entry->machine->warp_exchange = warp_exchange;
  unsigned used = 0;
  while (block.started < block.threads) resume(&fibers[used++]);
  for (bool moved = true; moved;) {
    moved = false;
    for (unsigned first = 0; first < used; first += WARP_SIZE) {
      moved |= run_warp(first, first + WARP_SIZE < used ? first + WARP_SIZE : used);
    }
  }
  bool finished = true;
  for (unsigned i = 0; i < used; i++) {
    if (!fibers[i].waits_at) continue;
    fibers[i] = (fiber){0};
    finished = false;
  }
  return finished;
}
