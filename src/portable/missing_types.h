#pragma once

#include "portable/api_features.h"

namespace lanewise {

/// Needs: arithmetic already lowered, which removes 64-bit types that only stand for a wide
/// product. Rejects: a 64-bit type that `api` or `target` lacks, naming the Func.
void refuse_absent_types(const Stmt &kernel, const ApiFeatures &api, const Target &target);

}  // namespace lanewise
