#include "cli/commands.h"

#include "lanewise/devices.h"

#include <iostream>

namespace lanewise::cli {

int print_devices() {
    const std::vector<Device> all = devices();
    for (size_t i = 0; i < all.size(); i++) {
        std::cout << i << ": " << all[i].name << "\n   " << all[i].target << "\n";
    }
    const Device selected = selected_device();
    std::cout << "Pipelines run on " << selected.name << ". Set LANEWISE_DEVICE to choose.\n";
    return 0;
}

}  // namespace lanewise::cli
