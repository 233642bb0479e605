#pragma once

#include "runtime/backend.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace gradplan {

/// `slots` numbers for each of `rows` plans or rollouts, in a back end's precision and memory, tiled as
/// kernels read them. The host's copy and the GPU's are brought up to date when they are next used.
class TiledArray {
public:
  TiledArray() = default;
  TiledArray(const Backend& backend, int rows, std::int64_t slots, int lanes = 1);
  /// One row.
  TiledArray(const Backend& backend, std::span<const double> values);

  /// Allocates anew, and loses the contents, unless it has this shape and at least `rows` rows.
  void grow(const Backend& backend, int rows, std::int64_t slots, int lanes);

  [[nodiscard]] int rows() const { return rows_; }
  /// With those that fill the last tile.
  [[nodiscard]] int padded_rows() const { return (rows_ + lanes_ - 1) / lanes_ * lanes_; }
  [[nodiscard]] std::int64_t slots() const { return slots_; }
  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] bool is_on(const Backend& backend) const {
    return device_ == backend.device && f64_ == backend.f64;
  }

  [[nodiscard]] double get(int row, std::int64_t slot) const {
    const void* data = host();
    const std::int64_t at = position(row, slot);
    return f64_ ? static_cast<const double*>(data)[at] : static_cast<const float*>(data)[at];
  }
  void set(int row, std::int64_t slot, double value) {
    void* data = on_host();
    if (f64_) {
      static_cast<double*>(data)[position(row, slot)] = value;
    } else {
      static_cast<float*>(data)[position(row, slot)] = static_cast<float>(value);
    }
  }
  void read(int row, std::int64_t first, std::span<double> to) const;
  void write(int row, std::int64_t first, std::span<const double> from);
  /// The same for `count` slots of each of the first rows, one row after another. This is kinder to the
  /// cache.
  void read_rows(std::int64_t first, std::int64_t count, std::span<double> to) const;
  /// It returns whether none is NaN, which saves a pass over them.
  bool write_rows(std::int64_t first, std::int64_t count, std::span<const double> from);
  /// `count` slots of a row of another array, whatever its device, lanes and precision.
  void write(int row, std::int64_t first, const TiledArray& from, int from_row, std::int64_t from_first,
             std::int64_t count);
  void fill(int row, std::int64_t first, std::int64_t count, double value);
  /// Zeroes every row, with no transfer.
  void clear();
  void copy_row(int from, int to, std::int64_t count);
  /// In every row, moves `count` slots back to `to`.
  void move_back(std::int64_t from, std::int64_t to, std::int64_t count);

  /// The address for a kernel that reads it, or that also writes it.
  [[nodiscard]] const void* input() const;
  void* output();
  /// Brings a GPU up to date, and frees the host's copy until the host next needs one.
  void leave_on_device();
  /// The address for the host to read, or also to write.
  [[nodiscard]] const void* seen_on_host() const { return host(); }
  void* on_host() {
    void* data = host();
    host_is_newer_ = true;
    return data;
  }

private:
  [[nodiscard]] std::int64_t position(int row, std::int64_t slot) const {
    return (((row >> lane_bits_) * slots_ + slot) << lane_bits_) + (row & (lanes_ - 1));
  }
  [[nodiscard]] void* host() const { return host_ != nullptr && !device_is_newer_ ? host_ : refresh_host(); }
  void* refresh_host() const;
  [[nodiscard]] std::size_t bytes() const;
  /// Calls `work` with a typed pointer to one slot of one row.
  template <class Work> void visit(int row, std::int64_t slot, const Work& work) const;

  std::shared_ptr<Device> device_;
  std::unique_ptr<Buffer> buffer_;
  bool f64_ = true;
  int rows_ = 0;
  std::int64_t slots_ = 0;
  int lanes_ = 1;
  int lane_bits_ = 0;

  mutable void* host_ = nullptr;
  mutable std::unique_ptr<Buffer> mirror_;
  mutable bool host_is_newer_ = false;
  mutable bool device_is_newer_ = false;
};

} // namespace gradplan
