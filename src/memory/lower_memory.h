#pragma once

#include "device/profile.h"
#include "memory/access_log.h"
#include "memory/variants.h"

namespace lanewise {

/// Rewrites each access as aligned words of up to 128 bits, given what a variant may assume.
///
/// The lanes of an access are first gathered into clusters, whose indices differ by constants. The
/// low bits of a cluster's address then say which aligned words cover it. If `i` is known to be a
/// multiple of 16, the load of the 16 bytes `in[ramp(i + 1, 1, 16)]` becomes, in units of words,
///
///     let first = in[ramp(i / 4, 1, 4)]       bytes 0 to 15
///     let last = in[i / 4 + 4]                bytes 16 to 19
///     lanes 1 to 16 of those 20 bytes
///
/// Needs: int32 indices that count from a 16-byte boundary; atomics already lowered.
/// Guarantees: all that `verify_memory` checks. A store changes no element but its own. Predicated,
/// atomic and lazily guarded lanes are never merged. Each access is entered in `log`, if there is
/// one.
Stmt lower_memory(const Stmt &kernel, const DeviceProfile &device,
                  const std::vector<ArgumentFacts> &words, const Assumptions &assumptions,
                  AccessLog *log = nullptr);

/// Stops the compile unless every access is unpredicated, and is a scalar or 2 or 4 words at a
/// multiple of that many; and unless each access to an allocation has the allocation's own type.
void verify_memory(const Stmt &kernel);

}  // namespace lanewise
