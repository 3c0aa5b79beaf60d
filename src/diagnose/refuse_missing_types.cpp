#include "diagnose/refuse_missing_types.h"

#include "ir/kernel.h"

namespace lanewise {

void refuse_missing_types(const Stmt &kernel, const DeviceProfile &device) {
    for_each_device_node(kernel, [&](const Expr &e, const std::string &func) {
        if (e.type().bits() == 64) {
            device.require(e.type(), func);
        }
    });
}

}  // namespace lanewise
