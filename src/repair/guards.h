#pragma once

#include "repair/tree.h"

namespace lanewise::repairing {

/// Turns parking exits into stores to a flag, and puts all that is not shared under a test of it.
class Guards {
public:
    explicit Guards(Editor &editor);

    /// Needs: the steering found.
    void add_to(FunctionTree &tree);

    /// Whether it has added a word of shared memory.
    bool has_votes() const { return ballot_ != 0; }

private:
    /// A variable of the shader, and where an invocation keeps its value while it is parked.
    struct Backup {
        Id variable = 0;
        Id copy = 0;
        Id type = 0;
    };

    void plan_backups();
    Sequence guard(Sequence sequence, bool may_be_parked);
    void lower(Item item, bool may_be_parked, Sequence &out);
    void lower_loop(Item &loop, bool may_be_parked);
    void lower_exit(Item exit, Sequence &out);
    void resume(Label label, const Labels &still_parked, Sequence &out);
    Id is_parked_for(Label label, Sequence &out);
    Id is_anyone_running(Sequence &out);
    Id number(uint32_t value) { return editor_.integer(uint_, value); }

    Editor &editor_;
    Id uint_;

    /// The label that the invocation is parked for, or zero while it runs.
    Id flag_;
    Id ballot_ = 0;
    size_t votes_ = 0;

    FunctionTree *tree_ = nullptr;
    Id flag_on_entry_ = 0;
    std::map<Label, std::vector<Backup>> backups_;
};

}  // namespace lanewise::repairing
