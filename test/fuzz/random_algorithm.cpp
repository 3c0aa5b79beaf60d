#include "fuzz/images.h"
#include "fuzz/random_expression.h"
#include "fuzz/random_pipeline.h"

namespace lanewise::test {
namespace {

/// Room for the widest output with a stride of four or transposed, and for stencils and tails.
constexpr int input_left = -96, input_width = 576, input_top = -48, input_height = 192;

std::vector<Type> types_of(const Target &target) {
    std::vector<Type> types{Int(32),  UInt(8), Float(32), Int(16), UInt(32),
                            UInt(16), Int(8),  Bool(),    UInt(8)};
    if (target.has_feature(Target::VulkanInt64)) {
        types.insert(types.end(), {Int(64), UInt(64), Float(64), Int(64), UInt(64)});
    } else if (target.features_any_of({Target::Metal, Target::OpenCL})) {
        types.insert(types.end(), {Int(64), UInt(64)});
    }
    return types;
}

struct Source {
    Written<Func> func;

    /// Negative for an input.
    int stage = -1;

    /// Whether it reads an input far from its own coordinates. Doing so twice would leave the
    /// input.
    bool stretched = false;
};

struct Point {
    Term x, y;
    bool stretched = false;
};

class AlgorithmMaker {
public:
    AlgorithmMaker(Choices &choices, const Target &target, Form form)
        : choices_(choices), form_(form), types_(types_of(target)),
          crops_on_device_(target.features_any_of({Target::Vulkan, Target::Metal})) {}

    RandomPipeline make() {
        declare_variables();
        for (int inputs = choices_.between(1, 2); inputs > 0; inputs--) {
            add_input();
        }
        for (int stages = choices_.among({1, 2, 2, 2, 3, 3, 4}); stages > 0; stages--) {
            add_stage(stages == 1);
        }
        add_outputs();
        return p_;
    }

private:
    void declare_variables() {
        const Choices::Part part(choices_);
        p_.width = choices_.one_in(2) ? choices_.between(1, 70) : choices_.among({32, 48, 64, 96});
        p_.height = choices_.among({1, 6, 5, 12});
        p_.channels = choices_.among({1, 1, 1, 3, 4, 2});
        p_.x = script_.declare("x", CODE(Var(_1), std::string("x")));
        p_.y = script_.declare("y", CODE(Var(_1), std::string("y")));
        p_.c = script_.declare("c", CODE(Var(_1), std::string("c")));
        p_.count = script_.declare("count", CODE(Param<int>(_1), std::string("count")));
        RUN(script_, _1.set(_2), p_.count, choices_.between(1, 8));
    }

    Written<Func> new_func(const std::string &prefix) {
        const std::string name = script_.fresh(prefix);
        return script_.declare(name, CODE(Func(_1), name));
    }

    struct Image {
        Written<Buffer<>> whole, part;
    };

    Image new_image(Type type, int left, int top, int width, int height, bool interleaved) {
        const int margin = choices_.among({0, 0, 16, 1, 2, 3});
        const bool on_device = choices_.one_in(2) && form_ == Form::Device && crops_on_device_;
        const auto extents =
            CODE(std::vector<int>({_1, _2, _3}), width + 2 * margin, height + 1, p_.channels);
        const auto whole = script_.declare(
            script_.fresh("whole"), CODE(noisy_image(_1, _2, _3, _4, _5, _6), type, left - margin,
                                         top - 1, extents, interleaved, images_++));
        return {whole, script_.declare(script_.fresh("image"),
                                       CODE(window(_1, _2, _3), whole, margin, on_device))};
    }

    /// Tells Halide the layout, or that it can't know the stride of x.
    template <typename Parameter>
    void describe_layout(const Parameter &parameter, bool interleaved) {
        if (choices_.one_in(5)) {
            RUN(script_, _1.dim(0).set_stride(Expr()), parameter);
        } else if (interleaved) {
            RUN(script_, _1.dim(0).set_stride(_2).dim(2).set_stride(1), parameter, p_.channels);
            // Halide gives the later buffers of a Tuple the bounds of the first.
            if (p_.outputs.empty()) {
                RUN(script_, _1.dim(2).set_bounds(0, _2), parameter, p_.channels);
            }
        }
    }

