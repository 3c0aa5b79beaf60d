#pragma once

#include "ir/halide.h"
#include "table/kernel_table.h"

namespace lanewise {

struct IndexTerms {
    std::vector<table::Term> terms;

    /// For each device buffer, the term that covers all of its indices.
    std::map<std::string, uint32_t> of_buffer;
};

/// Writes down how a kernel's indices follow from its launch, so that the runtime can work out
/// which part of a large buffer a range of blocks touches.
///
/// Halide's own bounds would be host code in every pipeline, to be compiled and run even though few
/// buffers are that large. These are data, and about as long as the indices themselves.
///
/// Needs: bound arguments, and arithmetic that has not been lowered.
/// Guarantees: the terms cover every index, and may cover more. They ignore branches, and take a
/// loaded value to be any of its type. A kernel with more than 4,096 of them gets none.
IndexTerms find_index_terms(const Stmt &kernel);

}  // namespace lanewise
