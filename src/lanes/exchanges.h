#pragma once

#include "ir/bindings.h"

namespace lanewise {

// A row is the threads of a block whose ids differ only in x. Here they hand each other values.

/// What the thread `lane` of this thread's row has as `value`, which is a scalar of any type. Rows
/// have `row_length` threads, a power of two. The exchanges are appended to `lets`.
Expr read_from_lane(const Expr &value, const Expr &lane, int row_length, Bindings &lets);

/// The array that `exchange_through_memory` uses. It needs a word for each thread.
constexpr char exchange_buffer[] = "lanewise.exchange";

/// Makes each such exchange in `s` without subgroups. `thread` numbers a block's threads row by
/// row.
Stmt exchange_through_memory(const Stmt &s, const Expr &thread);

}  // namespace lanewise
