#include "core/files.hpp"
#include "runtime/cache/kernel_cache.hpp"
#include "support/environment.hpp"

#include <catch2/catch.hpp>

#include <sys/wait.h>
#include <unistd.h>

namespace gradplan {
namespace fs = std::filesystem;
using testing::ScopedVariable;

TEST_CASE("The cache returns what was put, from a private folder", "[cache]") {
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "it's a \"new\"/folder";
  KernelCache cache(folder);
  const std::string bytes("\0binary\xff", 8);
  CHECK_FALSE(cache.get({"a", "bc"}));
  REQUIRE(cache.put({"a", "bc"}, bytes));
  CHECK(KernelCache(folder).get({"a", "bc"}) == bytes);
  CHECK_FALSE(cache.get({"ab", "c"}));
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
}

TEST_CASE("A damaged cache entry is a miss, and can be replaced", "[cache]") {
  const ScratchFolder scratch;
  KernelCache cache(scratch.path());
  const CacheKey key{"key"};
  REQUIRE(cache.put(key, "some machine code"));
  REQUIRE(cache.put({"other"}, "other code"));
  const std::string whole = read_bytes(cache.file(key)).value();
  const std::string anothers = read_bytes(cache.file({"other"})).value();
  for (const std::string& damaged : {std::string(), whole.substr(0, 40), "S" + whole.substr(1), anothers}) {
    write_bytes(cache.file(key), damaged);
    CHECK_FALSE(cache.get(key));
  }
  REQUIRE(cache.put(key, "new code"));
  CHECK(cache.get(key) == "new code");
}

TEST_CASE("An unusable cache folder only causes misses", "[cache]") {
  const ScratchFolder scratch;
  write_bytes(scratch.path() / "file", "");
  for (const fs::path& folder : {fs::path(), scratch.path() / "file", scratch.path() / "file/below"}) {
    KernelCache cache(folder);
    CHECK_FALSE(cache.put({"key"}, "bytes"));
    CHECK_FALSE(cache.get({"key"}));
  }
}

TEST_CASE("A cache folder that others can write to is not trusted", "[cache]") {
  const ScratchFolder scratch;
  KernelCache cache(scratch.path());
  REQUIRE(cache.put({"key"}, "bytes"));
  fs::permissions(scratch.path(), fs::perms::all);
  CHECK_FALSE(cache.get({"key"}));
  CHECK_FALSE(cache.put({"key"}, "bytes"));
}

TEST_CASE("A full cache drops the entry used longest ago, and no file that is not an entry", "[cache]") {
  const ScratchFolder scratch;
  KernelCache cache(scratch.path(), 2500);
  const std::string bytes(1000, 'x');
  const auto now = fs::file_time_type::clock::now();
  write_bytes(scratch.path() / "notes.txt", std::string(5000, 'y'));
  REQUIRE(cache.put({"first"}, bytes));
  REQUIRE(cache.put({"second"}, bytes));
  fs::last_write_time(cache.file({"first"}), now - std::chrono::hours(2));
  fs::last_write_time(cache.file({"second"}), now - std::chrono::hours(1));
  REQUIRE(cache.get({"first"}));
  REQUIRE(cache.put({"third"}, bytes));

  CHECK(cache.get({"first"}));
  CHECK_FALSE(cache.get({"second"}));
  CHECK(cache.get({"third"}));
  CHECK(fs::exists(scratch.path() / "notes.txt"));
  CHECK_FALSE(cache.put({"too large"}, std::string(3000, 'x')));
}

TEST_CASE("Eight processes that share a cold cache never see half an entry", "[cache]") {
  const ScratchFolder scratch;
  KernelCache cache(scratch.path() / "cold");
  const std::string bytes(100'000, 'k');
  std::vector<pid_t> children;
  for (int i = 0; i < 8; ++i) {
    children.push_back(fork());
    if (children.back() == 0) {
      bool right = true;
      for (int round = 0; round < 30; ++round) {
        right = right && cache.put({"key"}, bytes) && cache.get({"key"}) == bytes;
      }
      _exit(right ? 0 : 1);
    }
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  CHECK(std::distance(fs::directory_iterator(scratch.path() / "cold"), {}) == 1);
}

TEST_CASE("The user's cache follows the environment", "[cache]") {
  const auto folder = [] { return KernelCache::for_user().file({"key"}).parent_path(); };
  const ScopedVariable unset("GRADPLAN_CACHE_DIR", std::nullopt);
  const ScopedVariable home("HOME", "/home/ada");
  const ScopedVariable relative("XDG_CACHE_HOME", "ignored");
  CHECK(folder() == "/home/ada/.cache/gradplan/kernels");
  const ScopedVariable xdg("XDG_CACHE_HOME", "/xdg");
  CHECK(folder() == "/xdg/gradplan/kernels");
  const ScopedVariable chosen("GRADPLAN_CACHE_DIR", "/chosen");
  CHECK(folder() == "/chosen/kernels");
}

} // namespace gradplan
