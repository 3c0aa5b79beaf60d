#include "device/lane_limits.h"

#include "ir/errors.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/statements.h"

#include <algorithm>
#include <numeric>

namespace lanewise {

void refuse_excessive_lanes(const Stmt &kernel) {
    class Checker : public Mutator {
    public:
        using Mutator::mutate;
        Expr mutate(const Expr &e) override {
            if (!e.defined()) {
                return e;
            }
            for_each_node(e, [&](const Expr &node) {
                if (node.type().lanes() > max_vector_lanes) {
                    refuse(current_func(),
                           "has a vector of {} lanes, and the limit is {}. Vectorize it by a "
                           "smaller factor.",
                           node.type().lanes(), max_vector_lanes);
                }
            });
            return e;
        }
    };
    Checker().apply(kernel);
}

std::vector<int> vector_widths(const Stmt &kernel) {
    std::set<int> widths;
    for_each_expression(kernel, [&](const Expr &e) {
        if (e.type().is_vector()) {
            widths.insert(e.type().lanes());
        }
    });
    return {widths.rbegin(), widths.rend()};
}

LaneLimits LaneLimits::up_to(int lanes) {
    if (lanes < 1 || lanes > max_vector_lanes) {
        user_error("a lane limit must be from 1 to {}, not {}.", max_vector_lanes, lanes);
    }
    std::vector<int> widths(lanes);
    std::iota(widths.begin(), widths.end(), 1);
    return LaneLimits(std::move(widths));
}

bool LaneLimits::allows(int lanes) const {
    return std::binary_search(widths_.begin(), widths_.end(), lanes);
}

std::vector<LaneLimits::Group> LaneLimits::groups(int lanes) const {
    std::vector<Group> groups;
    for (int first = 0; first < lanes; first += groups.back().count) {
        const auto too_wide = std::upper_bound(widths_.begin(), widths_.end(), lanes - first);
        groups.push_back({first, *std::prev(too_wide)});
    }
    return groups;
}

}  // namespace lanewise
