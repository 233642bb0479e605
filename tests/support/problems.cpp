#include "support/problems.hpp"

#include "support/models.hpp"

#include <sstream>

namespace gradplan::testing {

std::string object_list(int count) {
  std::ostringstream list;
  for (int i = 0; i < count; ++i) {
    list << (i == 0 ? "o" : ", o") << i;
  }
  return list.str();
}

Model network(int tanks, double rain, double leak) {
  std::ostringstream instance;
  instance << "objects { tank : {" << object_list(tanks) << "}; use : {wash, cool}; };\n"
           << "non-fluents { RAIN = " << rain << "; LEAK = " << leak << ";\n";
  for (int i = 0; i < tanks; ++i) {
    instance << "NEED(o" << i << ", wash) = " << 0.3 + 0.01 * (i % 37) << ";\n";
    // Rows of the lists have from none to three entries.
    for (int k = 0; k < (i + 1) % 4; ++k) {
      instance << (k + 1 < tanks ? "PIPE(o" + std::to_string(i) + ", o" +
                                       std::to_string((i + 1 + k * (tanks > 20 ? 7 : 1)) % tanks) + ");\n"
                                 : "");
    }
  }
  instance << "}; init-state {";
  for (int i = 0; i < tanks; ++i) {
    instance << "level(o" << i << ") = " << 0.7 + 0.0113 * (i * 29 % 151) << ";";
  }
  instance << "};";
  return model_of(R"(
    types { tank : object; use : object; };
    pvariables {
      PIPE(tank, tank) : { non-fluent, bool, default = false };
      NEED(tank, use) : { non-fluent, real, default = 0.9 };
      RAIN : { non-fluent, real, default = 0.5 };
      LEAK : { non-fluent, real, default = 0.5 };
      level(tank) : { state-fluent, real, default = 1.0 };
      wear : { state-fluent, real, default = 0.0 };
      inflow(tank) : { interm-fluent, real };
      mean : { interm-fluent, real };
      release(tank) : { action-fluent, real, default = 0.0 };
      pump : { action-fluent, real, default = 0.0 };
    };
    cpfs {
      inflow(?t) = sum_{?u : tank} [PIPE(?u, ?t) * release(?u)];
      mean = avg_{?t : tank} level(?t);
      level'(?t) = (1 - LEAK) * level(?t) + 0.4 * (inflow(?t) - release(?t)) + 0.1 * sin[mean] * pump
                   + Normal(0.1, RAIN);
      wear' = wear + pump + Uniform(0, 20 * RAIN);
    };
    reward = -(sum_{?t : tank} max_{?k : use} pow[level'(?t) - NEED(?t, ?k), 2])
             - (avg_{?t : tank} sqrt[1 + (avg_{?u : tank} pow[level(?t) - level(?u), 2])])
             + (prod_{?k : use} (1 + 0.1 * (min_{?t : tank} NEED(?t, ?k) * level(?t))));
    action-preconditions {
      forall_{?t : tank} [release(?t) >= 0 ^ release(?t) <= 1 ^ release(?t) <= abs[level(?t)]];
      pump >= 0; pump <= 1;
    };
    state-invariants { forall_{?t : tank} level(?t) <= 2.5; };
    termination { wear > 5; };)",
                  instance.str());
}

Model rooms(int count) {
  constexpr int kVents = 13;
  std::ostringstream instance;
  instance << "objects { room : {" << object_list(count) << "}; vent : {";
  for (int vent = 0; vent < kVents; ++vent) {
    instance << (vent == 0 ? "v" : ", v") << vent;
  }
  instance << "}; side : {north, south}; };\nnon-fluents {\n";
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j) {
      instance << "WALL(o" << i << ", o" << j << ") = " << ((i * 7 + j * j * 3) % 19 - 8.5) / (9 * count)
               << ";\n";
    }
    for (int vent = 0; vent < kVents; ++vent) {
      instance << "DUCT(v" << vent << ", o" << i << ", north) = " << 0.003 * ((i * 5 + vent * 11) % 17 + 1)
               << ";\n";
    }
  }
  instance << "}; init-state {";
  for (int i = 0; i < count; ++i) {
    instance << "heat(o" << i << ") = " << 0.0113 * (i * 29 % 151) - 0.7 << ";";
  }
  instance << "};";
  return model_of(R"(
    types { room : object; vent : object; side : object; };
    pvariables {
      WALL(room, room) : { non-fluent, real, default = 0 };
      DUCT(vent, room, side) : { non-fluent, real, default = 0.01 };
      heat(room) : { state-fluent, real, default = 0 };
      blow(vent, side) : { action-fluent, real, default = 0 };
    };
    cpfs {
      heat'(?r) = tanh[sum_{?s : room} [WALL(?r, ?s) * heat(?s)]] + Normal(0, 0.01)
                  + (sum_{?v : vent, ?d : side} [DUCT(?v, ?r, ?d) * blow(?v, ?d)])
                  + 0.5 * max_{?s : room} [WALL(?s, ?r) + 0.3 * heat(?s)];
    };
    reward = -sum_{?r : room} [pow[heat'(?r) - 0.5, 2]];
    action-preconditions { forall_{?v : vent, ?d : side} [blow(?v, ?d) >= -1 ^ blow(?v, ?d) <= 1]; };)",
                  instance.str());
}

Model workshop(int machines, bool chance) {
  std::ostringstream instance;
  instance << "objects { machine : {" << object_list(machines) << "}; };\n"
           << "non-fluents { RISK = " << (chance ? 0.25 : 0.0) << "; PAY(@good) = 2; PAY(@worn) = 1;";
  for (int i = 0; i < machines; ++i) {
    instance << "WORTH(o" << i << ") = " << 1 + 0.013 * (i * 17 % 151) << ";";
    instance << (i % 3 != 2
                     ? "FEEDS(o" + std::to_string(i) + ", o" + std::to_string((i + 1) % machines) + ");"
                     : "");
  }
  instance << "}; init-state { grade(o1) = @broken; running(o0) = false; }; max-nondef-actions = "
           << machines / 2 + 2 << ";";
  return model_of(R"(
    types { machine : object; condition : {@good, @worn, @broken}; speed : {@slow, @fast}; };
    pvariables {
      FEEDS(machine, machine) : { non-fluent, bool, default = false };
      WORTH(machine) : { non-fluent, real, default = 1.0 };
      PAY(condition) : { non-fluent, real, default = -1.0 };
      RISK : { non-fluent, real, default = 0.5 };
      grade(machine) : { state-fluent, condition, default = @good };
      running(machine) : { state-fluent, bool, default = true };
      stock : { state-fluent, int, default = 2 };
      best : { interm-fluent, machine };
      mend(machine) : { action-fluent, bool, default = false };
      pace : { action-fluent, speed, default = @slow };
      order : { action-fluent, int, default = 0 };
    };
    cpfs {
      best = argmax_{?m : machine} [WORTH(?m) * running(?m)];
      grade'(?m) = if (mend(?m)) then @good else switch (grade(?m)) {
        case @good : if (pace == @fast) then @worn else @good,
        case @worn : Discrete(condition, @good : 0, @worn : RISK, @broken : 1 - RISK),
        default : @broken };
      running'(?m) = grade(?m) ~= @broken ^ ~Bernoulli(RISK * (pace == @fast))
                     ^ (mend(?m) | ~exists_{?n : machine} [FEEDS(?n, ?m) ^ ~running(?n)]);
      stock' = max[0, stock + order - (exists_{?m : machine} mend(?m))];
    };
    reward = (sum_{?m : machine} [running(?m) * PAY(grade(?m)) - 0.3 * mend(?m)]) + PAY(grade(best))
             + (stock >= 3) - 0.2 * order;
    action-preconditions { order >= 0; order <= 3; };)",
                  instance.str());
}

Model dials(int count) {
  return model_of(R"(
    types { dial : object; };
    pvariables {
      reading(dial) : { state-fluent, real, default = 0.5 };
      share(dial) : { interm-fluent, real };
      turn(dial) : { action-fluent, real, default = 0.0 };
    };
    cpfs {
      share(?d) = exp[turn(?d)] / (sum_{?e : dial} exp[sin[turn(?d) * turn(?e)]]);
      reading'(?d) = 0.9 * reading(?d) + share(?d) * Normal(1, 0.1);
    };
    reward = -(sum_{?d : dial} pow[reading'(?d) - 2, 2]);
    action-preconditions { forall_{?d : dial} [turn(?d) >= -1 ^ turn(?d) <= 1]; };)",
                  "objects { dial : {" + object_list(count) + "}; };");
}

} // namespace gradplan::testing
