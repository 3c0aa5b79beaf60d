#pragma once

#include "ir/kernel_memory.h"
#include "metal/print_metal.h"

namespace lanewise::metal {

/// A function's parameters, and the declarations at its start through which it reaches memory.
/// Each is added when it is first asked for.
class Signature {
public:
    Signature(const Stmt &kernel, const MetalInterface &interface);

    /// The parameter that has this attribute, such as "thread_position_in_threadgroup".
    std::string input(Type type, const std::string &attribute);

    /// An argument word, as an int.
    static std::string word(int64_t index);

    /// Declares a shared array. It hides any earlier one of its name.
    void declare_shared(const Allocate *array);

    /// A pointer to the elements of a buffer or a shared array, seen as a `type` or its atomic.
    std::string view(const std::string &name, Type type, bool is_atomic);

    /// Completes `function`, around its `body`.
    void finish(const std::string &body, MetalFunction &function) const;

private:
    struct Region {
        std::string space;
        std::string pointer;
        bool is_written = true;
        bool is_read = true;
        std::map<std::string, std::string> views;  // by the name of their type
        std::set<std::string> scalar_types;        // of those that are neither bytes nor atomic
    };

    std::vector<std::string> parameters_;
    std::string shared_declarations_;
    std::vector<const Allocate *> sized_at_launch_;
    std::vector<Region> regions_;
    std::map<std::string, size_t> region_of_;
    uint32_t argument_words_;
};

}  // namespace lanewise::metal
