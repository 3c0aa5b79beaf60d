// The form in which barriers are repaired: a function as nested constructs, with no phis.
#pragma once

#include "repair/editor.h"

#include <functional>
#include <set>

namespace lanewise::repairing {

struct Item;
using Sequence = std::vector<Item>;

/// Names a place that an exit can go to: the end of a construct, or of one turn of a loop.
using Label = Id;
using Labels = std::set<Label>;

/// Stands for wherever a caller's parked invocations resume.
inline constexpr Label in_a_caller = 0;

struct Item {
    enum class Kind {
        Plain,        // one instruction. An OpNop only marks a source line.
        If,           // the arms are "then" and "else"
        Switch,       //
        Loop,         // the arms are the body and the continue construct
        Region,       // one arm. It is a whole function, or only parking exits leave it.
        Exit,         // a break, a continue or a return, to `label`
        Unreachable,  //
    };
    Kind kind = Kind::Plain;

    /// For an If or a Switch, the operands are the condition and the selection control. For a Loop,
    /// they are the loop controls.
    Statement statement;
    std::vector<Sequence> arms;
    Label label = 0;

    /// For a Switch: the literal words that pick an arm, with none for the default.
    std::vector<std::pair<std::vector<uint32_t>, size_t>> cases;

    /// For a Loop. Compilers also use a loop that never repeats, as a block to break from.
    Label next_turn = 0;
    bool repeats = false;

    // What `mark_parked_code` finds.

    /// For an Exit: whether it parks the invocation instead of jumping.
    bool parks = false;
    /// The labels that the exits in it park for, and those that invocations may be parked for when
    /// they come to it.
    Labels parks_for;
    Labels parked_before;

    // What `Steering` finds.

    /// Whether parked invocations run it too, or for a construct, enter it.
    bool is_shared = false;
    /// Whether it could fault or never end, if it ran when all invocations are parked.
    bool is_risky = false;
    /// The variables that parked invocations write in it.
    std::set<Id> writes;

    Item() = default;
    explicit Item(Statement plain) : statement(std::move(plain)) {}

    static Item make_if(Id condition, Sequence then_arm, Sequence else_arm = {});
    static Item make_exit(Label target, const Instruction *origin = nullptr);

    Id condition() const { return statement.operands.at(0); }

    /// The labels past its end that it parks for.
    Labels parks_past_end() const;

    /// The labels that invocations may be parked for when they start another turn of this loop.
    Labels parks_past_turn() const;
};

struct FunctionTree {
    const Instruction *definition = nullptr;
    std::vector<const Instruction *> parameters;

    /// What has to be in the first block: the variables, and then the rest.
    Statements variables;
    Statements prologue;

    /// Holds the value to return, if there is one.
    Id result_variable = 0;

    /// A Region, whose label is the function's id.
    Item body;

    /// Whether parked invocations call it.
    bool is_entered_parked = false;

    Id add_variable(Editor &editor, Id type);
};

/// Visits `item` and all that is in it, outermost first.
void for_each_item(Item &item, const std::function<void(Item &)> &visit);
bool any_item(const Item &item, const std::function<bool(const Item &)> &test);

void append(Sequence &sequence, Sequence more);
void append(Sequence &sequence, Statements statements);

/// Whether a function's variable may hold values of this type.
bool can_be_stored(const Editor &editor, Id type);

}  // namespace lanewise::repairing
