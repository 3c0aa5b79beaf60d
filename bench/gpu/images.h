// A workload's data, on the host and on a device.
#pragma once

#include "gpu/rows.h"

#include <HalideBuffer.h>

namespace lanewise::bench {

using Image = Halide::Runtime::Buffer<>;

/// Random input, and the CPU's output for it. Floats are small integers, so that the order of a sum
/// doesn't matter and outputs can be compared bit for bit.
struct Reference {
    Reference(const Workload &workload, Size size);

    Image input;
    Image expected;
};

/// How an image lies in its allocation, in elements.
struct Layout {
    int row_padding = 0;
    int first_column = 0;

    static Layout of(Setting setting);
    bool operator==(const Layout &other) const;
};

/// The input and output of the rows that share a workload, a back end and a layout.
class DeviceImages {
public:
    DeviceImages(const Reference &reference, const Row &row);

    /// Whether `row` can use these images.
    bool suit(const Row &row) const;

    const halide_device_interface_t *interface() const { return interface_; }
    Image &input() { return input_; }
    Image &output() { return output_; }

    /// Fills the output's allocation with a pattern, on the host and on the device.
    void poison_output();

    /// Throws unless the output is the reference's, and its padding is still poison.
    void check_output();

private:
    Image view_of(Image &storage) const;
    void compare_on_host();
    void compare_on_device();

    Row row_;
    Layout layout_;
    const halide_device_interface_t *interface_;
    Image expected_, input_storage_, output_storage_, input_, output_;
};

}  // namespace lanewise::bench
