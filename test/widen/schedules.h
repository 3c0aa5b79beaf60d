// Pipelines with the schedules that people write, and with sizes known only at run time.
#pragma once

#include "support/pipelines.h"

namespace lanewise::test {

struct PlainSchedule {
    std::string name;
    Type input_type;
    /// The width that its last kernel gets, on Vulkan and with the default options.
    int width;
    /// The input has two dimensions, and its size is three times the output's.
    std::function<Func(const ImageParam &in, bool on_gpu)> build;
};

std::vector<PlainSchedule> plain_schedules();

inline std::ostream &operator<<(std::ostream &stream, const PlainSchedule &schedule) {
    return stream << schedule.name;
}

}  // namespace lanewise::test
