#include "mpi/world.hpp"

#include "cli/arguments/command_line.hpp"
#include "cli/interrupt.hpp"
#include "cli/io/output.hpp"
#include "cli/program.hpp"
#include "core/float_mode.hpp"
#include "planner/pack/shared_episodes.hpp"

#include <gradplan/error.hpp>

#include <cstdio>

namespace gradplan::mpi {
namespace {

enum class Call : int { FollowPlanner, JoinCommand, Quit };

std::atomic<bool> was_interrupted = false;

Backend open_device(DeviceKind kind, const Execution& execution) {
  try {
    return open_backend(kind, execution);
  } catch (const Error&) {
    if (kind != DeviceKind::Gpu || named_device(execution) != DeviceKind::Auto) {
      throw;
    }
    return open_backend(DeviceKind::Cpu, execution);
  }
}

} // namespace

int World::run(const std::vector<std::string>& words, int thread_level) {
  if (size() == 1) {
    return cli::run_program(words);
  }
  MPI_Allreduce(MPI_IN_PLACE, &thread_level, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (thread_level < MPI_THREAD_SERIALIZED) {
    if (rank() == 0) {
      cli::log_message("this MPI library does not provide MPI_THREAD_SERIALIZED; use one that is built with "
                       "support for threads");
    }
    // The launcher ends every rank when the first fails, which must not be before rank 0 has said why.
    MPI_Barrier(MPI_COMM_WORLD);
    return static_cast<int>(cli::ExitStatus::Resource);
  }
  words_ = words;
  if (rank() == 0) {
    return lead();
  }
  // A launcher may pass an interrupt to every rank, and rank 0 needs the others until it has reported.
  cli::handle_interrupts([](int /*signal*/) { was_interrupted = true; });
  try {
    serve();
  } catch (...) {
    link_.fail(std::current_exception());
  }
  return 0;
}

int World::lead() {
  const int status = cli::run_program(words_, {this, this});
  while (status == 0 && receive(true)) {
  }
  if (link_.has_failed() || running_ > 0) {
    cli::log_message("rank 0 has stopped while the others were at work, and ends them");
    abort_job(status != 0 ? status : static_cast<int>(cli::ExitStatus::Internal));
  }
  call_all(Message().put(Call::Quit));
  return status;
}

void World::call_all(const Message& call) {
  for (int other = 1; other < size(); ++other) {
    link_.send(other, call);
  }
}

void World::serve() {
  while (true) {
    Message call = link_.receive(0);
    switch (call.next<Call>()) {
    case Call::FollowPlanner: follow_planner(call); break;
    case Call::JoinCommand: join_command(call); break;
    case Call::Quit: return;
    }
  }
}

bool World::are_free() const {
  return rank() == 0 && std::this_thread::get_id() == main_thread_ && !busy_;
}

std::shared_ptr<Link> World::connect(DeviceKind kind, const Execution& execution) {
  call_all(Message().put(Call::FollowPlanner, kind, execution.device, execution.precision, execution.threads,
                         named_gpus(execution)));
  busy_ = true;
  return {&link_, [this](Link* /*link*/) { busy_ = false; }};
}

void World::follow_planner(Message& call) {
  const DefaultFloatMode mode;
  const auto kind = call.next<DeviceKind>();
  Execution execution;
  call.take(execution.device, execution.precision, execution.threads, execution.gpus);
  execution.ranks = this;
  follow(link_, open_device(kind, execution),
         [this](WorkerKind wanted, ShardDevice& device) { return make_rank_worker(wanted, device, *this); });
}

std::pair<LoadOptions, PlanOptions> World::options() {
  cli::Options options = cli::parse_command_line(words_).value_or(cli::Options());
  options.plan.execution.ranks = this;
  return {options.load, options.plan};
}

const std::atomic<bool>& World::interrupted() const {
  return was_interrupted;
}

Execution World::own_share(Execution execution) const {
  requested_ = execution;
  execution.threads = threads(execution);
  return named_device(execution) == DeviceKind::Gpu ? on_gpu(execution, gpu(execution)) : execution;
}

std::string World::broadcast(std::string text) {
  if (rank() > 0) {
    return broadcast_;
  }
  call_all(Message().put(Call::JoinCommand, text));
  busy_ = true;
  running_ = size() - 1;
  return text;
}

void World::join_command(Message& call) {
  call.take(broadcast_);
  if (std::freopen("/dev/null", "w", stdout) == nullptr) {
    throw Error(Error::Kind::Resource, "cannot close the output");
  }
  const int status = cli::run_program(words_, {this, this});
  if (status != 0 && status != static_cast<int>(cli::ExitStatus::Interrupted)) {
    throw Error(Error::Kind::Resource,
                "its share of the command ended with status " + std::to_string(status));
  }
  link_.send(0, Message().put(false), Channel::Results);
}

void World::send(const std::string& text) {
  link_.send(0, Message().put(true, text), Channel::Results);
}

std::optional<std::string> World::receive(bool wait) {
  while (running_ > 0 && (wait || MpiLink::has_message(MPI_ANY_SOURCE, Channel::Results))) {
    Message message = link_.receive(MPI_ANY_SOURCE, Channel::Results);
    if (message.next<bool>()) {
      return message.next<std::string>();
    }
    --running_;
  }
  return std::nullopt;
}

} // namespace gradplan::mpi
