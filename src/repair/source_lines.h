#pragma once

#include "repair/editor.h"

#include <array>

namespace lanewise::repairing {

/// Whether `i` only says where in the source the instructions after it are.
bool is_source_marker(const Instruction &i);

/// A marker's effect ends with its block. This repeats the markers wherever blocks have been cut.
class SourceLines {
public:
    SourceLines(Editor &editor, const Instruction &function);

    void start_block() { current_ = {}; }

    /// Appends the markers that `statement` needs. Among variables, only OpLine is allowed.
    void mark(const Statement &statement, Statements &out);

private:
    /// The OpLine, the DebugScope and the DebugLine that are in effect.
    using Markers = std::array<const Instruction *, 3>;

    Editor &editor_;
    std::unordered_map<const Instruction *, Markers> markers_;
    Markers current_{};
};

}  // namespace lanewise::repairing
