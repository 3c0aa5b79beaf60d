#include "fixup/opaque_zero.h"

#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "ir/nodes.h"
#include "runtime/kernel_table.h"

namespace lanewise {

Expr OpaqueZero::added_to(const Expr &value) {
    if (!zero_.defined()) {
        // No dispatch starts at a negative block, but a driver can't know that. A mask would not
        // do: its known bits vanish under a narrowing. Nor would a shift: NVIDIA's driver fuses it
        // into each sum, and can then confuse two of them.
        const Expr word = static_cast<int>(table::first_block_word);
        const Expr first_block = make_intrinsic(Intrinsic::Argument, Int(32), {word});
        zero_ = definition_.bind(Min::make(first_block, 0), "zero");
    }
    return Add::make(value,
                     broadcast_to(cast(value.type().element_of(), zero_), value.type().lanes()));
}

Stmt OpaqueZero::define_in(const Stmt &kernel) const {
    const auto *loop = kernel.as<For>();
    return with_body(loop, definition_.wrap(loop->body));
}

}  // namespace lanewise
