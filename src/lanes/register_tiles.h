#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Gives each thread only the part of a private array that it touches.
///
/// Halide gives every thread a whole copy of a Func that is stored in registers outside the thread
/// loops. With 16 x 16 threads that each own 8 x 8 elements of 128 x 128, the indices are
///
///     1024 * thread_y + 8 * thread_x + 128 * i + j        for i and j below 8
///
/// The terms that never change within a thread only say where its tile lies, and are dropped. What
/// is left touches 8 elements in every 128, so the gaps are closed: `8 * i + j`, 64 elements.
///
/// Needs: lanes lowered.
/// It leaves alone an array whose accesses differ in the terms that would be dropped.
Stmt shrink_register_tiles(const Stmt &kernel);

}  // namespace lanewise
