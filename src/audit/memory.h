// When all invocations get one value from a load at one address.
#pragma once

#include "audit/flow.h"

#include <set>

namespace lanewise::auditing {

/// The buffers and images that a program may write.
class WrittenBuffers {
public:
    WrittenBuffers(const Module &module, const Program &program);

    bool may_change(const Place &place) const;

private:
    using Binding = std::pair<uint32_t, uint32_t>;
    Binding binding_of(Id variable) const;

    const Module &module_;

    /// The members that are written through each variable at a binding.
    std::map<Binding, std::map<Id, std::set<uint32_t>>> members_;
    std::set<spv::StorageClass> written_;
    std::set<spv::StorageClass> written_anywhere_;
};

/// A set of shared variables, one bit for each.
using SharedSet = uint64_t;

/// Finds the stores to shared memory that no barrier separates from a load or a call.
class SharedRaces {
public:
    SharedRaces(const Module &module, const Program &program, Budget &budget);

    /// The variables that may be stored to before a point with no barrier between, and after it.
    using Stores = std::array<SharedSet, 2>;

    /// What the entry point starts with is undefined, as if it had just been stored.
    static constexpr Stores around_entry_point{~SharedSet{0}, 0};

    /// For a Call or a SharedLoad, given the same around its function. It leaves out the variables
    /// that are not loaded there.
    Stores around(const Specialization &s, NodeId id, const Stores &around_function) const;

private:
    /// Stands for whatever the caller stores.
    static constexpr SharedSet callers_stores = SharedSet{1} << 63;

    struct Summary {
        SharedSet loaded = 0;

        /// What leaves the function at its exit, going forwards, and at its entry, going backwards.
        Stores leaving{};
        std::unordered_map<NodeId, Stores> around;
    };

    SharedSet set_of(const Place &place) const;
    void summarize(const Specialization &s, Budget &budget);
    void sweep(const Specialization &s, const Graph &graph, size_t direction, Budget &budget);
    SharedSet pass(const Specialization &s, NodeId id, size_t direction, SharedSet stores) const;

    std::unordered_map<Id, SharedSet> bits_;
    std::unordered_map<const Specialization *, Summary> summaries_;
};

}  // namespace lanewise::auditing
