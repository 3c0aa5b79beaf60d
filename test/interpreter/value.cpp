#include "interpreter/value.h"

namespace lanewise::test {

uint64_t wrap(Type type, uint64_t bits) {
    return type.bits() == 64 ? bits : bits & ((uint64_t{1} << type.bits()) - 1);
}

int64_t to_int(Type type, uint64_t bits) {
    const uint64_t sign = type.is_int() ? uint64_t{1} << (type.bits() - 1) : 0;
    return static_cast<int64_t>((bits ^ sign) - sign);
}

double to_float(Type type, uint64_t bits) {
    if (type.bits() == 64) {
        return reinterpret_bits<double>(bits);
    }
    if (type.bits() == 32) {
        return reinterpret_bits<float>(static_cast<uint32_t>(bits));
    }
    const auto half = static_cast<uint16_t>(bits);
    return type.is_bfloat() ? static_cast<double>(bfloat16_t::make_from_bits(half))
                            : static_cast<double>(float16_t::make_from_bits(half));
}

uint64_t from_float(Type type, double number) {
    if (type.bits() == 64) {
        return reinterpret_bits<uint64_t>(number);
    }
    if (type.bits() == 32) {
        return reinterpret_bits<uint32_t>(static_cast<float>(number));
    }
    return type.is_bfloat() ? bfloat16_t(number).to_bits() : float16_t(number).to_bits();
}

int64_t Value::as_int(int lane) const {
    return to_int(type, (*this)[lane]);
}

double Value::as_float(int lane) const {
    return to_float(type, (*this)[lane]);
}

std::ostream &operator<<(std::ostream &stream, const Value &value) {
    stream << value.type << "(";
    for (int i = 0; i < value.lanes(); i++) {
        stream << (i ? ", " : "");
        if (value.type.is_float()) {
            stream << value.as_float(i);
        } else if (value.type.is_int()) {
            stream << value.as_int(i);
        } else {
            stream << value[i];
        }
    }
    return stream << ")";
}

}  // namespace lanewise::test
