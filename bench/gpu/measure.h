#pragma once

#include "gpu/timing.h"

namespace lanewise::bench {

struct Result {
    Row row;
    std::optional<Timing> call;
    std::optional<Timing> device;

    /// Why the row failed, or nothing.
    std::string error;

    /// The input's and the output's bytes over the time of a call.
    double gigabytes_per_second() const;
};

/// Measures `rows`, one back end after another, and prints a line for each. A row that fails,
/// crashes or hangs doesn't stop the others.
std::vector<Result> measure(const std::vector<Row> &rows);

}  // namespace lanewise::bench
