#include "program.hpp"

int main(int argc, char** argv) {
  return gradplan::cli::end_program(gradplan::cli::run_program({argv + 1, argv + argc}));
}
