#pragma once

#include "interpreter/memory.h"

#include <memory>
#include <set>

namespace lanewise::test {

/// A let that is evaluated only in the lanes that something asks for.
struct LazyLet {
    const std::string &name;
    const Expr &expr;
    LazyLet *outer;
    Value value{expr.type()};
    std::vector<bool> known = std::vector<bool>(expr.type().lanes());
};

/// The host, a workgroup outside its thread loops, or one GPU thread.
struct Thread {
    int id = 0;
    int subgroup = 0;
    int place_in_subgroup = 0;
    bool running = true;
    Scope<Value> variables;
    Scope<std::shared_ptr<Memory>> memories;

    /// Inside an Atomic: the buffers that it updates, and its lets if it is run lane by lane.
    std::set<std::string> atomic_buffers;
    LazyLet *lazy_lets = nullptr;
};

/// Thrown through the evaluator when a check fails.
struct CheckFailure {
    std::string message;
};

/// Evaluates expressions on behalf of one thread.
class Evaluator {
public:
    /// The lanes that are needed. Null means that evaluation is eager.
    using Demand = const std::vector<bool> *;

    Evaluator(const Interpreter &machine, Thread &thread, const Accessor &who)
        : machine_(machine), thread_(thread), who_(who) {
        who_.thread = thread.id;
    }

    /// Lanes outside `demand` hold no meaningful value.
    Value evaluate(const Expr &e, Demand demand = nullptr);
    void force(LazyLet &let, Demand demand);
    void store(const Store *op, Demand demand);

    /// A check's message, with its values filled in.
    std::string describe(const Expr &message, int lane = 0);

private:
    template <typename Op>
    Value binary(const Expr &e, Demand demand);
    Value variable(const Variable *op, Demand demand);
    Value let(const Let *op, Demand demand);
    Value select(const Select *op, Demand demand);
    Value load(const Load *op, Demand demand);
    Value ramp(const Ramp *op, Demand demand);
    Value shuffle(const Shuffle *op, Demand demand);
    Value reduce(const VectorReduce *op, Demand demand);
    Value reinterpret(const Reinterpret *op, Demand demand);

    Value call(const Call *op, Demand demand);
    Value if_then_else(const Call *op, Demand demand);
    Value require(const Call *op, Demand demand);
    std::optional<uint64_t> built_in(const Call *op) const;
    Value atomic(const Call *op, Demand demand);
    Value call_extern(const Call *op, const std::vector<Value> &args, Demand demand) const;

    /// Evaluates an operand whose lanes are repeated to fill its user's.
    Value operand(const Expr &e, Demand demand);
    Memory &memory(const std::string &name) const;

    static bool needs(Demand demand, int lane) { return !demand || (*demand)[lane]; }

    const Interpreter &machine_;
    Thread &thread_;
    Accessor who_;
};

}  // namespace lanewise::test
