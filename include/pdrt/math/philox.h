/* Part of lanes.h: Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as
 * easy as 1, 2, 3". A lane is one counter. */
#define PDRT_MATH_PHILOX_ROUNDS 10

/* Each word is the low half of a 64-bit lane, where SIMD multiplications want it. The upper halves
 * hold leftovers. */
typedef struct PDRT_LANES(philox_state) {
  lane_word word[4];
} PDRT_LANES(philox_state);

/* Words 0 and 1, and words 2 and 3. The earlier word is the lower half. */
typedef struct PDRT_LANES(philox_words) {
  lane_word low;
  lane_word high;
} PDRT_LANES(philox_words);

PDRT_MATH_FUNCTION PDRT_LANES(philox_state) PDRT_LANES(philox_start)(lane_word counter) {
  PDRT_LANES(philox_state) state = {{counter, counter >> 32, lane_all_word(0), lane_all_word(0)}};
  return state;
}

PDRT_MATH_FUNCTION PDRT_LANES(philox_state)
    PDRT_LANES(philox_round)(PDRT_LANES(philox_state) state, lane_word key, uint64_t round) {
  lane_word first_key = key + round * 0x9e3779b9u;
  lane_word second_key = (key >> 32) + round * 0xbb67ae85u;
  lane_word first = PDRT_LANES(multiply_halves)(state.word[0], lane_all_word(0xd2511f53u));
  lane_word second = PDRT_LANES(multiply_halves)(state.word[2], lane_all_word(0xcd9e8d57u));
  state.word[0] = (second >> 32) ^ (state.word[1] ^ first_key);
  state.word[1] = second;
  state.word[2] = (first >> 32) ^ (state.word[3] ^ second_key);
  state.word[3] = first;
  return state;
}

PDRT_MATH_FUNCTION PDRT_LANES(philox_words)
    PDRT_LANES(philox_finish)(PDRT_LANES(philox_state) state) {
  PDRT_LANES(philox_words) words;
  words.low = (state.word[0] & 0xffffffffu) | state.word[1] << 32;
  words.high = (state.word[2] & 0xffffffffu) | state.word[3] << 32;
  return words;
}

PDRT_MATH_FUNCTION PDRT_LANES(philox_words) PDRT_LANES(philox)(lane_word key, lane_word counter) {
  PDRT_LANES(philox_state) state = PDRT_LANES(philox_start)(counter);
  PDRT_MATH_UNROLL
  for (int round = 0; round < PDRT_MATH_PHILOX_ROUNDS; round++) {
    state = PDRT_LANES(philox_round)(state, key, (uint64_t)round);
  }
  return PDRT_LANES(philox_finish)(state);
}
