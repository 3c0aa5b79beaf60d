// What a kernel that was compiled for the CPU asks of the program that runs it.
#pragma once

namespace stand_in {

constexpr unsigned simd_width = 32;

/// Memory that a pointer may reach.
struct Region {
    char *begin;
    char *end;
};

struct Host {
    /// It does not return.
    void (*fail)(const char *why);
    void (*wait_at_barrier)(int line);

    /// Meets the threads of the SIMD group that reach this `line` together. Gives their mask, and
    /// their values in `all`.
    unsigned (*exchange)(int line, unsigned value, unsigned *all);

    /// The threadgroup's array that this `line` declares.
    Region (*threadgroup_array)(int line, unsigned bytes);

    // By the index in their attribute.
    Region (*buffer)(int index);
    Region (*threadgroup)(int index);
};

/// By the names of their attributes.
struct Inputs {
    unsigned threadgroup_position_in_grid[3];
    unsigned thread_position_in_threadgroup[3];
    unsigned thread_execution_width;
    unsigned thread_index_in_simdgroup;
    unsigned simdgroup_index_in_threadgroup;
};

using Entry = void (*)(const Host &, const Inputs &);

}  // namespace stand_in
