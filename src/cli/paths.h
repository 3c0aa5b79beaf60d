#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lanewise::cli {

/// The .spv files in `folder` and below it, sorted. Throws if there are none.
std::vector<std::string> modules_in(const std::string &folder);

/// The folder that `file` is in, without links.
std::filesystem::path folder_of(const std::string &file);

/// The way from `folder` to a file that exists.
std::string module_from(const std::filesystem::path &folder, const std::string &file);

/// A source file's name from a module's debug information, made relative if it is inside `folder`.
/// The file may be on another machine, so this doesn't look for it.
std::string source_from(const std::filesystem::path &folder, const std::string &name);

/// `*`, `?` and `[a-z]` match within a name, and `**` matches any number of folders. A pattern
/// without a slash is for the last name of `path`.
bool matches(const std::string &pattern, const std::string &path);

}  // namespace lanewise::cli