    void add_input() {
        const Choices::Part part(choices_);
        const Type type = choices_.among(types_);
        const bool interleaved = choices_.one_in(2);
        // A small image has a boundary condition at its own edges.
        const bool is_small = choices_.one_in(4);
        const int left =
            is_small ? choices_.among({0, 5}) : input_left - choices_.among({0, 0, 1, 6});
        const int width =
            is_small ? choices_.among({50, 9, 32}) : input_width + choices_.among({0, 0, 1, 2});
        const auto image = new_image(type, left, is_small ? 1 : input_top, width,
                                     is_small ? 3 : input_height, interleaved)
                               .part;
        Written<Func> func = new_func("in");
        Written<Region> region;
        if (choices_.one_in(3)) {
            RUN(script_, _1(_2, _3, _4) = _5(_2, _3, _4), func, p_.x, p_.y, p_.c, image);
            region = CODE(Region({{_1, _2}, {1, 3}}), left, width);
        } else {
            const std::string name = script_.fresh("param");
            const auto parameter = script_.declare(name, CODE(ImageParam(_1, 3, _2), type, name));
            describe_layout(parameter, interleaved);
            RUN(script_, _1.set(_2), parameter, image);
            RUN(script_, _1(_2, _3, _4) = _5(_2, _3, _4), func, p_.x, p_.y, p_.c, parameter);
            region = CODE(Region({{_1.left(), _1.width()}, {_1.top(), _1.height()}}), parameter);
            p_.inputs.push_back(parameter);
        }
        if (!is_small) {
            region = CODE(Region({{0, _1}, {1, _2 + 1}}), choices_.among({37, 64, 5}), p_.count);
        }
        if (is_small || choices_.one_in(4)) {
            func = script_.declare(script_.fresh("bounded"), bounded(func, type, region));
        }
        sources_.push_back({func});
    }

    Written<Func> bounded(const Written<Func> &func, Type type, const Written<Region> &region) {
        switch (choices_.below(6)) {
        case 0:
            return CODE(BoundaryConditions::repeat_edge(_1, _2), func, region);
        case 1:
        case 5:
            return CODE(BoundaryConditions::constant_exterior(_1, make_const(_3, _4), _2), func,
                        region, type, choices_.below(2));
        case 2:
            return CODE(BoundaryConditions::repeat_image(_1, _2), func, region);
        case 3:
            return CODE(BoundaryConditions::mirror_image(_1, _2), func, region);
        default:
            return CODE(BoundaryConditions::mirror_interior(_1, _2), func, region);
        }
    }

    Term parameter() {
        const Type type = choices_.among(types_);
        const std::string name = script_.fresh("scalar");
        const auto scalar = script_.declare(name, CODE(Param<>(_1, _2), type, name));
        // A Param refuses a value that its type can't hold.
        const int value = type.is_bool() ? choices_.below(2) : choices_.below(128);
        RUN(script_, _1.set(_2), scalar, type.is_uint() ? value : value - 64);
        p_.scalars.push_back(scalar);
        return TERM(_1, scalar);
    }

    Point moved(const Point &at) {
        const int offset = choices_.among({0, 1, -1, 2, 4, -3});
        switch (choices_.below(14)) {
        case 4:
        case 5:
            return {TERM(_1 + _2, at.x, offset), at.y, at.stretched};
        case 6:
            return {TERM(_1 + _2, at.x, offset), TERM(_1 + _2, at.y, choices_.among({1, -1})),
                    at.stretched};
        case 7:
            return {TERM(_1 / _2, at.x, choices_.among({2, 3, 4})), at.y, at.stretched};
        case 8:
            return {TERM(_1 + _2, at.x, p_.count), at.y, at.stretched};
        case 9:
            return {TERM(_1 % 16, expression(Int(32), at, 0)), at.y, at.stretched};
        case 10:
        case 11:
            return at.stretched ? at
                                : Point{TERM(_1 * _2 + _3, at.x, choices_.among({2, 3, 4}), offset),
                                        at.y, true};
        case 12:
            return at.stretched ? at : Point{TERM(63 + _2 - _1, at.x, offset), at.y, true};
        case 13:
            return at.stretched ? at : Point{at.y, at.x, true};
        default:
            return at;
        }
    }

