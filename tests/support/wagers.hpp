#pragma once

#include "support/models.hpp"

namespace gradplan::testing {

/// At step 0 one may settle for 0.6 a coin. Otherwise the coins are tossed, and at step 1 each bet wins 2 on
/// heads and loses 2 on tails. A plan values the bets at nothing; waiting to see is worth 1 a coin.
inline Model wager(int coins, const std::string& toss = "Bernoulli(0.5)",
                   const std::string& instance = "horizon = 2;") {
  std::string objects = "c0";
  for (int coin = 1; coin < coins; ++coin) {
    objects += ", c" + std::to_string(coin);
  }
  return model_of(R"(
    types { coin : object; };
    pvariables {
      begun : {state-fluent, bool, default = false}; open : {state-fluent, bool, default = false};
      heads(coin) : {state-fluent, bool, default = false};
      settle : {action-fluent, bool, default = false}; bet(coin) : {action-fluent, bool, default = false};
    };
    cpfs { begun' = true; open' = ~begun ^ ~settle; heads'(?c) = )" +
                      toss + R"(; };
    reward = sum_{?c : coin} [0.6 * (settle ^ ~begun) + (open ^ bet(?c)) * (4 * heads(?c) - 2)];)",
                  "objects { coin : {" + objects + "}; }; " + instance);
}

/// A part turns out faulty or not at step 0. An inspection costs 1 and is right nine times in ten, and
/// changes nothing else. Shipping earns 10, or loses 20 if it is faulty.
inline Model inspection(const std::string& instance = "horizon = 3;") {
  return model_of(R"(
    pvariables {
      made : {state-fluent, bool, default = false}; faulty : {state-fluent, bool, default = false};
      shipped : {state-fluent, bool, default = false}; alarm : {observ-fluent, bool};
      inspect : {action-fluent, bool, default = false}; ship : {action-fluent, bool, default = false};
    };
    cpfs {
      made' = true; faulty' = if (made) then faulty else Bernoulli(0.5); shipped' = shipped | ship;
      alarm = inspect ^ made ^ Bernoulli(if (faulty') then 0.9 else 0.1);
    };
    reward = (ship ^ made ^ ~shipped) * (if (faulty) then -20 else 10) - inspect;)",
                  "max-nondef-actions = 1; " + instance);
}

} // namespace gradplan::testing
