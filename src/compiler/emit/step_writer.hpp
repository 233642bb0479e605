#pragma once

#include "compiler/emit/schedule.hpp"
#include "compiler/emit/tables.hpp"
#include "compiler/emit/text.hpp"
#include "compiler/emit/work_slots.hpp"

#include <map>
#include <set>
#include <span>

namespace gradplan {

/// What the steps of one kernel share.
struct KernelLayout {
  Mapping mapping;
  /// Whether parameters and tape are loaded a step before they are needed.
  bool prefetch = false;
  /// Normal noise follows this many uniform slots.
  int uniforms = 0;
  Tables tables{};
  /// Work memory starts with the stages' values, which last no longer than a step, so the steps share those
  /// slots. Each one's states follow.
  int stage_slots = 0;
  int state_slots = 0;
};

/// Writes a program as a struct that the kernel's loops drive. The text is both C++ and CUDA. Its parts
/// are in step_writer.cpp (the struct and its stages), values.cpp and reductions.cpp.
class StepWriter {
public:
  StepWriter(const Program& program, KernelLayout& layout);

  /// `frame` is the type that the step reads and writes through.
  std::string write(const std::string& name, const char* frame);

private:
  struct Variable {
    std::string name;
    bool mask = false;
  };

  /// The current iteration of a generated loop, and the values already computed in it.
  struct Cursor {
    int size = 1;
    std::string counter = "0";
    /// From the counter to the row, where they differ.
    MapPtr order{};
    /// Digits of the counter that have names, by weight and extent.
    std::map<std::pair<int, int>, std::string> digits{};
    /// In a reduction's inner loop: its map, and the row that it leads to.
    const IndexMap* reduced = nullptr;
    std::string reduced_row{};
    /// In a contraction's inner loop: which of that row's terms it is at.
    std::string term{};
    /// Whether this worker has the same counter in every step, so that what follows from it is kept.
    bool fixed = false;
    std::map<int, Variable> values{};
    std::map<std::string, std::string> indices{};
  };

  // step_writer.cpp
  void write_stage(const Stage& stage);
  /// Gives a node slots in work memory, from this stage on.
  void reserve_slots(Value node);
  void write_root(int root, Cursor& cursor);
  [[nodiscard]] int padded(int slots) const;
  /// A GPU unrolls a loop of a few turns, and runs `overlapped` turns of a longer one together.
  void open_own_rows(const std::string& row, int rows, int overlapped);
  /// Stores from a row's own worker only.
  void write_store(const std::string& statement, const Cursor& cursor);
  Cursor& owned_cursor(int size);
  Lines write_state_loops(
      const std::function<std::string(const Carried&, const std::string&, const std::string&)>& copy,
      bool stores);

  // values.cpp
  std::string fresh(const char* prefix) { return text(prefix, names_++); }
  /// Names an expression; once for all steps if it is `fixed` and registers allow.
  std::string define(const char* type, const std::string& expression, bool fixed);
  std::string index(const MapPtr& map, Cursor& cursor);
  std::string memory(Value node, const std::string& row);
  std::string constant(Value node, Cursor& cursor);
  std::string contracted_constant(Value node, const Cursor& cursor);
  std::string read(Value source, const MapPtr& map, Cursor& cursor);
  Variable compute(Value node, Cursor& cursor);
  Variable value(Value node, Cursor& cursor);
  std::string real(Value node, Cursor& cursor);
  std::string mask(Value node, Cursor& cursor);
  static std::string literal(double number);

  // reductions.cpp
  void write_reductions(const std::vector<Value>& group, Cursor& outer);
  void write_terms(const std::vector<Value>& group, Cursor& outer, Cursor& inner, const std::string& valid);
  void start_totals(const std::vector<Value>& group, Cursor& outer);
  /// For all the `rows` at once.
  void write_dense_loop(const std::vector<Value>& group, std::span<Cursor> rows);
  /// Leaves a contraction's totals in work memory, each written by its row's own worker.
  void write_tiles(const std::vector<Value>& group, int tile);
  void write_list_loop(const std::vector<Value>& group, Cursor& outer);
  void write_padded_terms(const std::vector<Value>& group, Cursor& outer, const Transposed& lists);
  void write_team_reduction(const std::vector<Value>& group, Cursor& outer);

  const Program& program_;
  KernelLayout& layout_;
  Schedule schedule_;
  std::vector<Value> roots_;

  Lines members_{1};
  Lines setup_{2};
  Lines fetch_{2};
  Lines early_{2};
  Lines step_{2};
  Lines body_{2};
  Lines commit_{2};

  /// Of the values in work memory.
  std::vector<Lifetime> lifetimes_;
  /// By node: its place among those, among the states in memory, and in the table of reals.
  std::map<int, int> stored_;
  std::map<int, int> state_offsets_;
  std::map<int, int> tabled_;
  std::map<std::pair<int, MapPtr>, int> reordered_;
  std::map<std::pair<int, const IndexMap*>, int> contracted_;
  std::map<int, Cursor> owned_;
  std::map<std::string, std::string> kept_;
  /// Stored nodes that other workers cannot see yet, and whether this stage reads one.
  std::set<int> unsynced_;
  bool needs_sync_ = false;
  /// The stored nodes that this stage reads or writes, and the period that it runs in.
  std::set<int> touched_;
  std::vector<int> written_;
  int period_ = 0;
  int names_ = 0;
};

} // namespace gradplan
