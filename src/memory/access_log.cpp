#include "memory/access_log.h"

#include "ir/errors.h"
#include "ir/intrinsics.h"
#include "ir/mutator.h"
#include "memory/access_plan.h"

#include <algorithm>

namespace lanewise {
namespace {

using Kind = MemoryAccess::Kind;
using Limit = MemoryAccess::Limit;

/// Measures the accesses that the memory pass has built.
class Tally : public Mutator {
public:
    std::vector<int> widths;
    int atomics = 0;

private:
    using Mutator::visit;

    Expr visit(const Load *op) override {
        widths.push_back(op->type.bytes() * op->type.lanes());
        return op;
    }

    Stmt visit(const Store *op) override {
        widths.push_back(op->value.type().bytes() * op->value.type().lanes());
        return op;
    }

    /// Of two ways to store the same elements, the second takes more accesses.
    Stmt visit(const IfThenElse *op) override {
        return mutate(op->else_case.defined() ? op->else_case : op->then_case);
    }

    Expr visit(const Call *op) override {
        if (atomic_buffer(op)) {
            widths.push_back(op->type.bytes());
            atomics++;
        }
        return Mutator::visit(op);
    }
};

bool is_shared(const AccessLog::Site &site) {
    return site.allocation && site.allocation->memory_type == MemoryType::GPUShared;
}

/// The chunks that would serve `site` if its lowest element were at `start`. `positions` ascend.
std::vector<Chunk> plan(const AccessLog::Site &site, std::vector<int> positions, int start) {
    const int shift = start - positions.front();
    for (int &position : positions) {
        position += shift;
    }
    const int widest = widest_access / site.type.bytes();
    return site.kind == Kind::Store ? plan_stores(positions, widest)
                                    : plan_loads(positions, 1, widest);
}

bool is_smaller(const Chunk &a, const Chunk &b) {
    return a.size < b.size;
}

}  // namespace

void AccessLog::add(const Site &site, const Stmt &lowered) {
    Tally tally;
    tally.apply(lowered);
    auto [limit, reason] = judge(site, tally.widths);
    if (tally.atomics > 0) {
        reason +=
            fmt::format("; {} are atomics, on words that other threads may share", tally.atomics);
    }
    accesses_.push_back({site.kind, site.buffer, site.type, tally.widths, limit, reason});
}

void AccessLog::add_atomic(const std::string &buffer, Type type, Type word) {
    const char *reason = "an atomic updates one element";
    accesses_.push_back({Kind::Atomic, buffer, type, {word.bytes()}, Limit::Atomic, reason});
}

std::vector<MemoryAccess> AccessLog::take_accesses() {
    const auto is_ours = [](const MemoryAccess &a) { return starts_with(a.buffer, "lanewise."); };
    accesses_.erase(std::remove_if(accesses_.begin(), accesses_.end(), is_ours), accesses_.end());
    return std::move(accesses_);
}

AccessLog::Verdict AccessLog::judge(const Site &site, const std::vector<int> &widths) const {
    // A load of unknown alignment may take whole blocks too, but more of them.
    const bool is_shifted =
        site.kind == Kind::Load &&
        (site.type.bytes() << site.graph[site.clusters.front().bits].count) < widest_access;
    if (!is_shifted &&
        std::all_of(widths.begin(), widths.end(), [](int w) { return w == widest_access; })) {
        return {Limit::None, ""};
    }
    if (site.allocation && !is_shared(site)) {
        return {Limit::Private,
                "a thread's own array is accessed by element, to stay in registers"};
    }
    if (site.grouping == Grouping::Masked) {
        return {Limit::Masked, "some lanes may be masked off"};
    }
    if (site.type.is_scalar()) {
        return {Limit::Lanes, "it is not vectorized"};
    }
    if (site.grouping == Grouping::Gathered) {
        return {Limit::Gather, "each lane computes its own index"};
    }
    if (site.clusters.size() > 1) {
        return {Limit::Stride, "the distance between lanes is a run-time value"};
    }
    return judge_cluster(site, widths.size());
}

AccessLog::Verdict AccessLog::judge_cluster(const Site &site, size_t accesses) const {
    const Cluster &cluster = site.clusters.front();
    std::vector<int> positions = cluster.offsets;
    std::sort(positions.begin(), positions.end());
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());

    const int bytes = site.type.bytes();
    const std::vector<Chunk> ideal = plan(site, positions, 0);
    const int wanted = std::max_element(ideal.begin(), ideal.end(), is_smaller)->size;
    const LowBits root = site.graph[cluster.bits];
    const int alignment = std::min(wanted, 1 << root.count);
    const int start = (static_cast<int>(root.value) + positions.front()) & (alignment - 1);

    if (is_shared(site)) {
        // The widest cell that this access would allow if it were the array's only one.
        int allowed = alignment;
        if (site.kind == Kind::Store) {
            const std::vector<Chunk> own = plan(site, positions, start);
            allowed = std::min(allowed, std::min_element(own.begin(), own.end(), is_smaller)->size);
        }
        if (site.layout.widest < allowed) {
            return {Limit::SharedArray,
                    fmt::format("a shared array has one width, and another access to this one "
                                "allows only {} bytes",
                                site.layout.widest * bytes)};
        }
    }
    if (alignment < wanted) {
        return {Limit::Alignment,
                fmt::format("{}-byte alignment is unknown because of {}", wanted * bytes,
                            name_culprits(site.graph.blame(cluster.bits, ctz64(wanted))))};
    }
    if (start != 0 && accesses > ideal.size()) {
        return {Limit::Alignment, fmt::format("it starts at byte {} of an aligned {}",
                                              start * bytes, wanted * bytes)};
    }
    const int count = static_cast<int>(positions.size());
    if (positions.back() - positions.front() + 1 == count) {
        return {Limit::Lanes, fmt::format("the vector covers {} bytes", count * bytes)};
    }
    int gap = 0;
    for (int i = 1; i < count; i++) {
        gap = std::max(gap, positions[i] - positions[i - 1]);
    }
    return {Limit::Stride, fmt::format("its lanes lie {} elements apart", gap)};
}

std::string AccessLog::name_culprits(const LowBitsGraph::Culprits &culprits) const {
    std::vector<std::string> names;
    names.reserve(culprits.words.size() + culprits.others.size());
    for (const int word : culprits.words) {
        names.push_back(name_of_word_(word));
    }
    names.insert(names.end(), culprits.others.begin(), culprits.others.end());
    std::string text;
    for (size_t i = 0; i < names.size(); i++) {
        text += (i == 0 ? "" : i + 1 < names.size() ? ", " : " and ") + names[i];
    }
    return text;
}

}  // namespace lanewise
