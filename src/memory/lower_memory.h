#pragma once

#include "memory/access_log.h"
#include "memory/variants.h"

namespace lanewise {

/// Rewrites each access as aligned words of up to 128 bits, given what a variant may assume.
///
/// Needs: int32 indices that count from a 16-byte boundary; atomics already lowered.
/// Guarantees: all that `check_memory` checks. A store changes no element but its own. Predicated,
/// atomic and lazily guarded lanes are never merged. Each access is entered in `log`, if there is
/// one.
Stmt lower_memory(const Stmt &kernel, const Target &target, const std::vector<WordFacts> &words,
                  const Assumptions &assumptions, AccessLog *log = nullptr);

/// Stops the compile unless every access is unpredicated, and is a scalar or 2 or 4 words at a
/// multiple of that many; and unless each access to an allocation has the allocation's own type.
void check_memory(const Stmt &kernel);

}  // namespace lanewise
