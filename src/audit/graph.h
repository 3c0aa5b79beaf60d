// Graph algorithms in about linear time. None recurses, since a graph may be of any depth.
#pragma once

#include <cstdint>
#include <vector>

namespace lanewise::auditing {

/// The successors of each vertex.
using Graph = std::vector<std::vector<uint32_t>>;

Graph reversed(const Graph &graph);

/// The vertices that `root` reaches, each before its successors except along a back edge.
std::vector<uint32_t> reverse_postorder(const Graph &graph, uint32_t root);

/// A vertex that the root doesn't reach has the root as its parent.
class DominatorTree {
public:
    DominatorTree() = default;
    DominatorTree(const Graph &graph, uint32_t root);

    uint32_t parent(uint32_t vertex) const { return parent_[vertex]; }
    uint32_t depth(uint32_t vertex) const { return depth_[vertex]; }

    /// The tree's vertices in preorder, and a vertex's place in that.
    const std::vector<uint32_t> &order() const { return order_; }
    uint32_t place(uint32_t vertex) const { return place_[vertex]; }

    bool dominates(uint32_t a, uint32_t b) const {
        return place_[a] <= place_[b] && place_[b] < place_[a] + size_[a];
    }

private:
    std::vector<uint32_t> parent_, depth_, order_, place_, size_;
};

/// Marks the blocks between a branch and the point where its paths meet again.
class Regions {
public:
    Regions(const Graph &graph, const DominatorTree &post_dominators);

    /// Returns the blocks that no earlier call has marked.
    std::vector<uint32_t> mark(uint32_t branch);

private:
    uint32_t first_unmarked(uint32_t block);

    const Graph &graph_;
    const DominatorTree &post_dominators_;
    std::vector<uint32_t> skip_;  // the block itself, or a post-dominator if it is marked
};

}  // namespace lanewise::auditing
