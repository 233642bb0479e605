#include "many/listing.hpp"

#include "io/json.hpp"
#include "report/wording.hpp"

#include <fmt/format.h>

namespace gradplan::cli {
namespace {

constexpr std::size_t most_held_bytes = std::size_t{64} << 20;
constexpr std::string_view row_format = "{:>16}  {:>9}  {:>10}  {:>8}  {}{}\n";

/// The first line, without the place that it starts with.
std::string without_place(const std::string& message) {
  const std::string line = message.substr(0, message.find('\n'));
  const std::size_t colon = line.find(": ");
  return colon == std::string::npos ? line : line.substr(colon);
}

} // namespace

void ResultTable::add(const Record& record) {
  seen_.at(record.index) = true;
  ++count_;
  if (!record.error.empty()) {
    failures_[record.index] = record.status;
  } else if (record.device.empty()) {
    ++resumed_;
  } else {
    ++devices_[record.device];
    rollout_steps_ += record.totals.rollout_steps;
    interrupted_ += record.status == ExitStatus::Interrupted ? 1 : 0;
  }
  log_messages(record);
  options_.json ? print_in_order(record) : print_row(record);
}

void ResultTable::log_messages(const Record& record) {
  const std::string file = inputs_[record.index].file;
  const auto log_with_file = [&](const std::string& message) {
    log_message(message.starts_with(file + ":") ? message : message + "\n(while planning " + file + ")");
  };
  for (const std::string& warning : record.warnings) {
    if (options_.verbose || warned_.insert(without_place(warning)).second) {
      log_with_file(warning);
    } else {
      ++suppressed_;
    }
  }
  if (!record.error.empty()) {
    log_with_file(record.error);
  }
}

void ResultTable::print_row(const Record& record) const {
  const Totals& totals = record.totals;
  const std::string file = printable(inputs_[record.index].file.string());
  std::string text =
      count_ > 1 ? "" : fmt::format(row_format, "return", "stderr", "violations", "epochs", "file", "");
  text += record.error.empty()
              ? fmt::format(row_format, fmt::format("{:.9g}", totals.mean),
                            fmt::format("{:.3g}", totals.standard_error), totals.violations, totals.epochs,
                            file, record.status == ExitStatus::Interrupted ? " (interrupted)" : "")
              : fmt::format(row_format, "failed", "-", "-", "-", file, "");
  print(text);
}

void ResultTable::print_document(const std::string& document) {
  print(fmt::format(R"({}{{"file": {}, {})", next_ == 0 ? "[" : ",\n ",
                    json_text(inputs_[next_].file.string()), std::string_view(document).substr(1)));
  ++next_;
}

void ResultTable::print_in_order(const Record& record) {
  if (record.index == next_) {
    print_document(record.document);
  } else if (held_bytes_ < most_held_bytes) {
    held_bytes_ += record.document.size();
    held_[record.index] = record.document;
  } else {
    spilled_[record.index] = (spill_ ? *spill_ : spill_.emplace()).append(record.document);
  }
  for (;;) {
    if (const auto held = held_.extract(next_)) {
      held_bytes_ -= held.mapped().size();
      print_document(held.mapped());
    } else if (const auto spilled = spilled_.extract(next_); spilled && spill_) {
      print_document(spill_->read(spilled.mapped()));
    } else {
      return;
    }
  }
}

std::string ResultTable::summary(double seconds) const {
  const std::int64_t failed = std::ssize(failures_);
  std::string files =
      fmt::format("{}: {} planned", inputs_.size(), count_ - resumed_ - interrupted_ - failed);
  for (const auto& [count, what] : {std::pair{resumed_, "from an earlier run"},
                                    {failed, "failed"},
                                    {interrupted_, "interrupted"},
                                    {std::ssize(inputs_) - count_, "not begun"}}) {
    files += count > 0 ? fmt::format(", {} {}", count, what) : "";
  }
  std::string text = summary_line("files", files);
  for (const auto& [device, count] : devices_) {
    text += summary_line("device", device + ": " + counted(count, "file"));
  }
  return text + summary_line("time", fmt::format("{:.3f} s, {:.3g} rollout-steps a second", seconds,
                                                 static_cast<double>(rollout_steps_) / seconds));
}

void ResultTable::finish(ExitStatus status, const std::string& reason, double seconds) {
  if (suppressed_ > 0) {
    log_message("note: left out " + counted(suppressed_, "repeated warning") + "; -v shows all");
  }
  if (!options_.json) {
    print((count_ > 0 ? "\n" : "") + summary(seconds));
    return;
  }
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    if (!seen_[index]) {
      print_in_order(failed_record(index, status, reason));
    }
  }
  print("]\n");
  if (options_.verbose) {
    print(summary(seconds), Stream::Errors);
  }
}

} // namespace gradplan::cli
