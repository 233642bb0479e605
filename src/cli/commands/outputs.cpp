#include "commands/outputs.hpp"

#include "arguments/option_values.hpp"
#include "arguments/resolve.hpp"
#include "io/output.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cli {

void start_from(Options& options, std::shared_ptr<const Policy> start) {
  if (options.command != Command::Simulate && options.given.contains("--policy") &&
      options.plan.policy != start->kind()) {
    log_message("note: --policy has no effect with --from, whose file holds a " +
                std::string(name_of(policy_kinds, start->kind())));
  }
  if (start->kind() == PolicyKind::Value && options.plan.mode == Mode::Offline) {
    note_unused_by_values(options);
  }
  options.plan.start = std::move(start);
}

void DeferredErrors::attempt(const std::function<void()>& write) {
  try {
    write();
  } catch (const Error& error) {
    if (failure_) {
      log_message(error.what());
    } else {
      failure_ = std::current_exception();
    }
  } catch (const ClosedPipe&) {
    failure_ = failure_ ? failure_ : std::current_exception();
  }
}

void DeferredErrors::rethrow() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

} // namespace gradplan::cli
