#include "repair/components.h"

namespace lanewise::repairing {
namespace {

/// A division is left out, since an unneeded component could be a zero divisor.
bool is_componentwise(Op op) {
    return auditing::is_between(op, Op::OpConvertFToU, Op::OpFMul) ||
           auditing::is_between(op, Op::OpLogicalEqual, Op::OpBitCount);
}

}  // namespace

bool add_parts(Parts &parts, Id id, Components components) {
    const bool grows = (components & ~components_in(parts, id)) != 0;
    if (grows) {
        parts[id] |= components;
    }
    return grows;
}

bool add_parts(Parts &parts, const Parts &more) {
    bool grows = false;
    for (const auto &[id, components] : more) {
        grows |= add_parts(parts, id, components);
    }
    return grows;
}

Components components_in(const Parts &parts, Id id) {
    const auto found = parts.find(id);
    return found == parts.end() ? 0 : found->second;
}

Parts operands_for(const Statement &statement, Components result,
                   const std::function<uint32_t(Id)> &size_of) {
    const std::vector<Id> ids = statement.ids();
    const std::vector<uint32_t> &operands = statement.operands;
    const uint32_t size = size_of(statement.result);
    const auto if_needed = [&](uint32_t index, Components components) {
        return (result & component(index)) != 0 ? components : 0;
    };
    Parts parts;
    if (statement.op == Op::OpCompositeExtract && operands.size() > 1) {
        add_parts(parts, ids[0], component(operands[1]));
    } else if (statement.op == Op::OpCompositeInsert && operands.size() == 3 && operands[2] < 64) {
        add_parts(parts, ids[0], if_needed(operands[2], all_components));
        add_parts(parts, ids[1], result & ~component(operands[2]));
    } else if (statement.op == Op::OpCompositeConstruct && ids.size() > 1 &&
               (size == 0 || size == ids.size())) {
        for (uint32_t k = 0; k < ids.size(); k++) {
            add_parts(parts, ids[k], if_needed(k, all_components));
        }
    } else if (statement.op == Op::OpVectorShuffle) {
        const uint32_t first_size = size_of(ids[0]);
        for (uint32_t k = 0; k + 2 < operands.size(); k++) {
            const bool is_second = operands[k + 2] >= first_size;
            add_parts(parts, ids[is_second ? 1 : 0],
                      if_needed(k, component(operands[k + 2] - (is_second ? first_size : 0))));
        }
    } else {
        for (const Id id : ids) {
            const bool is_in_step =
                is_componentwise(statement.op) && size > 0 && size_of(id) == size;
            add_parts(parts, id, is_in_step ? result : all_components);
        }
    }
    return parts;
}

}  // namespace lanewise::repairing
