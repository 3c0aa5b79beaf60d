#include "spirv/value_table.h"

namespace lanewise::spirv {

ValueTable::Region::~Region() {
    for (; table_.history_.size() > known_; table_.history_.pop_back()) {
        table_.results_.erase(table_.history_.back());
    }
}

Id &ValueTable::result_of(Words instruction) {
    const auto [entry, is_new] = results_.try_emplace(std::move(instruction), 0);
    if (is_new) {
        history_.push_back(entry);
    }
    return entry->second;
}

ValueTable::Lane ValueTable::origin_of(const Lane &lane) const {
    const auto known = lanes_.find(lane.vector);
    return known == lanes_.end() ? lane : known->second[lane.index];
}

}  // namespace lanewise::spirv
