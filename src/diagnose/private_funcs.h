#pragma once

#include "ir/halide.h"

namespace lanewise {

/// Makes sure that no thread reads an element of a private Func that another thread has computed.
///
/// Halide gives each thread its own copy of a Func that is stored in registers, or anywhere inside
/// a thread loop. It does so even if the Func has thread loops of its own, and each thread then
/// fills only a part of its copy:
///
///     realize g in registers:
///       gpu_thread x: g(x) = ...          // thread 3 writes element 3 of its copy
///       gpu_thread x: f(x) = g(x + 1)     // and reads element 4, which it never wrote
///
/// That is right, and fast, if every element is touched by only one thread, so such a Func is left
/// alone. Otherwise a Func of the whole block moves to memory that the block shares. A Func inside
/// a thread loop can't be shared, because Halide puts no barrier there. Its own thread loops become
/// serial, so that each thread fills all of its copy.
///
/// A Func that is computed by a loop over lanes belongs to a row of threads, and the same holds for
/// rows. In a kernel with lanes, such Funcs get MemoryType::Register, and no others keep it.
///
/// Needs: a kernel from `HalideLowering::lower_to_realizations`.
Stmt keep_private_funcs_private(const Stmt &kernel);

}  // namespace lanewise
