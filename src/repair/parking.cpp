#include "repair/parking.h"

#include <algorithm>

namespace lanewise::repairing {
namespace {

bool has_barrier(const Item &item, const CallGraph &calls) {
    return any_item(item,
                    [&](const Item &inner) { return calls.waits_at_barrier(inner.statement); });
}

/// The exits that go past the end of `item`, and if `to_its_end`, those that go to it.
std::vector<Item *> exits_of(Item &item, bool to_its_end) {
    Labels inner;
    std::vector<Item *> exits;
    for_each_item(item, [&](Item &part) {
        if (part.kind != Item::Kind::Exit) {
            inner.insert({part.label, part.next_turn});
        } else if (inner.count(part.label) == 0 || (to_its_end && part.label == item.label)) {
            exits.push_back(&part);
        }
    });
    return exits;
}

class ExitChooser {
public:
    ExitChooser(Editor &editor, const CallGraph &calls, const std::set<uint32_t> &branches)
        : editor_(editor), calls_(calls), branches_(branches) {}

    void visit(Item &item) {
        if (!any_item(item, [&](const Item &inner) { return is_divergent(inner); })) {
            return;
        }
        if (!has_barrier(item, calls_)) {
            for (Item *exit : exits_of(item, false)) {
                exit->parks = true;
            }
            return;
        }
        if (is_divergent(item)) {
            item = as_early_exit(std::move(item));
        }
        for (Sequence &arm : item.arms) {
            for (Item &inner : arm) {
                visit(inner);
            }
        }
    }

private:
    bool is_divergent(const Item &item) const {
        return (item.kind == Item::Kind::If || item.kind == Item::Kind::Switch) &&
               branches_.count(item.statement.origin->offset) != 0;
    }

    Item as_early_exit(Item branch) {
        const auto waits = [&](const Sequence &arm) {
            return std::any_of(arm.begin(), arm.end(),
                               [&](const Item &item) { return has_barrier(item, calls_); });
        };
        if (branch.kind == Item::Kind::Switch) {
            throw Unrepairable("It is in a case of a switch, which is no early return.");
        }
        if (waits(branch.arms[0]) && waits(branch.arms[1])) {
            throw Unrepairable("Both sides of the branch have a barrier, and only the author knows "
                               "which of them belong together.");
        }
        const size_t waiting = waits(branch.arms[0]) ? 0 : 1;
        Item region;
        region.kind = Item::Kind::Region;
        region.label = editor_.fresh_id();
        Sequence rest = std::exchange(branch.arms[waiting], {});
        Sequence &other = branch.arms[1 - waiting];
        if (other.empty() || other.back().kind != Item::Kind::Exit) {
            other.push_back(Item::make_exit(region.label));
        }
        region.arms.emplace_back().push_back(std::move(branch));
        append(region.arms[0], std::move(rest));
        return region;
    }

    Editor &editor_;
    const CallGraph &calls_;
    const std::set<uint32_t> &branches_;
};

class ParkedCodeMarker {
public:
    /// Returns whether another pass is needed, since a loop carries what it finds back to its
    /// start.
    bool mark(FunctionTree &tree) {
        changed_ = false;
        visit(tree.body, tree.is_entered_parked ? Labels{in_a_caller} : Labels{});
        return changed_;
    }

private:
    void visit(Item &item, Labels parked) {
        item.parked_before = parked;
        const size_t known = item.parks_for.size();
        if (item.kind == Item::Kind::Exit) {
            const auto inner = std::find(open_.begin(), open_.end(), item.label) + 1;
            item.parks |= std::any_of(inner, open_.end(),
                                      [&](Label label) { return parked.count(label) != 0; });
            item.parks_for = item.parks ? Labels{item.label} : Labels{};
            return;
        }
        if (item.arms.empty()) {
            return;
        }
        if (item.repeats) {
            parked.merge(item.parks_past_turn());
        }
        const size_t depth = open_.size();
        for (Sequence &arm : item.arms) {
            if (item.label != 0) {
                open_.push_back(item.label);
            }
            if (item.next_turn != 0 && &arm == item.arms.data()) {
                open_.push_back(item.next_turn);
            }
            Labels so_far = parked;
            for (Item &inner : arm) {
                visit(inner, so_far);
                so_far.merge(inner.parks_past_end());
                item.parks_for.merge(inner.parks_past_end());
            }
            open_.resize(depth);
        }
        changed_ |= item.repeats && item.parks_for.size() != known;
    }

    /// The labels of the constructs around the current item, outermost first.
    std::vector<Label> open_;
    bool changed_ = false;
};

}  // namespace

void choose_parking_exits(Editor &editor, FunctionTree &tree, const CallGraph &calls,
                          const std::set<uint32_t> &divergent_branches) {
    ExitChooser(editor, calls, divergent_branches).visit(tree.body);
}

void mark_parked_code(FunctionTree &tree) {
    for (ParkedCodeMarker marker; marker.mark(tree);) {
    }
}

void require_uniform_loops(FunctionTree &tree, const CallGraph &calls) {
    for_each_item(tree.body, [&](Item &loop) {
        if (!loop.repeats || loop.parks_past_turn().empty()) {
            return;
        }
        const std::vector<Item *> exits = exits_of(loop, true);
        if (has_barrier(loop, calls) &&
            std::all_of(exits.begin(), exits.end(), [](const Item *exit) { return exit->parks; })) {
            throw Unrepairable("The loop has no exit that the whole workgroup takes together, so "
                               "only the author knows how many turns it should make.");
        }
        if (std::any_of(loop.arms[1].begin(), loop.arms[1].end(),
                        [](const Item &item) { return !item.parks_past_end().empty(); })) {
            throw Unrepairable("Invocations leave a do-while loop in different turns.");
        }
    });
}

}  // namespace lanewise::repairing
