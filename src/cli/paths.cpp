#include "cli/paths.h"

#include <fnmatch.h>

#include <algorithm>

namespace lanewise::cli {

namespace fs = std::filesystem;

std::vector<std::string> modules_in(const std::string &folder) {
    std::vector<std::string> modules;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(
             folder, fs::directory_options::follow_directory_symlink)) {
        if (entry.path().extension() == ".spv" && !entry.is_directory()) {
            modules.push_back(entry.path());
        }
    }
    if (modules.empty()) {
        throw std::runtime_error("the directory has no .spv file. Build the shaders first");
    }
    std::sort(modules.begin(), modules.end());
    return modules;
}

fs::path folder_of(const std::string &file) {
    return fs::weakly_canonical(fs::absolute(file).parent_path());
}

std::string module_from(const fs::path &folder, const std::string &file) {
    return (folder_of(file) / fs::path(file).filename()).lexically_relative(folder);
}

std::string source_from(const fs::path &folder, const std::string &name) {
    const fs::path path = fs::path(name).lexically_normal();
    const fs::path relative = path.lexically_relative(folder);
    return relative.empty() || *relative.begin() == ".." ? path : relative;
}

bool matches(const std::string &pattern, const std::string &path) {
    const fs::path whole(path);
    const std::vector<fs::path> names(whole.begin(), whole.end());
    const bool is_name = pattern.find('/') == std::string::npos;

    // For each count of names: whether the pattern so far matches that many.
    std::vector<bool> reached(names.size() + 1, is_name);
    reached[0] = true;
    for (const fs::path &part : fs::path(pattern).lexically_normal()) {
        std::vector<bool> next(reached.size());
        for (size_t k = 0; k < next.size(); k++) {
            next[k] = part == "**" ? reached[k] || (k > 0 && next[k - 1])
                                   : k > 0 && reached[k - 1] &&
                                         fnmatch(part.c_str(), names[k - 1].c_str(), 0) == 0;
        }
        reached = std::move(next);
    }
    return reached.back();
}

}  // namespace lanewise::cli
