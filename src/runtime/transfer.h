// Copies that involve device memory. Each writes the elements of `destination` and no other byte,
// and is ordered after all earlier work. The host's side is finished with when it returns.
#pragma once

#include "runtime/session.h"

namespace lanewise::runtime {

void upload(Session &session, const halide_buffer_t &source, const halide_buffer_t &destination);
void download(Session &session, const halide_buffer_t &source, const halide_buffer_t &destination);
void copy_on_device(Session &session, const halide_buffer_t &source,
                    const halide_buffer_t &destination);

/// Records one command that copies the regions in the context's Scratch.
void record_copy(Context &context, Allocation &source, Allocation &destination);

}  // namespace lanewise::runtime
