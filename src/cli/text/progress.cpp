#include "text/progress.hpp"

#include "core/clock.hpp"
#include "interrupt.hpp"
#include "text/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradplan::cli {
namespace {

constexpr std::size_t most_points = 2000;
constexpr double seconds_between_bars = 0.1;
constexpr int bar_columns = 20;
/// Scoring shows nothing for so long, and has so long whatever comes, so that an interrupted run gets a
/// score.
constexpr double brief_scoring_seconds = 0.5;

std::string clock_time(double seconds) {
  const std::int64_t whole = std::llround(std::ceil(std::min(seconds, 1e9)));
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// Whether `seconds` have passed since `last`, which then becomes now.
bool is_due(double& last, double seconds) {
  const double now = kWallClock.now();
  const bool due = now - last >= seconds;
  last = due ? now : last;
  return due;
}

void draw_bar(double share, std::string text, int columns) {
  // A line that wraps cannot be drawn over.
  const int width = std::clamp(columns - 3 - static_cast<int>(text.size()), 0, bar_columns);
  const int filled = static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * width));
  text.resize(std::min<std::size_t>(text.size(), std::max(columns - 3 - width, 0)));
  show_status('[' + styled(std::string(filled, '#'), Style::Cyan, Stream::Errors) +
                  std::string(width - filled, '.') + ']' + text,
              width + 2 + static_cast<int>(text.size()));
}

} // namespace

ScoringMonitor::~ScoringMonitor() {
  wipe_status();
}

bool ScoringMonitor::proceed(int episodes, int wanted, double seconds) {
  // There is now a result to report.
  defer_interrupts();
  if (seconds < brief_scoring_seconds) {
    return true;
  }
  const std::lock_guard lock(mutex_);
  if (interrupted()) {
    log_message(fmt::format("note: scoring was interrupted after {} of {} episodes", episodes, wanted));
    return false;
  }
  if (options_.verbose && is_due(last_line_, 1)) {
    log_message(fmt::format("scored {} of {} episodes", episodes, wanted));
  }
  // `many` has a line of its own.
  if (const int columns = terminal_columns(Stream::Errors);
      columns > 0 && options_.command != Command::Many) {
    const double share = 1.0 * episodes / wanted;
    draw_bar(share,
             fmt::format(" {:3.0f}%  scoring episode {} of {}  {} left", 100 * share, episodes, wanted,
                         clock_time(seconds * (1 - share) / share)),
             columns);
  }
  return true;
}

ProgressMonitor::ProgressMonitor(const Options& options, int steps)
    : options_(options), steps_(options.plan.mode == Mode::Offline ? 1 : std::max(steps, 1)),
      // An online agent has no bar: its caller decides when it plans, and may be typing.
      columns_(options.command == Command::Act && options.plan.mode != Mode::Offline
                   ? 0
                   : terminal_columns(Stream::Errors)) {}

ProgressMonitor::~ProgressMonitor() {
  wipe_status();
}

std::function<void(const Progress&)> ProgressMonitor::listener(int run) {
  return [this, run](const Progress& progress) {
    const std::lock_guard lock(mutex_);
    if (options_.command == Command::Plan && run == 0 && progress.episode == 0) {
      record(progress);
    }
    const int episodes = options_.plan.mode == Mode::Offline ? 1 : std::max(options_.episodes, 1);
    const double share = std::min((progress.step + progress.spent) / steps_, 1.0) / episodes;
    done_ += (share - std::exchange(shares_[{run, progress.episode}], share)) / options_.runs;
    if (options_.verbose && is_due(last_line_, 1)) {
      log_message(fmt::format("step {}, epoch {}, {:.2f} s: best return {:.6g}", progress.step,
                              progress.epochs, progress.seconds, progress.best_return));
    }
    if (columns_ > 0 && is_due(last_bar_, seconds_between_bars)) {
      draw(progress);
    }
  };
}

History ProgressMonitor::finish() {
  wipe_status();
  if (!history_.curve.empty() && history_.curve.back().epochs < latest_.epochs) {
    history_.curve.push_back(latest_);
  }
  return std::move(history_);
}

void ProgressMonitor::record(const Progress& progress) {
  if (reports_ == 0 || progress.step != latest_.step) {
    before_ = latest_;
    history_.decision_seconds.emplace_back();
  }
  history_.decision_seconds.back() = progress.seconds;
  latest_ = progress;
  latest_.epochs += before_.epochs;
  latest_.seconds += before_.seconds;
  std::vector<Progress>& curve = history_.curve;
  if (reports_++ % stride_ == 0) {
    curve.push_back(latest_);
  }
  if (curve.size() == most_points) {
    for (std::size_t i = 0; i < most_points / 2; ++i) {
      curve[i] = curve[2 * i];
    }
    curve.resize(most_points / 2);
    stride_ *= 2;
  }
}

void ProgressMonitor::draw(const Progress& progress) {
  // The time before the first report is mostly compilation, which does not predict the rate.
  const double pace =
      start_ ? (kWallClock.now() - *start_) / (done_ - start_share_) : progress.seconds / done_;
  if (!start_) {
    start_ = kWallClock.now();
    start_share_ = done_;
  }
  const Budget& budget = options_.plan.budget;
  std::string text =
      fmt::format(" {:3.0f}%  best return {}  {}{} left", 100 * done_,
                  std::isfinite(progress.best_return) ? fmt::format("{:.6g}", progress.best_return) : "-",
                  budget.epochs || budget.seconds ? "" : "at most ",
                  std::isfinite(pace) ? clock_time(std::max(pace * (1 - done_), 0.0)) : "-:--");
  if (steps_ > 1) {
    text += fmt::format("  step {}/{}", progress.step + 1, steps_);
  }
  draw_bar(done_, std::move(text), columns_);
}

} // namespace gradplan::cli
