#include "engine/shards/division.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace gradplan {
namespace {

/// At least one each, for as many devices as there are items, such that the last finishes soonest.
std::vector<int> apportion(int count, std::span<const double> speeds) {
  const int devices = std::min(count, static_cast<int>(speeds.size()));
  const double total = std::accumulate(speeds.begin(), speeds.begin() + devices, 0.0);
  std::vector<int> shares(devices);
  for (int device = 0; device < devices; ++device) {
    shares[device] = std::max(static_cast<int>((count - devices) * speeds[device] / total), 1);
  }
  for (int left = count - std::accumulate(shares.begin(), shares.end(), 0); left > 0; --left) {
    ++shares[std::ranges::min(std::views::iota(0, devices), {},
                              [&](int device) { return (shares[device] + 1) / speeds[device]; })];
  }
  return shares;
}

/// The time that the slowest takes, if a device of speed 1 takes 1 for everything.
double makespan(const std::vector<int>& shares, int count, std::span<const double> speeds) {
  double longest = 0;
  for (std::size_t device = 0; device < shares.size(); ++device) {
    longest = std::max(longest, shares[device] / speeds[device] / count);
  }
  return longest;
}

} // namespace

Division divide_batch(int members, int samples, bool may_split_samples, std::span<const double> speeds) {
  // What splitting samples must save to be worth a sum in every epoch.
  constexpr double kWorthSumming = 0.8;
  const std::vector<int> of_members = apportion(members, speeds);
  const std::vector<int> of_samples = apportion(samples, speeds);
  Division division;
  division.by_samples = may_split_samples && samples > members &&
                        (members == 1 || makespan(of_samples, samples, speeds) <
                                             kWorthSumming * makespan(of_members, members, speeds));
  int first = 0;
  for (const int count : division.by_samples ? of_samples : of_members) {
    division.shards.push_back(division.by_samples ? Shard{0, members, first, count}
                                                  : Shard{first, count, 0, samples});
    first += count;
  }
  return division;
}

Division divide_job(const TrainingJob& job, bool may_split_plans, std::span<const double> speeds) {
  if (!job.network) {
    return divide_batch(job.members, job.samples, may_split_plans && !job.tied, speeds);
  }
  // The number of networks that train changes during a search, so each device has them all.
  Division division = divide_batch(1, job.samples, true, speeds);
  for (Shard& shard : division.shards) {
    shard.members = job.members;
  }
  return division;
}

} // namespace gradplan
