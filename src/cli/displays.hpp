#pragma once

#include "options.hpp"
#include "output.hpp"

#include <string>

namespace gradplan::cli {

/// Where text for people goes: under `--json`, stdout is the document's alone.
inline Stream text_stream(const Options& options) {
  return options.json ? Stream::Errors : Stream::Output;
}

/// Throws if the display that was asked for does not suit the model, before any time is spent.
void check_display(const Model& model, Display display);

/// `--viz generic`: each step's action, next state and reward, laid out as tf-plan does.
void show_steps(const Model& model, const Trajectory& episode, Stream stream);

/// `--viz navigation`: the path that the first two real state fluents trace.
std::string draw_path(const Model& model, const Trajectory& episode);

} // namespace gradplan::cli
