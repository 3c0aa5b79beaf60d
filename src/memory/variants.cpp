#include "memory/variants.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/kernel.h"
#include "memory/access_plan.h"
#include "memory/addresses.h"
#include "memory/realigned_store.h"

#include <algorithm>

namespace lanewise {
namespace {

/// An address of which it pays to know some low bits.
struct Want {
    LowBitsGraph::Node node;
    int bits;
    int accesses_saved;  // at most
};

class FindWants : public AddressTracker {
public:
    explicit FindWants(const DeviceProfile &device) : AddressTracker({}), device_(device) {}

    using AddressTracker::graph;
    const std::vector<Want> &wants() const { return wants_; }
    const std::set<std::string> &wide_stores() const { return wide_stores_; }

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
            const std::vector<Chunk> chunks =
                is_store ? plan_stores(positions, widest) : plan_loads(positions, 1, widest);
            for (const Chunk &chunk : chunks) {
                size = std::max(size, chunk.size);
            }
            if (size * type.bytes() >= 4 && size > 1) {
                wants_.push_back({cluster.bits, ctz64(size),
                                  static_cast<int>(positions.size() - chunks.size())});
                if (is_store && RealignedStore::gains_from_neighbours(
                                    device_layout(type.element_of(), device_), size)) {
                    wide_stores_.insert(op->name);
                }
            }
        }
    }

    const DeviceProfile &device_;
    std::vector<Want> wants_;
    std::set<std::string> wide_stores_;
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

/// A variant doubles the code. A long kernel with a few short vectors would not run any faster.
bool is_worth_a_variant(const Stmt &kernel, LowBitsGraph &graph, const std::vector<Want> &wants,
                        const std::vector<ArgumentFacts> &words) {
    constexpr int64_t most_operations_per_saved_access = 100;
    graph.reevaluate(known_low_bits(words, {}));
    int64_t saved = 0;
    for (const Want &want : wants) {
        saved += graph[want.node].count < want.bits ? want.accesses_saved : 0;
    }
    int64_t operations = 0;
    for_each_device_node(kernel, [&](const Expr &e, const std::string & /*func*/) {
        operations += is_elementwise(e) ? e.type().lanes() : 0;
    });
    return operations <= saved * most_operations_per_saved_access;
}

}  // namespace

std::vector<VariantPlan> plan_variants(const Stmt &kernel, const DeviceProfile &device,
                                       const std::vector<ArgumentFacts> &words) {
    FindWants finder(device);
    finder.apply(kernel);
    Assumptions aligned = weakest_assumptions(finder.graph(), finder.wants(), words);
    if (aligned.empty() || !is_worth_a_variant(kernel, finder.graph(), finder.wants(), words)) {
        return {VariantPlan()};
    }
    std::vector<VariantPlan> plans{{std::move(aligned), false}};
    const std::set<std::string> once = buffers_written_once(kernel);
    if (std::any_of(once.begin(), once.end(), [&](const std::string &name) {
            return finder.wide_stores().count(name) != 0;
        })) {
        plans.push_back({{}, true});
    }
    plans.emplace_back();
    return plans;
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
