// The world around the runtime: failing calls, device choice, fork and exit.
#include <lanewise/runtime.h>
#include <lanewise/vulkan.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <set>
#include <thread>

#include "kernels.h"
#include "runtime/adapter.h"
#include "spy.h"

namespace {

std::vector<std::string> *refused_libraries = nullptr;

}  // namespace

// The linker sends the runtime's calls to dlopen here.
extern "C" void *__real_dlopen(const char *name, int flags);
extern "C" void *__wrap_dlopen(const char *name, int flags) {
    if (refused_libraries == nullptr) {
        return __real_dlopen(name, flags);
    }
    refused_libraries->emplace_back(name);
    return nullptr;
}

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using Faults = RuntimeTest;
using Devices = RuntimeTest;
using Process = RuntimeTest;

/// Makes every kind of Vulkan call. Whatever it gets back without an error must be right.
int use_everything() {
    Ints input = counting(20);
    Ints output(20);
    Ints result(20);
    for (int i = 0; i < 17; i++) {  // enough to reuse a batch
        int error = Call{i, i < 2 ? KernelIndex::Checked : KernelIndex::Add}(input, output);
        error = error != 0 ? error : lanewise_flush(nullptr);
        if (error != 0) {
            return error;
        }
        input.set_host_dirty(i < 3);
    }
    int error = Call{}(output, result);
    error = error != 0 ? error : result.copy_to_host();
    if (error == 0) {
        EXPECT_EQ(values(result), counting_values(20, 17));
    }
    result.set_device_dirty(false);
    return error;
}

TEST_F(Faults, EachFailingCallIsReportedAndTheNextCallWorks) {
    set("LANEWISE_DIRECT_COPIES", "0");
    set("LANEWISE_PUSH_DESCRIPTORS", "0");
    set("LANEWISE_PROFILE", "1");
    set("LANEWISE_SUBMISSION_THREADS", "0");  // as on a discrete GPU
    spy().incoherent_memory = true;
    testing::internal::CaptureStderr();
    EXPECT_EQ(use_everything(), 0);
    release_device();
    std::set<std::string> calls;
    spy().fault = [&](const std::string &call) {
        calls.insert(call);
        return VK_SUCCESS;
    };
    EXPECT_EQ(use_everything(), 0);
    EXPECT_EQ(calls.size(), 32U);
    struct Fault {
        int occurrence;
        VkResult result;
        const char *name;
    };
    constexpr std::array<Fault, 3> faults{{{1, VK_ERROR_UNKNOWN, "VK_ERROR_UNKNOWN"},
                                           {2, VK_ERROR_DEVICE_LOST, "VK_ERROR_DEVICE_LOST"},
                                           {3, VK_ERROR_UNKNOWN, "VK_ERROR_UNKNOWN"}}};
    for (const std::string &victim : calls) {
        for (const Fault &fault : faults) {
            const int occurrence = fault.occurrence;
            SCOPED_TRACE(victim + ", call " + std::to_string(occurrence));
            spy().fault = nullptr;
            release_device();
            EXPECT_EQ(spy().devices, 0);
            int seen = 0;
            spy().fault = [&](const std::string &call) {
                return call == victim && ++seen == occurrence ? fault.result : VK_SUCCESS;
            };
            const int error = use_everything();
            spy().fault = nullptr;
            if (seen < occurrence) {
                EXPECT_EQ(error, 0);
                EXPECT_GT(occurrence, 1);
                continue;
            }
            EXPECT_NE(error, 0);
            EXPECT_THAT(take_errors(), HasSubstr(victim + " failed with " + fault.name));
            EXPECT_EQ(use_everything(), 0);
        }
    }
    release_device();
    testing::internal::GetCapturedStderr();
}

TEST_F(Faults, ADriverThatCannotCompileALargePrivateArrayGetsItsFuncNamed) {
    release_device();
    spy().fault = [](const std::string &call) {
        return call == "vkCreateComputePipelines" ? VK_ERROR_UNKNOWN : VK_SUCCESS;
    };
    Ints input = counting(8);
    Ints output(8);
    EXPECT_NE(Call{}(input, output), 0);
    spy().fault = nullptr;
    EXPECT_THAT(take_errors(),
                HasSubstr("Func \"wide_tile\", which takes 20000 bytes of private memory"));
}

TEST_F(Faults, TheInstanceIsTriedAgainUntilItWorksAndThenKept) {
    in_new_process(Validation::On, [] {
        spy().fault = [](const std::string &) { return VK_ERROR_UNKNOWN; };
        EXPECT_NE(use_everything(), 0);
        EXPECT_THAT(take_errors(), HasSubstr("vkCreateInstance failed with VK_ERROR_UNKNOWN"));
        spy().fault = nullptr;
        for (int i = 0; i < 3; i++) {
            EXPECT_EQ(use_everything(), 0);
            release_device();
            EXPECT_FALSE(runtime::list_devices().empty());
        }
        EXPECT_EQ(spy().calls["vkCreateInstance"], 2);
        EXPECT_EQ(spy().calls["vkCreateDevice"], 3);
    });
}

