#pragma once

#include "engine/network/network_kernel.hpp"
#include "runtime/algebra.hpp"

namespace gradplan {

/// Trains networks on one device. Its store has one row more than the job has members, which never trains.
class NetworkTrainer final : public Trainer {
public:
  NetworkTrainer(const Backend& backend, TrainingJob given, const Assignment& assignment);

  [[nodiscard]] const TrainerCode& code() const override { return kernel_.code(); }
  [[nodiscard]] bool can_pool() const override { return true; }
  void load() override;
  void train(const Launch& launch) override;
  ParameterStore& store(ParameterStore::Parts /*parts*/) override { return store_; }
  void clear() override;

  [[nodiscard]] bool is_stepwise() const { return kernel_.is_stepwise(); }
  /// Of the last epoch, laid out like the weights.
  [[nodiscard]] const TiledArray& gradients() const { return gradients_; }

private:
  void divide(int pooled);
  void enqueue_on_weights(kernel::Phase phase);
  [[nodiscard]] bool keeps_rows() const { return backend().kind == DeviceKind::Gpu || kernel_.is_stepwise(); }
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

  Assignment assignment_;
  NetworkKernel kernel_;
  const kernel::NetworkLayout& layout_;
  int pooled_ = 1;
  int tiles_ = 0;
  int chunks_ = 1;
  int chunk_rows_ = 0;

  ParameterStore store_;
  /// What `arguments_` points to.
  std::vector<std::unique_ptr<Buffer>> buffers_;
  TiledArray gradients_;
  std::unique_ptr<Algebra> algebra_;
  kernel::NetworkArguments arguments_{};
  /// Enqueues one epoch, for the networks and the cut that it was recorded with.
  std::function<void()> recorded_;
};

} // namespace gradplan
