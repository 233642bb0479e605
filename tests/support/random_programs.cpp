#include "support/random_programs.hpp"

#include "core/random.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <ranges>
#include <vector>

namespace gradplan::testing {
namespace {

// A type is a letter: B, I and R for bool, int and real, T and U for objects, and C for an enum.
const std::map<char, std::string> kTypeNames{{'B', "bool"}, {'I', "int"}, {'R', "real"},
                                             {'T', "t"},    {'U', "u"},   {'C', "colour"}};

/// In a pattern, `#R` is any expression of a type, `#G` a guard made of non-fluents, and `#S` an enum
/// fluent. `#V` binds one or two variables, and `#t` or `#u` one of that type. `#=` repeats the last hole.
// clang-format off
const std::map<char, std::vector<std::string>> kPatterns{
    {'B', {"~#B", "#B ^ #B", "#B | #B", "#B => #B", "#B <=> #B", "#G ^ #B", "#R < #R", "#R >= #R", "#I > #I",
           "#I <= #I", "#I == #I", "#I ~= #B", "#T == #T", "#U ~= #U", "#C == #C", "#C ~= #C",
           "exists_{#V} #B", "forall_{#V} #B", "exists_{#V} #G ^ #B", "forall_{#V} #G => #B",
           "forall_{#V} ~#G | #B", "exists_{#V} #B ^ #G | #G ^ #B", "abs[#R] <= #R",
           "max[#I, #I] < min[#I, #I]", "#I >= (sum_{#V} #B)"}},
    {'I', {"-#I", "#I + #I", "#I - #B", "#B + #B", "#I * #I", "#B * #I", "abs[#I]", "sgn[#R]", "floor[#R]",
           "ceil[#R]", "round[#R]", "min[#I, #I]", "max[#B, #I]", "div[#I, 1 + abs[#I]]", "mod[#I, 3]",
           "mod[#I, -2]", "pow[#I, 2]", "pow[#B + 1, 3]", "sum_{#V} #B", "sum_{#V} #G * #I",
           "sum_{#V} #G ^ #B", "sum_{#V} #B ^ #B", "prod_{#V} 1 - (#G ^ #B)", "max_{#V} #I", "min_{#V} #B"}},
    {'R', {"-#R", "#R + #R", "#R - #I", "#R * #R", "#B * #R", "#R * #G", "#R / (1 + abs[#R])", "#I / 4",
           "abs[#R]", "min[#R, #R]", "max[#R, #I]", "sqrt[1 + abs[#R]]", "exp[-abs[#R]]", "sin[#R]",
           "atan[#R]", "hypot[#R, 1]", "pow[#R, 2]", "pow[1 + abs[#R], cos[#R]]", "fmod[#R, 1.5]",
           "if (#R > 0.25) then ln[#=] else #R", "sum_{#V} #R", "sum_{#V} #G * #R", "sum_{#V} #R * #R * #G",
           "sum_{#V} #G * #R - #R * #G", "sum_{#V} if (#G) then #R else 0", "sum_{#V} #G * #R / 2",
           "sum_{#V} #G * (sum_{#V} #G * #R)", "sum_{#V} (#G > 0) * #R", "avg_{#V} #R", "avg_{#V} #G * #R",
           "prod_{#V} tanh[#R]", "prod_{#V} if (#G) then cos[#R] else 1", "prod_{#V} 1 + #G * sin[#R] / 4",
           "max_{#V} #R", "min_{#V} #G * #R"}},
    {'T', {"argmax_{#t} #R", "argmin_{#t} #I"}},
    {'U', {"argmin_{#u} #R", "argmax_{#u} #B"}},
    {'C', {"HUE(#T)"}},
};
// clang-format on

struct Declared {
  std::string name;
  std::string role;
  char type;
  std::string parameters;
};

const std::vector<Declared> kFluents{
    {"EDGE", "non", 'B', "TT"},   {"MEMBER", "non", 'B', "TU"}, {"OPEN", "non", 'B', "T"},
    {"WARM", "non", 'B', "C"},    {"GAIN", "non", 'R', "TT"},   {"LOAD", "non", 'R', "UT"},
    {"SCALE", "non", 'R', ""},    {"COUNT", "non", 'I', "U"},   {"HUE", "non", 'C', "T"},
    {"NEXT", "non", 'T', "T"},    {"HOME", "non", 'U', ""},     {"lit", "state", 'B', "T"},
    {"tally", "state", 'I', "U"}, {"x", "state", 'R', "T"},     {"y", "state", 'R', "UC"},
    {"shade", "state", 'C', "U"}, {"place", "state", 'T', ""},  {"go", "action", 'B', "T"},
    {"k", "action", 'I', "U"},    {"f", "action", 'R', "T"},    {"g", "action", 'R', ""},
    {"paint", "action", 'C', ""}, {"aim", "action", 'U', "C"},
};

class Writer {
public:
  explicit Writer(unsigned seed)
      : random_(seed), sizes_{{'T', 1 + random_.below(6)}, {'U', 2 + random_.below(4)}, {'C', 3}} {}

