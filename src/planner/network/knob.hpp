#pragma once
#include <cstdlib>
#define KNOB(name, usual)                                                                                    \
  ([] {                                                                                                      \
    static const double v = getenv(name) ? atof(getenv(name)) : (usual);                                     \
    return v;                                                                                                \
  }())
