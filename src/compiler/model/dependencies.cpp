#include "compiler/model/dependencies.hpp"

#include <algorithm>
#include <cstdint>
#include <queue>

namespace gradplan {
namespace {

std::string head_name(const Fluent& fluent) {
  return fluent.role == Role::State ? fluent.name + '\'' : fluent.name;
}

/// Depth-first, with its own stack: a chain of CPFs may be any length.
class CpfSorter {
public:
  CpfSorter(const CheckedModel& model, Diagnostics& diagnostics)
      : model_(model), diagnostics_(diagnostics), cpf_of_(model.fluents.size()),
        marks_(model.fluents.size()) {
    for (const Cpf& cpf : model.cpfs) {
      cpf_of_[cpf.fluent] = &cpf;
    }
  }

  std::vector<Cpf> run() {
    for (const Cpf& cpf : model_.cpfs) {
      enter(cpf.fluent);
      while (!path_.empty()) {
        advance();
      }
    }
    return std::move(order_);
  }

private:
  enum class Mark : std::uint8_t { New, OnPath, Done };

  struct Visit {
    FluentId fluent = -1;
    std::vector<FluentId> unread;
  };

  void enter(FluentId fluent) {
    if (marks_[fluent] == Mark::OnPath) {
      report_cycle(fluent);
    }
    if (marks_[fluent] != Mark::New) {
      return;
    }
    marks_[fluent] = Mark::OnPath;
    std::vector<FluentId> inputs;
    for (const ExprId id : nodes_of(model_, cpf_of_[fluent]->body)) {
      if (reads_cpf(model_, model_[id])) {
        inputs.push_back(model_[id].fluent);
      }
    }
    std::ranges::sort(inputs, std::greater());
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
    path_.push_back({.fluent = fluent, .unread = std::move(inputs)});
  }

  void advance() {
    Visit& visit = path_.back();
    if (visit.unread.empty()) {
      marks_[visit.fluent] = Mark::Done;
      order_.push_back(*cpf_of_[visit.fluent]);
      path_.pop_back();
      return;
    }
    const FluentId input = visit.unread.back();
    visit.unread.pop_back();
    enter(input);
  }

  void report_cycle(FluentId first) {
    constexpr std::size_t longest_list = 1000;
    std::string members;
    for (auto visit = std::ranges::find(path_, first, &Visit::fluent); visit != path_.end(); ++visit) {
      if (members.size() > longest_list) {
        members += "... -> ";
        break;
      }
      members += head_name(model_.fluents[visit->fluent]) + " -> ";
    }
    diagnostics_.error(cpf_of_[first]->span,
                       "these CPFs read each other in a cycle, so none can be computed first: " + members +
                           head_name(model_.fluents[first]));
  }

  const CheckedModel& model_;
  Diagnostics& diagnostics_;
  std::vector<const Cpf*> cpf_of_;
  std::vector<Mark> marks_;
  std::vector<Visit> path_;
  std::vector<Cpf> order_;
};

/// For each thing that a condition may be barred from reading, a node through which it does, or -1.
struct Reach {
  ExprId action = -1;
  ExprId next_state = -1;
  ExprId draw = -1;
  /// A read of an intermediate fluent with a draw behind it.
  ExprId drawn_fluent = -1;
};

/// What a condition may depend on, besides the state.
enum class Besides : std::uint8_t { Nothing, Action, OwnDraws };

class ConditionChecker {
public:
  ConditionChecker(const CheckedModel& model, Diagnostics& diagnostics)
      : model_(model), diagnostics_(diagnostics), of_fluent_(model.fluents.size()) {
    for (const Cpf& cpf : model.cpfs) {
      if (model.fluents[cpf.fluent].role == Role::Intermediate) {
        of_fluent_[cpf.fluent] = reach(cpf.body);
      }
    }
  }

  [[nodiscard]] Reach reach(ExprId root) const {
    Reach result;
    for (const ExprId id : nodes_of(model_, root)) {
      const Expr& node = model_[id];
      const bool fluent = node.kind == ExprKind::Fluent;
      const Reach behind = fluent ? of_fluent_[node.fluent] : Reach();
      if (behind.action >= 0 || (fluent && model_.fluents[node.fluent].role == Role::Action)) {
        result.action = id;
      }
      if (behind.next_state >= 0 || node.primed) {
        result.next_state = id;
      }
      if (behind.draw >= 0 || is_draw(node.kind)) {
        result.draw = id;
      }
      if (behind.draw >= 0) {
        result.drawn_fluent = id;
      }
    }
    return result;
  }

