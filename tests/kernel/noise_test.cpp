#include "kernel/noise.hpp"

#include <catch2/catch.hpp>

#include <array>
#include <set>

namespace gradplan::kernel {
namespace {

using Words = std::array<unsigned, 4>;

Words scrambled(Words counter, unsigned key0, unsigned key1) {
  Bits words[4] = {counter[0], counter[1], counter[2], counter[3]}; // NOLINT(*-avoid-c-arrays)
  philox(words, key0, key1);
  return {words[0], words[1], words[2], words[3]};
}

} // namespace

TEST_CASE("Philox gives the known answers of its authors", "[noise]") {
  CHECK(scrambled({0, 0, 0, 0}, 0, 0) == Words{0x5f6fb709, 0x0d893f64, 0x4f121f81, 0x4f730a48});
  CHECK(scrambled({~0U, ~0U, ~0U, ~0U}, ~0U, ~0U) == Words{0x5207ddc2, 0x45165e59, 0x4d8ee751, 0x8c52f662});
  CHECK(scrambled({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0xa4093822, 0x299f31d0) ==
        Words{0x4dfccaba, 0x190a87f0, 0xc47362ba, 0xb6b5242a});
}

TEST_CASE("Uniform noise never reaches 0 or 1, even in f32", "[noise]") {
  CHECK(static_cast<float>(to_unit(0)) > 0);
  CHECK(static_cast<float>(to_unit(~0U)) < 1);
}

TEST_CASE("Seed, epoch, plan, sample, step and draw each change the noise", "[noise]") {
  std::set<double> seen;
  std::array<double, std::size_t{3} * kNoiseSteps> noise{};
  const auto draw = [&](const NoiseKey& key, int step) {
    draw_noise({noise.data()}, 2, 1, key, step);
    const std::size_t before = seen.size();
    seen.insert(noise.begin(), noise.end());
    return seen.size() - before;
  };
  for (const NoiseKey& key : {NoiseKey{}, {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}) {
    CHECK(draw(key, 0) == noise.size());
    CHECK(draw(key, kNoiseSteps) == noise.size());
    CHECK(draw(key, kNoiseSteps - 1) == 0);
  }
}

} // namespace gradplan::kernel
