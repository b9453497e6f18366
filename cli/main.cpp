#include "program.hpp"

int main(int argc, char** argv) { return windrow::cli::run_program(argc, argv, {}); }
