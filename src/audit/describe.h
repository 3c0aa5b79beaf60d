#pragma once

#include "audit/hazards.h"

namespace lanewise::auditing {

/// The kind, the steps and the fix.
Finding describe(const Module &module, const Hazard &hazard);

}  // namespace lanewise::auditing
