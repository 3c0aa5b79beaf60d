#include "optimize/compute_in_words.h"

#include "ir/bindings.h"
#include "ir/dead_lets.h"
#include "ir/effects.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "optimize/packed_lanes.h"

namespace lanewise {
namespace {

/// Each way in which a value can be had. Its user picks one, and the others are dropped.
struct Forms {
    Expr plain;
    Expr packed = {};  ///< Its words as they would be in memory, if they cost no packing.
    std::optional<PairedLanes> paired = {};

    Expr cheapest_plain() const {
        return paired && paired->pays_off() ? paired->unpacked(plain.type()) : plain;
    }

    /// Applies `change` to each form that there is.
    template <typename Change>
    Forms transformed(const Change &change) const {
        Forms result = *this;
        result.plain = change(plain);
        result.packed = packed.defined() ? change(packed) : Expr();
        if (result.paired) {
            result.paired->words = change(result.paired->words);
        }
        return result;
    }
};

bool fills_words(Type type) {
    return type.is_int_or_uint() && (type.bits() == 8 || type.bits() == 16) &&
           type.bits() * type.lanes() % 32 == 0;
}

Forms from_packed(const Expr &plain, const Expr &packed) {
    const bool is_bytes =
        packed.defined() && plain.type().element_of() == UInt(8) && fills_words(plain.type());
    return {plain, packed,
            is_bytes ? std::optional(PairedLanes::of_packed_bytes(packed)) : std::nullopt};
}

class ComputeInWords : public ScopedMutator<Forms> {
public:
    using ScopedMutator::mutate;
    Expr mutate(const Expr &e) override { return forms_of(e).cheapest_plain(); }

private:
    using ScopedMutator::visit;

    Forms bind_loop(const For *loop) override { return {Variable::make(Int(32), loop->name)}; }

    /// Gives each form a let. Those that nothing picks are removed afterwards.
    Forms bind_let(const std::string &name, const Expr &value, Bindings &lets) override {
        Forms forms = forms_of(value);
        const Expr plain = forms.cheapest_plain();
        forms.plain = Variable::make(value.type(), name);
        if ((forms.packed.defined() || forms.paired) && has_side_effects(value)) {
            forms = {forms.plain};
        }
        forms = forms.transformed([&](const Expr &form) {
            if (form.same_as(forms.plain)) {
                return form;
            }
            lets.append({fresh_name(name), form});
            return Variable::make(form.type(), lets.list().back().name);
        });
        // It goes last, since the others may use a variable that it shadows.
        lets.append({name, plain});
        return forms;
    }

    Forms forms_of(const Expr &e) {
        if (const auto *variable = e.as<Variable>()) {
            const Forms *known = scope().find(variable->name);
            return known ? *known : Forms{e};
        }
        if (e.as<Let>()) {
            const LetChain chain(*this, e);
            return forms_of(chain.body()).transformed([&](const Expr &body) {
                return chain.lets().wrap(body);
            });
        }
        if (const auto *reinterpret = e.as<Reinterpret>()) {
            return forms_of_reinterpret(reinterpret);
        }
        if (const auto *shuffle = e.as<Shuffle>()) {
            return forms_of_shuffle(shuffle);
        }
        if (const auto *broadcast = e.as<Broadcast>();
            broadcast && fills_words(broadcast->value.type())) {
            const Forms source = forms_of(broadcast->value);
            const auto repeat = [&](const Expr &form) {
                return form.defined() ? Broadcast::make(form, broadcast->lanes) : form;
            };
            return from_packed(repeat(source.cheapest_plain()), repeat(source.packed));
        }
        if (e.type().is_vector() && is_elementwise(e)) {
            return forms_of_operation(e);
        }
        return {mutate_operands(e), {}, PairedLanes::of_constant(e)};
    }

    Forms forms_of_reinterpret(const Reinterpret *op) {
        const Forms source = forms_of(op->value);
        const Expr bits = source.packed.defined() && fills_words(op->value.type())
                              ? source.packed
                              : source.cheapest_plain();
        const Expr plain = bits.type() == op->type ? bits : Reinterpret::make(op->type, bits);
        const bool unpacks = fills_words(op->type) && bits.type().element_of() == UInt(32);
        return from_packed(plain, unpacks ? bits : Expr());
    }

    Forms forms_of_shuffle(const Shuffle *op) {
        std::vector<Expr> plain, packed;
        for (const Expr &source : op->vectors) {
            const Forms forms = forms_of(source);
            plain.push_back(forms.cheapest_plain());
            if (forms.packed.defined()) {
                packed.push_back(forms.packed);
            }
        }
        return from_packed(Shuffle::make(plain, op->indices),
                           packed.size() == plain.size() ? shuffle_packed(op, packed) : Expr());
    }

    Forms forms_of_operation(const Expr &e) {
        std::vector<Expr> plain;
        std::vector<PairedLanes> paired;
        Expr packed;
        for (const Expr &operand : operands_of(e)) {
            const Forms forms = forms_of(operand);
            plain.push_back(forms.cheapest_plain());
            packed = forms.packed;
            if (forms.paired) {
                paired.push_back(*forms.paired);
            }
        }
        Forms result{with_operands(e, plain, e.type().lanes())};
        if (paired.size() == plain.size() && !paired.empty()) {
            result.paired = PairedLanes::of_operation(e, paired);
        }
        if (e.as<Cast>() && fills_words(e.type())) {
            if (plain[0].type().bits() == e.type().bits()) {
                result.packed = packed;
            } else if (e.type().bits() == 8 && !paired.empty() && paired[0].pays_off()) {
                result.packed = paired[0].packed_bytes();
            }
        }
        return result;
    }
};

}  // namespace

Stmt compute_in_words(const Stmt &kernel) {
    return remove_dead_lets(ComputeInWords().apply(kernel));
}

}  // namespace lanewise
