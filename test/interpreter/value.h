#pragma once

#include "ir/halide.h"

#include <cstring>
#include <ostream>

namespace lanewise::test {

/// A scalar or vector of any Halide type. Equality compares bits, so a NaN equals itself.
struct Value {
    Type type;
    /// Each lane's bit pattern, extended with zeros.
    std::vector<uint64_t> bits;

    Value() = default;
    /// All zeros.
    explicit Value(Type type) : type(type), bits(type.lanes()) {}

    template <typename T>
    static Value of(const std::vector<T> &lanes) {
        Value value(type_of<T>().with_lanes(static_cast<int>(lanes.size())));
        for (size_t i = 0; i < lanes.size(); i++) {
            const T lane = lanes[i];
            std::memcpy(&value.bits[i], &lane, sizeof(T));
        }
        return value;
    }

    template <typename T>
    static Value of(T scalar) {
        return of(std::vector<T>{scalar});
    }

    int lanes() const { return type.lanes(); }

    /// A lane's bits. A scalar serves every lane.
    uint64_t operator[](int lane) const { return bits[bits.size() == 1 ? 0 : lane]; }

    int64_t as_int(int lane = 0) const;
    double as_float(int lane = 0) const;

    /// Every lane, converted to T.
    template <typename T>
    std::vector<T> as() const {
        std::vector<T> result;
        result.reserve(bits.size());
        for (int i = 0; i < lanes(); i++) {
            result.push_back(type.is_float() ? static_cast<T>(as_float(i))
                                             : static_cast<T>(as_int(i)));
        }
        return result;
    }

    bool operator==(const Value &other) const { return type == other.type && bits == other.bits; }
    bool operator!=(const Value &other) const { return !(*this == other); }
};

std::ostream &operator<<(std::ostream &stream, const Value &value);

/// The low bits of `bits` that one lane of `type` holds.
uint64_t wrap(Type type, uint64_t bits);

/// The number that a lane's bits stand for.
int64_t to_int(Type type, uint64_t bits);
double to_float(Type type, uint64_t bits);

/// The bits of the float of `type` that is nearest to `number`.
uint64_t from_float(Type type, double number);

}  // namespace lanewise::test
