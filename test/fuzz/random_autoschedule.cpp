#include "fuzz/random_pipeline.h"
#include "support/autoschedulers.h"

namespace lanewise::test {

void autoschedule(Choices &choices, RandomPipeline &pipeline, const Target &target) {
    const std::string name =
        choices.among<std::string>({"Mullapudi2016", "Li2018", "Mullapudi2016", "Anderson2021"});

    // A schedule that was made for another size has to be right too, or stop at a bounds check.
    const bool is_honest = !choices.one_in(3);
    const int width = is_honest ? pipeline.width : choices.among({256, 1024, 100});
    const int height = is_honest ? pipeline.height : choices.among({256, 1024, 100});
    Script &script = pipeline.script;
    const Written<Func> &output = pipeline.stages.back().func;
    RUN(script, _1.set_estimates({{0, _2}, {0, _3}, {0, _4}}), output, width, height,
        pipeline.channels);
    for (const Written<ImageParam> &input : pipeline.inputs) {
        RUN(script, _1.set_estimates({{0, _2}, {0, _3}, {0, _4}}), input, 4 * width, height,
            pipeline.channels);
    }
    RUN(script, _1.set_estimate(4), pipeline.count);
    for (const Written<Param<>> &scalar : pipeline.scalars) {
        RUN(script, _1.parameter().set_estimate(make_one(_1.type())), scalar);
    }
    RUN(script, autoschedule_for_gpu(_1, _2, Target(_3)), output, name, target.to_string());
}

}  // namespace lanewise::test
