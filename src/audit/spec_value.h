#pragma once

#include "lanewise/audit.h"

#include <fmt/format.h>

#include <cmath>

namespace lanewise::auditing {

/// Unlike `==`, it takes a NaN to be the same as a NaN.
inline bool is_same_value(const SpecValue &a, const SpecValue &b) {
    const auto is_nan = [](const SpecValue &value) {
        return std::holds_alternative<double>(value) && std::isnan(std::get<double>(value));
    };
    return a == b || (is_nan(a) && is_nan(b));
}

inline std::string remark_on_unused(const std::string &name) {
    return fmt::format("The module has no specialization constant named {:?}.", name);
}

}  // namespace lanewise::auditing
