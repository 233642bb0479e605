#include "engine/round/round_kernel.hpp"
#include "engine/score.hpp"
#include "support/gpu.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan::testing {
namespace {

constexpr int kScoredMembers = 5;
constexpr int kTileLanes = 4;

/// The score of the last member, whose episodes have these returns. Its first misses a precondition.
Score score_of(DeviceKind kind, bool across, const std::vector<double>& returns, kernel::Risk risk,
               double parameter) {
  RoundKernel round(Backend::open(kind, {.precision = Precision::F64}), true);
  const int samples = static_cast<int>(returns.size());
  const int padded = (samples + kTileLanes - 1) / kTileLanes * kTileLanes;
  const int member = kScoredMembers - 1;
  TiledArray totals(round.backend(), 2 * kTileLanes * padded, kernel::kTotalCount, kTileLanes);
  for (int sample = 0; sample < samples; ++sample) {
    const int row = across ? (member / kTileLanes * samples + sample) * kTileLanes + member % kTileLanes
                           : member * padded + sample;
    totals.set(row, kernel::Reward, returns[sample]);
    totals.set(row, kernel::Illegal, sample == 0 ? 1 : 0);
  }
  RoundArray<Score> scores(round, std::vector<Score>(kScoredMembers));
  round.score(
      {round.reads(totals), across ? 1 : 0, kScoredMembers, samples, risk, parameter, scores.address()});
  CHECK(scores.fetch(kScoredMembers)[member - 1].value == 0);
  return scores.items[member];
}

void check_scores(DeviceKind kind, bool across) {
  using enum kernel::Risk;
  // Each of 0 to 34, twice, in no order.
  std::vector<double> returns(70);
  for (std::size_t sample = 0; sample < returns.size(); ++sample) {
    returns[sample] = static_cast<double>((sample * 11 + 20) % 35);
  }
  const Score mean = score_of(kind, across, returns, Mean, 0);
  CHECK(mean.value == 17);
  CHECK(mean.spread == Approx(std::sqrt(102)));
  CHECK(mean.illegal == Approx(1.0 / 70));
  CHECK(score_of(kind, across, returns, MeanVariance, 0.5).value == Approx(17 - 51));

  const Score tail = score_of(kind, across, returns, Cvar, 0.095); // 0, 0, 1, 1, 2, 2 and 3.
  CHECK(tail.level == 3);
  CHECK(tail.value == Approx(9.0 / 7));
  CHECK(score_of(kind, across, returns, Cvar, 1).value == Approx(17));
  CHECK(score_of(kind, across, {-4}, Cvar, 0.1).value == -4);

  // Without the shift by the extreme return, these would overflow.
  CHECK(score_of(kind, across, {0, -1000}, Entropic, 2).value ==
        Approx(-1000 + std::log(2) / 2).epsilon(1e-12));
  CHECK(score_of(kind, across, {0, 1000}, Entropic, -2).value ==
        Approx(1000 - std::log(2) / 2).epsilon(1e-12));

  for (const double bad : {std::nan(""), kernel::worst()}) {
    CHECK_FALSE(score_of(kind, across, {1, bad, 2}, Cvar, 0.5).is_number());
  }
}

} // namespace

TEST_CASE("Episodes are reduced to the score of each objective", "[round]") {
  check_scores(DeviceKind::Reference, GENERATE(false, true));
}

TEST_CASE("A GPU reduces episodes to the score of each objective", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_scores(DeviceKind::Gpu, GENERATE(false, true));
}

} // namespace gradplan::testing
