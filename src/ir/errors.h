#pragma once

#include "ir/halide.h"

#include <fmt/format.h>
#include <fmt/ostream.h>

template <>
struct fmt::formatter<Halide::Expr> : fmt::ostream_formatter {};
template <>
struct fmt::formatter<Halide::Internal::Stmt> : fmt::ostream_formatter {};
template <>
struct fmt::formatter<Halide::Type> : fmt::ostream_formatter {};

namespace lanewise {

/// Stops the compile over something that the user can change. Name the cause and the remedy.
template <typename... Args>
[[noreturn]] void user_error(fmt::format_string<Args...> format, Args &&...args) {
    _halide_user_error << "Lanewise: " << fmt::format(format, std::forward<Args>(args)...);
}

/// The same for a cause that lies in one Func. The text goes on from its name, as in
/// `refuse(func, "calls {}, which ...", name)`.
template <typename... Args>
[[noreturn]] void refuse(const std::string &func, fmt::format_string<Args...> format,
                         Args &&...args) {
    user_error("Func \"{}\" {}", func, fmt::format(format, std::forward<Args>(args)...));
}

/// Stops the compile over a bug in Lanewise.
template <typename... Args>
[[noreturn]] void internal_error(fmt::format_string<Args...> format, Args &&...args) {
    _halide_internal_error << "Lanewise has a bug: "
                           << fmt::format(format, std::forward<Args>(args)...);
}

}  // namespace lanewise
