#include "runtime/settings.h"

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "runtime/error.h"

namespace lanewise::runtime {
namespace {

std::string_view read_text(const char *name) {
    const char *value = std::getenv(name);
    return value != nullptr ? value : "";
}

void read_switch(const char *name, bool &setting) {
    const std::string_view text = read_text(name);
    if (text == "0" || text == "1") {
        setting = text == "1";
    } else if (!text.empty()) {
        fail(name, " is \"", text, "\"; set it to 0 or 1");
    }
}

std::optional<uint64_t> read_mebibytes(const char *name) {
    const std::string_view text = read_text(name);
    if (text.empty()) {
        return std::nullopt;
    }
    uint32_t mebibytes = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
    if (error != std::errc() || end != text.data() + text.size()) {
        fail(name, " is \"", text, "\"; set it to a whole number of mebibytes");
    }
    return uint64_t{mebibytes} << 20;
}

}  // namespace

Settings Settings::from_environment() {
    Settings settings;
    settings.device = read_text("LANEWISE_DEVICE");
    settings.cache_bytes = read_mebibytes("LANEWISE_CACHE_MB");
    read_switch("LANEWISE_ROBUST", settings.robust_access);
    read_switch("LANEWISE_PROFILE", settings.profile);
    read_switch("LANEWISE_DIRECT_COPIES", settings.direct_copies);
    read_switch("LANEWISE_PUSH_DESCRIPTORS", settings.push_descriptors);
    return settings;
}

}  // namespace lanewise::runtime
