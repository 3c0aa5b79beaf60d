// Work in child processes. The parent never opens a device, so a driver's crash can't end the run.
#pragma once

#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <functional>
#include <memory>
#include <string>
#include <system_error>
#include <type_traits>

namespace lanewise::bench {

/// Runs `work` in a child process, and waits. Gives why it failed, or nothing if it didn't.
/// The child skips exit handlers, in which Halide's Vulkan runtime can crash.
std::string run_in_child(const std::function<void()> &work);

/// Text that can stand in shared memory.
class ShortText {
public:
    void set(const std::string &text) { chars_[text.copy(chars_.data(), chars_.size() - 1)] = 0; }
    std::string get() const { return chars_.data(); }

private:
    std::array<char, 512> chars_{};
};

/// A value that child processes can write for their parent.
template <typename T>
std::shared_ptr<T> make_shared_with_children() {
    static_assert(std::is_trivially_copyable_v<T>);
    void *memory =
        mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "mmap");
    }
    return {new (memory) T(), [](T *value) { munmap(value, sizeof(T)); }};
}

/// Throws the last message given to halide_error, unless `code` is zero.
void succeed(int code);

}  // namespace lanewise::bench
