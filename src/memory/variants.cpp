#include "memory/variants.h"

#include "ir/bindings.h"
#include "memory/access_plan.h"
#include "memory/addresses.h"

#include <algorithm>

namespace lanewise {
namespace {

/// An address of which it pays to know some low bits.
struct Want {
    LowBitsGraph::Node node;
    int bits;
    bool is_store;
};

class FindWants : public AddressTracker {
public:
    FindWants() : AddressTracker({}) {}

    using AddressTracker::graph;
    const std::vector<Want> &wants() const { return wants_; }

private:
    using AddressTracker::visit;

    Expr visit(const Load *op) override {
        note(op, op->type, false);
        mutate(op->predicate);
        return op;
    }

    Stmt visit(const Store *op) override {
        note(op, op->value.type(), true);
        mutate(op->predicate);
        mutate(op->value);
        return op;
    }

    template <typename Access>
    void note(const Access *op, Type type, bool is_store) {
        Bindings unused;
        const std::vector<Cluster> clusters = clusters_of(op->index, op->predicate, unused);
        const Allocate *allocation = allocation_of(op->name);
        if (allocation && allocation->memory_type != MemoryType::GPUShared) {
            return;
        }
        for (const Cluster &cluster : clusters) {
            // The best case: the first element is aligned.
            std::vector<int> positions = cluster.offsets;
            const int first = *std::min_element(positions.begin(), positions.end());
            for (int &position : positions) {
                position -= first;
            }
            const int widest = widest_access / type.bytes();
            int size = 1;
            for (const Chunk &chunk :
                 is_store ? plan_stores(positions, widest) : plan_loads(positions, 1, widest)) {
                size = std::max(size, chunk.size);
            }
            if (size * type.bytes() >= 4 && size > 1) {
                wants_.push_back({cluster.bits, ctz64(size), is_store});
            }
        }
    }

    std::vector<Want> wants_;
};

/// The weakest of the likely facts that still serve `wants` as well as all of them would.
Assumptions weakest_assumptions(LowBitsGraph &graph, const std::vector<Want> &wants,
                                const std::vector<ArgumentFacts> &words) {
    const std::vector<LowBits> proven = known_low_bits(words, {});
    std::vector<LowBits> assumed = proven;
    for (size_t i = 0; i < words.size(); i++) {
        const LowBits likely = LowBits::of(words[i].likely);
        if (likely.count > proven[i].count) {
            assumed[i] = likely;
        }
    }
    const auto bits_served = [&] {
        graph.reevaluate(assumed);
        int total = 0;
        for (const Want &want : wants) {
            total += std::min(want.bits, graph[want.node].count);
        }
        return total;
    };

    const int best = bits_served();
    Assumptions assumptions;
    for (size_t i = 0; i < words.size(); i++) {
        const LowBits strongest = assumed[i];
        assumed[i] = proven[i];
        while (assumed[i].count < strongest.count && bits_served() < best) {
            assumed[i] = LowBits::of(assumed[i].count + 1, strongest.value);
        }
        if (assumed[i].count > proven[i].count) {
            assumptions.push_back({static_cast<int>(i), 1U << assumed[i].count, assumed[i].value});
        }
    }
    return assumptions;
}

bool same(const Assumptions &a, const Assumptions &b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto &x, const auto &y) {
        return x.word == y.word && x.modulus == y.modulus;
    });
}

}  // namespace

std::vector<Assumptions> plan_variants(const Stmt &kernel,
                                       const std::vector<ArgumentFacts> &words) {
    FindWants finder;
    finder.apply(kernel);
    std::vector<Want> stores;
    std::copy_if(finder.wants().begin(), finder.wants().end(), std::back_inserter(stores),
                 [](const Want &want) { return want.is_store; });

    std::vector<Assumptions> variants{weakest_assumptions(finder.graph(), finder.wants(), words),
                                      weakest_assumptions(finder.graph(), stores, words),
                                      {}};
    variants.erase(std::unique(variants.begin(), variants.end(), same), variants.end());
    return variants;
}

std::vector<LowBits> known_low_bits(const std::vector<ArgumentFacts> &words,
                                    const Assumptions &assumptions) {
    std::vector<LowBits> bits;
    bits.reserve(words.size());
    for (const ArgumentFacts &word : words) {
        bits.push_back(LowBits::of(word.proven));
    }
    for (const Assumption &assumption : assumptions) {
        bits[assumption.word] = LowBits::of(ctz64(assumption.modulus), assumption.remainder);
    }
    return bits;
}

}  // namespace lanewise
