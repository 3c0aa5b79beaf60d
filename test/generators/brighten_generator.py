"""An ordinary Halide generator: nothing here knows of Lanewise."""

import halide as hl


@hl.generator(name="brighten")
class Brighten:
    lanes = hl.GeneratorParam(16)

    input = hl.InputBuffer(hl.UInt(8), 2)
    amount = hl.InputScalar(hl.UInt(8))
    output = hl.OutputBuffer(hl.UInt(8), 2)

    def generate(self) -> None:
        x, y, lane, thread_x, thread_y = hl.vars("x y lane thread_x thread_y")
        self.output[x, y] = hl.u8_sat(hl.u16(self.input[x, y]) + self.amount)
        self.input.set_estimates([(0, 128), (0, 32)])
        self.amount.set_estimate(100)
        self.output.set_estimates([(0, 128), (0, 32)])
        if not self.using_autoscheduler():
            self.output.split(x, x, lane, self.lanes).vectorize(lane)
            self.output.gpu_tile(x, y, thread_x, thread_y, 4, 4)


if __name__ == "__main__":
    hl.main()