    Term load(const Point &from) {
        // Mostly the latest stage that nothing here has read, so that few stages go unused.
        const int last = static_cast<int>(sources_.size()) - 1;
        const int back = choices_.below(last + 1);
        const Source source = sources_[reads_.count(sources_[last].stage) ? last - back : last];
        reads_.insert(source.stage);

        Point at = moved(from);
        if (at.stretched && source.stretched) {
            at = {TERM(clamp(_1, 0, 63), at.x), TERM(clamp(_1, 0, 15), at.y)};
        }
        stretched_ = stretched_ || at.stretched || source.stretched;
        const Term c = !choices_.one_in(4)  ? TERM(_1, p_.c)
                       : choices_.one_in(2) ? TERM(_1 - _2, p_.channels - 1, p_.c)
                                            : TERM(_1, choices_.below(p_.channels));
        const int values = source.func.value.outputs();
        const Term value = values == 1 ? TERM(_1(_2, _3, _4), source.func, at.x, at.y, c)
                                       : TERM(_1(_2, _3, _4)[_5], source.func, at.x, at.y, c,
                                              choices_.below(values));
        const bool is_sum =
            source.stage >= 0 && p_.stages[source.stage].update != RandomStage::Update::None;
        return is_sum && value.value.type().is_float() ? TERM(clamp(_1, -256, 256), value) : value;
    }

    Term expression(Type type, const Point &at, int depth) {
        const auto leaf = [&] {
            switch (choices_.below(12)) {
            case 9:
                return parameter();
            case 10:
                return at.x;
            case 11:
                return TERM(_1 * 3 + _2 * 5 + _3, at.x, at.y, p_.c);
            default:
                return load(at);
            }
        };
        const auto truth = [&] { return TERM(_1 < _2 * 10000, at.x, p_.count); };
        return random_expression(choices_, {types_, leaf, truth}, type, depth);
    }

    std::set<int> take_reads() {
        reads_.erase(-1);
        return std::exchange(reads_, {});
    }

    void add_stage(bool is_output) {
        const Choices::Part part(choices_);
        using Update = RandomStage::Update;
        RandomStage stage;
        stage.update = choices_.one_in(3)
                           ? choices_.among({Update::Reduction, Update::Reduction,
                                             Update::Histogram, Update::Scan, Update::Overwrite})
                           : Update::None;
        stretched_ = false;
        const Point here{TERM(_1, p_.x), TERM(_1, p_.y)};
        std::vector<Term> values;
        for (int count = choices_.among({1, 1, 1, 1, 2}); count > 0; count--) {
            const Type type = choices_.among(types_);
            const bool is_pure = stage.update == Update::None;
            values.push_back(is_pure ? expression(type, here, choices_.among({1, 2, 2, 3}))
                             : choices_.one_in(3) ? tame(expression(type, here, 0))
                                                  : TERM(make_one(_1), type));
        }
        stage.func = new_func("f");
        RUN(script_, _1(_2, _3, _4) = Tuple(_5), stage.func, p_.x, p_.y, p_.c,
            list_of("Expr", values));
        stage.reads[0] = take_reads();
        if (stage.update != Update::None) {
            add_update(stage, is_output);
            stage.reads[1] = take_reads();
        }
        sources_.push_back({stage.func, static_cast<int>(p_.stages.size()), stretched_});
        p_.stages.push_back(stage);
    }

