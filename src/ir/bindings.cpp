#include "ir/bindings.h"

namespace lanewise {

bool is_trivial(const Expr &e) {
    if (const auto *ramp = e.as<Ramp>()) {
        return is_trivial(ramp->base) && is_trivial(ramp->stride);
    }
    if (const auto *broadcast = e.as<Broadcast>()) {
        return is_trivial(broadcast->value);
    }
    return e.as<Variable>() || e.as<IntImm>() || e.as<UIntImm>() || e.as<FloatImm>() ||
           e.as<StringImm>();
}

std::string fresh_name(const std::string &hint) {
    // A hint that is itself such a name loses its number, so that names stay short.
    const size_t last = hint.find_last_not_of("0123456789");
    const bool is_fresh = last != std::string::npos && last > 0 && last + 1 < hint.size() &&
                          hint.compare(last - 1, 2, ".l") == 0;
    return hint.substr(0, is_fresh ? last - 1 : hint.size()) + "." + unique_name('l');
}

Expr Bindings::bind(const Expr &value, const std::string &name_hint) {
    if (is_trivial(value)) {
        return value;
    }
    const std::string name = fresh_name(name_hint);
    bindings_.push_back({name, value});
    return Variable::make(value.type(), name);
}

Expr Bindings::wrap(Expr body) const {
    for (const Binding &binding : reverse_view(bindings_)) {
        body = Let::make(binding.name, binding.value, std::move(body));
    }
    return body;
}

Stmt Bindings::wrap(Stmt body) const {
    for (const Binding &binding : reverse_view(bindings_)) {
        body = LetStmt::make(binding.name, binding.value, std::move(body));
    }
    return body;
}

}  // namespace lanewise
