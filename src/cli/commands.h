// The subcommands of `lanewise`. Each returns the exit status, or throws with a line for the user.
#pragma once

namespace lanewise::cli {

int print_devices();
int print_cmake_dir();

}  // namespace lanewise::cli
