#include "calls.hpp"

#include <unistd.h>

#include <utility>

namespace gradplan::python {
namespace {

std::atomic<const std::function<void()>*> cancel_on_interrupt = nullptr;
struct sigaction python_action = {};

void on_interrupt(int signal) {
  if (const auto* cancel = cancel_on_interrupt.load()) {
    (*cancel)();
  }
  python_action.sa_handler(signal);
}

} // namespace

void warn(const std::string& message) {
  nb::module_::import_("gradplan.errors").attr("warn")(to_text(message));
}

InterruptScope::InterruptScope(const std::function<void()>& cancel) {
  if (gettid() != getpid() || cancel_on_interrupt != nullptr) {
    return;
  }
  sigaction(SIGINT, nullptr, &python_action);
  is_active_ = (python_action.sa_flags & SA_SIGINFO) == 0 && python_action.sa_handler != SIG_DFL &&
               python_action.sa_handler != SIG_IGN;
  if (is_active_) {
    cancel_on_interrupt = &cancel;
    struct sigaction own = python_action;
    own.sa_handler = on_interrupt;
    sigaction(SIGINT, &own, nullptr);
  }
}

InterruptScope::~InterruptScope() {
  if (is_active_) {
    sigaction(SIGINT, &python_action, nullptr);
    cancel_on_interrupt = nullptr;
  }
}

std::function<void(const std::string&)> Calls::warning_listener() {
  return [this](const std::string& message) {
    const std::lock_guard lock(mutex_);
    warnings_.push_back(message);
  };
}

std::function<void(const Progress&)> Calls::progress_listener(nb::object show) {
  if (show.is_none()) {
    return nullptr;
  }
  show_ = std::move(show);
  return [this](const Progress& progress) {
    call_back([&] {
      if (!raised_) {
        show_(Progress(progress));
      }
    });
  };
}

void Calls::call_back(const std::function<void()>& work) {
  const nb::gil_scoped_acquire acquire;
  try {
    work();
  } catch (const nb::python_error&) {
    raised_ = std::current_exception();
    cancel();
  }
}

void Calls::finish(bool resumes) {
  if (resumes) {
    resume();
  }
  std::vector<std::string> said;
  {
    const std::lock_guard lock(mutex_);
    said.swap(warnings_);
  }
  const std::exception_ptr raised = std::exchange(raised_, nullptr);
  is_busy_ = false;
  std::ranges::for_each(said, warn);
  if (raised) {
    std::rethrow_exception(raised);
  }
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
}

} // namespace gradplan::python
