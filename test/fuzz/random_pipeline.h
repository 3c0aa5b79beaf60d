#pragma once

#include "fuzz/fuzzer.h"
#include "fuzz/script.h"

#include <set>

namespace lanewise::test {

/// The same choices give the same algorithm in each form.
enum class Form {
    Reference,  ///< Every stage at the root, in serial loops.
    Device,     ///< With a random GPU schedule.
    Twin,       ///< With that schedule on the CPU, where its GPU loops are serial.
};

/// One Func of x, y and c.
struct RandomStage {
    enum class Update {
        None,
        Reduction,  ///< f(x, y, c) gathers over r.
        Histogram,  ///< f(something of r, y, c) gathers over r.
        Scan,       ///< f(r.x, y, c) depends on f(r.x - 1, y, c).
        Overwrite,  ///< f(r.x + 3 * r.y, y, c) is stored without being read, and the last store
                    ///< wins.
    };

    Written<Func> func;
    Update update = Update::None;
    Written<RDom> domain;
    int domain_width = 0;

    /// The earlier stages that its pure definition and its update read.
    std::set<int> reads[2];
};

struct RandomPipeline {
    Script script;
    Written<Var> x, y, c;

    /// From one to eight.
    Written<Param<int>> count;

    std::vector<Written<ImageParam>> inputs;
    std::vector<Written<Param<>>> scalars;
    /// The last is the output.
    std::vector<RandomStage> stages;
    int width = 0, height = 0, channels = 0;

    /// For each value of the output, the buffer to realize, and the larger one that holds it.
    std::vector<Buffer<>> outputs, surroundings;
};

/// An algorithm with its inputs bound and no schedule. It uses the types that `target` has.
RandomPipeline random_algorithm(Choices &choices, const Target &target, Form form);

void random_schedule(Choices &choices, RandomPipeline &pipeline, const Target &target, Form form);

/// Has one of Halide's GPU autoschedulers write the schedule.
void autoschedule(Choices &choices, RandomPipeline &pipeline, const Target &target);

}  // namespace lanewise::test
