#include "cli/program.hpp"
#include "support/family.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace gradplan::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using nlohmann::json;

/// A folder of carts, `cart0.rddl` and on, and a place for other files beside it.
struct Folder {
  explicit Folder(std::size_t count) {
    fs::create_directory(carts);
    for (std::size_t number = 0; number < count; ++number) {
      write_bytes(file(number), cart_text(number));
    }
  }

  [[nodiscard]] std::string file(std::size_t number) const {
    return carts + "/cart" + std::to_string(number) + ".rddl";
  }
  [[nodiscard]] Words command(const Words& more) const {
    Words words = {"many", carts, "-e", "60", "-b", "16"};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }
  [[nodiscard]] std::string kept() const { return read_bytes(results).value_or(""); }
  [[nodiscard]] std::int64_t kept_lines() const { return std::ranges::count(kept(), '\n'); }

  ScratchFolder scratch;
  std::string carts = scratch.path() / "my \"carts\"";
  std::string results = scratch.path() / "results.jsonl";
};

} // namespace

TEST_CASE("many lists the documents of single runs in the order of the files, and a bad one fails alone",
          "[cli][many]") {
  const Folder folder(11);
  write_bytes(folder.file(3), replaced(cart_text(3), "x + v", "x + speed"));
  write_bytes(folder.carts + "/notes.txt", "not RDDL");
  const Outcome outcome = run(folder.command({"missing.rddl", "--json"}));
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.errors, Contains(folder.file(3) + ":8:"));
  const json list = json::parse(outcome.output);
  REQUIRE(list.size() == 12);
  for (const std::size_t number : {0, 2, 10}) {
    const json single = run({"plan", folder.file(number), "-e", "60", "-b", "16", "--json"}).document();
    CHECK(list[number]["file"] == folder.file(number));
    for (const char* member : {"return", "violations", "trajectory", "epochs", "plans", "device"}) {
      CHECK(list[number][member] == single[member]);
    }
  }
  CHECK_THAT(list[3]["error"], Contains("speed"));
  CHECK(!list[3].contains("return"));
  CHECK_THAT(list[11]["error"], Contains("missing.rddl:1:1: cannot read"));
}

TEST_CASE("many names the file that a warning is of", "[cli][many]") {
  const Folder folder(2);
  write_bytes(folder.file(1), R"(domain idle {
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = u; };
    reward = -abs[u];
  }
  instance i { domain = idle; horizon = 2; discount = 1; })");
  CHECK_THAT(run(folder.command({})).errors,
             Contains("than the default actions\n(while planning " + folder.file(1) + ")"));
}

TEST_CASE("many finds a domain that is named, or that lies beside its instances", "[cli][many]") {
  const Folder folder(3);
  const json whole = run(folder.command({"--json"})).document();
  for (std::size_t number = 0; number < 3; ++number) {
    write_bytes(folder.file(number), cart_text(number).substr(cart_text(number).find("instance i")));
  }
  const bool named = GENERATE(false, true);
  const std::string domain = folder.carts + (named ? "/cart.rddl" : "/domain.rddl");
  write_bytes(domain, cart_text(0).substr(0, cart_text(0).find("instance i")));
  const json split =
      run(folder.command(named ? Words{"--json", "--domain", domain} : Words{"--json"})).document();
  REQUIRE(split.size() == 3);
  CHECK(split[2]["return"] == whole[2]["return"]);
}

