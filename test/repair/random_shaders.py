"""Random structured shaders with early exits ahead of barriers, and what they should compute.

Each piece is its GLSL and a function that does the same for all invocations in lockstep. A
statement gets the mask of the invocations that run it, and returns the mask of those that go on.
Invocations leave early only where a value reaches `origin.x`, so a large one keeps all in range.
"""

import random
from collections import defaultdict, namedtuple
from dataclasses import dataclass, replace

import numpy as np
from device import EXTENTS, LANES, TABLE, THREADS
from shaders import glsl

Piece = namedtuple("Piece", "text run")

IDS = np.arange(THREADS, dtype=np.uint32)
NOBODY = np.zeros(THREADS, bool)


def full(value):
    return np.full(THREADS, value, np.uint32)


class State:
    def __init__(self, n, origin):
        self.n, self.origin = n, np.array(origin, np.uint32)
        self.size = 0
        self.data = np.zeros((THREADS, 4), np.uint32)
        self.tile = full(0)
        self.variables = defaultdict(lambda: full(0))
        self.exits = defaultdict(lambda: NOBODY)

    def assign(self, name, value, mask):
        self.variables[name] = np.where(mask, value, self.variables[name]).astype(np.uint32)


@dataclass(frozen=True)
class Context:
    function: str
    depth: int = 0
    uniforms: tuple = ()
    may_wait: bool = True
    break_to: str | None = None
    continue_to: str | None = None


def variable(name):
    return Piece(name, lambda s: s.variables[name])


def assignment(name, value):
    def run(s, mask):
        s.assign(name, value.run(s), mask)
        return mask

    return Piece(f"{name} = {value.text};", run)


def sequence(pieces):
    def run(s, mask):
        for piece in pieces:
            mask = piece.run(s, mask)
        return mask

    return Piece("\n".join(piece.text for piece in pieces), run)


def branch(condition, then, otherwise=None):
    def run(s, mask):
        taken = condition.run(s)
        after = then.run(s, mask & taken)
        return after | (otherwise.run(s, mask & ~taken) if otherwise else mask & ~taken)

    rest = f" else {{\n{otherwise.text}\n}}" if otherwise else ""
    return Piece(f"if ({condition.text}) {{\n{then.text}\n}}{rest}", run)


def jump(text, target):
    def run(s, mask):
        s.exits[target] = s.exits[target] | mask
        return NOBODY

    return Piece(text, run)