  std::string problem(bool constrained);

private:
  template <class List> auto pick(const List& list) {
    return list[random_.below(static_cast<int>(list.size()))];
  }
  static std::string object(char type, int index) {
    return (type == 'C' ? "@c" : (type == 'T' ? "t" : "u")) + std::to_string(index);
  }
  std::string objects(char type);
  std::string literal(char type);
  std::string bind(char type);
  std::string read(char type, int depth, bool fixed);
  std::string leaf(char type, int depth, bool fixed);
  std::string expand(const std::string& pattern, int depth, bool fixed);
  std::string expression(char type, int depth, bool fixed = false);
  std::string cpf(const Declared& fluent, const std::string& name);
  void assign(const Declared& fluent, const std::string& arguments, std::size_t position, std::string& text);

  Random random_;
  std::map<char, int> sizes_;
  /// The fluents that may be read, and the variables in scope.
  std::vector<Declared> readable_;
  std::vector<std::pair<std::string, char>> scope_;
};

std::string Writer::objects(char type) {
  std::string list = "{" + object(type, 0);
  for (int i = 1; i < sizes_[type]; ++i) {
    list += ", " + object(type, i);
  }
  return list + "}";
}

/// Reals are multiples of 1/8, so that sums in any order meet a threshold alike.
std::string Writer::literal(char type) {
  switch (type) {
  case 'B': return random_.chance(0.5) ? "true" : "false";
  case 'I': return std::to_string(random_.below(6) - 2);
  case 'R': return std::to_string((random_.below(25) - 10) / 8.0);
  default: return object(type, random_.below(sizes_[type]));
  }
}

std::string Writer::bind(char type) {
  return scope_.emplace_back("?v" + std::to_string(scope_.size()), type).first;
}

/// `fixed` keeps to non-fluents.
std::string Writer::read(char type, int depth, bool fixed) {
  std::vector<Declared> fitting;
  std::ranges::copy_if(readable_, std::back_inserter(fitting), [&](const Declared& fluent) {
    return fluent.type == type &&
           (fluent.role == "non" ? fixed || type == 'C' || random_.chance(0.4) : !fixed);
  });
  if (fitting.empty()) {
    return literal(type);
  }
  const Declared fluent = pick(fitting);
  std::string text = fluent.name;
  for (const char parameter : fluent.parameters) {
    text += text == fluent.name ? "(" : ", ";
    text += depth > 0 && random_.chance(0.15) ? read(parameter, depth - 1, fixed) : leaf(parameter, 0, fixed);
  }
  return fluent.parameters.empty() ? text : text + ")";
}

std::string Writer::leaf(char type, int depth, bool fixed) {
  for (const auto& [name, bound] : std::views::reverse(scope_)) {
    if (bound == type && random_.chance(0.65)) {
      return name;
    }
  }
  return random_.chance(depth > 0 ? 0.12 : 0.6) ? literal(type) : read(type, depth, fixed);
}

std::string Writer::expand(const std::string& pattern, int depth, bool fixed) {
  const std::size_t outer = scope_.size();
  std::string text;
  std::string hole;
  const auto binder = [&](char type) { return bind(type) + " : " + kTypeNames.at(type); };
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '#') {
      text += pattern[at];
      continue;
    }
    const char kind = pattern[++at];
    if (kind == 'V') {
      hole = binder(pick(std::string("TTTUUC")));
      hole += scope_.size() < 4 && random_.chance(0.4) ? ", " + binder(pick(std::string("TU"))) : "";
    } else if (kind == 't' || kind == 'u') {
      hole = binder(static_cast<char>(std::toupper(kind)));
    } else if (kind == 'G') {
      hole = expression('B', random_.chance(0.3) ? 1 : 0, true);
    } else if (kind == 'S') {
      hole = read('C', 1, fixed);
    } else if (kind != '=') {
      hole = pattern.starts_with("HUE") ? leaf(kind, 1, fixed) : expression(kind, depth - 1, fixed);
    }
    text += hole;
  }
  scope_.resize(outer);
  return text;
}

std::string Writer::expression(char type, int depth, bool fixed) {
  const std::string same{'#', type};
  std::string text;
  if (depth <= 0 || scope_.size() > 4 ||
      random_.chance(type == 'B' || type == 'I' || type == 'R' ? 0.1 : 0.5)) {
    text = leaf(type, 2, fixed);
  } else if (random_.chance(0.1)) {
    text = expand((random_.chance(0.3) ? "if (#G) then " : "if (#B) then ") + same + " else " + same, depth,
                  fixed);
  } else if (random_.chance(0.06)) {
    const std::string rest = random_.chance(0.5) ? ", default : " : ", case @c0 : " + same + ", case @c2 : ";
    text = expand("switch (#S) { case @c1 : " + same + rest + same + " }", depth, fixed);
  } else {
    text = expand(pick(kPatterns.at(type)), depth, fixed);
  }
  return "(" + text + ")";
}

