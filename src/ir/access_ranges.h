#pragma once

#include "ir/halide.h"

#include <unordered_map>

namespace lanewise {

/// The bytes that each load and store of a kernel may touch, in any thread and at any time.
class AccessRanges {
public:
    struct Access {
        std::string buffer;
        ConstantInterval bytes;

        bool overlaps(const Access &other) const {
            return buffer == other.buffer && !(bytes < other.bytes) && !(other.bytes < bytes);
        }
    };

    /// Needs: no let that hides another.
    explicit AccessRanges(const Stmt &kernel);

    /// `node` is a Load or Store of the kernel.
    const Access &of(const IRNode *node) const { return accesses_.at(node); }

private:
    Stmt kernel_;
    std::unordered_map<const IRNode *, Access> accesses_;
};

}  // namespace lanewise
