#include "repair/write_file.h"

#include "audit/errors.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

namespace lanewise::repairing {

void write_file(const std::string &path, std::string_view content) {
    namespace fs = std::filesystem;
    std::error_code error;
    // A rename would replace a device or a link, and not what it stands for.
    const fs::file_status status = fs::status(path, error);
    const bool is_direct = fs::exists(status) && !fs::is_regular_file(status);
    const fs::path target =
        fs::is_regular_file(status) ? fs::canonical(path, error) : fs::path(path);
    const std::string draft =
        is_direct ? path : fmt::format("{}.{:08x}.tmp", target.string(), std::random_device()());

    std::ofstream file(draft, std::ios::binary);
    file << content;
    file.close();
    error.assign(file ? 0 : errno, std::generic_category());
    if (file && !is_direct) {
        fs::rename(draft, target, error);
    }
    if (!file || error) {
        const std::string cause = error.message();
        if (!is_direct) {
            fs::remove(draft, error);
        }
        auditing::refuse("{} can't be written: {}", path, cause);
    }
}

}  // namespace lanewise::repairing
