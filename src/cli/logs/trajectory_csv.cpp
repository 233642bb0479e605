#include "logs/trajectory_csv.hpp"

#include "io/output_file.hpp"
#include "report/fluent_table.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan::cli {
namespace {

struct Column {
  std::string name;
  std::vector<double> Step::* values;
  std::size_t index;
};

std::vector<Column> columns_of(const Model& model) {
  std::vector<Column> columns;
  for (const auto& [vector, values] : {std::pair{Vector::State, &Step::state},
                                       {Vector::Action, &Step::action},
                                       {Vector::Intermediate, &Step::intermediate},
                                       {Vector::Observation, &Step::observation}}) {
    const FluentTable table(model, vector);
    std::vector<std::size_t> order(table.size());
    std::iota(order.begin(), order.end(), 0);
    // The intermediate fluents are already by level, and then by name. tf-plan sorts the rest by
    // `name/arity`, which puts `pos-max` before `pos`.
    if (vector != Vector::Intermediate) {
      std::ranges::stable_sort(order, {},
                               [&](std::size_t index) { return std::string(table.fluent(index)) + '/'; });
    }
    for (const std::size_t index : order) {
      columns.push_back({table.name(index), values, index});
    }
  }
  return columns;
}

/// A fluent that has the name of one of the table's own columns is written `done()`. A name cannot hold a
/// quote or a line's end, but has commas between its objects.
std::string heading(const std::string& name, bool numbered) {
  if (name == "reward" || name == "done" || (numbered && (name == "episode" || name == "step"))) {
    return name + "()";
  }
  return name.find(',') == std::string::npos ? name : '"' + name + '"';
}

void write_table(const std::filesystem::path& path, const std::vector<Column>& columns,
                 std::span<const Trajectory> episodes) {
  const bool numbered = episodes.size() > 1;
  std::string text;
  text += numbered ? "episode,step," : "";
  for (const Column& column : columns) {
    text += heading(column.name, numbered) + ',';
  }
  text += "reward,done\n";
  for (std::size_t episode = 0; episode < episodes.size(); ++episode) {
    const std::vector<Step>& steps = episodes[episode].steps;
    for (std::size_t time = 0; time < steps.size(); ++time) {
      text += numbered ? std::to_string(episode) + ',' + std::to_string(time) + ',' : "";
      for (const Column& column : columns) {
        text += exact_real((steps[time].*column.values).at(column.index)) + ',';
      }
      text += exact_real(steps[time].reward) + (time + 1 < steps.size() ? ",0.0\n" : ",1.0\n");
    }
  }
  write_atomically(path, text);
}

} // namespace

void write_trajectories(const std::filesystem::path& folder, const Model& model, const Evaluation& evaluation,
                        bool all) {
  const std::vector<Column> columns = columns_of(model);
  write_table(folder / "data.csv", columns, {&evaluation.trajectories.at(0), 1});
  if (all && evaluation.trajectories.size() > 1) {
    write_table(folder / "episodes.csv", columns, evaluation.trajectories);
  }
}

} // namespace gradplan::cli
