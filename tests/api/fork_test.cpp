#include "support/device_groups.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace gradplan::testing {
namespace {

/// What `work` returns in a child process, or why it did not.
std::string in_child(const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  // Idle threads spin for a moment before they sleep, and it is sleepers that leave traces in a child.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    std::string answer;
    try {
      answer = work();
    } catch (const std::exception& error) {
      answer = error.what();
    }
    _exit(write(ends[1], answer.data(), answer.size()) < 0 ? 1 : 0);
  }
  close(ends[1]);
  std::string answer(4096, '\0');
  answer.resize(std::max<ssize_t>(read(ends[0], answer.data(), answer.size()), 0));
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0 ? answer : "the child hung or crashed";
}

} // namespace

TEST_CASE("A planner that is inherited across fork() goes on as its parent does", "[embedding]") {
  PlanOptions options = cpu_options(Mode::Offline, 20);
  options.execution.threads = 3;
  options.plans = 64;
  options.samples = 8;
  std::optional<Planner> planner(std::in_place, network(3), options);
  planner->improve(options.budget);
  const auto go_on = [&] {
    planner->improve(options.budget);
    const double mean = planner->evaluate({.episodes = 200}).mean;
    planner.reset();
    return std::to_string(mean);
  };
  CHECK(in_child([&] {
          planner.reset();
          return "destroyed";
        }) == "destroyed");
  const std::string childs = in_child(go_on);
  CHECK(childs == go_on());
}

TEST_CASE("Devices that cannot cross fork() say so, and can be destroyed", "[embedding]") {
  const Task task(checked_model(network(3)), true);
  std::unique_ptr<Trainer> trainer =
      Trainer::make(group_with_speeds(DeviceKind::Cpu, {1, 1}), descent_job(task, {.plans = 37}));
  trainer->load();
  const auto use = [&] {
    std::string error = error_from([&] { train(*trainer, start_of(task), 3, 0, 1); }, Error::Kind::Resource);
    trainer.reset();
    return error;
  };
  CHECK_THAT(in_child(use), Catch::Contains("cannot be used across fork()"));
  CHECK(use() == "(no error)");
}

TEST_CASE("A GPU that is inherited across fork() says so, and stays the parent's", "[gpu][embedding]") {
  SKIP_WITHOUT_GPU();
  std::shared_ptr<Device> gpu = open_gpu(0);
  const auto use = [&] {
    std::string error = error_from([&] { gpu->allocate(100); }, Error::Kind::Resource);
    gpu.reset();
    return error;
  };
  CHECK_THAT(in_child(use), Catch::Contains("cannot be used across fork()"));
  CHECK(use() == "(no error)");
}

} // namespace gradplan::testing
