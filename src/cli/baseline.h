// A baseline lists the findings that a project had, so that only new ones fail.
#pragma once

#include "cli/audit_run.h"

namespace lanewise::cli {

/// Marks the findings that the baseline has, and returns how many of its entries had none.
///
/// Lines move as a file is edited. So an entry takes a finding of its kind on its line if there is
/// one, and otherwise any that is left in its file.
size_t apply_baseline(const std::string &path, AuditRun &run);

/// Writes the findings that are not suppressed, and marks them.
void write_baseline(const std::string &path, AuditRun &run);

}  // namespace lanewise::cli
