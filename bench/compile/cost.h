#pragma once

#include <cstddef>

namespace lanewise::bench {

struct Cost {
    /// CPU time, which other programs on the machine disturb less than the clock's.
    double milliseconds = 0;

    /// The most that `new` held at once, beyond what it held at the start.
    double megabytes = 0;
};

/// Measures from its construction. Making another resets the count of memory.
class Meter {
public:
    Meter();
    Cost read() const;

private:
    double start_milliseconds_;
    ptrdiff_t start_bytes_;
};

}  // namespace lanewise::bench