TEST_F(Faults, ALossThatTheWaitHidesIsFoundOut) {
    Ints input = counting(8);
    Ints output(8);
    ASSERT_EQ(Call{}(input, output), 0);
    spy().drop_commands = true;
    EXPECT_NE(output.copy_to_host(), 0);
    EXPECT_THAT(take_errors(), HasSubstr("VK_ERROR_DEVICE_LOST"));
    EXPECT_NE(output.copy_to_host(), 0);
    EXPECT_THAT(take_errors(), HasSubstr("memory was lost"));

    // Nor does a check pass for never having run.
    Ints unchecked = counting(8, -8);
    EXPECT_NE((Call{1, KernelIndex::Checked}(unchecked, unchecked)), 0);
    EXPECT_THAT(take_errors(), HasSubstr("VK_ERROR_DEVICE_LOST"));
    spy().drop_commands = false;
    EXPECT_EQ(use_everything(), 0);
}

TEST_F(Faults, ALossThatAnyCallReportsClosesTheDevice) {
    for (const std::string victim : {"vkAllocateMemory", "vkCreateComputePipelines"}) {
        Ints input = counting(8);
        ASSERT_EQ(Call{}(input, input), 0);
        ASSERT_EQ(input.device_sync(), 0);
        spy().fault = [&](const std::string &call) {
            return call == victim ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
        };
        Ints large = counting(1 << 16);
        EXPECT_NE((Call{1, KernelIndex::Add, 0, 32}(large, large)), 0);
        spy().fault = nullptr;
        take_errors();
        EXPECT_EQ(spy().devices, 0);
        EXPECT_NE(input.copy_to_host(), 0);
        EXPECT_THAT(take_errors(), HasSubstr("memory was lost when " + victim + " failed"));
    }
}

TEST_F(Faults, WhatWasOnALostDeviceIsNeverReturnedAsGood) {
    for (const std::string victim : {"vkQueueSubmit", "vkWaitForFences"}) {
        Ints input = counting(8);
        Ints output(8);
        ASSERT_EQ(Call{}(input, output), 0);
        spy().fault = [&](const std::string &call) {
            return call == victim ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
        };
        EXPECT_NE(output.device_sync(), 0);
        const std::string cause = victim + " failed with VK_ERROR_DEVICE_LOST";
        EXPECT_THAT(take_errors(), HasSubstr(cause));
        spy().fault = nullptr;
        EXPECT_EQ(spy().devices, 0);

        // A new device opens, and the old buffers stay lost until they are freed.
        EXPECT_EQ(use_everything(), 0);
        EXPECT_NE(output.copy_to_host(), 0);
        EXPECT_THAT(take_errors(), HasSubstr("memory was lost when " + cause));
        EXPECT_NE(output.device_sync(), 0);
        EXPECT_THAT(take_errors(), HasSubstr(cause));
        ASSERT_EQ(output.device_free(), 0);
        EXPECT_NE(Call{}(input, output), 0);
        EXPECT_THAT(take_errors(), AllOf(HasSubstr("buffer input"), HasSubstr(cause)));
        ASSERT_EQ(input.device_free(), 0);
        input.set_host_dirty();
        ASSERT_EQ(Call{}(input, output), 0);
        EXPECT_EQ(values(output), counting_values(8, 1));
    }
}

TEST_F(Devices, TheBestMatchIsChosen) {
    using runtime::DeviceKind;
    const std::vector<runtime::DeviceInfo> devices{
        {"llvmpipe (LLVM 15.0.2)", DeviceKind::Software, 3, 0},
        {"AMD Radeon Graphics", DeviceKind::Integrated, 3, 0},
        {"AMD Radeon RX 7600", DeviceKind::Discrete, 3, 0},
        {"NVIDIA GeForce RTX 4090", DeviceKind::Discrete, 3, 0}};
    EXPECT_EQ(choose_device(devices, ""), 2U);
    EXPECT_EQ(choose_device(devices, "0"), 0U);
    EXPECT_EQ(choose_device(devices, "1"), 1U);
    EXPECT_EQ(choose_device(devices, "LLVMPIPE"), 0U);
    EXPECT_EQ(choose_device(devices, "radeon"), 2U);
    EXPECT_EQ(choose_device(devices, "4090"), 3U);
    EXPECT_THROW(choose_device(devices, "4"), runtime::Error);
}

TEST_F(Devices, TheEnvironmentPicksOneAndNoMatchListsTheChoices) {
    const std::string first = runtime::list_devices().at(0).name;
    std::array<char, 256> name{};
    set("LANEWISE_DEVICE", "0");
    ASSERT_EQ(lanewise_device_name(nullptr, name.data(), name.size()), 0);
    EXPECT_EQ(name.data(), first);
    ASSERT_EQ(lanewise_device_name(nullptr, name.data(), 4), 0);
    EXPECT_EQ(name.data(), first.substr(0, 3));

    set("LANEWISE_DEVICE", "abacus");
    EXPECT_NE(use_everything(), 0);
    EXPECT_THAT(take_errors(),
                HasSubstr("\"abacus\", which matches no device. The choices are 0: " + first));
    EXPECT_NE(lanewise_device_name(nullptr, name.data(), name.size()), 0);
    EXPECT_THAT(take_errors(), HasSubstr("matches no device"));
}

