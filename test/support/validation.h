// In a program that links this, every Vulkan instance has the Khronos validation layer, with its
// synchronization checks, and any message from the layer fails the test that caused it.
#pragma once

#include <string>

namespace lanewise::test {

/// Whether the layer has been loaded. The Vulkan loader goes on quietly without a missing one.
bool validation_layer_ran();

/// What the layer has reported since the last call. These messages then fail no test.
std::string take_validation_messages();

}  // namespace lanewise::test
