#pragma once

#include <gtest/gtest.h>

#include <unistd.h>

#include <filesystem>

namespace lanewise::test {

/// A folder that lasts as long as the object. A process has one at a time.
struct Scratch {
    const std::filesystem::path path =
        std::filesystem::path(testing::TempDir()) / ("lanewise_" + std::to_string(getpid()));

    Scratch() { create_directories(path); }
    ~Scratch() { remove_all(path); }
};

}  // namespace lanewise::test