std::string Writer::cpf(const Declared& fluent, const std::string& name) {
  std::string text = "    " + name;
  for (const char parameter : fluent.parameters) {
    text += scope_.empty() ? "(" : ", ";
    text += bind(parameter);
  }
  text += scope_.empty() ? " = " : ") = ";
  const int depth = random_.below(4);
  // A narrower type may be assigned to a wider one.
  const char type = fluent.type == 'R' && random_.chance(0.15) ? pick(std::string("BI")) : fluent.type;
  const std::string body = expression(type, depth);
  scope_.clear();
  const bool grows = depth > 0 && (type == 'I' || type == 'R');
  return text + (grows ? "max[-6, min[6, " + body + "]]" : body) + ";\n";
}

void Writer::assign(const Declared& fluent, const std::string& arguments, std::size_t position,
                    std::string& text) {
  if (position < fluent.parameters.size()) {
    for (int i = 0; i < sizes_[fluent.parameters[position]]; ++i) {
      assign(fluent, arguments + (position == 0 ? "(" : ", ") + object(fluent.parameters[position], i),
             position + 1, text);
    }
  } else if (random_.chance(fluent.role == "non" && position > 1 ? 0.4 : 0.8)) {
    text += fluent.name + arguments + (position > 0 ? ") = " : " = ") + literal(fluent.type) + "; ";
  }
}

std::string Writer::problem(bool constrained) {
  std::vector<Declared> fluents = kFluents;
  const auto admit = [&](const std::string& role) {
    std::ranges::copy_if(kFluents, std::back_inserter(readable_),
                         [&](const Declared& fluent) { return fluent.role == role; });
  };
  const auto block = [&](const std::string& name, bool wanted, const std::string& pattern) {
    return wanted ? "  " + name + " { " + expand(pattern, 3, false) + " };\n" : "";
  };
  admit("non");
  admit("state");
  std::string blocks = block("termination", random_.chance(0.3), "#B ^ #B;");
  blocks += block("state-invariants", constrained, "#B | #B;");
  admit("action");
  blocks += block("action-preconditions", constrained,
                  pick(std::vector<std::string>{
                      "#B;", "forall_{#V} #B => #R <= #R;", "#B => #I < #I;",
                      "forall_{#t} #B => f(?v0) * #R <= #R;", "forall_{#u} abs[k(?v0) - #R] < #R + 2;",
                      "forall_{#t} go(?v0) * #I + #I >= 0;", "paint == #C => #B;"}));
  std::string cpfs;
  for (int i = 0; i < 3; ++i) {
    const char type = pick(std::string("BIRRTC"));
    fluents.push_back(
        {"m" + std::to_string(i), "interm", type, pick(std::vector<std::string>{"", "T", "U", "TU"})});
    cpfs += cpf(fluents.back(), fluents.back().name);
    readable_.push_back(fluents.back());
  }
  std::string declarations;
  std::map<std::string, std::string> values;
  for (const Declared& fluent : fluents) {
    declarations += "    " + fluent.name;
    for (std::size_t i = 0; i < fluent.parameters.size(); ++i) {
      declarations += (i == 0 ? "(" : ", ") + kTypeNames.at(fluent.parameters[i]);
    }
    // Most non-fluents default to zero, which is what makes them sparse.
    const std::map<char, std::string> zeros{{'B', "false"}, {'I', "0"}, {'R', "0.0"}};
    const bool zero = zeros.contains(fluent.type) && random_.chance(0.8);
    declarations += (fluent.parameters.empty() ? " : { " : ") : { ") + fluent.role + "-fluent, " +
                    kTypeNames.at(fluent.type);
    declarations += fluent.role == "interm"
                        ? " };\n"
                        : ", default = " + (zero ? zeros.at(fluent.type) : literal(fluent.type)) + " };\n";
    assign(fluent, "", 0, values[fluent.role]);
    if (fluent.role == "state") {
      cpfs += cpf(fluent, fluent.name + "'");
      readable_.push_back({fluent.name + "'", fluent.role, fluent.type, fluent.parameters});
    }
  }
  const std::string reward = expand("#R + #R + (sum_{#t} sin[x'(?v0) + f(?v0)])", 3, false);
  return "domain d {\n  types { t : object; u : object; colour : " + objects('C') + "; };\n  pvariables {\n" +
         declarations + "  };\n  cpfs {\n" + cpfs + "  };\n  reward = " + reward + ";\n" + blocks +
         "}\ninstance i {\n  domain = d;\n  objects { t : " + objects('T') + "; u : " + objects('U') +
         "; };\n  non-fluents { " + values["non"] + "};\n  init-state { " + values["state"] + "};\n" +
         (constrained && random_.chance(0.3) ? "  max-nondef-actions = 11;\n" : "") + "  horizon = 3;\n}\n";
}

} // namespace

unsigned seed_count(unsigned usual) {
  const char* factor = std::getenv("GRADPLAN_SEEDS");
  return factor != nullptr ? usual * static_cast<unsigned>(std::stoul(factor)) : usual;
}

std::string random_program(unsigned seed, bool constrained) {
  return Writer(seed).problem(constrained);
}

} // namespace gradplan::testing
