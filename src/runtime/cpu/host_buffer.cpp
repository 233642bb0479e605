#include "runtime/cpu/host_buffer.hpp"

#include "core/resources.hpp"
#include "runtime/device_checks.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

namespace gradplan {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
/// Below this, clearing the memory is cheaper than a system call and page faults.
constexpr std::size_t smallest_mapping = std::size_t{128} << 10;
/// Above this, it is worth asking whether the memory exists: Linux overcommits, so `mmap` would succeed.
constexpr std::size_t smallest_checked = std::size_t{64} << 20;

class HostBuffer final : public Buffer {
public:
  HostBuffer(std::size_t bytes, bool may_stay_empty) : bytes_(bytes) {
    if (bytes < smallest_checked || bytes <= available_memory()) {
      bytes < smallest_mapping ? take_from_heap() : map(bytes >= huge_page && !may_stay_empty);
    }
    if (data_ == nullptr) {
      throw out_of_memory("the CPU", bytes, available_memory());
    }
  }
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;

  ~HostBuffer() override {
    if (mapping_ != nullptr) {
      munmap(mapping_, mapped_bytes_);
    } else {
      std::free(data_);
    }
  }

  [[nodiscard]] void* address() const override { return data_; }

  void upload(const void* from, std::size_t bytes) override {
    if (check_transfer(bytes, bytes_)) {
      std::memmove(data_, from, bytes);
    }
  }

  void download(void* to, std::size_t bytes) const override {
    if (check_transfer(bytes, bytes_)) {
      std::memmove(to, data_, bytes);
    }
  }

private:
  void take_from_heap() {
    const std::size_t padded = (bytes_ / cache_line + 1) * cache_line;
    data_ = std::aligned_alloc(cache_line, padded);
    if (data_ != nullptr) {
      std::memset(data_, 0, padded);
    }
  }

  void map(bool huge) {
    mapped_bytes_ = bytes_ + (huge ? huge_page : 0);
    void* mapping = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
      return;
    }
    data_ = mapping_ = mapping;
    if (huge) {
      std::size_t space = mapped_bytes_;
      std::align(huge_page, bytes_, data_, space);
      madvise(data_, bytes_, MADV_HUGEPAGE);
    }
  }

  std::size_t bytes_;
  void* data_ = nullptr;
  void* mapping_ = nullptr;
  std::size_t mapped_bytes_ = 0;
};

} // namespace

std::unique_ptr<Buffer> allocate_host_buffer(std::size_t bytes, bool may_stay_empty) {
  return std::make_unique<HostBuffer>(bytes, may_stay_empty);
}

} // namespace gradplan
