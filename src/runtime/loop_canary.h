#pragma once

#include <cstdint>

#include "runtime/spirv_module.h"

// lavapipe lets a thread make 65,535 turns in all of its loops together. After that every loop
// ends at its first turn, without an error. To notice that, a shader is made to run one more loop
// after its own work, the canary, and to report if that loop is cut short:
//
//     main();
//     do { turn++; } while (turn < canary.turns);    // the host says 8, so no compiler unrolls it
//     if (turn != canary.turns) { canary.died = 1; }
//
// The runtime adds this when it creates a pipeline on that driver. Other devices pay nothing, and
// libraries that were compiled earlier are covered too.

namespace lanewise::runtime {

/// The storage buffer that the added code uses, as it has to start.
struct Canary {
    uint32_t died = 0;
    uint32_t turns = 8;
};

/// Adds a canary, at `binding` of descriptor set 0, to a SPIR-V 1.3 module.
void add_loop_canary(SpirvModule &module, uint32_t binding);

}  // namespace lanewise::runtime
