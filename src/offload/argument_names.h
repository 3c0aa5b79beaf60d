#pragma once

#include "memory/variants.h"
#include "offload/bind_arguments.h"

namespace lanewise {

/// Says what the words of a launch hold, in terms of the pipeline's own arguments.
class ArgumentNames {
public:
    /// `lets` has the host's lets around the kernel. Both arguments have to outlive this.
    ArgumentNames(const KernelArguments &arguments, const Scope<Expr> &lets)
        : arguments_(arguments), lets_(lets) {}

    /// Such as "input.stride.1", or "the offset of input".
    const std::string &operator()(int word);

    /// Such as "input.stride.1 is a multiple of 4".
    std::vector<std::string> describe(const Assumptions &assumptions);

private:
    std::string name_of(uint32_t word) const;

    const KernelArguments &arguments_;
    const Scope<Expr> &lets_;
    std::map<int, std::string> names_;
};

}  // namespace lanewise
