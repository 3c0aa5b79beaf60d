#include "repair/scopes.h"

namespace lanewise::repairing {
namespace {

constexpr size_t max_recomputed_depth = 64;

class ScopeKeeper {
public:
    ScopeKeeper(Editor &editor, FunctionTree &tree) : editor_(editor), tree_(tree) {}

    void run() {
        rewrite_uses(tree_.body.arms[0]);
        for_each_item(tree_.body, [&](Item &item) {
            for (Sequence &arm : item.arms) {
                add_stores(arm);
            }
        });
    }

private:
    void rewrite_uses(Sequence &sequence) {
        Sequence out;
        std::vector<Id> defined;
        for (Item &item : sequence) {
            if (item.statement.result != 0) {
                definitions_[item.statement.result] = item.statement;
            }
            bring_into_scope(item.statement, out, 0);
            for (Sequence &arm : item.arms) {
                rewrite_uses(arm);
            }
            if (item.statement.result != 0) {
                in_scope_.insert(defined.emplace_back(item.statement.result));
            }
            out.push_back(std::move(item));
        }
        for (const Id id : defined) {
            in_scope_.erase(id);
        }
        sequence = std::move(out);
    }

    void bring_into_scope(Statement &user, Sequence &out, size_t depth) {
        for (const uint16_t position : user.id_operands) {
            Id &id = user.operands[position];
            const auto found = definitions_.find(id);
            // A sampled image has to be made in the very block that uses it.
            if (found == definitions_.end() ||
                (in_scope_.count(id) != 0 && found->second.op != Op::OpSampledImage)) {
                continue;
            }
            Statement value = found->second;
            if (can_be_stored(editor_, value.type)) {
                Id &variable = variables_[id];
                variable = variable == 0 ? tree_.add_variable(editor_, value.type) : variable;
                value = {Op::OpLoad, value.type, 0, {variable}};
            } else if (can_be_recomputed(value) && depth < max_recomputed_depth) {
                bring_into_scope(value, out, depth + 1);
            } else {
                throw Unrepairable(fmt::format(
                    "The result of an {} is needed across a barrier, and no variable can hold it.",
                    auditing::name_of(value.op)));
            }
            value.result = editor_.fresh_id();
            editor_.decorate_like(value.result, id);
            id = value.result;
            out.emplace_back(std::move(value));
        }
    }

    bool can_be_recomputed(const Statement &value) const {
        if (value.op == Op::OpLoad) {
            return value.origin != nullptr && value.origin->op == Op::OpLoad &&
                   editor_.module().is_constant_memory(value.origin->id(0));
        }
        return auditing::is_access_chain(value.op) || value.op == Op::OpCopyObject ||
               value.op == Op::OpCompositeExtract || value.op == Op::OpImageTexelPointer ||
               value.op == Op::OpSampledImage || value.op == Op::OpImage || value.op == Op::OpUndef;
    }

    void add_stores(Sequence &sequence) const {
        Sequence out;
        for (Item &item : sequence) {
            const auto variable = variables_.find(item.statement.result);
            out.push_back(std::move(item));
            if (variable != variables_.end()) {
                append(out, Statements{{Op::OpStore, 0, 0, {variable->second, variable->first}}});
            }
        }
        sequence = std::move(out);
    }

    Editor &editor_;
    FunctionTree &tree_;
    std::unordered_map<Id, Statement> definitions_;
    std::unordered_set<Id> in_scope_;
    std::unordered_map<Id, Id> variables_;
};

}  // namespace

void keep_values_in_scope(Editor &editor, FunctionTree &tree) {
    ScopeKeeper(editor, tree).run();
}

}  // namespace lanewise::repairing
