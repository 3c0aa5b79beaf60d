// Writes the object files that mixed_test.cpp links into the current folder.
#include <lanewise/lanewise.h>

int main() {
    using namespace Halide;
    const Target target =
        get_host_target().with_feature(Target::Vulkan).with_feature(Target::NoRuntime);
    // The two differ in nothing but their code, which is all that may tell their tables apart.
    for (const auto &[name, factor] : {std::pair{"times_two", 2}, {"times_three", 3}}) {
        ImageParam input(Int(32), 1, "input");
        Var x("x"), thread("thread");
        Func copied("copied"), scaled("scaled");
        copied(x) = input(x);
        scaled(x) = copied(x) * factor;
        copied.compute_root().gpu_tile(x, thread, 8);
        scaled.gpu_tile(x, thread, 8);
        lanewise::enable(scaled, target);
        scaled.compile_to_object(std::string(name) + ".o", {input}, name, target);
    }
}
