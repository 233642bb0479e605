#include "runtime/pack/member_device.hpp"

#include "runtime/device_checks.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// A result up to this size is downloaded with its launch, unless the last `kMostUnread` were never read.
constexpr std::size_t kLargestFetched = std::size_t{256} << 10;
constexpr int kMostUnread = 3;

class PackedBuffer;

/// One member's buffers, and their pending transfers.
class Member {
public:
  Member(Packer& packer, Clock& clock) : packer_(packer), clock_(clock) { packer.join(); }
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  ~Member() { packer_.leave(); }

  [[nodiscard]] Packer& packer() const { return packer_; }
  void add(PackedBuffer* buffer) {
    const std::lock_guard lock(mutex_);
    buffers_.push_back(buffer);
  }
  void remove(PackedBuffer* buffer) {
    const std::lock_guard lock(mutex_);
    std::erase(buffers_, buffer);
  }
  /// With no kernel, it only does the transfers.
  void run(Kernel* kernel, const LaunchShape& shape, const void* arguments);

private:
  Packer& packer_;
  Clock& clock_;
  /// Two kernels are loaded side by side, but never during a launch.
  std::mutex mutex_;
  std::vector<PackedBuffer*> buffers_;
  LaunchRequest request_;
};

class PackedBuffer final : public Buffer {
public:
  PackedBuffer(Member& member, std::size_t bytes)
      : member_(member), bytes_(static_cast<unsigned>(bytes)), address_(member.packer().arena().take(bytes)) {
    member.add(this);
  }
  PackedBuffer(const PackedBuffer&) = delete;
  PackedBuffer& operator=(const PackedBuffer&) = delete;
  ~PackedBuffer() override {
    member_.remove(this);
    member_.packer().arena().give_back(address_, bytes_);
  }

  [[nodiscard]] void* address() const override { return address_; }

  void upload(const void* from, std::size_t bytes) override {
    if (check_transfer(bytes, bytes_)) {
      outgoing_.resize(std::max(outgoing_.size(), bytes));
      std::copy_n(static_cast<const std::byte*>(from), bytes, outgoing_.begin());
      fetched_.clear();
    }
  }

  void download(void* to, std::size_t bytes) const override {
    if (!check_transfer(bytes, bytes_)) {
      return;
    }
    if (fetched_.empty()) {
      wanted_ = true;
      member_.run(nullptr, {}, nullptr);
    }
    std::copy_n(fetched_.begin(), bytes, static_cast<std::byte*>(to));
    fetched_.clear();
    unread_ = 0;
  }

  void will_be_written() override {
    fetched_.clear();
    wanted_ = bytes_ <= kLargestFetched && unread_ < kMostUnread;
    unread_ += wanted_ ? 1 : 0;
  }

  void add_transfers(LaunchRequest& request) {
    const auto sent = static_cast<unsigned>(outgoing_.size());
    if (sent > 0 || !zeroed_) {
      request.uploads.push_back({address_, outgoing_.data(), sent, zeroed_ ? sent : bytes_});
    }
    if (wanted_) {
      fetched_.resize(bytes_);
      request.downloads.push_back({fetched_.data(), address_, bytes_, bytes_});
    }
  }

  void end_transfers() {
    outgoing_.clear();
    zeroed_ = true;
    wanted_ = false;
  }

private:
  Member& member_;
  unsigned bytes_;
  void* address_;
  bool zeroed_ = false;
  std::vector<std::byte> outgoing_;
  /// Whether the next request downloads it, and the downloaded bytes while they are up to date.
  mutable bool wanted_ = false;
  mutable std::vector<std::byte> fetched_;
  mutable int unread_ = 0;
};

void Member::run(Kernel* kernel, const LaunchShape& shape, const void* arguments) {
  request_.uploads.clear();
  request_.downloads.clear();
  for (PackedBuffer* buffer : buffers_) {
    buffer->add_transfers(request_);
  }
  request_.kernel = kernel;
  request_.shape = shape;
  request_.arguments = arguments;
  packer_.run(request_, clock_);
  std::ranges::for_each(buffers_, &PackedBuffer::end_transfers);
}

class PackedKernel final : public Kernel {
public:
  PackedKernel(Member& member, std::shared_ptr<Kernel> kernel)
      : member_(member), kernel_(std::move(kernel)) {}

  void launch(const LaunchShape& shape, const void* arguments) override {
    if (shape.argument_bytes == 0) {
      throw Error(Error::Kind::Internal, "a kernel with an entry point of its own cannot be packed");
    }
    member_.run(kernel_.get(), shape, arguments);
  }

  [[nodiscard]] int resident_teams(const LaunchShape& shape) const override {
    return kernel_->resident_teams(shape);
  }

private:
  Member& member_;
  std::shared_ptr<Kernel> kernel_;
};

class MemberDevice final : public Device {
public:
  MemberDevice(Packer& packer, Clock& clock) : member_(packer, clock), gpu_(packer.gpu()) {}

  [[nodiscard]] bool is_packed() const override { return true; }
  [[nodiscard]] const DeviceInfo& info() const override { return gpu_.info(); }
  [[nodiscard]] std::size_t free_bytes() const override { return gpu_.free_bytes(); }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    // Beside a transfer this large, a call of the driver costs nothing.
    return bytes > Arena::kLargestPiece ? gpu_.allocate(bytes)
                                        : std::make_unique<PackedBuffer>(member_, bytes);
  }

  std::unique_ptr<Kernel> load(const std::string& source) override {
    return std::make_unique<PackedKernel>(member_, gpu_.share(packed_source(source)));
  }

  [[nodiscard]] bool is_cached(const std::string& source) const override {
    return gpu_.is_cached(packed_source(source));
  }

  [[nodiscard]] bool holds(const std::string& source) const override {
    return gpu_.holds(packed_source(source));
  }

private:
  Member member_;
  Device& gpu_;
};

} // namespace

std::shared_ptr<Device> open_member_device(Packer& packer, Clock& clock) {
  return std::make_shared<MemberDevice>(packer, clock);
}

} // namespace gradplan
