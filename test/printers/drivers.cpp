#include "printers/drivers.h"

#include "printers/paths.h"
#include "support/scratch.h"

#include <fmt/format.h>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <regex>

namespace lanewise::test {
namespace {

const std::filesystem::path tools = printer_tests_folder;

/// Starts a program whose input and output are the socket that is returned.
int spawn(const std::vector<std::string> &command, bool captures_errors, pid_t &child) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream <= (captures_errors ? STDERR_FILENO : STDOUT_FILENO); stream++) {
        posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    }
    std::vector<char *> argv;
    argv.reserve(command.size() + 1);
    for (const std::string &word : command) {
        argv.push_back(const_cast<char *>(word.c_str()));
    }
    argv.push_back(nullptr);
    const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
        throw std::runtime_error(command[0] + " is not installed.");
    }
    return ends[0];
}

/// The Python program that holds wgpu's device. Messages are byte strings, each after its length.
class WgpuServer {
public:
    WgpuServer()
        : channel_(
              spawn({"env", "-u", "VK_INSTANCE_LAYERS", python_interpreter, tools / "run_wgsl.py"},
                    false, child_)) {}

    ~WgpuServer() {
        close(channel_);
        waitpid(child_, nullptr, 0);
    }

    void put(const void *bytes, uint32_t size) const {
        send(channel_, &size, sizeof size, MSG_NOSIGNAL);
        send(channel_, bytes, size, MSG_NOSIGNAL);
    }

    template <typename Container>
    void put(const Container &values) const {
        put(values.data(), values.size() * sizeof values[0]);
    }

    std::string get() const {
        uint32_t size = 0;
        if (recv(channel_, &size, sizeof size, MSG_WAITALL) != sizeof size) {
            throw std::runtime_error("run_wgsl.py has stopped.");
        }
        std::string bytes(size, '\0');
        if (size != 0) {
            recv(channel_, bytes.data(), size, MSG_WAITALL);
        }
        return bytes;
    }

private:
    pid_t child_ = 0;
    int channel_;
};

}  // namespace

void run_compiler(const std::vector<std::string> &command) {
    pid_t child = 0;
    const int channel = spawn(command, true, child);
    std::string output;
    char block[4096];
    for (ssize_t count = 0; (count = read(channel, block, sizeof block)) > 0;) {
        output.append(block, count);
    }
    close(channel);
    int status = 0;
    waitpid(child, &status, 0);
    if (status != 0) {
        throw std::runtime_error(output);
    }
}

void run_wgsl(const Launch &launch) {
    static const WgpuServer server;
    server.put(launch.source);
    server.put(launch.entry);
    server.put(launch.blocks);
    server.put(launch.threads);
    server.put(std::array{launch.shared_bytes, static_cast<uint32_t>(launch.buffers.size())});
    server.put(launch.scalars);
    for (const DeviceHandle &buffer : launch.buffers) {
        server.put(buffer.memory->substr(buffer.offset));
    }
    if (const std::string error = server.get(); !error.empty()) {
        throw std::runtime_error(error);
    }
    for (const DeviceHandle &buffer : launch.buffers) {
        buffer.memory->replace(buffer.offset, std::string::npos, server.get());
    }
}

void compile_hlsl(const Launch &launch) {
    const Scratch scratch;
    const std::string file = scratch.path / "kernel.hlsl";
    // glslang lacks this literal of Halide's preamble, which Lanewise's kernels don't use.
    std::ofstream(file) << std::regex_replace(launch.source, std::regex(R"(1\.#IND)"), "0");
    run_compiler(
        {"glslangValidator", "-D", "-V", "-S", "comp", "-e", launch.entry, "--auto-map-bindings",
         "--spirv-val", fmt::format("-D__GROUPSHARED_SIZE_IN_BYTES={}", launch.shared_bytes),
         fmt::format("-D__NUM_TREADS_X={}", launch.threads[0]),
         fmt::format("-D__NUM_TREADS_Y={}", launch.threads[1]),
         fmt::format("-D__NUM_TREADS_Z={}", launch.threads[2]), "-o", file + ".spv", file});
}

}  // namespace lanewise::test
