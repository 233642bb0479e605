#pragma once

#include "cli/peers.hpp"
#include "engine/shards/ranks.hpp"
#include "mpi/machine.hpp"
#include "mpi/mpi_link.hpp"

#include <atomic>
#include <thread>

namespace gradplan::mpi {

/// The ranks of a job. Rank 0 runs the command and makes every decision, so that no two clocks or files
/// need agree. The others wait to be called.
class World final : public Ranks, public cli::Peers {
public:
  /// Returns this rank's exit status, or aborts the job if the ranks cannot be shut down cleanly.
  /// `thread_level` is what `MPI_Init_thread` provided.
  int run(const std::vector<std::string>& words, int thread_level);

  [[nodiscard]] int threads(const Execution& execution) const override { return machine_.threads(execution); }
  [[nodiscard]] int gpu(const Execution& execution) const override {
    return machine_.gpu(requested_.value_or(execution));
  }
  [[nodiscard]] bool are_free() const override;
  std::shared_ptr<Link> connect(DeviceKind kind, const Execution& execution) override;
  [[nodiscard]] std::pair<LoadOptions, PlanOptions> options() override;
  [[nodiscard]] const std::atomic<bool>& interrupted() const override;

  [[nodiscard]] int rank() const override { return link_.rank(); }
  [[nodiscard]] int size() const override { return link_.size(); }
  [[nodiscard]] Execution own_share(Execution execution) const override;
  std::string broadcast(std::string text) override;
  void send(const std::string& text) override;
  std::optional<std::string> receive(bool wait) override;

private:
  int lead();
  void serve();
  void follow_planner(Message& call);
  void join_command(Message& call);
  void call_all(const Message& call);

  MpiLink link_;
  Machine machine_;
  std::thread::id main_thread_ = std::this_thread::get_id();
  /// Whether the other ranks are following a planner or running the command.
  std::atomic<bool> busy_ = false;
  std::vector<std::string> words_;
  /// On rank 0, how many others are running the command; on those, what it broadcast.
  int running_ = 0;
  std::string broadcast_;
  /// What the user asked for, once this rank plans alone. Whichever GPU it then opens is its own.
  mutable std::optional<Execution> requested_;
};

} // namespace gradplan::mpi
