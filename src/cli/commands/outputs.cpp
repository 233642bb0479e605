#include "commands/outputs.hpp"

#include "io/output.hpp"
#include "io/output_file.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cli {

void check_targets(const Options& options) {
  for (const std::filesystem::path& file : {options.save, options.report_file, options.trace_file}) {
    check_writable(file);
  }
}

void start_from(Options& options, std::shared_ptr<const Policy> start) {
  if (options.command != Command::Simulate && options.given.contains("--policy") &&
      options.plan.policy != start->kind()) {
    log_message(std::string("note: --policy has no effect with --from, whose file holds a ") +
                (start->kind() == PolicyKind::Network ? "network" : "plan"));
  }
  options.plan.start = std::move(start);
}

Options with_start(Options options, const Model& model) {
  if (!options.from.empty()) {
    start_from(options, std::make_shared<Policy>(Policy::load(model, options.from)));
  }
  return options;
}

void Deliveries::attempt(const std::function<void()>& deliver) {
  try {
    deliver();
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

void Deliveries::finish() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

} // namespace gradplan::cli
