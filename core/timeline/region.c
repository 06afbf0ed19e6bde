/* Memory whose address the host knows can be wrapped again, so its record belongs to a region of
 * addresses rather than to a buffer. Regions are disjoint, and kept in a treap. Where new memory
 * overlaps several they merge, and stay merged: that can only add order. */
#include "base/host_memory.h"
#include "timeline/record.h"

typedef struct pdrt_region {
  pdrt_record record;
  uintptr_t begin, end;
  size_t holders;             /* records, and regions that merged into this */
  struct pdrt_region *merged; /* set once it has left the tree */
  struct pdrt_region *left, *right;
} pdrt_region;

static uint64_t priority(const pdrt_region *region) {
  uint64_t bits = (uintptr_t)region * 0x9e3779b97f4a7c15u;
  return (bits ^ bits >> 32) * 0xd6e8feb86659fd93u;
}

static pdrt_region *join(pdrt_region *low, pdrt_region *high) {
  if (!low || !high) return low ? low : high;
  if (priority(low) > priority(high)) {
    low->right = join(low->right, high);
    return low;
  }
  high->left = join(low, high->left);
  return high;
}

/* A region that straddles `address` goes to the side that `straddler_is_low` names. */
static void split(pdrt_region *tree, uintptr_t address, bool straddler_is_low, pdrt_region **low,
                  pdrt_region **high) {
  while (tree) {
    if (straddler_is_low ? tree->begin < address : tree->end <= address) {
      *low = tree;
      low = &tree->right;
      tree = tree->right;
    } else {
      *high = tree;
      high = &tree->left;
      tree = tree->left;
    }
  }
  *low = *high = NULL;
}

typedef struct three_trees {
  pdrt_region *below, *inside, *above;
} three_trees;

static three_trees cut_out(pdrt_region *tree, uintptr_t begin, uintptr_t end) {
  three_trees parts;
  pdrt_region *rest;
  split(tree, begin, false, &parts.below, &rest);
  split(rest, end, true, &parts.inside, &parts.above);
  return parts;
}

/* Adds up the tree's uses, and finds its most held region: merging into that keeps chains short. */
static void survey(pdrt_region *tree, size_t *use_count, pdrt_region **largest) {
  if (!tree) return;
  *use_count += tree->record.count;
  if (!*largest || tree->holders > (*largest)->holders) *largest = tree;
  survey(tree->left, use_count, largest);
  survey(tree->right, use_count, largest);
}

static void copy_uses(pdrt_record *target, pdrt_record *source) {
  const pdrt_use *uses = pdrt_record_uses(source);
  for (uint32_t i = 0; i < source->count; i++) pdrt_record_add(target, uses[i]);
  target->taint = pdrt_taint_join(target->taint, source->taint);
}

static void cover(pdrt_region *region, uintptr_t begin, uintptr_t end) {
  if (begin < region->begin) region->begin = begin;
  if (end > region->end) region->end = end;
}

static void merge_tree(pdrt_region *survivor, pdrt_region *tree) {
  if (!tree) return;
  merge_tree(survivor, tree->left);
  merge_tree(survivor, tree->right);
  tree->left = tree->right = NULL;
  if (tree == survivor) return;
  copy_uses(&survivor->record, &tree->record);
  pdrt_record_clear(&tree->record);
  cover(survivor, tree->begin, tree->end);
  tree->merged = survivor;
  survivor->holders++;
}

/* Replaces the tree `*overlapped` by one region, which `record` holds. */
static pdrt_status absorb(pdrt_region **overlapped, pdrt_record *record, uintptr_t begin,
                          uintptr_t end) {
  size_t use_count = record->count;
  pdrt_region *survivor = NULL;
  survey(*overlapped, &use_count, &survivor);
  if (survivor) {
    PDRT_TRY(pdrt_record_reserve(&survivor->record, use_count - survivor->record.count));
    merge_tree(survivor, *overlapped);
    copy_uses(&survivor->record, record);
    pdrt_record_clear(record);
    cover(survivor, begin, end);
  } else {
    survivor = PDRT_NEW(pdrt_region);
    if (!survivor) return PDRT_OUT_OF_HOST_MEMORY;
    *survivor = (pdrt_region){.record = *record, .begin = begin, .end = end};
  }
  *record = (pdrt_record){.region = survivor};
  survivor->holders++;
  *overlapped = survivor;
  return PDRT_OK;
}

pdrt_status pdrt_record_share(pdrt_timeline *timeline, pdrt_record *record, const void *address,
                              size_t bytes) {
  pdrt_status status = PDRT_OK;
  pthread_mutex_lock(&timeline->mutex);
  if (!record->region && bytes) {
    uintptr_t begin = (uintptr_t)address;
    three_trees parts = cut_out(timeline->regions, begin, begin + bytes);
    status = absorb(&parts.inside, record, begin, begin + bytes);
    timeline->regions = join(join(parts.below, parts.inside), parts.above);
  }
  pthread_mutex_unlock(&timeline->mutex);
  return status;
}

pdrt_record *pdrt_region_record(pdrt_region *region) {
  while (region->merged) region = region->merged;
  return &region->record;
}

static void release_region(pdrt_timeline *timeline, pdrt_region *region) {
  while (region && --region->holders == 0) {
    pdrt_region *merged = region->merged;
    if (!merged) {
      three_trees parts = cut_out(timeline->regions, region->begin, region->end);
      timeline->regions = join(parts.below, parts.above);
    }
    pdrt_record_clear(&region->record);
    pdrt_host_free(region);
    region = merged;
  }
}

void pdrt_record_unshare(pdrt_timeline *timeline, pdrt_record *record) {
  if (!record->region) return;
  pthread_mutex_lock(&timeline->mutex);
  pdrt_record *shared = pdrt_region_record(record->region);
  pdrt_record_prune(shared);
  if (pdrt_record_reserve(record, shared->count) == PDRT_OK) {
    copy_uses(record, shared);
  } else {
    pthread_mutex_unlock(&timeline->mutex);
    (void)pdrt_record_wait(timeline, record, PDRT_OVERWRITE);
    pthread_mutex_lock(&timeline->mutex);
  }
  release_region(timeline, record->region);
  record->region = NULL;
  pthread_mutex_unlock(&timeline->mutex);
}
