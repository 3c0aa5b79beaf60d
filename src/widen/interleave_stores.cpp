#include "widen/interleave_stores.h"

#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/nodes.h"
#include "ir/statements.h"
#include "optimize/polynomials.h"
#include "widen/lane_pattern.h"

#include <algorithm>

namespace lanewise {
namespace {

/// A store of runs of `lanes` elements with gaps between them.
struct StridedStore {
    size_t step;
    const Store *store;
    Expr first;
    int lanes;
    int offset;  // the constant term of `first`
};

class StoreInterleaver {
public:
    explicit StoreInterleaver(const std::set<std::string> &buffers) : buffers_(buffers) {}

    Stmt rewrite(const Stmt &s) {
        std::vector<Step> steps = steps_of(s);
        Groups groups;
        for (size_t i = 0; i < steps.size(); i++) {
            if (const auto *let = std::get_if<Bindings::Binding>(&steps[i])) {
                indices_.variables.push(let->name, indices_.of(let->value));
            } else if (const Stmt statement = std::get<Stmt>(steps[i]); statement.as<Store>()) {
                note(i, statement.as<Store>(), groups, steps);
            } else {
                groups.clear();
                steps[i] =
                    map_children(statement, [&](const Stmt &child) { return rewrite(child); });
            }
        }
        return assemble(steps);
    }

private:
    /// By buffer, type, stride and the index without its constant term.
    using Groups =
        std::map<std::tuple<std::string, Type, int, Polynomial>, std::vector<StridedStore>>;

    void note(size_t step, const Store *store, Groups &groups, std::vector<Step> &steps) {
        const auto *ramp = store->index.as<Ramp>();
        const Ramp *run = ramp ? ramp->base.as<Ramp>() : nullptr;
        const std::optional<int64_t> stride = ramp ? as_const_int(ramp->stride) : std::nullopt;
        if (!stride || buffers_.count(store->name) == 0 || !is_const_one(store->predicate) ||
            (run && !is_const_one(run->stride))) {
            return;
        }
        const Expr &first = run ? run->base : ramp->base;
        const int lanes = ramp->base.type().lanes();
        if (first.type().is_vector() || *stride <= lanes || *stride % lanes != 0 ||
            any_node(first, is_load)) {
            return;
        }
        Polynomial place = indices_.of(first);
        const auto offset = static_cast<int>(place[{}]);
        place.erase(std::vector<int>());
        std::vector<StridedStore> &group =
            groups[{store->name, store->value.type(), *stride, place}];
        group.push_back({step, store, first, lanes, offset});

        // With constant strides between rows, several rows are in one group.
        const int count = static_cast<int>(*stride) / lanes;
        for (int position = 0; position < count && count <= static_cast<int>(group.size());
             position++) {
            if (merge(group, offset - position * lanes, count, steps)) {
                return;
            }
        }
    }

    /// Merges the `count` stores from the offset `start` on, if `group` has them all.
    static bool merge(std::vector<StridedStore> &group, int start, int count,
                      std::vector<Step> &steps) {
        const StridedStore last = group.back();
        std::vector<StridedStore> members;
        for (int i = 0; i < count; i++) {
            const auto found =
                std::find_if(group.rbegin(), group.rend(), [&](const StridedStore &other) {
                    return other.offset == start + i * last.lanes && other.lanes == last.lanes;
                });
            if (found == group.rend()) {
                return false;
            }
            members.push_back(*found);
        }
        // Each value is still computed in its own place.
        std::vector<Expr> values;
        std::vector<std::pair<size_t, Step>> replacements;
        for (const StridedStore &member : members) {
            const Expr &value = member.store->value;
            const std::string name = fresh_name(member.store->name);
            values.push_back(member.step == last.step ? value : Variable::make(value.type(), name));
            if (member.step != last.step) {
                replacements.emplace_back(member.step, Bindings::Binding{name, value});
            }
            group.erase(std::find_if(group.begin(), group.end(), [&](const StridedStore &other) {
                return other.step == member.step;
            }));
        }
        const Expr all = interleave_phases(values, last.lanes);
        replacements.emplace_back(
            last.step,
            make_store(last.store, all, Ramp::make(members[0].first, 1, all.type().lanes())));
        for (auto &[step, replacement] : replacements) {
            steps[step] = std::move(replacement);
        }
        return true;
    }

    const std::set<std::string> &buffers_;
    Polynomials indices_;
};

}  // namespace

Stmt interleave_stores(const Stmt &s, const std::set<std::string> &buffers) {
    return StoreInterleaver(buffers).rewrite(s);
}

}  // namespace lanewise
