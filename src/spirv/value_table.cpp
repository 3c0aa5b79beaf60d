#include "spirv/value_table.h"

namespace lanewise::spirv {

ValueTable::Region::~Region() {
    for (; table_.history_.size() > known_; table_.history_.pop_back()) {
        table_.results_.erase(table_.results_.find(*table_.history_.back()));
    }
}

Id &ValueTable::result_of(std::initializer_list<uint32_t> kind, const Words &operands) {
    std::u32string instruction;
    instruction.reserve(kind.size() + operands.size());
    instruction.append(kind.begin(), kind.end()).append(operands.begin(), operands.end());
    const auto [entry, is_new] = results_.try_emplace(std::move(instruction), 0);
    if (is_new) {
        history_.push_back(&entry->first);
    }
    return entry->second;
}

ValueTable::Lane ValueTable::origin_of(const Lane &lane) const {
    const auto known = lanes_.find(lane.vector);
    return known == lanes_.end() ? lane : known->second[lane.index];
}

}  // namespace lanewise::spirv
