#pragma once

#include "runtime/network/network_trainer.hpp"
#include "runtime/shards/fleet.hpp"

namespace gradplan {

/// The network trainers that follow a leading one. All take the same steps from the same sums, so weights
/// travel only after the host has changed them.
class NetworkSquad {
public:
  NetworkSquad(const std::shared_ptr<Fleet>& fleet, int members, Program step);

  void load(NetworkTrainer& leader, NetworkBank& bank);
  void run(NetworkTrainer& leader, NetworkBank& bank, int networks, unsigned first_epoch, int epochs);

private:
  Squad squad_;
  Program step_;
  /// The bank's edits that the followers have.
  std::optional<unsigned> edits_;
};

std::unique_ptr<Worker> make_network_worker(FleetMember& member);

/// The seconds that each device of a fleet takes, alone, for an epoch of the same job.
std::vector<double> time_networks(const std::shared_ptr<Fleet>& fleet, const Program& step,
                                  const NetworkJob& job, const std::vector<double>& start);

} // namespace gradplan
