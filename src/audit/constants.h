#pragma once

#include "audit/values.h"

namespace lanewise::auditing {

/// The facts about a module's constants and the local size of one entry point, under the options.
class Constants : private ValueBuilder {
public:
    Constants(const Module &module, const Types &types, Budget &budget, const AuditOptions &options,
              Id entry_point);

    /// One for each leaf.
    std::vector<LatticeValue> facts_of(Id constant);

    const std::array<LatticeValue, 3> &local_size() const { return local_size_; }

    /// The ids and names of the specialization constants behind `origins`.
    std::map<uint32_t, std::string> missing(Origins origins) const;

    const std::vector<std::string> &remarks() const { return remarks_; }

private:
    const Leaves &value(Id id) override;

    /// The constants that the local size is made of, or zero where it is a literal.
    std::array<Id, 3> find_local_size(Id entry_point);
    void give_by_name(const std::map<std::string, SpecValue> &values);
    /// Returns false if the constant already has another value.
    bool give(uint32_t id, const SpecValue &value);
    void give_local_size(const std::array<uint32_t, 3> &size, const std::array<Id, 3> &constants);
    Leaves define();
    LatticeValue specialize(uint64_t default_value);

    Function scratch_;
    std::vector<LatticeValue> facts_;
    std::unordered_map<Id, Leaves> values_;

    std::map<uint32_t, SpecValue> given_;
    struct Missing {
        Origins bit = 0;
        std::string name;
    };
    std::map<uint32_t, Missing> missing_;
    std::array<LatticeValue, 3> local_size_;
    std::vector<std::string> remarks_;
};

}  // namespace lanewise::auditing
