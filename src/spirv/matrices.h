#pragma once

#include "ir/forms.h"
#include "spirv/resources.h"

namespace lanewise::spirv {

/// Prints arrays of cooperative matrices, and the statements that use them.
class Matrices {
public:
    Matrices(FunctionBuilder &function, Resources &resources)
        : function_(function), module_(function.module()), resources_(resources) {}

    void declare(const MatrixArray &array);

    /// `call` has Effect::MatrixAccess. `print` gives the value of an argument.
    void print(const Call *call, const std::function<Id(const Expr &)> &print);

private:
    struct Array {
        Id variable;
        Id matrix_type;
        Type element;
    };

    FunctionBuilder &function_;
    ModuleBuilder &module_;
    Resources &resources_;
    std::map<std::string, Array> arrays_;
};

}  // namespace lanewise::spirv
