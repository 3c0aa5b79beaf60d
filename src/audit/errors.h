#pragma once

#include "lanewise/audit.h"

#include <fmt/format.h>

namespace lanewise::auditing {

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args &&...args) {
    throw AuditError(fmt::format(format, std::forward<Args>(args)...));
}

/// Bounds the time and memory of one audit. Nearly every module needs a few steps for each word,
/// but one can be built to need a step for each pair of variables and blocks.
class Budget {
public:
    explicit Budget(size_t words) : limit_(8'000'000 + 16 * words) {}

    void spend(size_t steps) {
        spent_ += steps;
        if (spent_ > limit_) {
            refuse("too complex: the analysis needs more than its limit of {} steps. Try it after "
                   "spirv-opt -O, or one entry point at a time",
                   limit_);
        }
    }

private:
    size_t limit_;
    size_t spent_ = 0;
};

}  // namespace lanewise::auditing