TEST_CASE("many resumes, but never with a result whose file or options have changed", "[cli][many]") {
  const Folder folder(4);
  const Words resumable = folder.command({"--results", folder.results});
  const Words as_json = folder.command({"--results", folder.results, "--json", "--threads", "1"});
  const json first = run(as_json).document();
  CHECK(run(as_json).document() == first);
  CHECK_THAT(run(resumable).output, Contains("4: 0 planned, 4 from an earlier run"));
  CHECK(folder.kept_lines() == 4);

  SECTION("a kill in the middle of a line") {
    fs::resize_file(folder.results, folder.kept().size() - 40);
    CHECK_THAT(run(resumable).output, Contains("1 planned, 3 from an earlier run"));
    CHECK(Outcome{0, folder.kept(), ""}.lines().size() == 4);
  }
  SECTION("blank lines") {
    write_bytes(folder.results, " \r\n" + folder.kept() + "\n\t\n");
    CHECK_THAT(run(resumable).output, Contains("0 planned, 4 from an earlier run"));
  }
  SECTION("another file") {
    write_bytes(folder.file(1), cart_text(7));
    CHECK(run(as_json).document()[1]["return"] != first[1]["return"]);
    CHECK(folder.kept_lines() == 5);
  }
  SECTION("other options") {
    CHECK_THAT(run(folder.command({"--results", folder.results, "--seed", "1"})).output,
               Contains("4: 4 planned"));
  }
  SECTION("a file that holds something else") {
    const Outcome outcome = run(folder.command({"--results", folder.file(0)}));
    CHECK(outcome.status == 3);
    CHECK(read_bytes(folder.file(0)) == cart_text(0));
  }
}

TEST_CASE("A results file of format version 1 is read whole, and a later one is left alone", "[cli][many]") {
  const Folder folder(1);
  const Words command = folder.command({"--results", folder.results, "--json"});
  REQUIRE(run(command).status == 0);
  const std::string key = json::parse(folder.kept())["key"];
  const std::string members =
      R"("return": {"mean": -7.5, "stderr": null, "episodes": 1}, )"
      R"("violations": {"preconditions": 0, "invariants": 2}, "epochs": 60, "warnings": ["kept"]})";
  const std::string line =
      R"({"gradplan_results": 1, "file": "cart0.rddl", "key": ")" + key + R"(", )" + members + "\n";

  write_bytes(folder.results, line);
  json entry = run(command).document().at(0);
  entry.erase("file");
  CHECK(entry == json::parse("{" + members));
  CHECK(folder.kept() == line);

  const std::string later = replaced(line, R"(results": 1)", R"(results": 2)");
  write_bytes(folder.results, later);
  CHECK(run(command).status == 3);
  CHECK(folder.kept() == later);
}

TEST_CASE("Ctrl-C on many reports every file, and keeps only what was finished", "[cli][many]") {
  const Folder folder(4);
  // With no action to plan, the first is soon done.
  write_bytes(folder.file(0), problem_text("pvariables { x : { state-fluent, real, default = 1 }; };"
                                           "cpfs { x' = x; }; reward = x;"));
  write_bytes(folder.file(1), "wrong");
  Program program({"many", folder.carts, "--time", "500", "--threads", "1", "--device", "cpu", "--json",
                   "--results", folder.results});
  program.interrupt_after("cart1.rddl");
  const Outcome outcome = program.finish();
  CHECK(outcome.status == 130);
  const json list = json::parse(outcome.output);
  REQUIRE(list.size() == 4);
  CHECK(list[0]["return"]["mean"] == 10);
  CHECK(list[2].value("interrupted", true));
  CHECK(list[3]["status"] == 130);
  CHECK(folder.kept_lines() == 2);
}

TEST_CASE("many keeps a policy and a log for each file, and can start from one", "[cli][many]") {
  const Folder folder(2);
  const fs::path out = folder.scratch.path() / "out";
  const json list = run(folder.command({"--json", "--save", out, "--logdir", out})).document();
  const json replayed =
      run({"simulate", folder.file(1), "--policy", out / "cart1.policy", "--json"}).document();
  CHECK(replayed["return"]["mean"].get<double>() == Approx(list[1]["return"]["mean"].get<double>()));
  CHECK(fs::exists(out / "cart0/data.csv"));

  const json resumed =
      run({"many", folder.file(1), folder.file(1), "-e", "0", "--from", out / "cart1.policy", "--json"})
          .document();
  CHECK(resumed[1]["return"]["mean"].get<double>() == Approx(list[1]["return"]["mean"].get<double>()));
}

} // namespace gradplan::testing
