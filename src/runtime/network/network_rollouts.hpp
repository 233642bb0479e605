#pragma once

#include "runtime/network/network_bank.hpp"
#include "runtime/network/network_kernel.hpp"

namespace gradplan {

struct NetworkRequest {
  /// Rows of the bank.
  int first = 0;
  int count = 1;
  int samples = 1;
  double discount = 1;
  /// With the job's seed, the noise, which all networks share.
  unsigned epoch = 0;
  /// Whether to keep the features of each network's first tile of samples.
  bool watches = false;
};

/// Runs episodes of an exact step program under networks.
class NetworkRollouts {
public:
  /// Prepares the source for about the job's batch. `start` is the encoded initial state.
  NetworkRollouts(const Backend& backend, const Program& step, const NetworkJob& job,
                  std::vector<double> start);

  [[nodiscard]] const NetworkKernel& kernel() const { return kernel_; }
  void load();
  void run(NetworkBank& bank, const NetworkRequest& request);

  /// Of the last run, whose first network is 0.
  [[nodiscard]] double total(int network, int sample, kernel::Result result) const;
  [[nodiscard]] double seen(int network, int sample, int step, int feature) const;

private:
  Backend backend_;
  std::vector<double> start_;
  NetworkKernel kernel_;
  int features_;
  int horizon_;
  unsigned seed_;
  int padded_samples_ = 0;
  std::unique_ptr<Buffer> epoch_;
  TiledArray totals_;
  TiledArray seen_;
};

} // namespace gradplan
