// What the threads of a subgroup do together.
#pragma once

#include "interpreter/evaluator.h"
#include "ir/forms.h"

namespace lanewise::test {

/// Each thread that takes part in one call, with its values of the call's arguments.
using Participants = std::vector<std::pair<Thread *, std::vector<Value>>>;

/// Whether `call` gives each thread a value that depends on what the others pass.
bool is_subgroup_operation(const Call *call);

/// The result of such a call for `thread`.
Value subgroup_result(const Call *call, const Thread &thread, const Participants &all);

/// The cooperative matrices of one run.
class MatrixUnit {
public:
    explicit MatrixUnit(const InterpreterOptions &options) : options_(options) {}

    void allocate(const MatrixArray &array);

    /// Runs a call with Effect::MatrixAccess for each subgroup. All of its threads have to take
    /// part, with the same arguments.
    void run(const Call *call, const Participants &all, Accessor now);

private:
    struct Matrix {
        Type element;
        int rows, columns;
        std::vector<uint64_t> &elements;  ///< By rows. Empty until it is first set.
    };

    void run_for_subgroup(const Call *call, const Thread &thread, const std::vector<Value> &args,
                          const Accessor &who);
    Matrix matrix_at(const Call *call, size_t arg, const Thread &thread,
                     const std::vector<Value> &args);
    int constant(table::DeviceConstant id) const;

    const InterpreterOptions &options_;
    std::map<std::string, MatrixArray> arrays_;
    std::map<std::tuple<std::string, int, int64_t>, std::vector<uint64_t>>
        matrices_;  // by subgroup and index
};

}  // namespace lanewise::test
