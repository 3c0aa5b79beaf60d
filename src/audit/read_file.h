#pragma once

#include <string>

namespace lanewise::auditing {

/// The bytes of a module. It stops soon after the size limit, so that the caller can refuse it.
std::string read_file(const std::string &path);

}  // namespace lanewise::auditing
