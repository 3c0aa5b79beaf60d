// The repair of divergent barriers.
//
// An invocation that would jump past a barrier is "parked" instead: a private flag records where it
// was going. It follows the others through the barriers, computes only what steers them, and
// resumes at that place.
//
//     if (i >= n) return;                  if (i >= n) parked = true;
//     tile[t] = data[i];                   if (!parked) tile[t] = data[i];
//     for (s = 32; s > 0; s /= 2) {        for (s = 32; s > 0; s /= 2) {
//         barrier();                           barrier();
//         if (t < s) tile[t] += ...;           if (!parked) { if (t < s) tile[t] += ...; }
//     }                                    }
//
// A running invocation does just what it did before. What steers is safe for a parked one as long
// as a running one computes the same. So before a loop or a load that the early return may have
// been there to prevent, the workgroup votes, and skips it if all are parked.
#pragma once

#include "audit/analyze.h"
#include "repair/editor.h"

namespace lanewise::repairing {

struct BarrierRepair {
    Edited edited;
    bool adds_shared_memory = false;
};

/// Removes all of the divergent barriers that `analysis` has found in `module`, or throws
/// Unrepairable.
BarrierRepair repair_barriers(const Module &module, const auditing::Analysis &analysis,
                              const AuditOptions &options);

}  // namespace lanewise::repairing
