#pragma once

#include "interpreter/interpreter.h"

namespace lanewise::test {

/// A kernel of nested loops, branches, barriers, shared memory, checks and exits, with its inputs.
///
/// When its threads go in lock step it has no race, and no stray access but those that its checks,
/// exits and branches guard. Each thread counts its work in "steps".
struct RandomKernel {
    Stmt kernel;
    Interpreter inputs;
};

RandomKernel make_random_kernel(uint64_t seed, DeviceAPI api);

}  // namespace lanewise::test
