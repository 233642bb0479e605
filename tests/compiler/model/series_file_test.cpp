#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <map>

namespace gradplan::testing {
namespace {

using Columns = std::map<std::string, std::vector<double>>;

Columns read_csv(const std::string& text, std::string* warnings = nullptr) {
  const Model model = model_of(R"(
    types { place : {@a, @b}; };
    pvariables {
      PRICE : {non-fluent, real, default = 0}; FLOW(place, place) : {non-fluent, real, default = 0};
      COUNT : {non-fluent, int, default = 0}; level : {state-fluent, real, default = 0};
    };
    cpfs { level' = level; };
    reward = 0;)");
  Columns columns;
  for (const NonFluentSeries& series : model.read_series({"f.csv", text}, [&](const std::string& warning) {
         REQUIRE(warnings != nullptr);
         *warnings += warning;
       })) {
    columns[model.name(Vector::NonFluent, series.index)] = series.values;
  }
  return columns;
}

} // namespace

TEST_CASE("A file of series means the same however a spreadsheet saved it", "[series]") {
  const std::string text = GENERATE(
      "PRICE,\"FLOW(a,b)\"\n0.5,1250\n-2,3.25\n", "PRICE,FLOW(@a, @b)\n0.5,1250\n-2,3.25",
      "\xEF\xBB\xBFPRICE;FLOW(a,b)\r\n0,5;1250\r\n-2;3,25\r\n",
      "sep=;\nPRICE;FLOW(a,b)\n0,5;1.250\n-2;3,25\n", "price\tflow(A,B)\n0,5\t1 250\n\u22122\t3,25\n",
      "FLOW___a__b, Price \n\"1,250.0\", .5\n+3.25e0,-2\n",
      "\"PRICE\",\"FLOW(a,b)\"\n\"0,5\",\"1250\"\n\"-2\",\"3,25\"\n",
      "Price\n\"Exported, 12\"\" wide,\non "
      "Monday\",,\n\n,PRICE,\"FLOW(a,b)\",\n0,0.5,1250,\n,,,\n\n1,-2,3.25,\n\n",
      "Zeit;PRICE;FLOW(a,b)\n04.05.2026 00:00;0,5;1250\n04.05.2026 01:00;-2;3,25\n",
      "# Made up\nPRICE,\"FLOW(a,b)\",timestamp\n0.5,1250,2026-05-04T00:00Z\n-2,3.25,2026-05-04T01:00Z\n");
  CAPTURE(text);
  CHECK(read_csv(text) == Columns{{"PRICE", {0.5, -2}}, {"FLOW(@a,@b)", {1250, 3.25}}});
}

TEST_CASE("One column may have decimal commas, and one may end before another", "[series]") {
  CHECK(read_csv("PRICE\n1,250\n0,5\n") == Columns{{"PRICE", {1.25, 0.5}}});
  CHECK(read_csv("t;PRICE\n0;1,250\n") == Columns{{"PRICE", {1.25}}});
  CHECK(read_csv("PRICE,FLOW(a,a)\n1,2\n,3\n") == Columns{{"PRICE", {1}}, {"FLOW(@a,@a)", {2, 3}}});
}

TEST_CASE("Times with their zone are even across a change of the clocks", "[series]") {
  CHECK(read_csv("Year,time,PRICE\n2026,2026-03-29T00:00+01:00,1\n2026,2026-03-29T01:00+01:00,2\n"
                 "2026,2026-03-29T03:00+02:00,3\n") == Columns{{"PRICE", {1, 2, 3}}});
}

TEST_CASE("An unclear file of series is refused with the row, the column and the cause", "[series]") {
  const auto [text, place, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"", "1:1", "no row has the name of a real non-fluent, such as 'PRICE'"},
      {"1,2\n3,4\n", "1:1", "no row has the name"},
      {"Title\ntime,PRCIE\n0,1\n", "2:2", "did you mean 'PRICE'?"},
      {"PRICE (EUR),FLOW(a,b)\n1,1\n", "1:1", "did you mean 'PRICE'?"},
      {"PRICE,FLOW(a,c)\n1,1\n", "1:2", "'c' is not a value of type 'place'"},
      {"PRICE,FLOW\n1,1\n", "1:2", "takes 2 arguments"},
      {"PRICE,COUNT\n1,1\n", "1:2", "not a real non-fluent"},
      {"PRICE,level\n1,1\n", "1:2", "not a real non-fluent"},
      {"PRICE,price\n1,1\n", "1:2", "column 1 has this series too"},
      {"PRICE\n", "1:1", "no values"},
      {"t,PRICE\n0,1\n1,\n2,3\n", "3:2", "empty"},
      {"t,PRICE\n0,1\n1,n/a\n", "3:2", "'n/a' is not a finite number"},
      {"t,PRICE\n0,nan\n", "2:2", "not a finite number"},
      {"t,PRICE\n0,1,5\n", "2:3", "decimal commas need quotes"},
      {"t\tPRICE\n0\t1,250\n", "2:2", "decimals or thousands"},
      {"t;PRICE\n0;0,5\n1;0.25\n", "3:2", "another decimal mark"},
      {"t,PRICE\n0,1\nTotal,1\n", "3:1", "no step"},
      {"time,PRICE\n00:00,1\nTotal 2026,1\n", "3:1", "no step"},
      {"hour,PRICE\n0,1\n1,2\n,3\n", "4:1", "no step"},
      {"Stunde;PRICE\n0;1\n1;2\nSumme;3\n", "4:1", "no step"},
      {"PRICE,t\n1,0\n#N/A,1\n3,2\n", "3:1", "'#N/A' is not a finite number"},
      {"t;PRICE\n0;950\n1;1.250\n", "3:2", "decimals or thousands"},
  }));
  CAPTURE(text);
  CHECK_THAT(error_from([&text = text] { read_csv(text); }),
             Catch::StartsWith("f.csv:" + place + ": error: ") && Catch::Contains(cause));
}

TEST_CASE("A column that is not used is named, and so are times that belie the rows", "[series]") {
  const auto [text, warning] = GENERATE(table<std::string, std::string>({
      {"PRICE,humidity\n1,5\n2,6\n", "column 'humidity': there is no such non-fluent"},
      {"step,PRICE\n1,1\n2,2\n", "this row is step 0"},
      {"date,PRICE\n2026-05-05,1\n2026-05-04,2\n", "the time goes back"},
      {"Zeit;PRICE\n01.06.2026 00:00;1\n31.05.2026 23:00;2\n", "the time goes back"},
      {"PRICE,time\n1,2026-03-29 00:00\n2,2026-03-29 01:00\n,2026-03-29 03:00\n", "not evenly spaced"},
      {"PRICE,time\n1,2026-10-25 02:00\n2,2026-10-25 02:00\n", "not evenly spaced"},
      {"PRICE,time\n1,2026-05-04 00:00\n2,2026-05-04 01:00\n,1:1\n,2026-05-04 07:00\n", "not evenly spaced"},
      {"PRICE\n1\n\n2\n", "f.csv:3:1: warning: row 3, column 'PRICE': this row is empty"},
  }));
  std::string warnings;
  CHECK(read_csv(text, &warnings) == Columns{{"PRICE", {1, 2}}});
  CHECK_THAT(warnings, Catch::Contains(warning));
}

} // namespace gradplan::testing
