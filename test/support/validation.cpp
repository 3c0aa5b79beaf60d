#include "support/validation.h"

#include <gtest/gtest.h>

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace lanewise::test {
namespace {

namespace fs = std::filesystem;

const fs::path &folder() {
    static const fs::path path =
        fs::path(testing::TempDir()) / ("lanewise_validation_" + std::to_string(getpid()));
    return path;
}

fs::path log_file() {
    return folder() / "messages.txt";
}

class ValidationListener : public testing::EmptyTestEventListener {
    void OnTestProgramStart(const testing::UnitTest & /*program*/) override {
        fs::remove_all(folder());
        fs::create_directories(folder());
        const fs::path settings = folder() / "vk_layer_settings.txt";
        std::ofstream(settings) << "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
                                << "khronos_validation.report_flags = error,warn\n"
                                << "khronos_validation.log_filename = " << log_file().string()
                                << "\nkhronos_validation.enables = "
                                << "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n";
        setenv("VK_LAYER_SETTINGS_PATH", settings.c_str(), 1);
        setenv("VK_INSTANCE_LAYERS",
               std::getenv("TEST_LAYER_EXACT_FLOAT16") != nullptr ||
                       std::getenv("TEST_LAYER_BINDING_BYTES") != nullptr
                   ? "VK_LAYER_KHRONOS_validation:VK_LAYER_LANEWISE_test"
                   : "VK_LAYER_KHRONOS_validation",
               1);
        setenv("LANEWISE_AUDIT", "1", 1);
    }

    void OnTestEnd(const testing::TestInfo & /*test*/) override {
        const std::string news = take_validation_messages();
        if (!news.empty()) {
            ADD_FAILURE() << "The validation layer reported:\n" << news;
        }
    }

    void OnTestProgramEnd(const testing::UnitTest & /*program*/) override {
        fs::remove_all(folder());
    }
};

[[maybe_unused]] const bool registered = [] {
    testing::UnitTest::GetInstance()->listeners().Append(new ValidationListener);
    return true;
}();

}  // namespace

std::string take_validation_messages() {
    static std::string seen;
    std::ostringstream text;
    text << std::ifstream(log_file()).rdbuf();
    const std::string log = text.str();
    // Each new instance starts the log again.
    std::string news = log.substr(log.rfind(seen, 0) == 0 ? seen.size() : 0);
    seen = log;
    return news;
}

bool validation_layer_ran() {
    return fs::exists(log_file());
}

}  // namespace lanewise::test
