// Measures what Lanewise adds to a compile. docs/performance.md describes the method.
#include "compile/cost.h"
#include "compile/shapes.h"
#include "workloads/algorithms.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <lanewise/lanewise.h>
#include <lanewise/passes.h>

#include <cmath>

namespace lanewise::bench {
namespace {

using namespace Halide;

struct Flags {
    std::string filter;
    int repeats = 3;

    bool choose(const std::string &name) const { return name.find(filter) != std::string::npos; }
};

Target target() {
    return with_vulkan(get_host_target()).with_feature(Target::NoRuntime);
}

Cost cheaper(const Cost &a, const Cost &b) {
    return a.milliseconds < b.milliseconds ? a : b;
}

Cost cost_of_compile(Definition definition, bool with_lanewise) {
    const Internal::TemporaryFile object("compile_bench", ".o");
    const Meter meter;
    if (with_lanewise) {
        enable(definition.pipeline, target());
    }
    definition.pipeline.compile_to_object(object.pathname(), definition.arguments, "f", target());
    return meter.read();
}

void compare_with_halide(const Flags &flags) {
    fmt::print("| CPU ms to an object file | Halide Vulkan | Lanewise | ratio |\n"
               "| --- | ---: | ---: | ---: |\n");
    const auto compare = [&](const Workload &workload, const Recipe &recipe) {
        const std::string name = fmt::format("{}/{}/x{}", workload.name,
                                             recipe.fixed_shape ? "fixed" : "plain", recipe.width);
        if (!flags.choose(name)) {
            return;
        }
        Cost theirs{INFINITY}, ours{INFINITY};
        for (int i = 0; i < flags.repeats; i++) {
            theirs = cheaper(theirs, cost_of_compile(define(workload, recipe), false));
            ours = cheaper(ours, cost_of_compile(define(workload, recipe), true));
        }
        fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} |\n", name, theirs.milliseconds,
                   ours.milliseconds, ours.milliseconds / theirs.milliseconds);
    };
    for (const Workload &workload : workloads(Size::Full)) {
        if (workload.algorithm == Algorithm::Copy) {
            continue;
        }
        for (const bool fixed_shape : {true, false}) {
            Recipe recipe;
            recipe.width = is_everyday(workload.algorithm)      ? 1
                           : workload.element == Element::UInt8 ? 16
                                                                : 4;
            recipe.fixed_shape = fixed_shape;
            compare(workload, recipe);
        }
    }
}

Cost cost_of_legalizer(const Shape &shape, int lanes, int size) {
    const Internal::Stmt statement = as_statement(shape, lanes, size);
    Cost cost;
    Internal::run_with_large_stack([&] {
        const Meter meter;
        legalize(statement, DeviceAPI::Vulkan);
        cost = meter.read();
    });
    return cost;
}

/// A lowering pass that only tells when its turn has come.
class Marker : public Internal::IRMutator {
public:
    explicit Marker(std::function<void()> reached) : reached_(std::move(reached)) {}

    using IRMutator::mutate;
    Internal::Stmt mutate(const Internal::Stmt &s) override {
        reached_();
        return s;
    }

private:
    std::function<void()> reached_;
};

Cost cost_of_all_passes(const Shape &shape, int lanes, int size) {
    Pipeline pipeline = as_pipeline(shape, lanes, size);
    Meter meter;
    Cost cost;
    pipeline.add_custom_lowering_pass(new Marker([&] { meter = Meter(); }));
    enable(pipeline, target());
    pipeline.add_custom_lowering_pass(new Marker([&] { cost = meter.read(); }));
    pipeline.compile_to_module(pipeline.infer_arguments(), "f", target());
    return cost;
}

void measure_growth(const Flags &flags, const std::string &title,
                    Cost (*cost_of)(const Shape &, int lanes, int size)) {
    constexpr int lanes = 400, few_lanes = 16, size = 100, small_size = 9;
    fmt::print("\n| {} | ms | at 10 times | growth | MB | at 10 times | growth |\n"
               "| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n",
               title);
    const auto grow = [&](const std::string &name, const std::function<Cost(int)> &at_scale) {
        if (!flags.choose(title + "/" + name)) {
            return;
        }
        Cost small{INFINITY}, large{INFINITY};
        for (int i = 0; i < flags.repeats; i++) {
            small = cheaper(small, at_scale(1));
            large = cheaper(large, at_scale(10));
        }
        fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} | {:.2f} | {:.2f} | {:.1f} |\n", name,
                   small.milliseconds, large.milliseconds, large.milliseconds / small.milliseconds,
                   small.megabytes, large.megabytes, large.megabytes / small.megabytes);
    };
    for (const Shape &shape : shapes()) {
        grow(fmt::format("{}, from {} lanes", shape.name, lanes),
             [&](int scale) { return cost_of(shape, scale * lanes, small_size); });
        grow(fmt::format("{}, from {} steps", shape.name, size),
             [&](int scale) { return cost_of(shape, few_lanes, scale * size); });
    }
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char **argv) {
    using namespace lanewise::bench;
    Flags flags;
    CLI::App app("Measures Lanewise's compile time beside Halide's, and how it grows.");
    app.add_option("--filter", flags.filter,
                   "Run the rows whose names hold this text, like blur/plain or legalizer/let");
    app.add_option("--repeats", flags.repeats, "Take the least time of this many (default 3)")
        ->check(CLI::PositiveNumber);
    CLI11_PARSE(app, argc, argv);

    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        compare_with_halide(flags);
        measure_growth(flags, "legalizer", cost_of_legalizer);
        measure_growth(flags, "all passes", cost_of_all_passes);
    } catch (const Halide::Error &error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
    return 0;
}
