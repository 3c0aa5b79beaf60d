#pragma once

#include <string>
#include <string_view>

namespace lanewise::repairing {

/// Gives the file at `path` this content, or throws AuditError and leaves it as it was.
void write_file(const std::string &path, std::string_view content);

}  // namespace lanewise::repairing
