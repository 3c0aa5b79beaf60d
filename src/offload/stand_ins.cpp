#include "offload/stand_ins.h"

#include "table/kernel_table.h"

#include <algorithm>

namespace lanewise {
namespace {

const Type buffer_type = type_of<halide_buffer_t *>();

bool is_our_interface(const Expr &e) {
    return e.as<Call>() && e.as<Call>()->name == table::device_interface_function;
}

/// Finds the buffers from outside a statement that it puts on our device.
class FindBuffers : public IRVisitor {
public:
    struct Use {
        Expr handle;
        bool on_device = false;
        bool written = false;
    };

    std::map<std::string, Use> uses;
    bool uses_device = false;

private:
    using IRVisitor::visit;

    /// The outside buffers that `handle` is, or is a crop of.
    std::vector<std::string> origins_of(const Expr &handle) const {
        if (const auto *variable = handle.as<Variable>(); variable && variable->type.is_handle()) {
            const auto *origins = locals_.find(variable->name);
            return origins ? *origins : std::vector{variable->name};
        }
        const auto *call = handle.as<Call>();
        return call && call->name == Call::buffer_crop ? origins_of(call->args[2])
                                                       : std::vector<std::string>();
    }

    void visit(const Variable *op) override {
        if (op->type.is_handle() && !locals_.contains(op->name)) {
            // Halide finds a pipeline's inputs by the Buffer or Parameter that a variable carries.
            Expr &handle = uses[op->name].handle;
            if (!handle.defined() || op->image.defined() || op->param.defined()) {
                handle = op;
            }
        }
    }

    void visit(const Call *op) override {
        IRVisitor::visit(op);
        const bool to_device = std::any_of(op->args.begin(), op->args.end(), is_our_interface);
        const bool is_write =
            op->name == Call::buffer_set_host_dirty || op->name == Call::buffer_set_device_dirty;
        uses_device |= to_device;
        for (const Expr &argument : op->args) {
            for (const std::string &name : origins_of(argument)) {
                uses[name].on_device |= to_device;
                uses[name].written |= is_write;
            }
        }
    }

    template <typename LetNode>
    void visit_let(const LetNode *op) {
        op->value.accept(this);
        const ScopedBinding<std::vector<std::string>> local(op->value.type().is_handle(), locals_,
                                                            op->name, origins_of(op->value));
        op->body.accept(this);
    }

    void visit(const Let *op) override { visit_let(op); }
    void visit(const LetStmt *op) override { visit_let(op); }

    // Halide binds the buffer of a kernel's heap allocation with an Allocate.
    void visit(const Allocate *op) override {
        const ScopedBinding<std::vector<std::string>> local(locals_, op->name, {});
        IRVisitor::visit(op);
    }

    Scope<std::vector<std::string>> locals_;
};

bool uses_device(const IRHandle &node) {
    FindBuffers finder;
    node.accept(&finder);
    return finder.uses_device;
}

Stmt with_stand_ins(Stmt s) {
    FindBuffers finder;
    s.accept(&finder);
    std::map<std::string, Expr> replacements;
    for (const auto &[name, use] : finder.uses) {
        if (use.on_device) {
            replacements[name] = Variable::make(buffer_type, name + ".in_use");
        }
    }
    s = substitute(replacements, s);

    const Expr context = Call::make(Handle(), Call::get_user_context, {}, Call::PureIntrinsic);
    const Expr size = Call::make(Int(32), Call::size_of_halide_buffer_t, {}, Call::Intrinsic);
    for (const auto &[name, in_use] : replacements) {
        const FindBuffers::Use &use = finder.uses.at(name);
        const Expr stand_in = Variable::make(buffer_type, name + ".stand_in");
        const Expr device = Call::make(UInt(64), Call::buffer_get_device, {stand_in}, Call::Extern);
        if (use.written) {
            s = Block::make(s, call_extern_and_assert(table::write_back_function,
                                                      {context, use.handle, stand_in}));
        }
        s = Block::make(
            {call_extern_and_assert(table::stand_in_function, {context, use.handle, stand_in}),
             Evaluate::make(Call::make(Handle(), Call::register_destructor,
                                       {Expr("halide_device_free_as_destructor"), stand_in},
                                       Call::Intrinsic)),
             LetStmt::make(name + ".in_use",
                           Select::make(device == make_zero(UInt(64)), use.handle, stand_in), s)});
        s = LetStmt::make(name + ".stand_in",
                          Call::make(buffer_type, Call::alloca, {size}, Call::Intrinsic), s);
    }
    return s;
}

}  // namespace

Stmt use_stand_ins(const Stmt &pipeline) {
    // Step past the checks of the arguments and the answer to a bounds query.
    if (const auto *let = pipeline.as<LetStmt>();
        let && !ends_with(let->name, ".buffer") && !uses_device(let->value)) {
        return LetStmt::make(let->name, let->value, use_stand_ins(let->body));
    }
    if (const auto *block = pipeline.as<Block>(); block && !uses_device(block->first)) {
        return Block::make(block->first, use_stand_ins(block->rest));
    }
    if (const auto *branch = pipeline.as<IfThenElse>(); branch && !branch->else_case.defined()) {
        return IfThenElse::make(branch->condition, use_stand_ins(branch->then_case));
    }
    return with_stand_ins(pipeline);
}

}  // namespace lanewise