    void add_update(RandomStage &stage, bool is_output) {
        const bool is_reduction = stage.update == RandomStage::Update::Reduction;
        const bool is_scan = stage.update == RandomStage::Update::Scan;
        // What an update of the output writes has to lie in the output.
        const int room = is_output ? p_.width : 24;
        const bool overwrites = stage.update == RandomStage::Update::Overwrite;
        const int rows =
            overwrites && room < 8 ? 1 : choices_.among({1, 1, 3}) + (overwrites ? 1 : 0);
        const int step = overwrites ? std::min(choices_.among({3, 1, 4}), room / 8) : 0;
        stage.domain_width =
            is_scan      ? std::min(room - 1, 12)
            : overwrites ? std::min(room - step * (rows - 1), choices_.among({12, 8, 4, 16}))
                         : choices_.among({4, 2, 3, 8, 16, 13});
        const std::string name = script_.fresh("r");
        stage.domain = script_.declare(
            name, CODE(RDom(_1, _2, 0, _3, _4), is_scan ? 1 : 0, stage.domain_width, rows, name));
        const Written<RDom> &r = stage.domain;

        Point at{TERM(_1.x, r), TERM(_1 + _2.y, p_.y, r)};
        if (is_reduction) {
            at.stretched = stage.domain_width <= 4 && choices_.one_in(2);
            at.x = TERM(_1 * _2 + _3.x, p_.x, at.stretched ? stage.domain_width : 1, r);
        }
        if (choices_.one_in(4)) {
            RUN(script_, _1.where(_2), r,
                choices_.one_in(2) ? expression(Bool(), at, 1) : TERM(_1.x < _2, r, p_.count));
        }
        const Term x = is_reduction ? TERM(_1, p_.x)
                       : is_scan    ? at.x
                       : overwrites ? TERM(_1.x + _2 * _1.y, r, step)
                                    : TERM(_1 % _2, expression(Int(32), at, 0), std::min(room, 7));
        const Term from = is_scan ? TERM(_1 - 1, x) : x;
        const std::vector<Type> types = stage.func.value.types();
        std::vector<Term> values;
        for (const Type type : types) {
            const Term old = types.size() == 1 ? TERM(_1(_2, _3, _4), stage.func, from, p_.y, p_.c)
                                               : TERM(_1(_2, _3, _4)[_5], stage.func, from, p_.y,
                                                      p_.c, static_cast<int>(values.size()));
            const Term value = expression(type, at, choices_.below(3));
            // An update that doesn't mention the domain has no loops over it.
            const bool varies = expr_uses_var(value.value, r.value.x.name());
            const Term varying =
                varies ? value : convert(type, overwrites ? TERM(_1.x + 2 * _1.y, r) : at.x);
            values.push_back(overwrites ? varying : accumulate(old, varying));
        }
        RUN(script_, _1(_2, _3, _4) = Tuple(_5), stage.func, x, p_.y, p_.c,
            list_of("Expr", values));
    }

    /// Only operators whose result is the same in any order.
    Term accumulate(const Term &old, const Term &value) {
        const Type type = old.value.type();
        if (type.is_bool()) {
            return choices_.one_in(2) ? TERM(_1 && _2, old, value) : TERM(_1 || _2, old, value);
        }
        switch (choices_.below(type.is_uint() ? 8 : type.is_int() ? 6 : 5)) {
        case 3:
            return TERM(min(_1, _2), old, value);
        case 4:
            return TERM(max(_1, _2), old, value);
        case 5:
            return TERM(_1 ^ _2, old, value);
        case 6:
            return TERM(_1 * (_2 | 1), old, value);
        case 7:
            return TERM(saturating_add(_1, _2 / 8), old, value);
        default:
            return TERM(_1 + _2, old, tame(value));
        }
    }

    void add_outputs() {
        const Choices::Part part(choices_);
        const RandomStage &last = p_.stages.back();
        const bool scatters = last.update != RandomStage::Update::None &&
                              last.update != RandomStage::Update::Reduction;
        const int left = scatters ? 0 : choices_.among({0, 0, 0, 3, -5, 4});
        const bool interleaved = choices_.one_in(2);
        script_.add("std::vector<Buffer<>> outputs;");
        for (const Type type : last.func.value.types()) {
            const int index = static_cast<int>(p_.outputs.size());
            describe_layout(CODE(OutputImageParam(_1.output_buffers()[_2]), last.func, index),
                            interleaved);
            const Image image = new_image(type, left, 0, p_.width, p_.height, interleaved);
            script_.add("outputs.push_back(" + image.part.text + ");");
            p_.outputs.push_back(image.part.value);
            p_.surroundings.push_back(image.whole.value);
        }
    }

    Choices &choices_;
    Form form_;
    std::vector<Type> types_;
    bool crops_on_device_;
    RandomPipeline p_;
    Script &script_ = p_.script;
    std::vector<Source> sources_;
    int images_ = 0;

    // Of the definition that is being made.
    std::set<int> reads_;
    bool stretched_ = false;
};

}  // namespace

RandomPipeline random_algorithm(Choices &choices, const Target &target, Form form) {
    return AlgorithmMaker(choices, target, form).make();
}

}  // namespace lanewise::test
