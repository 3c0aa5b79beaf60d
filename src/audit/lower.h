#pragma once

#include "audit/constants.h"

#include <deque>

namespace lanewise::auditing {

/// Lowers an entry point and all that it calls. Callees come before their callers, so the entry
/// point is the last.
std::deque<Function> lower(const Module &module, const Types &types, Budget &budget,
                           Constants &constants, Id entry_point);

}  // namespace lanewise::auditing
