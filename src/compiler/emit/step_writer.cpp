#include "compiler/emit/step_writer.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

/// For a thread with one lane.
constexpr int kMostUnrolledTurns = 8;

} // namespace

StepWriter::StepWriter(const Program& program, KernelLayout& layout)
    : program_(program), layout_(layout), schedule_(schedule(program, layout.mapping, layout.prefetch)),
      roots_(program.roots()) {}

/// Spare workers take the last row, so that the stage has no branch and its values outlive it. Nothing may
/// use theirs, since a warp of them skips long sums.
StepWriter::Cursor& StepWriter::owned_cursor(int size) {
  const auto [entry, added] = owned_.try_emplace(size);
  if (added) {
    entry->second.size = size;
    entry->second.fixed = true;
    if (size > 1) {
      entry->second.counter = text("row", size);
      members_.add("int row", size, ";");
      setup_.add("row", size, " = worker() < ", size, " ? worker() : ", size - 1, ";");
    }
  }
  return entry->second;
}

/// A GPU's compiler joins neighbouring loads into 16 bytes, which must not reach slots that are being
/// written.
int StepWriter::padded(int slots) const {
  const Mapping& mapping = layout_.mapping;
  const int joined = mapping.gpu ? std::max(16 / (mapping.lanes * mapping.scalar_bytes()), 1) : 1;
  return (slots + joined - 1) / joined * joined;
}

void StepWriter::open_own_rows(const std::string& row, int rows, int overlapped) {
  const int most_unrolled = kMostUnrolledTurns / layout_.mapping.thread_lanes;
  const int turns = (rows + layout_.mapping.workers - 1) / layout_.mapping.workers;
  body_.add("GRADPLAN_OVERLAP(", turns <= most_unrolled ? turns : overlapped, ")");
  body_.add("GRADPLAN_OWN_ROWS(", row, ", ", rows, ") {");
}

void StepWriter::write_store(const std::string& statement, const Cursor& cursor) {
  const bool spare_workers = cursor.fixed && cursor.size < layout_.mapping.workers;
  body_.add(spare_workers ? text("if (worker() < ", cursor.size, ") ") : "", statement, ";");
}

void StepWriter::reserve_slots(Value node) {
  stored_[node->id] = static_cast<int>(lifetimes_.size());
  lifetimes_.push_back({padded(node->size)});
  written_.push_back(node->id);
}

void StepWriter::write_root(int root, Cursor& cursor) {
  const std::string result = real(roots_[root], cursor);
  if (root < static_cast<int>(program_.states.size())) {
    const Value current = program_.states[root].current;
    if (cursor.fixed) {
      body_.add("next", root, " = ", result, ";");
    } else {
      body_.add("next[", state_offsets_.at(current->id), " + ", cursor.counter, "] = ", result, ";");
    }
    return;
  }
  const Output& output = program_.outputs[root - program_.states.size()];
  const std::string slot = text(output.offset, " + ", cursor.counter);
  switch (output.array) {
  case Array::Result: body_.add("results[", output.offset, "] = ", result, ";"); break;
  case Array::Tape: write_store(text("f.tape[", slot, "] = ", result), cursor); break;
  case Array::Gradient:
    body_.add("f.put_gradient<", cursor.fixed ? cursor.size : 0, ">(", slot, ", ", result, ");");
    break;
  default: write_store(text("f.put_record(", slot, ", ", result, ")"), cursor);
  }
}

void StepWriter::write_stage(const Stage& stage) {
  body_ = Lines(2);
  needs_sync_ = false;
  const bool owned = layout_.mapping.owns(stage.size);
  Cursor looped{stage.size, "row"};
  Cursor& cursor = owned ? owned_cursor(stage.size) : looped;
  std::vector<std::vector<Value>> reductions;
  for (const Value node : stage.nodes) {
    if (is_reduction(node->op)) {
      const auto group =
          std::ranges::find(reductions, node->map, [](const auto& nodes) { return nodes[0]->map; });
      (group == reductions.end() ? reductions.emplace_back() : *group).push_back(node);
    }
  }
  // A group shares the registers that one reduction would have.
  const auto tile_of = [&](const std::vector<Value>& group) {
    const bool are_cheap = std::ranges::all_of(group, is_contraction);
    return are_cheap ? (tile_rows(group[0], layout_.mapping) - 1) / static_cast<int>(group.size()) + 1 : 1;
  };
  for (const std::vector<Value>& group : reductions) {
    if (tile_of(group) > 1) {
      write_tiles(group, tile_of(group));
    }
  }
  if (!owned) {
    open_own_rows("row", stage.size, 1);
  }
  for (const std::vector<Value>& group : reductions) {
    if (tile_of(group) == 1) {
      write_reductions(group, cursor);
    }
  }
  for (const Value node : stage.nodes) {
    value(node, cursor);
    if (schedule_.stored[node] && !stored_.contains(node->id)) {
      reserve_slots(node);
      write_store(text(memory(node, cursor.counter), " = ", real(node, cursor)), cursor);
    }
  }
  for (const int root : stage.roots) {
    write_root(root, cursor);
  }
  if (!owned) {
    body_.add("}");
  }
  if (needs_sync_) {
    step_.add("sync_team();");
    unsynced_.clear();
  }
  period_ += needs_sync_ || layout_.mapping.workers == 1 ? 1 : 0;
  for (const int id : written_) {
    lifetimes_[stored_.at(id)].first_period = period_;
  }
  for (const int id : std::exchange(touched_, {})) {
    lifetimes_[stored_.at(id)].last_period = period_;
  }
  unsynced_.insert(written_.begin(), written_.end());
  written_.clear();
  step_.append(body_);
}

