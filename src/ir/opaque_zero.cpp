#include "ir/opaque_zero.h"

#include "ir/expressions.h"
#include "ir/intrinsics.h"
#include "table/kernel_table.h"

namespace lanewise {

OpaqueZero OpaqueZero::from_launch(Bindings &definition) {
    // No dispatch starts at a negative block, but a driver can't know that. A mask would not do:
    // its known bits vanish under a narrowing. Nor would a shift: NVIDIA's driver fuses it into
    // each sum, and can then confuse two of them.
    const Expr word = static_cast<int>(table::first_block_word);
    return {Min::make(make_intrinsic(Intrinsic::Argument, Int(32), {word}), 0), definition};
}

OpaqueZero OpaqueZero::from_host(Bindings &definition) {
    return {make_zero(UInt(32)), definition};
}

Expr OpaqueZero::as(Type type) {
    if (!variable_.defined()) {
        const std::string name = fresh_name("zero");
        definition_.append({name, value_});
        variable_ = Variable::make(value_.type(), name);
    }
    return broadcast_to(cast(type.element_of(), variable_), type.lanes());
}

}  // namespace lanewise
