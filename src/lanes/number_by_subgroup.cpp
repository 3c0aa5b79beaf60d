#include "lanes/number_by_subgroup.h"

#include "ir/bindings.h"
#include "ir/intrinsics.h"
#include "ir/kernel.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

namespace lanewise {

Stmt number_by_subgroup(const Stmt &kernel, const DeviceProfile &device) {
    if (device.least_subgroup_size == 0) {
        return kernel;
    }
    const auto built_in = [](Intrinsic op) { return make_intrinsic(op, UInt(32), {}); };
    const BlockShape block(kernel);
    Bindings ids;
    Expr rest = ids.bind(built_in(Intrinsic::SubgroupInBlock) * built_in(Intrinsic::SubgroupSize) +
                             built_in(Intrinsic::ThreadInSubgroup),
                         "thread");
    for (int d = 0; d < 3; d++) {
        ids.append({gpu_thread_name(d), cast<int32_t>(rest % block.extent(d))});
        rest /= block.extent(d);
    }

    bool is_outermost = true;
    const std::function<Stmt(const Stmt &)> flatten_threads = [&](const Stmt &s) {
        if (!is_thread_loop(s)) {
            return map_children(s, flatten_threads);
        }
        const auto *loop = s.as<For>();
        if (!std::exchange(is_outermost, false)) {
            return flatten_threads(loop->body);
        }
        return make_loop("lanewise.all" + gpu_thread_name(0), block.size().value(),
                         ids.wrap(flatten_threads(loop->body)), ForType::GPUThread,
                         loop->device_api);
    };
    return flatten_threads(kernel);
}

}  // namespace lanewise
