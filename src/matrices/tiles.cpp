#include "matrices/tiles.h"

#include "ir/intrinsics.h"
#include "ir/statements.h"

#include <algorithm>

namespace lanewise {
namespace {

using ProductWords = std::array<int32_t, sizeof(MatrixTiles) / sizeof(int32_t)>;

const std::map<table::Component, Type> components{
    {table::Component::Float16, Float(16)}, {table::Component::Float32, Float(32)},
    {table::Component::Int8, Int(8)},       {table::Component::Int32, Int(32)},
    {table::Component::UInt8, UInt(8)},     {table::Component::UInt32, UInt(32)}};

}  // namespace

Expr MatrixTiles::make(const Expr &block) const {
    const auto words = reinterpret_bits<ProductWords>(*this);
    std::vector<Expr> args(words.begin(), words.end());
    args.push_back(block);
    return make_intrinsic(Intrinsic::HasMatrices, Bool(), args);
}

std::optional<MatrixTiles> MatrixTiles::match(const Expr &e) {
    const Call *call = as_intrinsic(e, Intrinsic::HasMatrices);
    if (!call) {
        return std::nullopt;
    }
    ProductWords words{};
    for (size_t i = 0; i < words.size(); i++) {
        words[i] = static_cast<int32_t>(as_const_int(call->args[i]).value_or(0));
    }
    return reinterpret_bits<MatrixTiles>(words);
}

std::optional<MatrixTiles> MatrixTiles::find(const Stmt &kernel) {
    std::optional<MatrixTiles> tiles;
    find_statement(kernel, [&](const Stmt &s) {
        tiles = s.as<IfThenElse>() ? match(s.as<IfThenElse>()->condition) : std::nullopt;
        return tiles.has_value();
    });
    return tiles;
}

MatrixTiles::Factor MatrixTiles::factor(int which) const {
    const std::string name = which == 0 ? "a" : "b";
    const bool along_depth = runs_along_depth[which] != 0;
    const int per_word = 4 / type_of_component(factors[which]).bytes();
    const int side = static_cast<int>(which == 0 ? rows : columns), terms = static_cast<int>(depth);
    return {"lanewise.tile_" + name,
            "lanewise.next_" + name,
            along_depth,
            per_word,
            along_depth ? side : terms,
            (along_depth ? terms : side) / (per_word * chunk_words),
            is_transposed[which] != 0 ? per_word : 1};
}

int MatrixTiles::shared_bytes() const {
    return 4 * (factor(0).lines * factor(0).line_words() +
                factor(1).lines * factor(1).line_words() + static_cast<int>(band) * band_stride());
}

table::Component component_of(Type type) {
    return std::find_if(components.begin(), components.end(),
                        [&](const auto &pair) { return pair.second == type; })
        ->first;
}

Type type_of_component(table::Component component) {
    return components.at(component);
}

Stmt make_product_step(ProductStep step, const Expr &band) {
    return Evaluate::make(
        make_intrinsic(Intrinsic::ProductStep, Int(32), {static_cast<int>(step), band}));
}

}  // namespace lanewise
