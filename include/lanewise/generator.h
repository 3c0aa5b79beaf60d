// For programs that run Halide generators with a `main` of their own. Lanewise::Generator and
// `python -m lanewise.generate` are built on these.
#pragma once

#include <lanewise/export.h>

#include <Halide.h>

namespace lanewise {

/// A generator parameter that starts with this sets the option that the rest of it names.
inline constexpr char option_prefix[] = "lanewise.";

/// Halide's generator command line, with Lanewise enabled in every registered generator.
LANEWISE_API int run_generator(int argc, char **argv);

/// The autoscheduler that a generator should report to Halide in place of its `own`, which may be
/// none. It runs `own`, and then enables Lanewise with `options`, as `Options::set` takes them.
///
/// Halide hands an autoscheduler every pipeline that it is about to compile, with its Target. That
/// includes a gradient, which the generator itself never sees.
LANEWISE_API Halide::AutoschedulerParams
generator_hook(const Halide::AutoschedulerParams &own,
               const std::map<std::string, std::string> &options = {});

}  // namespace lanewise
