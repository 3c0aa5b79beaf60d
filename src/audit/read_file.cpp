#include "audit/read_file.h"

#include "audit/errors.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

namespace lanewise::auditing {

std::string read_file(const std::string &path) {
    const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rb"), std::fclose);
    std::string bytes;
    std::array<char, 1 << 14> chunk{};
    while (file && bytes.size() <= max_audit_bytes && !std::feof(file.get()) &&
           !std::ferror(file.get())) {
        bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    }
    if (!file || std::ferror(file.get())) {
        refuse("can't be read: {}", std::strerror(errno));
    }
    return bytes;
}

}  // namespace lanewise::auditing
