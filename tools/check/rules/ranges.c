#include "relay.h"
#include "rule.h"

#define PAGES 4
#define MARK_BYTES ((size_t)64)

/* A range with seeded marks at both ends of each mapped page. */
typedef struct range {
  check_probe *probe;
  pdrt_backend_stream *stream;
  uint8_t *start;
  size_t page;
  uint8_t marks[PAGES][2][MARK_BYTES];
} range;

static range range_reserve(check_probe *probe) {
  range made = {probe, probe_stream(probe, 0), .page = probe->info.page_bytes};
  void *start = NULL;
  MUST(probe, range_reserve, PAGES * made.page, &start);
  REQUIRE(start && (uintptr_t)start % made.page == 0,
          "the range is at %p, which is not a multiple of %zu", start, made.page);
  made.start = start;
  return made;
}

static uint8_t *mark_address(const range *space, size_t page, size_t end) {
  return space->start + page * space->page + end * (space->page - MARK_BYTES);
}

static void map_and_mark(range *space, size_t first, size_t count) {
  MUST(space->probe, range_map, space->start + first * space->page, count * space->page);
  for (size_t page = first; page < first + count; page++) {
    random_fill(&space->probe->random, space->marks[page], sizeof space->marks[page]);
    for (size_t end = 0; end < 2; end++) {
      probe_upload(space->probe, space->stream, mark_address(space, page, end),
                   space->marks[page][end], MARK_BYTES);
    }
  }
}

static void expect_marks(const range *space, size_t first, size_t count, const char *otherwise) {
  for (size_t page = first; page < first + count; page++) {
    for (size_t end = 0; end < 2; end++) {
      uint8_t found[MARK_BYTES];
      probe_download(space->probe, space->stream, found, mark_address(space, page, end),
                     MARK_BYTES);
      expect_bytes(otherwise, found, space->marks[page][end], MARK_BYTES);
    }
  }
}

static void unmap(const range *space, size_t first, size_t count) {
  CALL(space->probe, range_unmap, space->start + first * space->page, count * space->page);
}

static void range_release(const range *space) {
  unmap(space, 0, PAGES);
  CALL(space->probe, range_release, space->start, PAGES * space->page);
}

static void mapped_pages_are_memory(check_probe *probe) {
  range space = range_reserve(probe);
  map_and_mark(&space, 2, 2);
  map_and_mark(&space, 0, 1);
  map_and_mark(&space, 1, 1);
  expect_marks(&space, 0, PAGES, "mapping more pages disturbed a page");

  uint8_t across[2 * MARK_BYTES];
  probe_download(probe, space.stream, across, mark_address(&space, 1, 1), sizeof across);
  expect_bytes("a copy across two mappings, first half", across, space.marks[1][1], MARK_BYTES);
  expect_bytes("a copy across two mappings, second half", across + MARK_BYTES, space.marks[2][0],
               MARK_BYTES);
  range_release(&space);
}

static void any_run_is_unmapped(check_probe *probe) {
  range space = range_reserve(probe);
  map_and_mark(&space, 0, 2);
  map_and_mark(&space, 2, 2);
  unmap(&space, 1, 2);
  expect_marks(&space, 0, 1, "unmapping disturbed the page before");
  expect_marks(&space, 3, 1, "unmapping disturbed the page after");
  map_and_mark(&space, 1, 2);
  expect_marks(&space, 0, PAGES, "mapping pages again disturbed a page");
  range_release(&space);
}

static void impossible_range_is_refused(check_probe *probe) {
  size_t bytes = (size_t)1 << 62;
  void *start = NULL;
  pdrt_status status = CALL(probe, range_reserve, bytes, &start);
  REQUIRE(status != PDRT_OK, "range_reserve claims to have found %zu bytes of addresses", bytes);
  expect_status("an impossible range_reserve", status, status);
  expect_usable(probe, probe_stream(probe, 0), "a copy after a range was refused");
}

const check_rule range_rules[] = {
    {"range.map", "Pages mapped one by one make one piece of device memory",
     mapped_pages_are_memory, NEEDS_RANGES},
    {"range.unmap", "Any run of pages can be unmapped and mapped again", any_run_is_unmapped,
     NEEDS_RANGES},
    {"range.exhausted", "A range that cannot be had is refused, and the device stays usable",
     impossible_range_is_refused, NEEDS_RANGES},
    {NULL},
};
