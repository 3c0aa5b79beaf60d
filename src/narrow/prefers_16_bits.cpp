#include "narrow/widen_narrow_types.h"

#include "ir/expressions.h"
#include "ir/kernel.h"

namespace lanewise {

bool prefers_16_bits(const Stmt &kernel) {
    constexpr int least_paired_lanes = 16;  // fewer would not pay for another variant
    const auto has_16_bits = [](const Expr &e) {
        return e.type().is_int_or_uint() && e.type().bits() == 16;
    };
    int64_t paired_lanes = 0, converted_lanes = 0;
    bool widens_bytes = false;
    for_each_device_node(kernel, [&](const Expr &e, const std::string & /*func*/) {
        if (const auto *cast = e.as<Cast>()) {
            converted_lanes += has_16_bits(e) != has_16_bits(cast->value) ? e.type().lanes() : 0;
            widens_bytes |= has_16_bits(e) && cast->value.type().bits() == 8;
        } else if (has_16_bits(e) && e.type().is_vector() && is_elementwise(e) &&
                   !e.as<Reinterpret>()) {
            paired_lanes += e.type().lanes();
        }
    });
    // An operation on a pair saves one instruction for two lanes. A conversion costs one for each.
    return !widens_bytes && paired_lanes > 2 * converted_lanes + least_paired_lanes;
}

}  // namespace lanewise
