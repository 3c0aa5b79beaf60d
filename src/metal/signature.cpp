#include "metal/signature.h"

#include "ir/errors.h"
#include "metal/literals.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace lanewise::metal {
namespace {

void add_once(std::vector<std::string> &list, const std::string &item) {
    if (std::count(list.begin(), list.end(), item) == 0) {
        list.push_back(item);
    }
}

}  // namespace

Signature::Signature(const Stmt &kernel, const MetalInterface &interface)
    : parameters_{"constant int *words [[buffer(0)]]"}, argument_words_(interface.argument_words) {
    const KernelMemory memory = find_kernel_memory(kernel);
    for (size_t i = 0; i < interface.buffers.size(); i++) {
        if (const DeviceBuffer *buffer = memory.find_buffer(interface.buffers[i])) {
            const std::string pointer = fmt::format("buffer{}", i + 1);
            parameters_.push_back(fmt::format("{}device uchar *{} [[buffer({})]]",
                                              buffer->written ? "" : "const ", pointer, i + 1));
            region_of_[buffer->name] = regions_.size();
            regions_.push_back({"device", pointer, buffer->written, buffer->read, {}, {}});
        }
    }
}

std::string Signature::input(Type type, const std::string &attribute) {
    std::string name = "in_" + attribute;
    add_once(parameters_, fmt::format("{} {} [[{}]]", type_name(type), name, attribute));
    return name;
}

std::string Signature::word(int64_t index) {
    return fmt::format("words[{}]", index);
}

void Signature::declare_shared(const Allocate *array) {
    const std::string type = type_name(array->type);
    const std::string pointer = fmt::format("shared{}", regions_.size());
    if (const std::optional<int64_t> length = as_const_int(array->extents[0])) {
        shared_declarations_ +=
            fmt::format("  threadgroup {} {}[{}];\n", type, pointer, std::max<int64_t>(*length, 1));
    } else {
        add_once(parameters_, "threadgroup uint4 *shared_blocks [[threadgroup(0)]]");
        shared_declarations_ += fmt::format(
            "  threadgroup {0} *{1} = (threadgroup {0} *)(shared_blocks + {2});\n", type, pointer,
            word(argument_words_ + static_cast<int64_t>(sized_at_launch_.size())));
        sized_at_launch_.push_back(array);
    }
    region_of_[array->name] = regions_.size();
    regions_.push_back({"threadgroup", pointer, true, true, {{type, pointer}}, {}});
}

std::string Signature::view(const std::string &name, Type type, bool is_atomic) {
    const auto found = region_of_.find(name);
    if (found == region_of_.end()) {
        internal_error("the buffer {} has no binding", name);
    }
    Region &region = regions_[found->second];
    const std::string element = (is_atomic ? "atomic_" : "") + type_name(type);
    if (type.bits() > 8 && !is_atomic) {
        region.scalar_types.insert(type_name(type.element_of()));
    }
    return region.views.try_emplace(element, region.pointer + "_" + element).first->second;
}

void Signature::finish(const std::string &body, MetalFunction &function) const {
    std::string views;
    for (const Region &region : regions_) {
        // A C++ compiler may take accesses of two types for independent, and swap them.
        const bool is_punned = region.is_read && region.scalar_types.size() > 1;
        for (const auto &[element, view] : region.views) {
            const bool is_volatile =
                is_punned && !starts_with(element, "atomic_") && std::isdigit(element.back()) == 0;
            const char *qualifier = !region.is_written ? "const " : is_volatile ? "volatile " : "";
            if (view != region.pointer) {
                views += fmt::format("  {0}{1} {2} *{3} = ({0}{1} {2} *){4};\n", qualifier,
                                     region.space, element, view, region.pointer);
            }
        }
    }
    function.text = fmt::format("(\n    {}) {{\n{}{}{}}}\n", fmt::join(parameters_, ",\n    "),
                                shared_declarations_, views, body);
    function.sized_at_launch = sized_at_launch_;
}

}  // namespace lanewise::metal
