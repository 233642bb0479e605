#include "runtime/bundle/bundle.hpp"

#include "core/atomic_file.hpp"
#include "core/files.hpp"
#include "core/resources.hpp"
#include "runtime/cache/kernel_cache.hpp"
#include "runtime/cpu/host_buffer.hpp"
#include "runtime/cpu/host_compiler.hpp"

#include <gradplan/error.hpp>

#include <deque>
#include <future>

namespace gradplan {
namespace {

constexpr const char* kKernelExtension = ".kernel";

std::string digest_of_bytes(std::string_view bytes) {
  return CacheKey{bytes}.digest();
}

class IdleKernel final : public Kernel {
public:
  void launch(const LaunchShape& /*shape*/, const void* /*arguments*/) override {}
  /// Enough for a grid that fills a GPU.
  [[nodiscard]] int resident_teams(const LaunchShape& shape) const override {
    return std::max(shape.teams, 1);
  }
};

} // namespace

Bundle::Bundle(std::filesystem::path folder, Manifest::Options options)
    : folder_(std::move(folder)), manifest_(Manifest::read(folder_)), options_(std::move(options)) {
  const ProcessorTarget* target = nullptr;
  try {
    target = &processor_target(manifest_.processor);
  } catch (const Error& unknown) {
    refuse(std::string("the bundle is damaged: ") + unknown.what());
  }
  if (!runs_here(*target)) {
    refuse("the bundle was compiled for another processor, " + manifest_.processor + ", and this one is " +
           std::string(processor_target("").name));
  }
  vector_bytes_ = target->vector_bytes;
}

bool Bundle::has(const std::string& source) const {
  return manifest_.kernels.contains(digest_of_bytes(source));
}

std::string Bundle::image(const std::string& source) const {
  const auto found = manifest_.kernels.find(digest_of_bytes(source));
  if (found == manifest_.kernels.end()) {
    std::string others;
    for (const auto& [option, value] : options_) {
      if (const auto own = manifest_.options.find(option);
          own != manifest_.options.end() && own->second != value) {
        others.append(others.empty() ? "" : ", and for ")
            .append(option)
            .append(" ")
            .append(own->second)
            .append(" instead of ")
            .append(value);
      }
    }
    refuse("the bundle lacks a kernel that this planner needs: it was made for " +
           (others.empty() ? "a problem with other formulas, series or structure, such as a zero in a "
                             "matrix, or by another build of gradplan"
                           : others));
  }
  const std::string name = digest_of_bytes(source) + '-' + found->second + kKernelExtension;
  std::optional<std::string> bytes = read_bytes(folder_ / name);
  if (!bytes || digest_of_bytes(*bytes) != found->second) {
    refuse("the bundle is damaged: " + name + (bytes ? " has changed" : " cannot be read"));
  }
  return std::move(*bytes);
}

std::size_t RecordingDevice::free_bytes() const {
  return available_memory();
}

std::unique_ptr<Buffer> RecordingDevice::allocate(std::size_t bytes) {
  return allocate_host_buffer(bytes);
}

std::unique_ptr<Kernel> RecordingDevice::load(const std::string& source) {
  const std::lock_guard lock(mutex_);
  sources_.insert(source);
  return std::make_unique<IdleKernel>();
}

void write_kernels(const std::filesystem::path& folder, Manifest manifest,
                   const std::set<std::string>& cpu_sources, const std::set<std::string>& gpu_sources) {
  if (std::error_code failure; !create_directories(folder, failure) && failure) {
    cannot_write(folder, failure.value());
  }
  const ProcessorTarget& processor = processor_target(manifest.processor);
  const int architecture = manifest.gpu ? manifest.gpu->architecture : 0;
  std::deque<std::pair<std::string, std::future<std::string>>> compiling;
  std::set<std::filesystem::path> written;
  const auto finish_all_but = [&](int most) {
    for (; std::ssize(compiling) > most; compiling.pop_front()) {
      const std::string image = compiling.front().second.get();
      const std::string& key = compiling.front().first;
      manifest.kernels[key] = digest_of_bytes(image);
      write_atomically(*written.insert(folder / (key + '-' + manifest.kernels[key] + kKernelExtension)).first,
                       image);
    }
  };
  for (const std::set<std::string>* sources : {&cpu_sources, &gpu_sources}) {
    for (const std::string& source : *sources) {
      finish_all_but(usable_cores() - 1);
      compiling.emplace_back(
          digest_of_bytes(source), std::async(std::launch::async, [&, is_gpu = sources == &gpu_sources] {
            return is_gpu ? compile_for_gpu(source, architecture) : compile_for(processor, source);
          }));
    }
  }
  finish_all_but(0);
  manifest.write(folder);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const bool is_ours = entry.path().extension() == kKernelExtension &&
                         entry.path().stem().string().size() == 2 * digest_of_bytes("").size() + 1;
    if (is_ours && !written.contains(entry.path())) {
      std::filesystem::remove(entry.path());
    }
  }
}

} // namespace gradplan
