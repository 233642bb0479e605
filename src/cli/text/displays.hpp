#pragma once

#include "io/output.hpp"
#include "options.hpp"

#include <string>

namespace gradplan::cli {

/// Where text for people goes: under `--json`, stdout is the document's alone.
inline Stream text_stream(const Options& options) {
  return options.json ? Stream::Errors : Stream::Output;
}

/// `--viz generic`: the non-fluents and each step, laid out as tf-plan does.
void show_steps(const Model& model, const Trajectory& episode, Stream stream);

/// tf-plan's table of an episode, with the middle rows and columns left out where there are many.
std::string tabulate_steps(const Model& model, const Trajectory& episode);

/// `--viz navigation`: the path that the first two real state fluents trace.
std::string draw_path(const Model& model, const Trajectory& episode);

} // namespace gradplan::cli
