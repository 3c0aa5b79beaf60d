#include "printers/drivers.h"

#include "printers/paths.h"
#include "support/scratch.h"

#include <fmt/format.h>

#include <dlfcn.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <fstream>
#include <map>
#include <optional>
#include <regex>
#include <thread>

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

void *load_metal(const std::string &source) {
    static std::map<std::string, void *> libraries;
    void *&library = libraries[source];
    if (library) {
        return library;
    }
    const Scratch scratch;
    const std::string stem = scratch.path / fmt::format("metal{}", libraries.size());
    std::ofstream file(stem + ".cpp");
    // The header's macro for the address space would erase the attribute's name too.
    file << std::regex_replace(source, std::regex(R"(\[\[ threadgroup\(0\) \]\])"), "");
    const std::regex kernel(R"(kernel void (\w+))");
    for (std::sregex_iterator at(source.begin(), source.end(), kernel), end; at != end; ++at) {
        file << fmt::format("extern \"C\" void run{0}(uint *group, uint *id, void **pointers) {{ "
                            "invoke({0}, group, id, pointers); }}\n",
                            (*at)[1].str());
    }
    file.close();
    run_compiler(
        {"clang++", "-std=c++20", "-nostdinc", "-nostdlib", "-shared", "-fPIC", "-fsigned-char",
         "-Werror", "-Wno-unknown-attributes", "-Wno-user-defined-literals",
         "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,alignment,bounds",
         "-fsanitize-trap=all", "-I", tools / "metal", stem + ".cpp", "-o", stem + ".so"});
    library = dlopen((stem + ".so").c_str(), RTLD_NOW);
    if (!library) {
        throw std::runtime_error(dlerror());
    }
    return library;
}

/// Where the threads of a threadgroup meet: at each barrier, and at the kernel's end.
class Threadgroup {
public:
    explicit Threadgroup(uint32_t size) : size_(size) {}

    void arrive(bool at_end) {
        std::unique_lock<std::mutex> lock(mutex_);
        (at_end ? ended_ : waiting_)++;
        if (ended_ + waiting_ == size_) {
            diverged_ = diverged_ || (ended_ != 0 && waiting_ != 0);
            (waiting_ != 0 ? barriers_ : ends_)++;
            (waiting_ != 0 ? waiting_ : ended_) = 0;
            moved_.notify_all();
        }
        wait(lock, at_end);
    }

    bool diverged() const { return diverged_; }

private:
    void wait(std::unique_lock<std::mutex> &lock, bool at_end) {
        const int &rounds = at_end ? ends_ : barriers_;
        const int round = rounds;
        if ((at_end ? ended_ : waiting_) != 0) {
            moved_.wait(lock, [&] { return rounds != round; });
        }
    }

    std::mutex mutex_;
    std::condition_variable moved_;
    uint32_t size_, waiting_ = 0, ended_ = 0;
    int barriers_ = 0, ends_ = 0;
    bool diverged_ = false;
};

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

void run_metal(const Launch &launch) {
    void *library = load_metal(launch.source);
    using Entry = void (*)(const uint32_t *, const uint32_t *, void *const *);
    const auto entry = reinterpret_cast<Entry>(dlsym(library, ("run" + launch.entry).c_str()));

    std::vector<uint32_t> scalars = launch.scalars;
    std::string shared(std::max<size_t>(launch.shared_bytes, 32), '\xcd');
    std::vector<void *> pointers;
    if (!scalars.empty()) {
        pointers.push_back(scalars.data());
    }
    for (std::string *buffer : launch.buffers) {
        pointers.push_back(buffer->data());
    }
    pointers.push_back(shared.data());

    using Position = std::array<uint32_t, 3>;
    const auto count = [](const Position &size) { return size[0] * size[1] * size[2]; };
    const auto position = [](uint32_t i, const Position &size) {
        return Position{i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
    };
    static std::optional<Threadgroup> group;
    group.emplace(count(launch.threads));
    reinterpret_cast<void (*)(void (*)())>(dlsym(library, "set_barrier"))(
        [] { group->arrive(false); });
    std::vector<std::thread> threads;
    for (uint32_t id = 0; id < count(launch.threads); id++) {
        threads.emplace_back([&, id] {
            for (uint32_t block = 0; block < count(launch.blocks); block++) {
                entry(position(block, launch.blocks).data(), position(id, launch.threads).data(),
                      pointers.data());
                group->arrive(true);
            }
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
    if (group->diverged()) {
        throw std::runtime_error("a thread ended while others waited at a barrier");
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
    for (const std::string *buffer : launch.buffers) {
        server.put(*buffer);
    }
    if (const std::string error = server.get(); !error.empty()) {
        throw std::runtime_error(error);
    }
    for (std::string *buffer : launch.buffers) {
        *buffer = server.get();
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
