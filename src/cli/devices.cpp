#include "cli/commands.h"

#include "runtime/target_string.h"

#include <iostream>

namespace lanewise::cli {

int print_devices() {
    const std::vector<runtime::DeviceInfo> all = runtime::list_devices();
    for (size_t i = 0; i < all.size(); i++) {
        std::cout << i << ": " << all[i].name << "\n   " << runtime::target_string(all[i]) << "\n";
    }
    const runtime::DeviceInfo selected = runtime::selected_device();
    std::cout << "Pipelines run on " << selected.name << ". Set LANEWISE_DEVICE to choose.\n";
    return 0;
}

}  // namespace lanewise::cli
