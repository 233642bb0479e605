#include "report/names.hpp"
#include "report/profile_report.hpp"
#include "report/table.hpp"
#include "report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gradplan::report {
namespace {

std::string throughput(double per_second) {
  return fmt::format("{:.2e}", per_second);
}

std::string describe_devices(const Profile& profile) {
  std::string names;
  std::vector<Row> one_off{{"one-off", "context", "compile", "first run"}};
  std::vector<Row> steady{{"epoch", "median", "p10", "p90", "repeats", "epochs a launch", "rollout-steps/s"}};
  for (const auto& [label, device] : {std::pair{"cpu", profile.cpu}, {"gpu", profile.gpu}}) {
    if (device) {
      const Timing& epoch = device->epoch;
      names += summary_line(label, device->name + ": " + device->mapping);
      one_off.push_back({label, duration(device->context_seconds),
                         duration(device->compile_seconds) + (device->was_cached ? " (cached)" : ""),
                         duration(device->first_run_seconds)});
      steady.push_back({label, duration(epoch.median), duration(epoch.p10), duration(epoch.p90),
                        std::to_string(epoch.repeats), std::to_string(device->epochs_per_launch),
                        throughput(device->rollout_steps_per_second)});
    }
  }
  return names + table(one_off) + table(steady);
}

std::string describe_rounds(const Profile& profile) {
  std::vector<Row> parts{
      {"real round", "epochs", "training", "evaluation", "comparison", "selection", "local moves", "whole"}};
  std::vector<Row> shares{{"real run", "rollout-steps/s", "kernel alone", "at batch", "share of the device"}};
  for (const auto& [label, device] : {std::pair{"cpu", profile.cpu}, {"gpu", profile.gpu}}) {
    if (device && device->round) {
      const RoundProfile& round = *device->round;
      parts.push_back({label, fmt::format("{:.0f}", round.epochs), duration(round.training_seconds),
                       duration(round.evaluation_seconds), duration(round.comparison_seconds),
                       duration(round.selection_seconds), duration(round.local_move_seconds),
                       duration(round.seconds)});
      shares.push_back({label, throughput(round.rollout_steps_per_second),
                        throughput(round.filling_steps_per_second), std::to_string(round.filling_batch),
                        fmt::format("{:.1f}%", 100 * round.device_share)});
    }
  }
  return table(parts) + table(shares);
}

std::string describe_gpus(const Profile& profile) {
  std::vector<Row> cards{{"gpu", "name", "epoch of the whole batch", "rollout-steps/s", "share"}};
  for (const GpuProfile& gpu : profile.gpus) {
    cards.push_back({std::to_string(gpu.gpu), gpu.name, duration(gpu.epoch.median),
                     throughput(gpu.rollout_steps_per_second), fmt::format("{:.0f}%", 100 * gpu.share)});
  }
  std::vector<Row> predictions{{"gpus", "predicted epoch (not measured)"}};
  for (const GpuPrediction& prediction : profile.predictions) {
    predictions.push_back({std::to_string(prediction.gpus), duration(prediction.epoch_seconds)});
  }
  return (profile.gpus.size() > 1 ? table(cards) : "") + table(predictions);
}

std::string describe_placement(const Profile& profile) {
  std::vector<Row> kernels{{"kernel", "per", "cpu", "gpu", "placed", "why"}};
  for (const KernelProfile& kernel : profile.kernels) {
    kernels.push_back({kernel.name, kernel.per, duration(kernel.cpu_seconds), duration(kernel.gpu_seconds),
                       std::string(name_of(devices, kernel.placed)), kernel.reason});
  }
  std::vector<Row> transfers{{"transfer", "bytes", "time"}};
  for (const TransferProfile& transfer : profile.transfers) {
    transfers.push_back({transfer.name, std::to_string(transfer.bytes), duration(transfer.seconds)});
  }
  std::vector<Row> schedules{{"schedule", "start", "epoch", "round", "expected for the job", ""}};
  for (const ScheduleProfile& schedule : profile.schedules) {
    schedules.push_back({schedule.name, duration(schedule.setup_seconds), duration(schedule.epoch_seconds),
                         duration(schedule.round_seconds), duration(schedule.expected_seconds),
                         schedule.chosen ? "chosen" : ""});
  }
  return table(kernels) + table(transfers) + table(schedules);
}

std::string describe_lines(const Profile& profile) {
  std::vector<Row> rows{{"share", "line", "(estimated from counts of operations)"}};
  for (const CostlyLine& line : profile.lines) {
    const std::string file = std::filesystem::path(line.file).filename();
    rows.push_back(
        {fmt::format("{:.0f}%", 100 * line.share), fmt::format("{}:{}", file, line.line), line.text});
  }
  return table(rows);
}

std::string describe_sweep(const Profile& profile) {
  std::vector<Row> rows{{"batch", "cpu epoch", "rollout-steps/s", "gpu epoch", "rollout-steps/s"}};
  for (const SweepPoint& point : profile.sweep) {
    Row& row = rows.emplace_back(Row{std::to_string(point.batch)});
    for (const std::optional<Timing>& timing : {point.cpu, point.gpu}) {
      row.push_back(timing ? duration(timing->median) : "-");
      row.push_back(timing ? throughput(1.0 * point.batch * profile.horizon / timing->median) : "-");
    }
  }
  if (profile.sweep.empty() || !profile.cpu || !profile.gpu) {
    return table(rows);
  }
  return table(rows) +
         (profile.gpu_wins_from
              ? fmt::format("The GPU's epoch is the faster from batch {}.\n", *profile.gpu_wins_from)
              : "The CPU's epoch is the faster at the largest batch that both ran.\n");
}

} // namespace

std::string describe_batch(const Profile& profile, int plans, int samples) {
  return counted(plans, name_of(policy_kinds, profile.policy)) + " x " + counted(samples, "sample");
}

std::string describe_batches(const Profile& profile) {
  const std::string first = describe_batch(profile, profile.plans, profile.samples);
  const std::string on_gpu =
      profile.gpu ? describe_batch(profile, profile.gpu->plans, profile.gpu->samples) : first;
  return (on_gpu == first ? first : first + " on the CPU and " + on_gpu + " on the GPU") + ", over " +
         counted(profile.horizon, "step");
}

std::string profile_text(const Model& model, const Profile& profile) {
  std::string text = summary_line("problem", model.domain_name() + ", " + model.instance_name());
  text += summary_line("batch", describe_batches(profile));
  text += describe_devices(profile) + describe_rounds(profile) + describe_gpus(profile) +
          describe_placement(profile) + describe_lines(profile) + describe_sweep(profile);
  for (const Listing& listing : profile.listings) {
    text += "\n// ---- " + listing.name + " ----\n" + listing.text;
  }
  return text;
}

} // namespace gradplan::report
