#include "plan/sort.h"

#include <string.h>

enum { FEW = 64, NARROW_DIGIT_BITS = 8, WIDE_DIGIT_BITS = 11 };

static void insertion_sort(pdrt_keyed *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    pdrt_keyed item = items[i];
    size_t place = i;
    for (; place && items[place - 1].key > item.key; place--) items[place] = items[place - 1];
    items[place] = item;
  }
}

static void sort_by_digit(const pdrt_keyed *from, pdrt_keyed *to, size_t count, int shift,
                          int bits) {
  uint32_t places[1 << WIDE_DIGIT_BITS];
  uint32_t mask = (1u << bits) - 1;
  memset(places, 0, sizeof places[0] << bits);
  for (size_t i = 0; i < count; i++) places[(from[i].key >> shift) & mask]++;
  uint32_t total = 0;
  for (uint32_t digit = 0; digit <= mask; digit++) {
    uint32_t digit_count = places[digit];
    places[digit] = total;
    total += digit_count;
  }
  for (size_t i = 0; i < count; i++) to[places[(from[i].key >> shift) & mask]++] = from[i];
}

void pdrt_sort_keyed(pdrt_keyed *items, size_t count) {
  if (count <= FEW) {
    insertion_sort(items, count);
    return;
  }
  uint64_t varying = 0;
  for (size_t i = 0; i < count; i++) varying |= items[i].key ^ items[0].key;

  int bits = count >> WIDE_DIGIT_BITS ? WIDE_DIGIT_BITS : NARROW_DIGIT_BITS;
  pdrt_keyed *from = items, *to = items + count;
  while (varying) {
    int shift = __builtin_ctzll(varying);
    sort_by_digit(from, to, count, shift, bits);
    varying &= ~((((uint64_t)1 << bits) - 1) << shift);
    pdrt_keyed *sorted = to;
    to = from;
    from = sorted;
  }
  if (from != items) memcpy(items, from, count * sizeof *items);
}
