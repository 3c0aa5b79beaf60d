#include "support/autoschedulers.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>

namespace lanewise::test {

void autoschedule_for_gpu(const Func &output, const std::string &name, const Target &target) {
    const std::map<std::string, std::map<std::string, std::string>> settings{
        {"Mullapudi2016", {{"experimental_gpu_schedule", "1"}}},
        {"Li2018", {}},
        {"Anderson2021", {{"parallelism", "8"}, {"beam_size", "1"}}}};
    // The plugins lie beside libHalide.
    Dl_info halide{};
    dladdr(reinterpret_cast<void *>(&load_plugin), &halide);
    std::string plugin = "libautoschedule_" + name + ".so";
    std::transform(plugin.begin(), plugin.end(), plugin.begin(), tolower);
    load_plugin(std::filesystem::path(halide.dli_fname).replace_filename(plugin));
    // Anderson2021 knows only CUDA. Its schedule is for whichever GPU the pipeline's Target has.
    const Target gpu = name == "Anderson2021" ? target.with_feature(Target::CUDA) : target;
    Pipeline(output).apply_autoscheduler(gpu, {name, settings.at(name)});
}

}  // namespace lanewise::test
