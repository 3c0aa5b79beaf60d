#include "driver/schedule_facts.h"

#include "atomics/race_free.h"

namespace lanewise {

ScheduleFacts ScheduleFacts::of(const std::vector<Function> &outputs) {
    ScheduleFacts facts{find_race_free_funcs(outputs), {}, {}};
    for (const auto &[name, func] : build_environment(outputs)) {
        if (func.is_pure()) {
            facts.pure.insert(name);
        }
    }
    return facts;
}

}  // namespace lanewise
