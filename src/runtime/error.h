#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

namespace lanewise::runtime {

/// A failure with a message for the user. It becomes a Halide error at the runtime's boundary.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Throws an Error whose message is `parts`, strings and integers, one after another.
template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
    std::string message;
    const auto append = [&](const auto &part) {
        if constexpr (std::is_integral_v<std::decay_t<decltype(part)>>) {
            message += std::to_string(part);
        } else {
            message += part;
        }
    };
    (append(parts), ...);
    throw Error(message);
}

}  // namespace lanewise::runtime
