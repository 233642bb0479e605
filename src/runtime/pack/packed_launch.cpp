#include "runtime/pack/packed_launch.hpp"

#include "compiler/emit/support.hpp"
#include "core/trace_range.hpp"

#include <algorithm>
#include <cstring>

namespace gradplan {
namespace {

constexpr int kMoverThreads = 128;
constexpr std::size_t kAlignment = 16;

std::size_t padded(std::size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

std::size_t blocks_of(const LaunchRequest& request) {
  return request.kernel != nullptr ? request.shape.teams : 0;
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

void PackedLauncher::StagingBuffer::reserve(Device& gpu, std::size_t bytes) {
  used_ = 0;
  if (!buffer_ || bytes > host_.size()) {
    buffer_.reset();
    host_.resize(bytes + bytes / 2);
    buffer_ = gpu.allocate(host_.size());
  }
}

std::size_t PackedLauncher::StagingBuffer::add(std::size_t bytes) {
  const std::size_t offset = used_;
  used_ += padded(bytes);
  return offset;
}

void* PackedLauncher::StagingBuffer::add(const void* data, std::size_t bytes) {
  const std::size_t offset = add(bytes);
  std::copy_n(static_cast<const std::byte*>(data), bytes, on_host(offset));
  return on_gpu(offset);
}

std::byte* PackedLauncher::StagingBuffer::on_gpu(std::size_t offset) const {
  return static_cast<std::byte*>(buffer_->address()) + offset;
}

void PackedLauncher::reserve(std::span<LaunchRequest* const> requests) {
  std::size_t upload_bytes = 3 * kAlignment;
  std::size_t download_bytes = 0;
  for (const LaunchRequest* request : requests) {
    upload_bytes += padded(request->shape.argument_bytes) +
                    blocks_of(*request) * sizeof(kernel::PackedBlock) +
                    (request->uploads.size() + request->downloads.size()) * sizeof(kernel::Move);
    download_bytes += padded(blocks_of(*request) * sizeof(float));
    for (const kernel::Move& upload : request->uploads) {
      upload_bytes += padded(upload.bytes);
    }
    for (const kernel::Move& download : request->downloads) {
      download_bytes += padded(download.bytes);
    }
  }
  upload_.reserve(gpu_, upload_bytes);
  download_.reserve(gpu_, download_bytes);
  scatter_.clear();
  blocks_.clear();
  gather_.clear();
}

void PackedLauncher::stage(const LaunchRequest& request) {
  for (const kernel::Move& upload : request.uploads) {
    scatter_.push_back({upload.to, upload_.add(upload.from, upload.bytes), upload.bytes, upload.end});
  }
  if (request.kernel != nullptr) {
    const void* arguments = upload_.add(request.arguments, request.shape.argument_bytes);
    auto* seconds =
        reinterpret_cast<float*>(download_.on_gpu(download_.add(blocks_of(request) * sizeof(float))));
    for (int block = 0; block < request.shape.teams; ++block) {
      blocks_.push_back({arguments, seconds + block, block, request.shape.teams});
    }
  }
  for (const kernel::Move& download : request.downloads) {
    gather_.push_back(
        {download_.on_gpu(download_.add(download.bytes)), download.from, download.bytes, download.bytes});
  }
}

void PackedLauncher::unpack(LaunchRequest& request, std::size_t& offset) {
  request.seconds = 0;
  for (std::size_t block = 0; block < blocks_of(request); ++block) {
    float seconds = 0;
    std::memcpy(&seconds, download_.on_host(offset + block * sizeof(float)), sizeof(float));
    request.seconds = std::max<double>(request.seconds, seconds);
  }
  offset += padded(blocks_of(request) * sizeof(float));
  for (const kernel::Move& download : request.downloads) {
    std::copy_n(download_.on_host(offset), download.bytes, static_cast<std::byte*>(download.to));
    offset += padded(download.bytes);
  }
}

void PackedLauncher::run(std::span<LaunchRequest* const> requests) {
  const TraceRange range("a packed launch");
  reserve(requests);
  Kernel* kernel = nullptr;
  LaunchShape shape;
  for (const LaunchRequest* request : requests) {
    stage(*request);
    if (request->kernel != nullptr &&
        (kernel == nullptr || request->shape.shared_bytes > shape.shared_bytes)) {
      kernel = request->kernel;
      shape = request->shape;
    }
  }
  shape.teams = static_cast<int>(blocks_.size());
  const auto add_table = [&](const auto& table) {
    return upload_.add(table.data(), std::span(table).size_bytes());
  };
  const void* scatter = add_table(scatter_);
  const void* blocks = add_table(blocks_);
  const void* gather = add_table(gather_);
  upload_.upload();
  mover_->enqueue({static_cast<int>(scatter_.size()), kMoverThreads}, static_cast<const void*>(&scatter));
  if (kernel != nullptr) {
    kernel->enqueue(shape, static_cast<const void*>(&blocks));
  }
  mover_->enqueue({static_cast<int>(gather_.size()), kMoverThreads}, static_cast<const void*>(&gather));
  gpu_.finish();
  download_.download();
  std::size_t offset = 0;
  for (LaunchRequest* request : requests) {
    unpack(*request, offset);
  }
}

} // namespace gradplan
