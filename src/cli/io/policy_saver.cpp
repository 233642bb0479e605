#include "io/policy_saver.hpp"

#include "core/atomic_file.hpp"
#include "io/output.hpp"

#include <gradplan/error.hpp>

#include <utility>

namespace gradplan::cli {

std::function<void(Policy)> PolicySaver::listener() {
  if (file_.empty()) {
    return nullptr;
  }
  return [this](Policy policy) { update(std::move(policy)); };
}

void PolicySaver::update(Policy policy) {
  has_policy_ = true;
  unwritten_ = std::move(policy);
  try {
    if (is_replaceable(file_)) {
      finish();
    }
  } catch (const Error& error) {
    if (!std::exchange(has_failed_, true)) {
      log_message(std::string("warning: a checkpoint was not saved: ") + error.what());
    }
  }
}

void PolicySaver::finish() {
  if (unwritten_) {
    unwritten_->save(file_);
    unwritten_.reset();
  }
}

void PolicySaver::finish_after_failure() {
  try {
    finish();
    if (has_policy_) {
      log_message("note: what was planned before the error is saved in " + file_.string());
    }
  } catch (const Error& error) {
    log_message(error.what());
  }
}

} // namespace gradplan::cli
