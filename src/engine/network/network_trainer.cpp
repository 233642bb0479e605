#include "engine/network/network_trainer.hpp"

#include "core/trace_range.hpp"
#include "engine/shards/device_group.hpp"

#include <algorithm>

namespace gradplan {
namespace {

using kernel::Cut;
using kernel::Phase;

/// On the CPU the samples are summed in this many chunks whatever the number of threads, so that the sum
/// has the same bits on all of them. A larger population has one for each member, so that its cores
/// stay busy when a few networks pool the samples.
constexpr int kCpuChunks = 16;
/// A library's product over all rows would have too few blocks to fill a GPU, so it is cut into so many.
constexpr int kLibraryChunks = 128;
constexpr int kLeastChunkRows = 64;
constexpr double kMostPartialBytes = 1e9;

std::int64_t ceil_ratio(std::int64_t a, std::int64_t b) {
  return (a + b - 1) / b;
}

} // namespace

NetworkTrainer::NetworkTrainer(const Backend& backend, TrainingJob given, const Assignment& assignment)
    : Trainer({backend}, std::move(given)), assignment_(assignment),
      kernel_(backend, job(), assignment.shard.samples, true), layout_(kernel_.layout()) {}

void NetworkTrainer::load() {
  store_ = kernel_.make_store(job().members + 1);
  set_neutral(settings());
  kernel_.load();
  divide(1);
  if (keeps_rows()) {
    algebra_ = backend().kind == DeviceKind::Gpu ? open_gpu_algebra(backend(), job().network->tf32)
                                                 : open_host_algebra(backend().f64);
  }
  gradients_ = TiledArray(backend(), job().members, weight_slots(layout_));
  arguments_.first_sample = assignment_.shard.first_sample;
  arguments_.risk_parameter = job().objective.parameter;
  if (assignment_.by_samples) {
    assignment_.device->gradient_sum(assignment_.devices);
  }
}

/// Cuts each network's samples into chunks. The buffers are new, since a chunk's spare rows must be zero.
void NetworkTrainer::divide(int pooled) {
  pooled_ = pooled;
  recorded_ = nullptr;
  buffers_.clear();
  const int members = job().members / pooled;
  tiles_ = kernel_.plan().tiles(assignment_.shard.samples * pooled);
  const auto scalar = static_cast<double>(backend().scalar_bytes());
  const double gradient_bytes = scalar * members * static_cast<double>(weight_slots(layout_));
  const std::int64_t samples = std::int64_t{tiles_} * kernel_.plan().lanes();
  const int wanted = backend().kind == DeviceKind::Gpu ? kLibraryChunks : std::max(kCpuChunks, job().members);
  chunks_ = static_cast<int>(std::clamp<double>(kMostPartialBytes / gradient_bytes, 1,
                                                static_cast<double>(ceil_ratio(wanted, members))));
  if (keeps_rows()) {
    const std::int64_t rows = samples * job().horizon;
    chunk_rows_ = static_cast<int>(ceil_ratio(ceil_ratio(rows, chunks_), kLeastChunkRows) * kLeastChunkRows);
    chunks_ = static_cast<int>(ceil_ratio(rows, chunk_rows_));
  } else {
    chunks_ = std::min(chunks_, tiles_);
  }
  const std::int64_t tile_slots =
      kernel_.is_stepwise() ? 1 + kernel_.plan().body.sizes.state + kernel_.tape_slots() : 0;
  const double row_bytes = scalar * members * chunks_ * chunk_rows_ * layout_.row;
  const double sample_bytes = scalar * members * static_cast<double>(samples);
  const double tile_bytes = sample_bytes * static_cast<double>(tile_slots);
  backend().require_memory(2 * row_bytes + tile_bytes + (chunks_ + 1) * gradient_bytes, "training");

  const auto take = [&](double bytes) {
    return buffers_.emplace_back(backend().device->allocate(static_cast<std::size_t>(bytes)))->address();
  };
  arguments_.signals = take(row_bytes);
  arguments_.errors = take(row_bytes);
  arguments_.tiles = take(tile_bytes);
  arguments_.partial = take(chunks_ * gradient_bytes);
  arguments_.moves = take(sample_bytes);
  arguments_.all_samples = job().samples * pooled;
  arguments_.chunks = chunks_;
  arguments_.network_rows = std::int64_t{chunks_} * chunk_rows_;
  arguments_.tile_slots = tile_slots;
}

MatrixView NetworkTrainer::view(void* array, std::int64_t offset, int stride,
                                std::int64_t batch_stride) const {
  return {static_cast<char*>(array) + offset * backend().scalar_bytes(), stride, batch_stride};
}

MatrixView NetworkTrainer::step_rows(void* array, int step, int column) const {
  return view(array, std::int64_t{step} * tiles_ * kernel_.plan().lanes() * layout_.row + column, layout_.row,
              arguments_.network_rows * layout_.row);
}

MatrixView NetworkTrainer::weights(const kernel::LayerLayout& layer) const {
  return view(arguments_.weights, layer.weights, layer.columns, arguments_.common.plan_slots);
}

void NetworkTrainer::enqueue(Phase phase, std::int64_t teams, int step, int layer) {
  arguments_.phase = phase;
  arguments_.step = step;
  arguments_.layer = layer;
  kernel_.enqueue(arguments_, teams);
}

void NetworkTrainer::enqueue_forward_steps() {
  const int rows = tiles_ * kernel_.plan().lanes();
  enqueue(Phase::Begin, units());
  for (int step = 0; step < job().horizon; ++step) {
    for (int index = 0; index < layout_.layer_count; ++index) {
      const kernel::LayerLayout& layer = layout_.layers[index];
      algebra_->enqueue({step_rows(arguments_.signals, step, layer.input), weights(layer),
                         step_rows(arguments_.signals, step, layer.output), rows, layer.depth, layer.columns,
                         arguments_.common.plans});
      if (index + 1 < layout_.layer_count) {
        enqueue(Phase::Activate, std::int64_t{rows} * layer.columns / 256, step, index);
      }
    }
    enqueue(Phase::Advance, units(), step);
  }
}

void NetworkTrainer::enqueue_backward_steps() {
  const int rows = tiles_ * kernel_.plan().lanes();
  for (int step = job().horizon - 1; step >= 0; --step) {
    enqueue(Phase::BackStep, units(), step);
    for (int index = layout_.layer_count - 1; index >= 0; --index) {
      const kernel::LayerLayout& layer = layout_.layers[index];
      MatrixView transposed = weights(layer);
      transposed.transposed = true;
      algebra_->enqueue({step_rows(arguments_.errors, step, layer.output), transposed,
                         step_rows(arguments_.errors, step, layer.input), rows, layer.columns, layer.one,
                         arguments_.common.plans});
      enqueue(Phase::Slope, std::int64_t{rows} * layer.one / 256, step, index);
    }
  }
}

void NetworkTrainer::enqueue_weight_gradient() {
  const std::int64_t chunk = std::int64_t{chunk_rows_} * layout_.row;
  for (int index = 0; index < layout_.layer_count; ++index) {
    const kernel::LayerLayout& layer = layout_.layers[index];
    MatrixView inputs = view(arguments_.signals, layer.input, layout_.row, chunk);
    inputs.transposed = true;
    algebra_->enqueue({inputs, view(arguments_.errors, layer.output, layout_.row, chunk),
                       view(arguments_.partial, layer.weights, layer.columns, arguments_.common.plan_slots),
                       layer.depth, chunk_rows_, layer.columns, arguments_.common.plans * chunks_});
  }
}

void NetworkTrainer::enqueue_epoch() {
  if (!kernel_.is_stepwise()) {
    enqueue(Phase::Sweep, keeps_rows() ? units() : std::int64_t{arguments_.common.plans} * chunks_);
  } else {
    enqueue_forward_steps();
    if (arguments_.cut != Cut::AfterForward) {
      enqueue_backward_steps();
    }
  }
  if (keeps_rows() && (arguments_.cut == Cut::None || arguments_.cut == Cut::AfterGradient)) {
    enqueue_weight_gradient();
  }
  // Shards sum their gradients before the update, outside what is recorded.
  if (arguments_.cut == Cut::None) {
    enqueue_on_weights(assignment_.by_samples ? Phase::Sum : Phase::SumAndUpdate);
  }
}

void NetworkTrainer::enqueue_on_weights(Phase phase) {
  enqueue(phase, arguments_.common.plans * ceil_ratio(layout_.weights, kernel::kUpdatedWeights));
}

void NetworkTrainer::clear() {
  Trainer::clear();
  recorded_ = nullptr; // It holds the old addresses.
}

void NetworkTrainer::train(const Launch& launch) {
  const TraceRange range("train");
  if (launch.pooled != pooled_) {
    divide(launch.pooled);
  }
  const kernel::CommonArguments before = arguments_.common;
  kernel_.bind(arguments_, store_, launch.start, launch.first_epoch);
  const bool is_recorded = recorded_ && before.plans == launch.members && arguments_.cut == launch.cut &&
                           before.series == arguments_.common.series;
  arguments_.common.plans = launch.members;
  arguments_.common.samples = assignment_.shard.samples * pooled_;
  arguments_.common.seed = job().seed;
  arguments_.cut = launch.cut;
  arguments_.gradients = gradients_.output();
  if (!is_recorded) {
    const auto epoch = [this] { enqueue_epoch(); };
    recorded_ = algebra_ ? algebra_->record(epoch) : epoch;
  }
  for (int epoch = 0; epoch < launch.epochs; ++epoch) {
    recorded_();
    if (launch.cut == Cut::None && assignment_.by_samples) {
      assignment_.device->gradient_sum(assignment_.devices).add_up(gradients_, launch.members);
      enqueue_on_weights(Phase::Update);
    }
  }
  backend().device->finish();
}

} // namespace gradplan
