#include "lanewise/generator.h"

#include "ir/halide.h"

#include <cstring>

namespace lanewise {
namespace {

/// Differs from the generator that it wraps in the context that it reports to Halide, and in
/// taking Lanewise's options as parameters.
class HookedGenerator : public AbstractGenerator {
public:
    explicit HookedGenerator(AbstractGeneratorPtr inner) : inner_(std::move(inner)) {}

    GeneratorContext context() const override {
        const GeneratorContext own = inner_->context();
        return GeneratorContext(own.target(), generator_hook(own.autoscheduler_params(), options_));
    }

    std::string name() override { return inner_->name(); }
    std::vector<ArgInfo> arginfos() override { return inner_->arginfos(); }
    Pipeline build_pipeline() override { return inner_->build_pipeline(); }
    bool emit_cpp_stub(const std::string &path) override { return inner_->emit_cpp_stub(path); }
    bool emit_hlpipe(const std::string &path) override { return inner_->emit_hlpipe(path); }

    bool allow_out_of_order_inputs_and_outputs() const override {
        return inner_->allow_out_of_order_inputs_and_outputs();
    }
    void set_generatorparam_value(const std::string &name, const std::string &value) override {
        if (starts_with(name, option_prefix)) {
            options_[name.substr(std::strlen(option_prefix))] = value;
        } else {
            inner_->set_generatorparam_value(name, value);
        }
    }
    void set_generatorparam_value(const std::string &name, const LoopLevel &value) override {
        inner_->set_generatorparam_value(name, value);
    }
    std::vector<Parameter> input_parameter(const std::string &name) override {
        return inner_->input_parameter(name);
    }
    std::vector<Func> output_func(const std::string &name) override {
        return inner_->output_func(name);
    }
    void bind_input(const std::string &name, const std::vector<Parameter> &values) override {
        inner_->bind_input(name, values);
    }
    void bind_input(const std::string &name, const std::vector<Func> &values) override {
        inner_->bind_input(name, values);
    }
    void bind_input(const std::string &name, const std::vector<Expr> &values) override {
        inner_->bind_input(name, values);
    }

private:
    AbstractGeneratorPtr inner_;
    std::map<std::string, std::string> options_;
};

class HookedGenerators : public GeneratorFactoryProvider {
public:
    std::vector<std::string> enumerate() const override { return GeneratorRegistry::enumerate(); }

    AbstractGeneratorPtr create(const std::string &name,
                                const GeneratorContext &context) const override {
        AbstractGeneratorPtr inner = GeneratorRegistry::create(name, context);
        return inner ? std::make_unique<HookedGenerator>(std::move(inner)) : nullptr;
    }
};

}  // namespace

int run_generator(int argc, char **argv) {
    return generate_filter_main(argc, argv, HookedGenerators());
}

}  // namespace lanewise
