#include "compiler/emit/step_writer.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Up to this many terms a row, a GPU thread's list is written out, so that its loads overlap.
constexpr int kMostPaddedTerms = 24;
constexpr int kMostPaddedTermsInLoop = 4;
constexpr int kMostPaddedTotals = 48;
/// A dense loop of up to this many instructions is written out too.
constexpr int kMostUnrolledCost = 256;

/// Masks are accumulated as reals, which loops carry more cheaply.
std::string_view combiner(Value reduction) {
  const Op combine = operation(reduction->op).combine;
  if (combine == Op::And || combine == Op::Or) {
    return operation(combine == Op::And ? Op::Min : Op::Max).name;
  }
  return operation(combine).name;
}

} // namespace

void StepWriter::write_terms(const std::vector<Value>& group, Cursor& outer, Cursor& inner,
                             const std::string& valid) {
  inner.size = group[0][0]->size;
  inner.reduced = group[0]->map.get();
  inner.reduced_row = outer.counter;
  for (const Value node : group) {
    const std::string& total = outer.values.at(node->id).name;
    // A lone term that is still in memory must not be remembered beyond this loop.
    const std::string term = inner.size == 1 ? read(node[0], identity_map(1), inner) : real(node[0], inner);
    const std::string combined = text(combiner(node), "(", total, ", ", term, ")");
    body_.add(total, " = ", valid.empty() ? combined : text(valid, " ? ", combined, " : ", total), ";");
  }
}

void StepWriter::write_dense_loop(const std::vector<Value>& group, std::span<Cursor> rows) {
  const IndexMap& map = *group[0]->map;
  std::vector<Cursor> inner(rows.size());
  std::string term = "0";
  int weight = map.from;
  int loops = 0;
  for (const Axis& axis : map.axes) {
    weight /= axis.extent;
    const std::string summed = axis.stride == 0 ? fresh("i") : "";
    if (axis.stride == 0) {
      const bool is_short = std::ssize(rows) * axis.extent * std::max(cost_of_term(group[0][0]), 2) *
                                layout_.mapping.thread_lanes <=
                            kMostUnrolledCost;
      body_.add("GRADPLAN_OVERLAP(", is_short ? axis.extent : 4, ")");
      body_.add("for (int ", summed, " = 0; ", summed, " < ", axis.extent, "; ++", summed, ") {");
      term = text("(", term, " * ", axis.extent, " + ", summed, ")");
      ++loops;
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string& row = rows[i].counter;
      const std::string of_row =
          axis.extent == map.to ? row
                                : text("int(unsigned(", row, ") / ", axis.stride, " % ", axis.extent, ")");
      const std::string& digit = inner[i].digits[{weight, axis.extent}] = axis.stride == 0 ? summed : of_row;
      inner[i].counter += text(" + ", digit, " * ", weight);
    }
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    inner[i].counter = define("int", inner[i].counter, false);
    inner[i].term = is_contraction(group[0]) ? term : "";
    write_terms(group, rows[i], inner[i], "");
  }
  for (; loops > 0; --loops) {
    body_.add("}");
  }
}

/// A tile is several turns of one worker. Past the end it repeats the last row, and stores nothing.
void StepWriter::write_tiles(const std::vector<Value>& group, int tile) {
  const int size = group[0]->size;
  const int workers = layout_.mapping.workers;
  const bool is_whole = size % (tile * workers) == 0;
  const std::string first = fresh("tiled");
  const auto row_at = [&](int turn) { return text(first, " + ", turn * workers, " + worker()"); };
  body_.add("GRADPLAN_OVERLAP(1)");
  body_.add("for (int ", first, " = 0; ", first, " < ", size, "; ", first, " += ", tile * workers, ") {");
  std::vector<Cursor> rows;
  for (int turn = 0; turn < tile; ++turn) {
    const std::string row = row_at(turn);
    rows.push_back(
        {size, define("int", is_whole ? row : text(row, " < ", size, " ? ", row, " : ", size - 1), false)});
    start_totals(group, rows.back());
  }
  write_dense_loop(group, rows);
  for (const Value node : group) {
    reserve_slots(node);
    for (int turn = 0; turn < tile; ++turn) {
      body_.add(is_whole ? "" : text("if (", row_at(turn), " < ", size, ") "),
                memory(node, rows[turn].counter), " = ", rows[turn].values.at(node->id).name, ";");
    }
  }
  body_.add("}");
}

