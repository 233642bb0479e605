#include "runtime/pack/packed_launch.hpp"

#include "compiler/emit/support.hpp"
#include "runtime/trace_range.hpp"

#include <algorithm>
#include <cstring>

namespace gradplan {
namespace {

constexpr int kMoverThreads = 128;
constexpr std::size_t kAlignment = 16;

std::size_t padded(std::size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

std::size_t blocks_of(const Errand& errand) {
  return errand.kernel != nullptr ? errand.shape.teams : 0;
}

} // namespace

std::string packed_source(const std::string& source) {
  return "#define GRADPLAN_PACKED 1\n" + source;
}

std::string mover_source() {
  const std::string_view header = kernel_support("pack.hpp");
  // Its first line is `#pragma once`.
  return "#define GRADPLAN_MOVER 1" + std::string(header.substr(header.find('\n')));
}

void PackedLauncher::Parcel::reserve(Device& gpu, std::size_t bytes) {
  used_ = 0;
  if (!buffer_ || bytes > host_.size()) {
    buffer_.reset();
    host_.resize(bytes + bytes / 2);
    buffer_ = gpu.allocate(host_.size());
  }
}

std::size_t PackedLauncher::Parcel::add(std::size_t bytes) {
  const std::size_t offset = used_;
  used_ += padded(bytes);
  return offset;
}

void* PackedLauncher::Parcel::add(const void* data, std::size_t bytes) {
  const std::size_t offset = add(bytes);
  std::copy_n(static_cast<const std::byte*>(data), bytes, on_host(offset));
  return on_gpu(offset);
}

std::byte* PackedLauncher::Parcel::on_gpu(std::size_t offset) const {
  return static_cast<std::byte*>(buffer_->address()) + offset;
}

void PackedLauncher::reserve(std::span<Errand* const> errands) {
  std::size_t outward = 3 * kAlignment;
  std::size_t homeward = 0;
  for (const Errand* errand : errands) {
    outward += padded(errand->shape.argument_bytes) + blocks_of(*errand) * sizeof(kernel::PackedBlock) +
               (errand->uploads.size() + errand->downloads.size()) * sizeof(kernel::Move);
    homeward += padded(blocks_of(*errand) * sizeof(float));
    for (const kernel::Move& upload : errand->uploads) {
      outward += padded(upload.bytes);
    }
    for (const kernel::Move& download : errand->downloads) {
      homeward += padded(download.bytes);
    }
  }
  outward_.reserve(gpu_, outward);
  homeward_.reserve(gpu_, homeward);
  scatter_.clear();
  blocks_.clear();
  gather_.clear();
}

void PackedLauncher::stow(const Errand& errand) {
  for (const kernel::Move& upload : errand.uploads) {
    scatter_.push_back({upload.to, outward_.add(upload.from, upload.bytes), upload.bytes, upload.end});
  }
  if (errand.kernel != nullptr) {
    const void* arguments = outward_.add(errand.arguments, errand.shape.argument_bytes);
    auto* seconds =
        reinterpret_cast<float*>(homeward_.on_gpu(homeward_.add(blocks_of(errand) * sizeof(float))));
    for (int block = 0; block < errand.shape.teams; ++block) {
      blocks_.push_back({arguments, seconds + block, block, errand.shape.teams});
    }
  }
  for (const kernel::Move& download : errand.downloads) {
    gather_.push_back(
        {homeward_.on_gpu(homeward_.add(download.bytes)), download.from, download.bytes, download.bytes});
  }
}

void PackedLauncher::unpack(Errand& errand, std::size_t& offset) {
  errand.seconds = 0;
  for (std::size_t block = 0; block < blocks_of(errand); ++block) {
    float seconds = 0;
    std::memcpy(&seconds, homeward_.on_host(offset + block * sizeof(float)), sizeof(float));
    errand.seconds = std::max<double>(errand.seconds, seconds);
  }
  offset += padded(blocks_of(errand) * sizeof(float));
  for (const kernel::Move& download : errand.downloads) {
    std::copy_n(homeward_.on_host(offset), download.bytes, static_cast<std::byte*>(download.to));
    offset += padded(download.bytes);
  }
}

void PackedLauncher::run(std::span<Errand* const> errands) {
  const TraceRange range("a packed launch");
  reserve(errands);
  Kernel* kernel = nullptr;
  LaunchShape shape;
  for (const Errand* errand : errands) {
    stow(*errand);
    if (errand->kernel != nullptr && (kernel == nullptr || errand->shape.shared_bytes > shape.shared_bytes)) {
      kernel = errand->kernel;
      shape = errand->shape;
    }
  }
  shape.teams = static_cast<int>(blocks_.size());
  const auto add_table = [&](const auto& table) {
    return outward_.add(table.data(), std::span(table).size_bytes());
  };
  const void* scatter = add_table(scatter_);
  const void* blocks = add_table(blocks_);
  const void* gather = add_table(gather_);
  outward_.upload();
  mover_->enqueue({static_cast<int>(scatter_.size()), kMoverThreads}, static_cast<const void*>(&scatter));
  if (kernel != nullptr) {
    kernel->enqueue(shape, static_cast<const void*>(&blocks));
  }
  mover_->enqueue({static_cast<int>(gather_.size()), kMoverThreads}, static_cast<const void*>(&gather));
  gpu_.finish();
  homeward_.download();
  std::size_t offset = 0;
  for (Errand* errand : errands) {
    unpack(*errand, offset);
  }
}

} // namespace gradplan
