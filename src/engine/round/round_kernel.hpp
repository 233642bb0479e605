#pragma once

#include "kernel/round_arguments.hpp"
#include "runtime/tiled_array.hpp"

#include <algorithm>

namespace gradplan {

/// Does the work between epochs that touches whole plans or networks: on a GPU, or else with the same text on
/// the host.
class RoundKernel {
public:
  /// It runs on the back end only if that is `wanted`, and is a GPU whose launches are not packed.
  RoundKernel(Backend backend, bool wanted);

  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] bool is_on_gpu() const { return on_gpu_; }
  [[nodiscard]] bool must_compile() const;
  /// Compiles, if that is needed and has not been done.
  void load();

  /// Up to date where the kernel runs.
  [[nodiscard]] kernel::PlanArray reads(const TiledArray& plans, int step_slots = 0) const;
  [[nodiscard]] kernel::PlanArray writes(TiledArray& plans, int step_slots = 0) const;

  // These may return before a GPU has done the work.
  void copy(const kernel::CopyArguments& arguments);
  void edit(const kernel::EditArguments& arguments);
  void age(const kernel::AgeArguments& arguments);
  void rank(const kernel::RankArguments& arguments);
  void select(const kernel::SelectArguments& arguments);
  void score(const kernel::ScoreArguments& arguments);
  void propose(const kernel::MoveArguments& arguments);
  void settle(const kernel::MoveArguments& arguments);
  void copy_network(const kernel::NetworkCopyArguments& arguments);
  void normalise(const kernel::NormaliseArguments& arguments);

private:
  void run(const kernel::RoundArguments& arguments, std::int64_t threads);

  Backend backend_;
  bool on_gpu_;
  std::shared_ptr<Kernel> kernel_;
};

/// Plain structs that the host and a round kernel both use.
template <class Item> class RoundArray {
public:
  RoundArray() = default;
  RoundArray(const RoundKernel& round, std::vector<Item> given) : items(std::move(given)) {
    if (round.is_on_gpu()) {
      buffer_ = round.backend().device->allocate(items.size() * sizeof(Item));
      send();
    }
  }

  /// For the kernel.
  [[nodiscard]] Item* address() { return buffer_ ? static_cast<Item*>(buffer_->address()) : items.data(); }
  /// These bring the kernel's copy, or the first items of the host's, up to date.
  Item* send() {
    if (buffer_) {
      buffer_->upload(items.data(), items.size() * sizeof(Item));
    }
    return address();
  }
  std::span<const Item> fetch(std::size_t count) {
    if (buffer_) {
      buffer_->download(items.data(), count * sizeof(Item));
    }
    return std::span(items).first(count);
  }

  /// Its first rows of `width` items become these rows of another, wherever either is.
  void take(RoundArray& other, std::span<const int> rows, std::size_t width) {
    fetch(items.size());
    const std::span<const Item> given = other.fetch(other.items.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::ranges::copy(given.subspan(rows[row] * width, width), items.begin() + row * width);
    }
    send();
  }

  /// Its size must not change.
  std::vector<Item> items;

private:
  std::unique_ptr<Buffer> buffer_;
};

} // namespace gradplan
