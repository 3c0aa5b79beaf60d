#include "gpu/process.h"

#include <HalideRuntime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <stdexcept>

namespace lanewise::bench {
namespace {

std::string last_halide_error;

}  // namespace

std::string run_in_child(const std::function<void()> &work) {
    const auto error = make_shared_with_children<ShortText>();
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        halide_set_error_handler([](void *, const char *text) { last_halide_error = text; });
        try {
            work();
        } catch (const std::exception &exception) {
            error->set(exception.what());
        }
        std::fflush(nullptr);
        _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        throw std::system_error(errno, std::generic_category(), "can't run a child process");
    }
    if (status == 0 || !error->get().empty()) {
        return error->get();
    }
    if (!WIFSIGNALED(status)) {
        return "exited with status " + std::to_string(WEXITSTATUS(status));
    }
    return WTERMSIG(status) == SIGALRM ? "took too long" : strsignal(WTERMSIG(status));
}

void succeed(int code) {
    if (code != 0) {
        const std::string text =
            last_halide_error.substr(0, last_halide_error.find_last_not_of(" \n") + 1);
        throw std::runtime_error(text + " (Halide error " + std::to_string(code) + ")");
    }
}

}  // namespace lanewise::bench
