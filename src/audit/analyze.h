#pragma once

#include "audit/hazards.h"

namespace lanewise::auditing {

/// A finding, with the instructions that it is about.
struct LocatedFinding {
    Finding finding;
    Hazard::Type type = Hazard::Type::DivergentBarrier;
    const Instruction *site = nullptr;
    const Instruction *source = nullptr;
    uint32_t source_operand = 0;          // the negative constant, if the source is a product
    const Instruction *branch = nullptr;  // for a barrier
};

struct Analysis {
    std::vector<LocatedFinding> findings;
    std::vector<std::string> remarks;
    std::deque<Divergence> divergences;
};

/// Audits each compute entry point of a module that has been validated.
Analysis analyze(const Module &module, const AuditOptions &options);

}  // namespace lanewise::auditing