TEST_F(Devices, NoLoaderSaysWhatToInstall) {
    in_new_process(Validation::Off, [] {
        std::vector<std::string> tried;
        refused_libraries = &tried;
        ASSERT_EQ(lanewise_vulkan_set_loader(nullptr), 0);
        EXPECT_NE(use_everything(), 0);
        EXPECT_THAT(take_errors(), HasSubstr("Vulkan loader, libvulkan.so.1. Install it"));
        EXPECT_EQ(tried.at(0), "libvulkan.so.1");
        refused_libraries = nullptr;
        EXPECT_EQ(use_everything(), 0);
    });
}

TEST_F(Devices, NoDriverSaysWhatToInstall) {
    in_new_process(Validation::Off, [] {
        spy().fault = [](const std::string &) { return VK_ERROR_INCOMPATIBLE_DRIVER; };
        EXPECT_NE(use_everything(), 0);
        EXPECT_THAT(take_errors(), HasSubstr("Install your GPU's Vulkan driver"));
        spy().fault = nullptr;
        spy().edit_properties = [](auto &properties) {
            properties.apiVersion = VK_API_VERSION_1_0;
        };
        EXPECT_NE(use_everything(), 0);
        EXPECT_THAT(take_errors(), HasSubstr("no device with Vulkan 1.1"));
        spy().edit_properties = nullptr;
        EXPECT_EQ(use_everything(), 0);
    });
}

TEST_F(Devices, RobustAccessIsOnUnlessTurnedOff) {
    ASSERT_EQ(use_everything(), 0);
    EXPECT_TRUE(spy().robust_access);
    release_device();
    set("LANEWISE_ROBUST", "0");
    ASSERT_EQ(use_everything(), 0);
    EXPECT_FALSE(spy().robust_access);
}

TEST_F(Devices, ABadSettingIsAnError) {
    set("LANEWISE_ROBUST", "off");
    EXPECT_NE(use_everything(), 0);
    EXPECT_THAT(take_errors(), HasSubstr("LANEWISE_ROBUST is \"off\"; set it to 0 or 1"));
    set("LANEWISE_ROBUST", "");
    set("LANEWISE_CACHE_MB", "1G");
    EXPECT_NE(use_everything(), 0);
    EXPECT_THAT(take_errors(), HasSubstr("LANEWISE_CACHE_MB is \"1G\""));
}

/// The wait status of a child that runs `body` and ends with its result.
int status_of_child(const std::function<int()> &body) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        const int result = body();
        _exit(testing::Test::HasFailure() ? 1 : result);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

TEST_F(Process, AChildThatWasForkedBeforeFirstUseCanRun) {
    in_new_process(Validation::Off, [] {
        EXPECT_FALSE(runtime::list_devices().empty());
        EXPECT_NE(runtime::selected_device().name, "");
        EXPECT_EQ(spy().calls["vkCreateInstance"], 1);
        EXPECT_EQ(status_of_child(use_everything), 0);
    });
}

TEST_F(Process, AChildThatWasForkedAfterFirstUseGetsAnError) {
    Ints buffer = counting(8);
    ASSERT_EQ(Call{}(buffer, buffer), 0);
    EXPECT_EQ(status_of_child([&] {
                  EXPECT_NE(buffer.copy_to_host(), 0);
                  EXPECT_THAT(take_errors(), HasSubstr("Fork before the first pipeline runs"));
                  return buffer.device_free();
              }),
              0);
    EXPECT_EQ(values(buffer), counting_values(8, 1));
}

TEST_F(Process, ADriverMayForkInTheMiddleOfACall) {
    int helpers = 0;
    spy().fault = [&](const std::string &call) {
        if (call == "vkCreateDevice" && status_of_child([] { return 0; }) == 0) {
            helpers++;
        }
        return VK_SUCCESS;
    };
    EXPECT_EQ(use_everything(), 0);
    EXPECT_EQ(helpers, 1);
}

Ints destroyed_after_the_driver;

void leave_work_in_flight() {
    static Ints local_static = counting(1 << 20);
    destroyed_after_the_driver = counting(1 << 20);
    static Ints *const never_destroyed = new Ints(1 << 20);
    Call call{1, KernelIndex::Add, 0, 64};
    EXPECT_EQ(call(local_static, *never_destroyed), 0);
    EXPECT_EQ(call(destroyed_after_the_driver, *never_destroyed), 0);
}

TEST_F(Process, ExitIsCleanWithLiveBuffersAndWorkInFlight) {
    // The layer forgets its handles at exit, which LeakSanitizer would report as leaks.
    in_new_process(Validation::Off, leave_work_in_flight);
}

TEST_F(Process, ExitIsCleanWhenOnlyAThreadThatLivesOnUsedTheDevice) {
    in_new_process(Validation::Off, [] {
        static std::promise<void> launched;
        std::thread([] {
            leave_work_in_flight();
            launched.set_value();
            pause();
        }).detach();
        launched.get_future().wait();
    });
}

}  // namespace
}  // namespace lanewise::test
