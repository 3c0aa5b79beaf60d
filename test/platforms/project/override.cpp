// An override of Halide's hook that has no device to give.
extern "C" int halide_vulkan_acquire_context() {
    return -1;
}
