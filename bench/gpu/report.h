#pragma once

#include "gpu/machine.h"
#include "gpu/measure.h"

#include <ostream>

namespace lanewise::bench {

/// A line for each workload, setting and back end, with a column for each width; then the failures.
void print_table(const std::vector<Result> &results);

void write_json(std::ostream &stream, const Machine &machine, Size size,
                const std::vector<Result> &results);

}  // namespace lanewise::bench
