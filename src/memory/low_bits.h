#pragma once

#include "ir/halide.h"
#include "ir/statements.h"

namespace lanewise {

/// What is known of an integer's least significant bits. It stays true when arithmetic wraps.
struct LowBits {
    static constexpr int most = 16;

    int count = 0;
    uint32_t value = 0;  ///< Zero above `count` bits.

    static LowBits of(int count, uint64_t value);
    static LowBits of(const ModulusRemainder &congruence);
};

/// The integer arithmetic behind a kernel's addresses, kept apart from the IR so that it is cheap
/// to ask again what follows from other facts about the argument words.
///
/// Take the index `y * stride + x * 16`, where `stride` is an argument. As it stands nothing is
/// known of its low bits, and `blame` names the word that holds `stride`. Once a variant assumes
/// that this word is a multiple of 16, `reevaluate` finds that the index ends in four zero bits.
class LowBitsGraph {
public:
    using Node = int;

    explicit LowBitsGraph(std::vector<LowBits> argument_words)
        : words_(std::move(argument_words)) {}

    /// Adds the scalar `e`, whose variables stand for the nodes in `variables`.
    Node add(const Expr &e, Scope<Node> &variables);

    Node known(LowBits bits);
    Node loop_variable(const std::string &name);

    LowBits operator[](Node node) const { return steps_[node].result; }

    void reevaluate(std::vector<LowBits> argument_words);

    /// Values of which too little is known.
    struct Culprits {
        std::set<int> words;
        std::set<std::string> others;  ///< In the user's terms.
    };

    /// Why fewer than `count` bits of `node` are known.
    Culprits blame(Node node, int count) const;

private:
    enum class Op { Known, Word, Add, Sub, Mul, And, ShiftRight, Either };

    struct Step {
        Op op;
        int a, b;  // nodes; but a word's index for Word, and the distance in `b` for ShiftRight
        LowBits result;
    };

    Node add_call(const Call *call, Scope<Node> &variables);
    Node step(Op op, int a, int b);
    LowBits evaluate(const Step &step) const;

    using Blame = std::map<std::pair<Node, int>, Culprits>;
    const Culprits &blame(Node node, int count, Blame &found) const;

    std::vector<LowBits> words_;
    std::map<Node, std::string> loop_names_;
    std::vector<Step> steps_;
};

}  // namespace lanewise
