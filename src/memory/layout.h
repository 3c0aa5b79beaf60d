#pragma once

#include "device/profile.h"
#include "memory/low_bits.h"

#include <map>

namespace lanewise {

/// The accesses that an array allows. Sizes count the array's elements.
struct Layout {
    Type element;
    Type word;  ///< The scalar type that accesses are made of: one or more elements.
    int elements_per_word;
    int narrowest;  ///< The size of the smallest access made of words.
    int widest;
    bool has_element_access;      ///< Whether an element smaller than a word can be accessed alone.
    bool has_byte_pairs = false;  ///< Whether two bytes can be accessed as one uint16.
    bool is_padded = true;        ///< Whether a load may go past the last word that it needs.

    int words_in(int elements) const { return elements / elements_per_word; }
};

Layout device_layout(Type element, const DeviceProfile &device);

/// One element at a time, so that drivers can keep the array in registers. Narrow integers get 32
/// bits each.
Layout private_layout(Type element);

/// Shared memory can't be viewed at several types, so each array gets one size of access: the
/// widest that all of its loads and stores can use.
std::map<const Allocate *, Layout> shared_layouts(const Stmt &kernel, const DeviceProfile &device,
                                                  const std::vector<LowBits> &argument_words);

}  // namespace lanewise
