#include "runtime/tiled_array.hpp"

#include "runtime/cpu/host_buffer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>

namespace gradplan {
namespace {

constexpr int kRowsAtOnce = 4;

/// From so many rows of `count` values to as many neighbouring lanes. It returns whether none is NaN.
template <class T>
bool tile(const double* __restrict rows, std::int64_t count, int lanes, T* __restrict tiled) {
  // Sizes add up to NaN only if one is.
  std::array<T, kRowsAtOnce> sizes{};
  for (std::int64_t slot = 0; slot < count; ++slot) {
#pragma GCC unroll 4
    for (int row = 0; row < kRowsAtOnce; ++row) {
      sizes[row] += std::abs(tiled[slot * lanes + row] = static_cast<T>(rows[row * count + slot]));
    }
  }
  return std::ranges::none_of(sizes, [](T size) { return std::isnan(size); });
}

template <class T>
void untile(const T* __restrict tiled, int lanes, std::int64_t count, double* __restrict rows) {
  for (std::int64_t slot = 0; slot < count; ++slot) {
#pragma GCC unroll 4
    for (int row = 0; row < kRowsAtOnce; ++row) {
      rows[row * count + slot] = tiled[slot * lanes + row];
    }
  }
}

} // namespace

TiledArray::TiledArray(const Backend& backend, int rows, std::int64_t slots, int lanes)
    : device_(backend.device), f64_(backend.f64), rows_(rows), slots_(slots), lanes_(lanes),
      lane_bits_(std::countr_zero(static_cast<unsigned>(lanes))) {
  backend.require_memory(static_cast<double>(bytes()), "an array of plans or results");
  buffer_ = device_->allocate(bytes());
  host_ = device_->info().gpu ? nullptr : buffer_->address();
}

TiledArray::TiledArray(const Backend& backend, std::span<const double> values)
    : TiledArray(backend, 1, static_cast<std::int64_t>(values.size())) {
  write(0, 0, values);
}

void TiledArray::grow(const Backend& backend, int rows, std::int64_t slots, int lanes) {
  if (rows_ < rows || slots_ != slots || lanes_ != lanes) {
    *this = {};
    *this = TiledArray(backend, rows, slots, lanes);
  }
}

std::size_t TiledArray::bytes() const {
  return std::max<std::size_t>(padded_rows() * slots_, 1) * (f64_ ? sizeof(double) : sizeof(float));
}

void* TiledArray::refresh_host() const {
  if (!mirror_) {
    mirror_ = allocate_host_buffer(bytes());
  }
  host_ = mirror_->address();
  if (device_is_newer_) {
    buffer_->download(host_, bytes());
    device_is_newer_ = false;
  }
  return host_;
}

const void* TiledArray::input() const {
  if (host_is_newer_ && mirror_) {
    buffer_->upload(host_, bytes());
  }
  host_is_newer_ = false;
  return buffer_->address();
}

void* TiledArray::output() {
  void* address = const_cast<void*>(input());
  device_is_newer_ = device_->info().gpu;
  buffer_->will_be_written();
  return address;
}

void TiledArray::leave_on_device() {
  if (mirror_) {
    std::ignore = input();
    mirror_.reset();
    host_ = nullptr;
    device_is_newer_ = true;
  }
}

template <class Work> void TiledArray::visit(int row, std::int64_t slot, const Work& work) const {
  if (f64_) {
    work(static_cast<double*>(host()) + position(row, slot));
  } else {
    work(static_cast<float*>(host()) + position(row, slot));
  }
}

void TiledArray::read(int row, std::int64_t first, std::span<double> to) const {
  visit(row, first, [&](const auto* data) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      to[i] = data[i * lanes_];
    }
  });
}

void TiledArray::write(int row, std::int64_t first, std::span<const double> from) {
  visit(row, first, [&]<class T>(T* data) {
    for (std::size_t i = 0; i < from.size(); ++i) {
      data[i * lanes_] = static_cast<T>(from[i]);
    }
  });
  host_is_newer_ = true;
}

void TiledArray::read_rows(std::int64_t first, std::int64_t count, std::span<double> to) const {
  const int rows = count > 0 ? static_cast<int>(to.size() / count) : 0;
  int row = 0;
  for (; lanes_ >= kRowsAtOnce && row + kRowsAtOnce <= rows; row += kRowsAtOnce) {
    visit(row, first, [&](const auto* data) { untile(data, lanes_, count, &to[row * count]); });
  }
  for (; row < rows; ++row) {
    read(row, first, to.subspan(row * count, count));
  }
}

bool TiledArray::write_rows(std::int64_t first, std::int64_t count, std::span<const double> from) {
  const int rows = count > 0 ? static_cast<int>(from.size() / count) : 0;
  bool are_numbers = true;
  int row = 0;
  for (; lanes_ >= kRowsAtOnce && row + kRowsAtOnce <= rows; row += kRowsAtOnce) {
    visit(row, first, [&](auto* data) { are_numbers &= tile(&from[row * count], count, lanes_, data); });
  }
  for (; row < rows; ++row) {
    const std::span<const double> own = from.subspan(row * count, count);
    write(row, first, own);
    are_numbers &= std::ranges::none_of(own, [](double value) { return std::isnan(value); });
  }
  host_is_newer_ = true;
  return are_numbers;
}

void TiledArray::write(int row, std::int64_t first, const TiledArray& from, int from_row,
                       std::int64_t from_first, std::int64_t count) {
  from.visit(from_row, from_first, [&](const auto* source) {
    visit(row, first, [&]<class T>(T* data) {
      for (std::int64_t i = 0; i < count; ++i) {
        data[i * lanes_] = static_cast<T>(source[i * from.lanes_]);
      }
    });
  });
  host_is_newer_ = true;
}

void TiledArray::fill(int row, std::int64_t first, std::int64_t count, double value) {
  visit(row, first, [&]<class T>(T* data) {
    for (std::int64_t i = 0; i < count; ++i) {
      data[i * lanes_] = static_cast<T>(value);
    }
  });
  host_is_newer_ = true;
}

void TiledArray::clear() {
  buffer_.reset();
  buffer_ = device_->allocate(bytes());
  host_ = device_->info().gpu ? nullptr : buffer_->address();
  mirror_.reset();
  host_is_newer_ = device_is_newer_ = false;
}

void TiledArray::copy_row(int from, int to, std::int64_t count) {
  const std::int64_t distance = position(to, 0) - position(from, 0);
  visit(from, 0, [&](auto* data) {
    for (std::int64_t i = 0; i < count; ++i) {
      data[i * lanes_ + distance] = data[i * lanes_];
    }
  });
  host_is_newer_ = true;
}

void TiledArray::move_back(std::int64_t from, std::int64_t to, std::int64_t count) {
  for (int row = 0; row < rows_; row += lanes_) {
    visit(row, 0, [&](auto* data) { std::copy_n(data + from * lanes_, count * lanes_, data + to * lanes_); });
  }
  host_is_newer_ = true;
}

} // namespace gradplan
