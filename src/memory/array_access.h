#pragma once

#include "ir/bindings.h"
#include "ir/nodes.h"
#include "ir/subwords.h"
#include "memory/access_plan.h"
#include "memory/addresses.h"
#include "memory/layout.h"

namespace lanewise {

/// Builds the loads and stores of one array from the accesses that its layout allows.
class ArrayAccess {
public:
    /// Index arithmetic and values that are used twice go into `lets`.
    ArrayAccess(BufferRef buffer, const Layout &layout, Bindings &lets)
        : buffer_(std::move(buffer)), layout_(layout), lets_(lets) {}

    /// May read other elements too, but only from 16-byte blocks that lie between its own. With
    /// `reads_blocks` it does so even where their alignment is unknown.
    Expr load(const Cluster &cluster, LowBits root, bool reads_blocks);

    struct Stores {
        Stmt all;
        Stmt usual;  ///< Those that most threads make, unless they turn out to be aligned.
    };

    /// Changes no other element, whichever thread owns it. `values` is trivial, and holds the
    /// cluster's lanes from `cluster.first_lane` on. With `has_neighbours`, the threads of a
    /// subgroup may store each other's elements.
    Stores store(const Cluster &cluster, LowBits root, const Expr &values, bool has_neighbours);

    Field field_at(const Expr &index);

private:
    /// A cluster measured from the last multiple of `alignment` at or below its root.
    struct Aligned {
        Expr root;
        int alignment;
        std::vector<int> positions;
    };

    Aligned align(const Cluster &cluster, LowBits root) const;
    Expr chunk_index(const Aligned &aligned, const Chunk &chunk);
    Expr load_aligned(const Aligned &aligned);
    Expr load_shifted(const Expr &root, const std::vector<int> &offsets);
    Expr load_blocks(const Expr &root, const std::vector<int> &offsets);
    Expr pick_elements(const Expr &words, const std::vector<int> &offsets) const;
    Expr load_element(const Expr &index);
    Stmt store_aligned(const Aligned &aligned, const std::vector<int> &lanes, const Expr &values);
    Stores store_run(const Expr &first, const std::vector<int> &lanes, const Expr &values,
                     bool has_neighbours);
    Stmt store_element(const Expr &index, const Expr &value);

    Expr load_words(Type type, const Expr &index) const;
    Stmt store_words(const Expr &value, const Expr &index) const;

    uint32_t element_mask() const;

    BufferRef buffer_;
    const Layout &layout_;
    Bindings &lets_;
};

}  // namespace lanewise
