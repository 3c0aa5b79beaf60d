#pragma once

namespace lanewise {

/// Halide's generator command line, with Lanewise enabled in every registered generator.
int run_generator(int argc, char **argv);

}  // namespace lanewise