void StepWriter::write_padded_terms(const std::vector<Value>& group, Cursor& outer, const Transposed& lists) {
  const int rows = outer.size;
  const int longest = lists.longest();
  std::vector<int> counts(rows);
  std::vector<int> order(static_cast<std::size_t>(rows) * longest);
  for (int row = 0; row < rows; ++row) {
    counts[row] = lists.starts[row + 1] - lists.starts[row];
    for (int k = 0; k < counts[row]; ++k) {
      order[k * rows + row] = lists.rows[lists.starts[row] + k];
    }
  }
  const int shortest = std::ranges::min(counts);
  const std::string count =
      shortest == longest
          ? ""
          : define("int", text("f.index(", layout_.tables.add_indices(counts), " + ", outer.counter, ")"),
                   outer.fixed);
  const MapPtr order_of_terms = listed_map(std::move(order), group[0][0]->size);
  for (int k = 0; k < longest; ++k) {
    Cursor inner{0, text("(", k * rows, " + ", outer.counter, ")"), order_of_terms};
    inner.fixed = outer.fixed;
    write_terms(group, outer, inner, k < shortest ? "" : text(k, " < ", count));
  }
}

void StepWriter::write_list_loop(const std::vector<Value>& group, Cursor& outer) {
  Transposed lists = transpose(*group[0]->map);
  const int starts = layout_.tables.add_indices(lists.starts);
  Cursor inner{0, fresh("i"), listed_map(std::move(lists.rows), group[0][0]->size)};
  const std::string first = define("int", text("f.index(", starts, " + ", outer.counter, ")"), outer.fixed);
  const std::string last =
      define("int", text("f.index(", starts + 1, " + ", outer.counter, ")"), outer.fixed);
  body_.add("GRADPLAN_OVERLAP(4)");
  body_.add("for (int ", inner.counter, " = ", first, "; ", inner.counter, " < ", last, "; ++", inner.counter,
            ") {");
  write_terms(group, outer, inner, "");
  body_.add("}");
}

/// The workers share the terms of a reduction to one row.
void StepWriter::write_team_reduction(const std::vector<Value>& group, Cursor& outer) {
  const int terms = group[0][0]->size;
  if (reduces_registers(group[0], layout_.mapping)) {
    for (const Value node : group) {
      const std::string& total = outer.values.at(node->id).name;
      const std::string term = real(node[0], owned_cursor(terms));
      body_.add(total, " = worker() < ", terms, " ? ", term, " : ", total, ";");
    }
  } else {
    Cursor inner{0, fresh("i")};
    open_own_rows(inner.counter, terms, 4);
    write_terms(group, outer, inner, "");
    body_.add("}");
  }
  for (const Value node : group) {
    const std::string& total = outer.values.at(node->id).name;
    body_.add(total, " = reduce_workers<", terms, ">(", total, ", [](Real a, Real b) { return ",
              combiner(node), "(a, b); });");
  }
}

void StepWriter::start_totals(const std::vector<Value>& group, Cursor& outer) {
  for (const Value node : group) {
    const std::string total = fresh("total");
    body_.add("Real ", total, " = ", literal(operation(node->op).neutral), ";");
    outer.values[node->id] = {total};
  }
}

void StepWriter::write_reductions(const std::vector<Value>& group, Cursor& outer) {
  start_totals(group, outer);
  const IndexMap& map = *group[0]->map;
  if (outer.size == 1 && layout_.mapping.workers > 1 && !reduces_alone(group[0], layout_.mapping)) {
    write_team_reduction(group, outer);
    return;
  }
  if (outer.size > 1 && layout_.mapping.workers > 1 && !map.is_projection()) {
    const Transposed lists = transpose(map);
    if (lists.longest() <= (outer.fixed ? kMostPaddedTerms : kMostPaddedTermsInLoop) &&
        lists.longest() * static_cast<int>(group.size()) <= kMostPaddedTotals) {
      write_padded_terms(group, outer, lists);
      return;
    }
  }
  // Warps that have only spare workers would crowd shared memory with their loads.
  const int warp_workers = kWarp / layout_.mapping.worker_threads();
  const int busy = (outer.size + warp_workers - 1) / warp_workers * warp_workers;
  const bool skips = outer.fixed && outer.size > 1 && busy < layout_.mapping.workers;
  if (skips) {
    body_.add("if (worker() < ", busy, ") {");
  }
  map.is_projection() ? write_dense_loop(group, {&outer, 1}) : write_list_loop(group, outer);
  if (skips) {
    body_.add("}");
  }
}

} // namespace gradplan
