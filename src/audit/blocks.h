#pragma once

#include "audit/function.h"

#include <functional>

namespace lanewise::auditing {

/// The instructions of a block. The last is a terminator, or a call that may not come back.
struct BlockSource {
    const Instruction *first = nullptr;
    const Instruction *last = nullptr;
    Id label = 0;  // of the SPIR-V block that it is all or part of
};

/// Gives `function` the blocks that its entry reaches, with their edges but no nodes. Returns and
/// OpUnreachable lead to the exit, and so may a call of a function that `may_stop`.
///
/// Returns each block's source. The first and the last block have none.
std::vector<BlockSource> build_blocks(Function &function, const std::function<bool(Id)> &may_stop);

}  // namespace lanewise::auditing
