#include "cli/program.hpp"

#include "support/paths.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <sys/wait.h>

#include <csignal>
#include <sstream>
#include <thread>

namespace gradplan::testing {
namespace {

Redirection streams_in(const std::filesystem::path& folder, const std::string& input) {
  write_bytes(folder / "input", input);
  return {folder / "input", folder / "output", folder / "errors"};
}

Words command(Words arguments) {
  arguments.insert(arguments.begin(), build_file("gradplan"));
  return arguments;
}

bool has_ended(const Process& process) {
  siginfo_t ended{};
  return waitid(P_PID, process.id(), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

} // namespace

const std::string vending_machine = R"(domain vending {
  types { cup : object; light : {@red, @green}; };
  pvariables {
    level(cup) : {state-fluent, real, default = 0.0};
    presses : {state-fluent, int, default = 0};
    busy : {state-fluent, bool, default = false};
    lamp : {state-fluent, light, default = @red};
    pour : {action-fluent, real, default = 0.0};
    press : {action-fluent, bool, default = false};
  };
  cpfs {
    level'(?c) = level(?c) + pour;
    presses' = presses + press;
    busy' = press;
    lamp' = if (busy) then @green else lamp;
  };
  reward = pour + press;
  action-preconditions { pour >= 0; pour <= 2; };
}
non-fluents cups { domain = vending; objects { cup : {small, large}; }; }
instance morning {
  domain = vending; non-fluents = cups;
  init-state { level(large) = 1.5; };
  max-nondef-actions = pos-inf; horizon = 3; discount = 1.0;
}
)";

nlohmann::json Outcome::document() const {
  INFO(errors);
  REQUIRE(status == 0);
  return nlohmann::json::parse(output);
}

nlohmann::json Outcome::lines() const {
  INFO(errors);
  REQUIRE(status == 0);
  nlohmann::json documents = nlohmann::json::array();
  std::istringstream text(output);
  for (std::string line; std::getline(text, line);) {
    documents.push_back(nlohmann::json::parse(line));
  }
  return documents;
}

Program::Program(const Words& arguments, const std::string& input)
    : streams_(streams_in(folder_.path(), input)), process_(command(arguments), streams_) {}

void Program::interrupt_after(const std::string& text, int signal) {
  interrupt_when([&] { return read_bytes(streams_.errors).value_or("").find(text) != std::string::npos; },
                 signal);
}

void Program::interrupt_when(const std::function<bool()>& is_due, int signal) {
  while (!has_ended(process_) && !is_due()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  kill(process_.id(), signal);
}

Outcome Program::finish() {
  const int status = process_.wait();
  return {status, read_bytes(streams_.output).value(), read_bytes(streams_.errors).value()};
}

Outcome run(const Words& arguments, const std::string& input) {
  return Program(arguments, input).finish();
}

std::string example(const std::string& name) {
  return example_file(name + ".rddl");
}

ProblemFile::ProblemFile(const std::string& text) {
  write_bytes(path(), text);
}

std::string replaced(std::string text, const std::string& before, const std::string& after) {
  return text.replace(text.find(before), before.size(), after);
}

} // namespace gradplan::testing