/// `copy(state, its row's variable, that row)` for every row of every state.
Lines StepWriter::write_state_loops(
    const std::function<std::string(const Carried&, const std::string&, const std::string&)>& copy,
    bool stores) {
  Lines lines(2);
  for (std::size_t i = 0; i < program_.states.size(); ++i) {
    const Carried& state = program_.states[i];
    const int size = state.current->size;
    if (layout_.mapping.owns(size)) {
      lines.add(stores ? text("if (worker() < ", size, ") ") : "",
                copy(state, text("state", i), owned_cursor(size).counter), ";");
    } else {
      lines.add("for (int row = worker(); row < ", size, "; row += kWorkers) ",
                copy(state, memory(state.current, "row"), "row"), ";");
    }
  }
  lines.add("sync_team();");
  return lines;
}

std::string StepWriter::write(const std::string& name, const char* frame) {
  std::map<int, int> checkpoint_offsets;
  int checkpoint_slots = 0;
  int in_memory = 0;
  for (std::size_t i = 0; i < program_.states.size(); ++i) {
    const Value current = program_.states[i].current;
    checkpoint_offsets[current->id] = checkpoint_slots;
    checkpoint_slots += current->size;
    if (layout_.mapping.owns(current->size)) {
      members_.add("Real state", i, ", next", i, ";");
      commit_.add("state", i, " = next", i, ";");
      owned_cursor(current->size).values[current->id] = {text("state", i)};
    } else {
      state_offsets_[current->id] = in_memory;
      in_memory += current->size;
    }
  }
  if (in_memory > 0) {
    in_memory = padded(in_memory);
    members_.add("Slots state, next;");
    setup_.add("state = f.work + (kStageSlots + ", layout_.state_slots, "), next = state + ", in_memory, ";");
    commit_.add("const Slots spare = state;");
    commit_.add("state = next, next = spare;");
    layout_.state_slots += 2 * in_memory;
  }
  for (const Stage& stage : schedule_.stages) {
    write_stage(stage);
  }
  if (in_memory > 0 || !stored_.empty()) {
    step_.add("sync_team();");
  }
  early_.append(step_);
  const SlotAssignment assignment = assign_slots(lifetimes_);
  layout_.stage_slots = std::max(layout_.stage_slots, assignment.slots);
  for (std::size_t number = 0; number < lifetimes_.size(); ++number) {
    members_.add("static constexpr int slot", number, " = ", assignment.offsets[number], ";");
  }

  using Name = const std::string&;
  const Lines start = write_state_loops(
      [&](const Carried& state, Name variable, Name row) {
        if (state.slots.empty()) {
          return text(variable, " = splat(0)");
        }
        return text(variable, " = f.start(f.index(", layout_.tables.add_indices(state.slots), " + ", row,
                    "))");
      },
      false);
  const auto kept = [&](const Carried& state, Name row) {
    return text("checkpoint[", checkpoint_offsets[state.current->id], " + ", row, "]");
  };
  const Lines save = write_state_loops(
      [&](const Carried& state, Name variable, Name row) { return text(kept(state, row), " = ", variable); },
      true);
  const Lines restore = write_state_loops(
      [&](const Carried& state, Name variable, Name row) { return text(variable, " = ", kept(state, row)); },
      false);

  const auto method = [](const std::string& signature, const Lines& lines) {
    return text("  GRADPLAN_INLINE ", signature, " {\n", lines.str(), "  }\n");
  };
  return text("struct ", name, " {\n  Real results[kResultCount] = {};\n", members_.str(),
              method(text("explicit ", name, "(const Frame& f)"), setup_),
              method("void start(const Frame& f)", start), method("void save(Slots checkpoint)", save),
              method("void restore(Slots checkpoint)", restore), method("void fetch(const Frame& f)", fetch_),
              method(text("void step(const ", frame, "& f)"), early_), method("void commit()", commit_),
              "};\n\n");
}

} // namespace gradplan
