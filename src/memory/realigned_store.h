#pragma once

#include "ir/bindings.h"
#include "ir/nodes.h"
#include "memory/layout.h"

namespace lanewise {

/// A store of consecutive elements that fill whole words, at an index of unknown alignment.
class RealignedStore {
public:
    /// `first` is the index of the first element. It and `values` are trivial.
    RealignedStore(BufferRef buffer, const Layout &layout, Expr first, Expr values);

    /// The widest access that divides `lanes` elements, in elements.
    static int chunk_for(const Layout &layout, int lanes);

    /// Whether `with_neighbours` saves enough stores to pay for its shuffles.
    static bool gains_from_neighbours(const Layout &layout, int lanes);

    /// For a `first` that is a multiple of the chunk after all.
    Stmt aligned() const;

    /// Stores word by word, and the ends element by element.
    Stmt alone() const;

    /// Each thread hands its last elements to the next one in its subgroup, if that one stores the
    /// elements that follow. Both can then store whole, aligned chunks. With chunks of four:
    ///
    ///     memory        | . . . a | a a a b | b b b c | c c c . |
    ///     whole chunk               by b      by c
    ///
    /// The threads at the ends of such a run, a and c, also store `alone`. `chunks` is the rest,
    /// which is all that most threads do. No thread may read the buffer, nor store another value to
    /// an element. `first` is no multiple of the chunk.
    Stmt with_neighbours(Stmt &chunks) const;

private:
    /// Where the first element lies.
    struct Start {
        Expr word;
        Expr shift;  ///< Within the word, in bits. Undefined if elements fill words.
    };

    Start start(Bindings &lets) const;
    Expr words(Bindings &lets) const;
    Stmt store_chunks(const Expr &words, const Expr &first_word, int first_chunk, int end) const;
    Stmt store_word_in_pairs(const Expr &word) const;
    Stmt store_end_elements(const Start &start, const Expr &words) const;

    BufferRef buffer_;
    const Layout &layout_;
    Expr first_;
    Expr values_;
    int word_count_;
    int chunk_words_;
};

/// Whether a store of `count` consecutive elements, at a known `alignment`, should be one of those.
bool is_worth_realigning(const Layout &layout, int count, int alignment);

/// The buffers whose stores may use `with_neighbours`: those of the kernel's own Func, if this is
/// its pure definition.
std::set<std::string> buffers_written_once(const Stmt &kernel);

}  // namespace lanewise
