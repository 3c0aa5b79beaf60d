#pragma once

#include "lanewise/compiled_kernel.h"
#include "memory/addresses.h"
#include "memory/layout.h"

namespace lanewise {

/// Where the memory pass writes down how wide it made each access, and why no wider.
class AccessLog {
public:
    /// What the pass knew when it planned a load or a store.
    struct Site {
        MemoryAccess::Kind kind;
        const std::string &buffer;
        Type type;
        const Allocate *allocation;  ///< Null for a device buffer.
        const Layout &layout;
        Grouping grouping;
        const std::vector<Cluster> &clusters;
        const LowBitsGraph &graph;
    };

    /// `name_of_word` gives the user's name for an argument word.
    explicit AccessLog(std::function<std::string(int)> name_of_word)
        : name_of_word_(std::move(name_of_word)) {}

    /// `lowered` holds the accesses that were built for `site`, and no others.
    void add(const Site &site, const Stmt &lowered);
    void add(const Site &site, const Expr &lowered) { add(site, Evaluate::make(lowered)); }

    void add_atomic(const std::string &buffer, Type type, Type word);

    /// Without those to Lanewise's own buffers.
    std::vector<MemoryAccess> take_accesses();

private:
    using Verdict = std::pair<MemoryAccess::Limit, std::string>;

    Verdict judge(const Site &site, const std::vector<int> &widths) const;
    Verdict judge_cluster(const Site &site, size_t accesses) const;
    std::string name_culprits(const LowBitsGraph::Culprits &culprits) const;

    std::function<std::string(int)> name_of_word_;
    std::vector<MemoryAccess> accesses_;
};

}  // namespace lanewise
