#pragma once

#include <stdexcept>
#include <string>

namespace lanewise::test {

/// What the interpreter throws when a program does something that has no defined result.
class Fault : public std::runtime_error {
public:
    enum Kind {
        /// Some threads of a workgroup reach a barrier and others don't.
        DivergentBarrier,
        Race,
        UninitializedRead,
        OutOfBounds,
        /// An AssertStmt or `require` failed, or `unreachable` was reached.
        FailedCheck,
        /// An unknown name or operation, a variable of the wrong type, or a truncating division
        /// by zero.
        Invalid,
    };

    Fault(Kind kind, const std::string &message) : std::runtime_error(message), kind_(kind) {}

    Kind kind() const { return kind_; }

private:
    Kind kind_;
};

}  // namespace lanewise::test
