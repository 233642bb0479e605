#pragma once

#include "runtime/network/algebra.hpp"
#include "runtime/network/network_bank.hpp"
#include "runtime/network/network_kernel.hpp"
#include "runtime/shards/division.hpp"

namespace gradplan {

class NetworkSquad;

/// Runs epochs on the networks of a bank. On a back end with a fleet it leads a trainer on each of the other
/// devices, each with some of the samples and a copy of the bank.
class NetworkTrainer {
public:
  /// Prepares the source. `start` is the encoded initial state.
  NetworkTrainer(const Backend& backend, const Program& step, const NetworkJob& job,
                 std::vector<double> start);
  /// For one shard.
  NetworkTrainer(const Backend& backend, const Program& step, NetworkJob job, std::vector<double> start,
                 const Posting& posting);
  ~NetworkTrainer();

  [[nodiscard]] const NetworkJob& job() const { return job_; }
  [[nodiscard]] const NetworkKernel& kernel() const { return kernel_; }

  /// Checks that the job fits, compiles and allocates. The members below need it.
  void load(NetworkBank& bank);
  /// Trains the bank's first `networks`. Epochs are numbered from `first_epoch`, which keys their noise.
  void run(NetworkBank& bank, int networks, unsigned first_epoch, int epochs);

  /// How much of each epoch is run; all of it, unless the profiler times its parts.
  enum class Extent { Forward, Backward, Gradient, Whole };
  void cut_epochs(Extent extent);
  /// Of the last epoch, laid out like the weights.
  [[nodiscard]] const TiledArray& gradients() const { return gradients_; }

private:
  friend class NetworkSquad;

  void load_shard(const NetworkBank& bank);
  void run_shard(NetworkBank& bank, int networks, unsigned first_epoch, int epochs);
  void enqueue_on_weights(kernel::Phase phase);
  [[nodiscard]] bool keeps_rows() const { return backend_.kind == DeviceKind::Gpu || kernel_.is_stepwise(); }
  [[nodiscard]] std::int64_t units() const { return std::int64_t{arguments_.common.plans} * tiles_; }
  [[nodiscard]] MatrixView view(void* array, std::int64_t offset, int stride,
                                std::int64_t batch_stride) const;
  [[nodiscard]] MatrixView step_rows(void* array, int step, int column) const;
  [[nodiscard]] MatrixView weights(const kernel::LayerLayout& layer) const;
  void enqueue(kernel::Phase phase, std::int64_t teams, int step = 0, int layer = 0);
  void enqueue_forward_steps();
  void enqueue_backward_steps();
  void enqueue_weight_gradient();
  void enqueue_epoch();

  Backend backend_;
  NetworkJob job_;
  std::vector<double> start_;
  Posting posting_;
  NetworkKernel kernel_;
  kernel::NetworkLayout layout_{};
  int tiles_;
  int chunks_ = 1;
  int chunk_rows_ = 0;
  Extent extent_ = Extent::Whole;

  std::unique_ptr<Buffer> epoch_;
  std::unique_ptr<Buffer> signals_;
  std::unique_ptr<Buffer> errors_;
  std::unique_ptr<Buffer> kept_tiles_;
  std::unique_ptr<Buffer> partial_;
  std::unique_ptr<Buffer> moves_;
  TiledArray gradients_;
  std::unique_ptr<Algebra> algebra_;
  kernel::NetworkArguments arguments_{};
  std::function<void()> recorded_;
  std::unique_ptr<NetworkSquad> squad_;
};

} // namespace gradplan
