#pragma once

#include <gradplan/simulator.hpp>

#include <filesystem>

namespace gradplan::cli {

/// Writes the first of the trajectories, which have details, to tf-plan's `data.csv` in the folder. With
/// `all`, and several of them, also writes them all to `episodes.csv`.
void write_trajectories(const std::filesystem::path& folder, const Model& model, const Evaluation& evaluation,
                        bool all = false);

} // namespace gradplan::cli
