#include "audit/graph.h"

#include <algorithm>
#include <numeric>

namespace lanewise::auditing {
namespace {

struct DepthFirstSearch {
    std::vector<uint32_t> preorder;
    std::vector<uint32_t> postorder;
    std::vector<uint32_t> parent;

    DepthFirstSearch(const Graph &graph, uint32_t root) : preorder{root}, parent(graph.size()) {
        std::vector<bool> seen(graph.size());
        seen[root] = true;
        parent[root] = root;
        std::vector<std::pair<uint32_t, size_t>> path{{root, 0}};
        while (!path.empty()) {
            auto &[vertex, next] = path.back();
            if (next == graph[vertex].size()) {
                postorder.push_back(vertex);
                path.pop_back();
            } else if (const uint32_t successor = graph[vertex][next++]; !seen[successor]) {
                seen[successor] = true;
                parent[successor] = vertex;
                preorder.push_back(successor);
                path.emplace_back(successor, 0);
            }
        }
    }
};

std::vector<uint32_t> identity(size_t size) {
    std::vector<uint32_t> numbers(size);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

/// Lengauer and Tarjan's algorithm with path compression. Inside it, a vertex is its preorder
/// number.
std::vector<uint32_t> immediate_dominators(const Graph &graph, uint32_t root) {
    const DepthFirstSearch search(graph, root);
    const uint32_t count = search.preorder.size();
    std::vector<uint32_t> number(graph.size(), count);
    for (uint32_t i = 0; i < count; i++) {
        number[search.preorder[i]] = i;
    }

    std::vector<uint32_t> semi = identity(count), best = semi, ancestor = semi, dominator(count);
    std::vector<uint32_t> path;
    const auto evaluate = [&](uint32_t v) {
        for (uint32_t u = v; ancestor[ancestor[u]] != ancestor[u]; u = ancestor[u]) {
            path.push_back(u);
        }
        for (; !path.empty(); path.pop_back()) {
            const uint32_t u = path.back();
            if (semi[best[ancestor[u]]] < semi[best[u]]) {
                best[u] = best[ancestor[u]];
            }
            ancestor[u] = ancestor[ancestor[u]];
        }
        return best[v];
    };

    const Graph predecessors = reversed(graph);
    Graph buckets(count);
    for (uint32_t w = count - 1; w > 0; w--) {
        for (const uint32_t predecessor : predecessors[search.preorder[w]]) {
            if (number[predecessor] != count) {
                semi[w] = std::min(semi[w], semi[evaluate(number[predecessor])]);
            }
        }
        buckets[semi[w]].push_back(w);
        const uint32_t parent = ancestor[w] = number[search.parent[search.preorder[w]]];
        for (const uint32_t v : buckets[parent]) {
            const uint32_t u = evaluate(v);
            dominator[v] = semi[u] < semi[v] ? u : parent;
        }
        buckets[parent].clear();
    }

    std::vector<uint32_t> result(graph.size(), root);
    for (uint32_t w = 1; w < count; w++) {
        if (dominator[w] != semi[w]) {
            dominator[w] = dominator[dominator[w]];
        }
        result[search.preorder[w]] = search.preorder[dominator[w]];
    }
    return result;
}

}  // namespace

Graph reversed(const Graph &graph) {
    Graph result(graph.size());
    for (uint32_t vertex = 0; vertex < graph.size(); vertex++) {
        for (const uint32_t successor : graph[vertex]) {
            result[successor].push_back(vertex);
        }
    }
    return result;
}

std::vector<uint32_t> reverse_postorder(const Graph &graph, uint32_t root) {
    const DepthFirstSearch search(graph, root);
    return {search.postorder.rbegin(), search.postorder.rend()};
}

DominatorTree::DominatorTree(const Graph &graph, uint32_t root)
    : parent_(immediate_dominators(graph, root)), depth_(graph.size()), place_(graph.size()),
      size_(graph.size(), 1) {
    Graph children(graph.size());
    for (uint32_t vertex = 0; vertex < graph.size(); vertex++) {
        if (vertex != root) {
            children[parent_[vertex]].push_back(vertex);
        }
    }
    order_ = DepthFirstSearch(children, root).preorder;
    for (uint32_t i = 1; i < order_.size(); i++) {
        place_[order_[i]] = i;
        depth_[order_[i]] = depth_[parent_[order_[i]]] + 1;
    }
    for (uint32_t i = order_.size() - 1; i > 0; i--) {
        size_[parent_[order_[i]]] += size_[order_[i]];
    }
}

Regions::Regions(const Graph &graph, const DominatorTree &post_dominators)
    : graph_(graph), post_dominators_(post_dominators), skip_(identity(graph.size())) {}

std::vector<uint32_t> Regions::mark(uint32_t branch) {
    // The region is what depends on the branch for control, and on those blocks, and so on.
    std::vector<uint32_t> marked;
    const auto mark_dependents = [&](uint32_t block) {
        const uint32_t meeting_depth = post_dominators_.depth(post_dominators_.parent(block));
        for (const uint32_t successor : graph_[block]) {
            for (uint32_t next = first_unmarked(successor);
                 post_dominators_.depth(next) > meeting_depth; next = first_unmarked(next)) {
                skip_[next] = post_dominators_.parent(next);
                marked.push_back(next);
            }
        }
    };
    mark_dependents(branch);
    for (size_t done = 0; done < marked.size();) {
        mark_dependents(marked[done++]);
    }
    return marked;
}

uint32_t Regions::first_unmarked(uint32_t block) {
    while (skip_[block] != block) {
        block = skip_[block] = skip_[skip_[block]];
    }
    return block;
}

}  // namespace lanewise::auditing