class Shader:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.helpers = []
        definitions = ["#define id gl_GlobalInvocationID.x"]
        if seed % 4 == 0:
            definitions += [
                "uvec2 both;",
                "#define own_global both.x",
                "#define same_global both.y",
            ]
        else:
            definitions += ["uint own_global, same_global;"]
        for k in range(self.random.randrange(3)):
            name = f"f{k}"
            may_wait = self.random.random() < 0.7
            body = self.function_body(Context(name, 1, (f"{name}_p",), may_wait))
            definitions.append(
                f"uint {name}(uint {name}_p, inout uint {name}_b) {{\nuint {name}_a, {name}_u;\n"
                f"{body.text}\nreturn {name}_a;\n}}"
            )
            self.helpers.append((name, body, may_wait))
        context = Context("main")
        self.body = sequence(
            [self.function_body(context), self.exchange(context), self.store(context)]
        )
        start = "uint main_a, main_b = 1, main_u;\nown_global = same_global = tile[lane] = 0;"
        self.source = glsl(f"{start}\nbarrier();\n{self.body.text}", "\n".join(definitions))

    def expected(self, n, origin):
        state = State(n, origin)
        state.variables["main_b"] = full(1)
        self.body.run(state, ~NOBODY)
        return np.array([state.size, *state.data.ravel()], np.uint32)

    def name(self):
        self.count += 1
        return f"i{self.count}"

    def function_body(self, context):
        start = [
            assignment(f"{context.function}_a", Piece("id", lambda s: IDS)),
            assignment(f"{context.function}_u", Piece("n", lambda s: full(s.n))),
        ]
        return sequence([*start, self.block(context, 3, 6)])

    def combine(self, make, context, depth):
        a, b = make(context, depth + 1), make(context, depth + 1)
        choice = self.random.randrange(4)
        if choice == 0:
            return Piece(f"table[({a.text}) & 255u]", lambda s: TABLE[a.run(s) & 255])
        if choice == 1:
            return Piece(f"({a.text} ^ {b.text})", lambda s: a.run(s) ^ b.run(s))
        return Piece(f"({a.text} * 3u + {b.text})", lambda s: a.run(s) * 3 + b.run(s))

    def uniform(self, context, depth=0):
        if depth < 2 and self.random.random() < 0.35:
            return self.combine(self.uniform, context, depth)
        constant = self.random.randrange(9)
        return self.random.choice(
            [
                Piece(f"{constant}u", lambda s: full(constant)),
                Piece("n", lambda s: full(s.n)),
                Piece("gl_WorkGroupID.x", lambda s: IDS // LANES),
                variable(self.random.choice([f"{context.function}_u", "same_global"])),
                *map(variable, context.uniforms),
            ]
        )

    def own(self, context, depth=0):
        choice = self.random.random()
        if depth < 2 and choice < 0.45:
            return self.combine(self.own, context, depth)
        a = variable(f"{context.function}_{self.random.choice('ab')}")
        if choice < 0.5:
            return Piece(
                f"uint(extents[{a.text} & 3u])", lambda s: np.uint32(EXTENTS)[a.run(s) & 3]
            )
        if choice < 0.53:
            text = f"table[99 + int({a.text} & 7u) * -5]"
            return Piece(text, lambda s: TABLE[99 - (a.run(s) & 7) * 5])
        others = [variable("own_global"), Piece("id", lambda s: IDS), self.uniform(context, 2)]
        return self.random.choice([a, a, *others])

    def is_odd(self, value):
        return Piece(f"({value.text} & 1u) != 0u", lambda s: (value.run(s) & 1) != 0)

    def is_out_of_range(self, context):
        value = self.own(context, 1)
        if self.random.random() < 0.5:
            return Piece("id >= origin.x", lambda s: s.origin[0] <= IDS)
        text = f"({value.text} + id) % 200u >= origin.x"
        return Piece(text, lambda s: (value.run(s) + IDS) % 200 >= s.origin[0])

    def block(self, context, least=1, most=3):
        simple = [self.assign_own, self.store, self.count_atomically, self.call]
        if context.may_wait:
            simple += [self.exchange, self.exchange, self.assign_uniform]
        nested = [
            self.early_exit,
            self.early_exit,
            self.selection,
            self.loop,
            self.switch,
            self.guard,
        ]
        kinds = simple + (nested if context.depth < 3 else [self.early_exit])
        inner = replace(context, depth=context.depth + 1)
        count = self.random.randint(least, most)
        return sequence([self.random.choice(kinds)(inner) for _ in range(count)])

    def assign_own(self, context):
        names = [f"{context.function}_a", f"{context.function}_b", "own_global"]
        return assignment(self.random.choice(names), self.own(context))

    def assign_uniform(self, context):
        name = self.random.choice([f"{context.function}_u", "same_global"])
        return assignment(name, self.uniform(context))

    def store(self, context):
        slot = self.random.randrange(4)
        names = [f"{context.function}_{letter}" for letter in "abu"] + ["same_global"]

        def run(s, mask):
            total = sum(s.variables[name] for name in names)
            s.data[mask, slot] = (s.data[:, slot] * 5 + total)[mask]
            return mask

        cell = f"data[id * 4 + {slot}]"
        return Piece(f"{cell} = {cell} * 5u + {' + '.join(names)};", run)

    def count_atomically(self, context):
        def run(s, mask):
            s.size += int(mask.sum())
            return mask

        return Piece("atomicAdd(size, 1u);", run)

    def exchange(self, context):
        value, name = self.own(context), f"{context.function}_a"
        shift = self.random.randrange(1, LANES)

        def run(s, mask):
            s.tile = np.where(mask, value.run(s), s.tile)
            neighbours = IDS // LANES * LANES + (IDS + shift) % LANES
            s.assign(name, s.variables[name] + s.tile[neighbours], mask)
            return mask

        read = f"{name} += tile[(lane + {shift}) % {LANES}];"
        return Piece(f"tile[lane] = {value.text}; barrier(); {read} barrier();", run)

    def call(self, context):
        callable_here = [h for h in self.helpers if context.may_wait or not h[2]]
        if not callable_here:
            return self.assign_own(context)
        name, body, _ = self.random.choice(callable_here)
        argument = self.uniform(context)
        a, b = f"{context.function}_a", f"{context.function}_b"

        def run(s, mask):
            s.variables[f"{name}_p"] = argument.run(s)
            s.variables[f"{name}_b"] = s.variables[b]
            body.run(s, mask)
            s.assign(b, s.variables[f"{name}_b"], mask)
            s.assign(a, s.variables[f"{name}_a"], mask)
            return mask

        return Piece(f"{a} = {name}({argument.text}, {b});", run)

    def early_exit(self, context):
        result = "" if context.function == "main" else f" {context.function}_a"
        exits = [jump(f"return{result};", "return")]
        exits += [jump("break;", context.break_to)] if context.break_to else []
        exits += [jump("continue;", context.continue_to)] if context.continue_to else []
        last_words = [self.store(context)] if self.random.random() < 0.3 else []
        # Under a divergent branch, a uniform exit would part the invocations that are in range.
        is_uniform = context.may_wait and self.random.random() < 0.2
        condition = (
            self.is_odd(self.uniform(context)) if is_uniform else self.is_out_of_range(context)
        )
        return branch(condition, sequence([*last_words, self.random.choice(exits)]))

    def steering(self, context):
        """A value to branch on, and the context under that branch."""
        if context.may_wait and self.random.random() < 0.7:
            return self.uniform(context), context
        return self.own(context), replace(context, may_wait=False)

    def selection(self, context):
        value, inner = self.steering(context)
        otherwise = self.block(inner) if self.random.random() < 0.5 else None
        return branch(self.is_odd(value), self.block(inner), otherwise)

    def guard(self, context):
        condition = self.is_out_of_range(context)
        in_range = Piece(f"!({condition.text})", lambda s: ~condition.run(s))
        return branch(in_range, self.block(context), self.assign_own(context))

    def switch(self, context):
        value, inner = self.steering(context)
        end = self.name()
        cases = [self.block(replace(inner, break_to=end), 1, 2) for _ in range(3)]

        def run(s, mask):
            chosen = np.minimum(value.run(s) & 3, 2)
            after = [case.run(s, mask & (chosen == k)) for k, case in enumerate(cases)]
            return np.any([*after, s.exits.pop(end, NOBODY)], axis=0)

        labels = ["case 0u", "case 1u", "default"]
        arms = "".join(
            f"{label}:\n{case.text}\nbreak;\n" for label, case in zip(labels, cases, strict=True)
        )
        return Piece(f"switch ({value.text} & 3u) {{\n{arms}}}", run)

    def loop(self, context):
        value, inner = self.steering(context)
        i = self.name()
        uniforms = inner.uniforms + ((i,) if inner.may_wait else ())
        body = self.block(replace(inner, uniforms=uniforms, break_to=i, continue_to=f"{i}++"))
        tests_first = self.random.random() < 0.75

        def run(s, mask):
            turns = value.run(s) & 3
            s.variables[i] = full(0)
            done = NOBODY
            for turn in range(4):
                if tests_first or turn > 0:
                    done, mask = done | (mask & (turns <= turn)), mask & (turns > turn)
                mask = body.run(s, mask) | s.exits.pop(f"{i}++", NOBODY)
                s.variables[i] = full(turn + 1)
            return done | s.exits.pop(i, NOBODY)

        start = f"uint {i} = 0u, {i}_turns = {value.text} & 3u;"
        if tests_first:
            return Piece(f"for ({start} {i} < {i}_turns; {i}++) {{\n{body.text}\n}}", run)
        return Piece(f"{{ {start} do {{\n{body.text}\n}} while (++{i} < {i}_turns); }}", run)
