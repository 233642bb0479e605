#pragma once

#include "kernel/frame.hpp"

namespace gradplan::kernel {

/// Noise depends on these, the step and the draw, and never on how rollouts are tiled or shared out.
struct NoiseKey {
  unsigned seed = 0;
  unsigned epoch = 0;
  Bits plan{};
  Bits sample{};
};

template <class Word>
GRADPLAN_INLINE void philox_round(Word (&x)[4], int round, unsigned key0, unsigned key1) {
  Word high0;
  Word low0;
  Word high2;
  Word low2;
  multiply_wide(x[0], 0xD2511F53U, high0, low0);
  multiply_wide(x[2], 0xCD9E8D57U, high2, low2);
  x[0] = high2 ^ x[1] ^ (key0 + round * 0x9E3779B9U);
  x[1] = low2;
  x[2] = high0 ^ x[3] ^ (key1 + round * 0xBB67AE85U);
  x[3] = low0;
}

/// Philox4x32-7 (Salmon, Moraes, Dror and Shaw, 2011): turns a counter into four random words.
GRADPLAN_INLINE void philox(Bits (&x)[4], unsigned key0, unsigned key1) {
  // The fewest with which its authors found it to pass BigCrush.
  constexpr int kRounds = 7;
#ifdef GRADPLAN_PAIRS
  // A vector multiplies every other lane, so the even and the odd lanes stay apart until the end.
  Pairs even[4];
  Pairs odd[4];
  GRADPLAN_UNROLL(4)
  for (int word = 0; word < 4; ++word) {
    even[word] = reinterpret_cast<Pairs>(x[word]);
    odd[word] = even[word] >> 32U;
  }
  GRADPLAN_UNROLL(7)
  for (int round = 0; round < kRounds; ++round) {
    philox_round(even, round, key0, key1);
    philox_round(odd, round, key0, key1);
  }
  GRADPLAN_UNROLL(4)
  for (int word = 0; word < 4; ++word) {
    x[word] = reinterpret_cast<Bits>((even[word] & 0xFFFFFFFFULL) | odd[word] << 32U);
  }
#else
  GRADPLAN_UNROLL(7)
  for (int round = 0; round < kRounds; ++round) {
    philox_round(x, round, key0, key1);
  }
#endif
}

/// Strictly between 0 and 1, and the same number in either precision.
GRADPLAN_INLINE Real to_unit(Bits word) {
  return (to_real(word >> 9U) + splat(0.5)) * splat(0x1p-23);
}

/// Box and Muller's transform, in place.
GRADPLAN_INLINE void to_normals(Real& a, Real& b) {
  const Real radius = square_root(larger(splat(-2) * noise_logarithm(a), splat(0)));
  const Real angle = splat(2 * special::kPi) * (b - splat(0.5));
  a = radius * noise_cosine(angle);
  b = radius * noise_sine(angle);
}

/// Where there are more workers than draws in a step, they draw several blocks of steps at once.
constexpr int kDrawnSteps = kNoiseSteps * GRADPLAN_NOISE_BLOCKS;

/// Fills `kDrawnSteps` rows of `uniforms + normals` slots, for the steps around `step`.
GRADPLAN_INLINE void draw_noise(Slots all, int uniforms, int normals, const NoiseKey& key, int step) {
  const int width = uniforms + normals;
  if (width == 0) {
    return;
  }
  sync_team();
  GRADPLAN_OWN_ROWS(index, width * GRADPLAN_NOISE_BLOCKS) {
    const int block = GRADPLAN_NOISE_BLOCKS > 1 ? index / width : 0;
    const int draw = index - block * width;
    const Slots noise = all + 1LL * block * kNoiseSteps * width;
    const auto counted = static_cast<unsigned>(step / kDrawnSteps * GRADPLAN_NOISE_BLOCKS + block);
    Bits words[4] = {Bits{} + static_cast<unsigned>(draw), Bits{} + counted, key.sample, key.plan};
    philox(words, key.seed, key.epoch);
    Real a = to_unit(words[0]);
    Real b = to_unit(words[1]);
    Real c = to_unit(words[2]);
    Real d = to_unit(words[3]);
    if (kGpu && draw >= uniforms) {
      to_normals(a, b);
      to_normals(c, d);
    }
    noise[draw] = a;
    noise[width + draw] = b;
    noise[2 * width + draw] = c;
    noise[3 * width + draw] = d;
  }
  // A CPU overlaps the iterations of two short loops, but not those of one long one.
  for (int draw = uniforms; !kGpu && draw < width; ++draw) {
    to_normals(all[draw], all[width + draw]);
    to_normals(all[2 * width + draw], all[3 * width + draw]);
  }
  sync_team();
}

} // namespace gradplan::kernel
