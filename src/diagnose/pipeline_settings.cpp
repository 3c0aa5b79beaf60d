#include "diagnose/pipeline_settings.h"

#include "ir/bindings.h"
#include "ir/expressions.h"
#include "ir/mutator.h"
#include "ir/statements.h"

namespace lanewise {
namespace {

/// Collects the asserts that `Pipeline::add_requirement` made, each with the lets that it uses.
class RequirementFinder : public Mutator {
public:
    std::vector<Stmt> requirements;

private:
    using Mutator::visit;

    void enter_let(const std::string &name, const Expr &value, Bindings &lets) override {
        lets.append({name, value});
        enclosing_.push_back({name, value});
    }

    void leave_let(const std::string & /*name*/, Bindings & /*lets*/) override {
        enclosing_.pop_back();
    }

    // The requirements come before all computation.
    Stmt visit(const ProducerConsumer *op) override { return op; }

    Stmt visit(const AssertStmt *op) override {
        const auto is_requirement = [](const Expr &e) {
            return e.as<Call>() && e.as<Call>()->name == "halide_error_requirement_failed";
        };
        if (any_node(op->message, is_requirement)) {
            requirements.push_back(AssertStmt::make(closed(op->condition), closed(op->message)));
        }
        return op;
    }

    Expr closed(Expr e) const {
        for (const auto &[name, value] : reverse_view(enclosing_)) {
            e = substitute(name, value, e);
        }
        return e;
    }

    std::vector<Bindings::Binding> enclosing_;
};

}  // namespace

PipelineSettings settings_of(const Stmt &pipeline) {
    RequirementFinder finder;
    finder.apply(pipeline);
    PipelineSettings settings;
    settings.requirements = std::move(finder.requirements);

    // The name matters only to the tracer and the profiler, and the calls of both have it.
    constexpr size_t trace_event_argument = 6;
    for_each_expression(pipeline, [&](const Expr &e) {
        const auto *call = e.as<Call>();
        const bool begins_trace =
            call && call->name == Call::trace &&
            is_const(call->args[trace_event_argument], halide_trace_begin_pipeline);
        settings.is_traced |= begins_trace;
        if (begins_trace || (call && call->name == "halide_profiler_instance_start")) {
            if (const auto *name = call->args[0].as<StringImm>()) {
                settings.name = name->value;
            }
        }
    });
    return settings;
}

}  // namespace lanewise
