"""Modules of a given number of instructions, in the shapes that tempt an analysis to be slow."""

from collections.abc import Callable

from shaders import assemble


def repeat(template: str, count: int, reverse: bool = False) -> str:
    steps = range(count)
    return "\n".join(template.format(i=i, j=i + 1) for i in (steps[::-1] if reverse else steps))


def ending(value: str) -> str:
    """A barrier that diverges only if %lane was followed all the way to `value`."""
    return f"""%test = OpULessThan %bool {value} %n
        OpSelectionMerge %end None OpBranchConditional %test %last %end
        %last = OpLabel BARRIER OpBranch %end %end = OpLabel OpReturn"""


def through_local(body: str) -> bytes:
    return assemble(f"OpStore %local %lane {body} %x = OpLoad %uint %local {ending('%x')}")


BUMP = "%a{i} = OpLoad %uint %local %b{i} = OpIAdd %uint %a{i} %n OpStore %local %b{i} "
IF = "OpSelectionMerge %m{i} None OpBranchConditional %uniform %t{i} %m{i} %t{i} = OpLabel "
END_IF = "OpBranch %m{i} %m{i} = OpLabel "
LOOP = """OpBranch %h{i} %h{i} = OpLabel OpLoopMerge %m{i} %k{i} None
    OpBranchConditional %uniform %t{i} %m{i} %t{i} = OpLabel """
END_LOOP = "OpBranch %k{i} %k{i} = OpLabel OpBranch %h{i} %m{i} = OpLabel "


def straight(size: int) -> bytes:
    return through_local(repeat(BUMP, size // 3))


def branches(size: int) -> bytes:
    return through_local(repeat(IF + BUMP + "BARRIER " + END_IF, size // 9))


def returns(size: int) -> bytes:
    return through_local(repeat(BUMP + IF + "OpReturn %m{i} = OpLabel", size // 8))


def loops(size: int) -> bytes:
    return through_local(repeat(LOOP + BUMP + END_LOOP, size // 12))


def nested_branches(size: int) -> bytes:
    return through_local(repeat(IF + BUMP, size // 8) + repeat(END_IF, size // 8, reverse=True))


def nested_loops(size: int) -> bytes:
    count = size // 12
    return through_local(repeat(LOOP + BUMP, count) + repeat(END_LOOP, count, reverse=True))


def switch(size: int) -> bytes:
    count = size // 5
    cases = repeat("{i} %t{i}", count)
    bodies = repeat("%t{i} = OpLabel " + BUMP + "OpBranch %m", count)
    return through_local(f"OpSelectionMerge %m None OpSwitch %n %m {cases} {bodies} %m = OpLabel")


def calls(statements: str, count: int) -> bytes:
    start = "%f{i} = OpFunction %uint None %Map %p{i} = OpFunctionParameter %uint %l{i} = OpLabel "
    functions = repeat(start + statements + " OpReturnValue %r{i} OpFunctionEnd", count)
    functions += " " + (start + "OpReturnValue %p{i} OpFunctionEnd").format(i=count)
    return assemble("%x = OpFunctionCall %uint %f0 %lane " + ending("%x"), functions)


def call_chain(size: int) -> bytes:
    return calls("%r{i} = OpFunctionCall %uint %f{j} %p{i}", size // 6)


def call_tree(size: int) -> bytes:
    """Inlined, it would have exponentially many calls, each with other constants."""
    statements = """%a{i} = OpFunctionCall %uint %f{j} %p{i}
        %b{i} = OpIMul %uint %p{i} %c3 %d{i} = OpIAdd %uint %b{i} %c1
        %e{i} = OpFunctionCall %uint %f{j} %d{i} %g{i} = OpFunctionCall %uint %f{j} %c2
        %r{i} = OpIAdd %uint %a{i} %e{i}"""
    return calls(statements, size // 11)


SHAPES: list[Callable[[int], bytes]] = [
    straight,
    branches,
    returns,
    loops,
    nested_branches,
    nested_loops,
    switch,
    call_chain,
    call_tree,
]
