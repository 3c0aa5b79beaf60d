#pragma once

#include "memory/variants.h"
#include "offload/bind_arguments.h"

#include <functional>

namespace lanewise {

/// What the lets around a point of the host's code say about its integers.
class HostFacts {
public:
    /// `constraints` hold for the sizes and strides that the caller gives.
    explicit HostFacts(std::map<std::string, ModulusRemainder> constraints = {})
        : constraints_(std::move(constraints)) {}

    /// Has `lets` in scope while it lasts.
    class Within {
    public:
        Within(HostFacts &facts, Bindings lets);
        Within(const Within &) = delete;
        Within &operator=(const Within &) = delete;
        ~Within();

    private:
        HostFacts &facts_;
        Bindings lets_;
    };

    /// `value` is undefined for a loop variable.
    void push(const std::string &name, const Expr &value);
    void pop(const std::string &name);

    /// Marks as aligned the buffers that the pipeline allocates itself.
    void note_allocated_buffers(KernelArguments &arguments) const;

    /// One entry for each word that a shader may read.
    std::vector<ArgumentFacts> of_words(const KernelArguments &arguments) const;

    /// The value of each let. That of a loop variable is undefined.
    const Scope<Expr> &lets() const { return lets_; }

    const Scope<ModulusRemainder> &likely_alignments() const { return likely_; }

private:
    ArgumentFacts of(const Expr &value) const;

    std::map<std::string, ModulusRemainder> constraints_;
    Scope<Expr> lets_;
    Scope<ModulusRemainder> proven_;
    Scope<ModulusRemainder> likely_;
};

/// Like rewrite_kernels, and gives `rewrite` the facts that hold around each kernel.
Stmt rewrite_kernels_with_facts(const Stmt &s, const std::function<bool(const For *)> &is_kernel,
                                const std::function<Stmt(const For *, HostFacts &)> &rewrite);

}  // namespace lanewise
