#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

namespace lanewise::runtime {

/// `parts`, strings and integers, one after another.
template <typename... Parts>
std::string joined(const Parts &...parts) {
    std::string message;
    const auto append = [&](const auto &part) {
        if constexpr (std::is_integral_v<std::decay_t<decltype(part)>>) {
            message += std::to_string(part);
        } else {
            message += part;
        }
    };
    (append(parts), ...);
    return message;
}

/// A failure with a message for the user. It becomes a Halide error at the runtime's boundary.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;

    /// Says what was being done, for a handler that passes the error on.
    template <typename... Parts>
    void prefix(const Parts &...parts) {
        *this = Error(joined(parts..., what()));
    }
};

template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
    throw Error(joined(parts...));
}

}  // namespace lanewise::runtime