  void check(std::span<const ExprId> conditions, const std::string& what, Besides allowed) {
    for (const ExprId condition : conditions) {
      const Reach found = reach(condition);
      if (found.next_state >= 0) {
        refuse(found.next_state, what + " cannot read the next state");
      } else if (found.action >= 0 && allowed != Besides::Action) {
        refuse(found.action, what + " cannot read an action");
      } else if (found.draw >= 0 && allowed != Besides::OwnDraws) {
        refuse(found.draw, what + " cannot depend on a random draw");
      } else if (found.drawn_fluent >= 0) {
        refuse(found.drawn_fluent, what + " can draw for itself, but cannot read the step's draws");
      }
    }
  }

private:
  void refuse(ExprId id, std::string message) {
    const Expr& node = model_[id];
    if (node.kind == ExprKind::Fluent && model_.fluents[node.fluent].role == Role::Intermediate) {
      message += ", as it does through " + ticked(model_.fluents[node.fluent].name);
    }
    diagnostics_.error(node.span, message);
  }

  const CheckedModel& model_;
  Diagnostics& diagnostics_;
  std::vector<Reach> of_fluent_;
};

} // namespace

std::vector<ExprId> nodes_of(const CheckedModel& model, ExprId root) {
  // Arguments precede their users, so the copies of a shared node leave the queue together.
  std::vector<ExprId> nodes;
  std::priority_queue<ExprId> unseen;
  for (unseen.push(root); !unseen.empty();) {
    const ExprId id = unseen.top();
    unseen.pop();
    if (nodes.empty() || nodes.back() != id) {
      nodes.push_back(id);
      for (const ExprId argument : model[id].arguments) {
        unseen.push(argument);
      }
    }
  }
  return nodes;
}

bool reads_cpf(const CheckedModel& model, const Expr& node) {
  return node.kind == ExprKind::Fluent &&
         (node.primed || model.fluents[node.fluent].role == Role::Intermediate);
}

std::vector<FluentId> intermediates_read(const CheckedModel& model, ExprId root) {
  std::vector<FluentId> fluents;
  for (const ExprId id : nodes_of(model, root)) {
    if (reads_cpf(model, model[id]) && !model[id].primed) {
      fluents.push_back(model[id].fluent);
    }
  }
  std::ranges::sort(fluents);
  fluents.erase(std::ranges::unique(fluents).begin(), fluents.end());
  return fluents;
}

std::vector<const Cpf*> cpfs_behind(const CheckedModel& model, std::span<const ExprId> conditions) {
  std::vector<bool> needed(model.fluents.size());
  const auto mark_reads = [&](ExprId root) {
    for (const ExprId id : nodes_of(model, root)) {
      if (reads_cpf(model, model[id])) {
        needed[model[id].fluent] = true;
      }
    }
  };
  std::ranges::for_each(conditions, mark_reads);
  std::vector<const Cpf*> cpfs;
  for (std::size_t i = model.cpfs.size(); i-- > 0;) {
    if (const Cpf& cpf = model.cpfs[i]; needed[cpf.fluent]) {
      mark_reads(cpf.body);
      cpfs.push_back(&cpf);
    }
  }
  std::ranges::reverse(cpfs);
  return cpfs;
}

void order_cpfs(CheckedModel& model, Diagnostics& diagnostics) {
  model.cpfs = CpfSorter(model, diagnostics).run();
}

void place_conditions(CheckedModel& model, std::span<const ExprId> state_action_constraints,
                      Diagnostics& diagnostics) {
  ConditionChecker checker(model, diagnostics);
  checker.check(model.preconditions, "an action-precondition", Besides::Action);
  checker.check(model.invariants, "a state-invariant", Besides::Nothing);
  checker.check(model.terminations, "a termination condition", Besides::OwnDraws);
  checker.check(state_action_constraints, "a state-action-constraint", Besides::Action);
  for (const ExprId constraint : state_action_constraints) {
    (checker.reach(constraint).action >= 0 ? model.preconditions : model.invariants).push_back(constraint);
  }
}

} // namespace gradplan
