#include "repair/source_lines.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <utility>

namespace lanewise::repairing {
namespace {

/// Which of the three markers `i` sets or clears.
std::optional<size_t> slot_of(const Instruction &i) {
    if (i.op == Op::OpLine || i.op == Op::OpNoLine) {
        return 0;
    }
    switch (i.debug_op) {
    case NonSemanticShaderDebugInfo100DebugScope:
    case NonSemanticShaderDebugInfo100DebugNoScope:
        return 1;
    case NonSemanticShaderDebugInfo100DebugLine:
    case NonSemanticShaderDebugInfo100DebugNoLine:
        return 2;
    default:
        return std::nullopt;
    }
}

}  // namespace

bool is_source_marker(const Instruction &i) {
    return slot_of(i).has_value();
}

SourceLines::SourceLines(Editor &editor, const Instruction &function) : editor_(editor) {
    Markers markers{};
    for (const Instruction *i = &function; i->op != Op::OpFunctionEnd; i++) {
        if (const std::optional<size_t> slot = slot_of(*i)) {
            markers[*slot] = i;
        }
        markers_[i] = markers;
        if (i->ends_block) {
            markers = {};
        }
    }
}

void SourceLines::mark(const Statement &statement, Statements &out) {
    const auto found = markers_.find(statement.origin);
    const size_t slots = statement.op == Op::OpVariable ? 1 : current_.size();
    for (size_t slot = 0; found != markers_.end() && slot < slots; slot++) {
        const Instruction *marker = found->second[slot];
        if (marker != nullptr && std::exchange(current_[slot], marker) != marker) {
            out.emplace_back(*marker).result = marker->result == 0 ? 0 : editor_.fresh_id();
        }
    }
}

}  // namespace lanewise::repairing
