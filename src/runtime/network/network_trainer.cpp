#include "runtime/network/network_trainer.hpp"

#include "runtime/shards/network_squad.hpp"
#include "runtime/trace_range.hpp"

#include <algorithm>

namespace gradplan {
namespace {

using kernel::Phase;

/// On the CPU the samples are summed in this many chunks whatever the number of threads, so that the sum
/// has the same bits on all of them.
constexpr int kCpuChunks = 16;
/// A library's product over all rows would have too few blocks to fill a GPU, so it is cut into so many.
constexpr int kLibraryChunks = 128;
constexpr int kLeastChunkRows = 64;
constexpr double kMostPartialBytes = 1e9;

std::int64_t ceil_ratio(std::int64_t a, std::int64_t b) {
  return (a + b - 1) / b;
}

Posting first_posting(const Backend& backend, const NetworkJob& job) {
  if (!backend.fleet) {
    return {{0, job.networks, 0, job.samples}};
  }
  const std::vector<Shard> shards = backend.fleet->divide_samples(job.networks, job.samples);
  return {shards.front(), false, job.samples > 1, &backend.fleet->leader(), static_cast<int>(shards.size())};
}

NetworkJob with_samples(NetworkJob job, int samples) {
  job.samples = samples;
  return job;
}

} // namespace

NetworkTrainer::NetworkTrainer(const Backend& backend, const Program& step, const NetworkJob& job,
                               std::vector<double> start)
    : NetworkTrainer(backend, step, job, std::move(start), first_posting(backend, job)) {
  if (posting_.by_samples) {
    squad_ = std::make_unique<NetworkSquad>(backend.fleet, posting_.members, step);
  }
}

NetworkTrainer::NetworkTrainer(const Backend& backend, const Program& step, NetworkJob job,
                               std::vector<double> start, const Posting& posting)
    : backend_(backend), job_(std::move(job)), start_(std::move(start)), posting_(posting),
      kernel_(backend, step, with_samples(job_, posting.shard.samples), true),
      tiles_(kernel_.tiles(posting.shard.samples)) {}

NetworkTrainer::~NetworkTrainer() = default;

void NetworkTrainer::load(NetworkBank& bank) {
  squad_ ? squad_->load(*this, bank) : load_shard(bank);
}

void NetworkTrainer::load_shard(const NetworkBank& bank) {
  layout_ = bank.layout();
  const auto scalar = static_cast<double>(backend_.scalar_bytes());
  const double gradient_bytes = scalar * job_.networks * static_cast<double>(bank.stride());
  const std::int64_t samples = std::int64_t{tiles_} * kernel_.lanes();
  const int wanted = backend_.kind == DeviceKind::Gpu ? kLibraryChunks : kCpuChunks;
  chunks_ = static_cast<int>(std::clamp<double>(kMostPartialBytes / gradient_bytes, 1,
                                                static_cast<double>(ceil_ratio(wanted, job_.networks))));
  if (keeps_rows()) {
    const std::int64_t rows = samples * job_.horizon;
    chunk_rows_ = static_cast<int>(ceil_ratio(ceil_ratio(rows, chunks_), kLeastChunkRows) * kLeastChunkRows);
    chunks_ = static_cast<int>(ceil_ratio(rows, chunk_rows_));
  } else {
    chunks_ = std::min(chunks_, tiles_);
  }
  const std::int64_t tile_slots =
      kernel_.is_stepwise() ? 1 + kernel_.plan().body.sizes.state + kernel_.tape_slots() : 0;
  const double row_bytes = scalar * job_.networks * chunks_ * chunk_rows_ * layout_.row;
  const double sample_bytes = scalar * job_.networks * static_cast<double>(samples);
  const double tile_bytes = sample_bytes * static_cast<double>(tile_slots);
  backend_.require_memory(2 * row_bytes + tile_bytes + (chunks_ + 1) * gradient_bytes, "training");

  kernel_.load();
  if (keeps_rows()) {
    algebra_ = backend_.kind == DeviceKind::Gpu ? open_gpu_algebra(backend_, job_.tf32)
                                                : open_host_algebra(backend_.f64);
  }
  arguments_ = kernel_.prepare(start_);
  const auto take = [&](std::unique_ptr<Buffer>& buffer, double bytes) {
    buffer = backend_.device->allocate(static_cast<std::size_t>(bytes));
    return buffer->address();
  };
  arguments_.epoch = static_cast<unsigned*>(take(epoch_, sizeof(unsigned)));
  arguments_.signals = take(signals_, row_bytes);
  arguments_.errors = take(errors_, row_bytes);
  arguments_.tiles = take(kept_tiles_, tile_bytes);
  arguments_.partial = take(partial_, chunks_ * gradient_bytes);
  arguments_.moves = take(moves_, sample_bytes);
  gradients_ = TiledArray(backend_, job_.networks, bank.stride());
  arguments_.common.samples = posting_.shard.samples;
  arguments_.first_sample = posting_.shard.first_sample;
  arguments_.all_samples = job_.samples;
  arguments_.common.horizon = job_.horizon;
  arguments_.common.seed = job_.seed;
  arguments_.risk_parameter = job_.risk_parameter;
  arguments_.chunks = chunks_;
  arguments_.network_rows = std::int64_t{chunks_} * chunk_rows_;
  arguments_.tile_slots = tile_slots;
  if (posting_.by_samples) {
    posting_.member->gradient_sum(posting_.members);
  }
}

MatrixView NetworkTrainer::view(void* array, std::int64_t offset, int stride,
                                std::int64_t batch_stride) const {
  return {static_cast<char*>(array) + offset * backend_.scalar_bytes(), stride, batch_stride};
}

MatrixView NetworkTrainer::step_rows(void* array, int step, int column) const {
  return view(array, std::int64_t{step} * tiles_ * kernel_.lanes() * layout_.row + column, layout_.row,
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
  const int rows = tiles_ * kernel_.lanes();
  enqueue(Phase::Begin, units());
  for (int step = 0; step < job_.horizon; ++step) {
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
  const int rows = tiles_ * kernel_.lanes();
  for (int step = job_.horizon - 1; step >= 0; --step) {
    enqueue(Phase::Retreat, units(), step);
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
    if (extent_ != Extent::Forward) {
      enqueue_backward_steps();
    }
  }
  if (keeps_rows() && extent_ >= Extent::Gradient) {
    enqueue_weight_gradient();
  }
  if (extent_ == Extent::Whole) {
    enqueue_on_weights(Phase::Sum);
  }
  // Shards meet before the update, outside what is recorded.
  if (extent_ == Extent::Whole && !posting_.by_samples) {
    enqueue_on_weights(Phase::Update);
  }
}

void NetworkTrainer::enqueue_on_weights(Phase phase) {
  enqueue(phase, arguments_.common.plans * arguments_.common.plan_slots / 256);
}

void NetworkTrainer::cut_epochs(Extent extent) {
  extent_ = extent;
  arguments_.cut = extent == Extent::Forward    ? kernel::Cut::AfterForward
                   : extent == Extent::Backward ? kernel::Cut::AfterBackward
                                                : kernel::Cut::None;
  recorded_ = nullptr;
}

void NetworkTrainer::run(NetworkBank& bank, int networks, unsigned first_epoch, int epochs) {
  const TraceRange range("train");
  squad_ ? squad_->run(*this, bank, networks, first_epoch, epochs)
         : run_shard(bank, networks, first_epoch, epochs);
}

void NetworkTrainer::run_shard(NetworkBank& bank, int networks, unsigned first_epoch, int epochs) {
  bank.bind(arguments_, true);
  arguments_.gradients = gradients_.output();
  epoch_->upload(&first_epoch, sizeof first_epoch);
  if (!recorded_ || arguments_.common.plans != networks) {
    arguments_.common.plans = networks;
    const auto epoch = [this] { enqueue_epoch(); };
    recorded_ = algebra_ ? algebra_->record(epoch) : epoch;
  }
  for (int epoch = 0; epoch < epochs; ++epoch) {
    recorded_();
    if (extent_ == Extent::Whole && posting_.by_samples) {
      posting_.member->gradient_sum(posting_.members).add_up(gradients_, networks);
      enqueue_on_weights(Phase::Update);
    }
  }
  backend_.device->finish();
}

} // namespace gradplan
