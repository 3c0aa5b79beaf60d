#include "repair/barriers.h"

#include "repair/guards.h"
#include "repair/parking.h"
#include "repair/read_tree.h"
#include "repair/scopes.h"
#include "repair/steering.h"
#include "repair/write_tree.h"

#include <algorithm>

namespace lanewise::repairing {
namespace {

/// Each attempt finds at least one more divergent branch, and takes an audit. A small module gets
/// more of them, for about the same time.
constexpr size_t least_attempts = 32;
constexpr size_t words_in_all_attempts = 4'000'000;

struct Attempt {
    BarrierRepair repair;
    SteeringPremises premises;
    std::set<Id> parking_functions;
};

Attempt park_at(const Module &module, const CallGraph &calls, const std::set<uint32_t> &branches) {
    Editor editor(module);
    Trees trees;
    for (const Instruction &i : module.instructions()) {
        if (branches.count(i.offset) != 0 && trees.count(i.function) == 0) {
            FunctionTree &tree = trees[i.function] = read_tree(editor, i.function);
            choose_parking_exits(editor, tree, calls, branches);
            // A loop may go on after an invocation has left it. Once the values that outlive the
            // loop are in variables, they are safe from that.
            keep_values_in_scope(editor, tree);
            mark_parked_code(tree);
            require_uniform_loops(tree, calls);
        }
    }
    std::set<Id> parking_functions;
    for (const auto &[id, tree] : trees) {
        parking_functions.insert(id);
    }
    SteeringPremises premises = find_steering(editor, trees, calls);
    Guards guards(editor);
    for (auto &[id, tree] : trees) {
        guards.add_to(tree);
        keep_values_in_scope(editor, tree);
        write_tree(editor, tree);
    }
    return {
        {editor.finish(), guards.has_votes()}, std::move(premises), std::move(parking_functions)};
}

/// A function that parks nobody itself runs as it always did, unless parked invocations call it.
bool are_premises_true(const Attempt &attempt, const auditing::Analysis &result) {
    const SteeringPremises &premises = attempt.premises;
    for (const auditing::Divergence &divergence : result.divergences) {
        const bool is_called_parked =
            std::any_of(divergence.calls.begin(), divergence.calls.end(),
                        [&](Id call) { return premises.shared_calls.count(call) != 0; });
        for (const Instruction *i : divergence.instructions) {
            const uint32_t origin = attempt.repair.edited.origin_of(i->offset);
            if ((is_called_parked || attempt.parking_functions.count(i->function) != 0) &&
                (premises.uniform_results.count(i->result) != 0 ||
                 premises.uniform_branches.count(origin) != 0)) {
                return false;
            }
        }
    }
    return true;
}

std::vector<const Instruction *> divergent_branches(const auditing::Analysis &analysis) {
    std::vector<const Instruction *> branches;
    for (const auditing::LocatedFinding &finding : analysis.findings) {
        if (finding.branch != nullptr) {
            branches.push_back(finding.branch);
        }
    }
    return branches;
}

}  // namespace

// The audit names only the first divergent branch on the way to each barrier, since all that
// follows is divergent anyway. So this parks at those, audits the result, and starts again with
// what that adds. The last audit is the proof that all else that steers is uniform.
BarrierRepair repair_barriers(const Module &module, const auditing::Analysis &analysis,
                              const AuditOptions &options) {
    const CallGraph calls(module);
    std::set<uint32_t> branches;
    for (const Instruction *branch : divergent_branches(analysis)) {
        branches.insert(branch->offset);
    }
    const size_t max_attempts =
        std::max(least_attempts, words_in_all_attempts / module.words().size());
    for (size_t attempts = 0; attempts < max_attempts; attempts++) {
        Attempt attempt = park_at(module, calls, branches);
        const Edited &edited = attempt.repair.edited;
        const Module output(edited.words.data(), edited.words.size() * sizeof(uint32_t));
        const auditing::Analysis result = auditing::analyze(output, options);
        const std::vector<const Instruction *> remaining = divergent_branches(result);
        if (remaining.empty()) {
            if (!are_premises_true(attempt, result)) {
                throw Unrepairable(
                    "To steer the barriers, an invocation that has left would have "
                    "to load, index or branch by a value of its own. Keep what steers "
                    "them in variables that hold nothing else.");
            }
            return std::move(attempt.repair);
        }
        const size_t known = branches.size();
        for (const Instruction *branch : remaining) {
            branches.insert(edited.origin_of(branch->offset));
        }
        branches.erase(none);
        if (branches.size() == known) {
            throw Unrepairable("With the early exits turned into a flag, invocations would still "
                               "take different ways to a barrier.");
        }
    }
    throw Unrepairable(
        fmt::format("More than {} divergent branches hide behind each other.", max_attempts));
}

}  // namespace lanewise::repairing
