// A vector or a struct may hold both a loop's bound and an invocation's own data, so the slice that
// steers barriers is taken by component.
#pragma once

#include "repair/editor.h"

#include <functional>

namespace lanewise::repairing {

/// A set of the components, members or elements of a composite, one level deep.
using Components = uint64_t;
inline constexpr Components all_components = ~Components{0};

/// An index past the last bit stands for all.
inline Components component(uint32_t index) {
    return index < 64 ? Components{1} << index : all_components;
}

/// Some components of each of some values or variables.
using Parts = std::map<Id, Components>;

/// Returns whether `parts` has grown.
bool add_parts(Parts &parts, Id id, Components components);
bool add_parts(Parts &parts, const Parts &more);
Components components_in(const Parts &parts, Id id);

/// The parts of its operands that `statement` needs for those components of its result. `size_of`
/// gives the number of components of a value that is a vector, and zero for any other.
Parts operands_for(const Statement &statement, Components result,
                   const std::function<uint32_t(Id)> &size_of);

}  // namespace lanewise::repairing
