"""Each rule that proves a barrier safe, beside the nearest shader in which it is not."""

import pytest
from shaders import check, compile_glsl, glsl

FOUND = {"divergent-barrier"}

BEFORE = """
#define id gl_GlobalInvocationID.x
#define group gl_WorkGroupID.x
shared uvec4 ballot;
shared float slots[64];
shared bool votes[64];
#define sync_if(condition) if (condition) barrier()
"""

# A template, what makes it safe, and what makes it hazardous.
ALGEBRA = {
    "id in both bounds": (
        "for (uint i = origin.x + lane; i < n + {}; i += 64) barrier();",
        ["lane"],
        ["0", "2 * lane", "lane / 2", "table[lane]"],
    ),
    "any value in both bounds": (
        "uint x = table[lane]; for (uint i = x; i < {} + n; i++) barrier();",
        ["x", "table[lane]"],
        ["table[lane + 1]"],
    ),
    "a buffer that changes between the bounds": (
        "uint x = data[lane]; data[lane] = n; for (uint i = x; i < {} + n; i++) barrier();",
        ["x"],
        ["data[lane]"],
    ),
    "step": (
        "for (uint i = lane; i < n + lane; i += {}) barrier();",
        ["origin.y", "table[n]"],
        ["lane + 1", "table[i]", "i + 1"],
    ),
    "step under a branch": (
        "for (uint i = lane; i < n + lane; i++) {{ barrier(); if ({} > 3) data[i] = 1; {} }}",
        [("lane", "")],
        [("lane", "if (lane > 3) i++;")],
    ),
    "counter after its loop": (
        "uint i = lane; for (uint k = 0; k < {}; k++) i += 2; sync_if(i < lane + 9);",
        ["n"],
        ["table[lane]"],
    ),
    "strided loop": (
        "for (uint i = lane; i < {}; i += {}) barrier();",
        [
            ("256", "64"),
            ("n * 64", "128"),
            ("n << 6", "gl_WorkGroupSize.x"),
            ("((n + 63) & ~63u)", "64"),
        ],
        [("250", "64"), ("256", "32"), ("n", "64"), ("n * 32", "64"), ("(n & ~31u)", "64")],
    ),
    "edge of a comparison": (
        "sync_if({});",
        ["id < 128", "id <= 127", "id > 63", "id >= n * 64", "128 > id", "int(id) < axis * 64"],
        ["id <= 128", "id < 127", "id > 64", "id > n * 64", "id < n", "id == 128", "id + 1 < 128"],
    ),
    "difference": (
        "sync_if({} > n);",
        [
            "id - lane",
            "id - gl_LocalInvocationIndex",
            "id - id % 64",
            "id - (id & 127)",
            "(n + lane) * 4 - 4 * lane",
        ],
        ["id - 2 * lane", "id - id % 32", "id - (id & 62)", "id - (id + 1) % 64"],
    ),
    "equality": ("sync_if(n + lane == {});", ["origin.x + lane"], ["origin.x - lane"]),
    "quotient": (
        "sync_if({} > n);",
        ["id / 64", "id >> 7", "(id & ~63u)", "id / 192", "(id + 64 * n) / 64", "(id - 64) / 64"],
        ["id / 32", "id / 96", "(id & ~31u)", "(id + 1) / 64", "(id + n) / 64", "id % 64"],
    ),
    "quotient of a quotient": (
        "sync_if((group * {} + {}) / 8 >= n);",
        [("8", "lane / 8"), ("4", "lane / 16"), ("8", "lane % 8"), ("8", "(lane & 7)")],
        [("4", "lane / 8"), ("8", "lane / 4"), ("8", "lane % 9"), ("9", "lane / 8")],
    ),
    "signed quotient": (
        "sync_if({} > axis);",
        ["int(id) / 64", "(axis * 64 + int(lane)) >> 6"],
        ["(axis * 64 + int(lane)) / 64", "(int(id) - 64) / 64"],
    ),
    "wrapping on purpose": (
        "sync_if({});",
        ["lane + 1 < lane + n", "int(lane) - 1 < int(lane) + axis"],
        [
            "lane - 1 < lane + n",
            "lane - 1 < 64",
            "lane + 0xfffffff0u < lane + n",
            "n - lane < 9 - lane",
        ],
    ),
    "huge factor": ("sync_if(lane * {0} + 1 < lane * {0} + n);", ["1000"], ["0x4000000"]),
}

TALLY = "barrier(); for (uint s = {first}; s < {end}; s++) {combine}; barrier();"


def maximum(**changes):
    parts = {
        "seed": "mine",
        "stored": "subgroupMax(mine)",
        "store": "if (subgroupElect()) slots[gl_SubgroupID] = stored;",
        "first": "0",
        "end": "gl_NumSubgroups",
        "combine": "best = max(best, slots[s])",
        "test": "best > 2.5",
    } | changes
    start = "float mine = table[lane]; float stored = {stored}; float best = {seed}; {store}"
    return (start + TALLY + "sync_if({test});").format(**parts)


def threshold(**changes):
    return maximum(**{"stored": "subgroupAll(mine <= 2.5) ? 2.5 : 9.0"} | changes)


def vote(stored, combine):
    start = f"bool v = {stored}(table[lane] > n);"
    start += "if (gl_SubgroupInvocationID == 0) votes[gl_SubgroupID] = v;"
    return start + TALLY.format(first=0, end="gl_NumSubgroups", combine=combine) + "sync_if(v);"


def shared_ballot(operation):
    return f"""uvec4 mine = subgroupBallot(table[lane] > 0); if (lane == 0) ballot = mine;
        barrier(); sync_if({operation} > n);"""


SUBGROUPS = {
    "ballot": (
        [
            shared_ballot("subgroupBallotBitCount(ballot)"),
            shared_ballot("subgroupBallotFindLSB(ballot)"),
            shared_ballot("uint(subgroupBallotBitExtract(ballot, n))"),
        ],
        [
            shared_ballot("subgroupBallotBitCount(mine)"),
            shared_ballot("subgroupBallotExclusiveBitCount(ballot)"),
            shared_ballot("subgroupBallotInclusiveBitCount(ballot)"),
            shared_ballot("uint(subgroupBallotBitExtract(ballot, lane))"),
            shared_ballot("uint(subgroupInverseBallot(ballot))"),
            shared_ballot("subgroupBallotBitCount(subgroupBallot(n > 3))"),
        ],
    ),
    "maximum": (
        [
            maximum(),
            maximum(seed="stored"),
            maximum(store="slots[gl_SubgroupID] = stored;"),
            maximum(stored="subgroupMin(mine)", combine="best = min(slots[s], best)"),
        ],
        [
            maximum(seed="mine + 1"),
            maximum(stored="subgroupMin(mine)"),
            maximum(stored="mine"),
            maximum(stored="mine", seed="stored"),
            maximum(stored="subgroupInclusiveMax(mine)"),
            maximum(combine="best += slots[s]"),
            maximum(combine="best = max(best, slots[s + 1])"),
            maximum(combine="{ best = max(best, slots[s]); if (s == n) break; }"),
            maximum(first="1"),
            maximum(end="n"),
            maximum(store="if (lane == 0) slots[gl_SubgroupID] = stored;"),
            maximum(store="if (subgroupElect()) slots[gl_SubgroupID / 2] = stored;"),
            maximum(store="if (subgroupElect()) slots[gl_SubgroupID] = stored; slots[n] = 0;"),
            maximum(store="slots[n] = 0; if (subgroupElect()) slots[gl_SubgroupID] = stored;"),
            maximum().replace("barrier();", "", 1),
            "float last = 0;"
            + maximum(combine="{ last = best; best = max(best, slots[s]); }", test="last > 2.5"),
        ],
    ),
    "threshold": (
        [
            threshold(),
            threshold(test="best <= 2.5"),
            threshold(stored="subgroupAny(mine > 2.5) ? 3.0 : 0.0"),
            threshold(
                stored="subgroupAll(2.5 < mine) ? 9.0 : 0.0", combine="best = min(best, slots[s])"
            ),
        ],
        [
            threshold(test="best > 10"),
            threshold(test="best >= 2.5"),
            threshold(stored="subgroupAll(mine <= 2.5) ? 9.0 : 2.5"),
            threshold(stored="subgroupAny(mine <= 2.5) ? 2.5 : 9.0"),
            threshold(seed="mine * 2"),
            threshold(combine="best = min(best, slots[s])"),
        ],
    ),
    "all and any": (
        [vote("subgroupAll", "v = v && votes[s]"), vote("subgroupAny", "v = v || votes[s]")],
        [vote("bool", "v = v && votes[s]"), vote("subgroupAll", "v = v != votes[s]")],
    ),
}


def cases():
    for name, (template, safe, hazardous) in ALGEBRA.items():
        for fillings, expected in [(safe, set()), (hazardous, FOUND)]:
            for filling in fillings:
                body = template.format(*(filling if isinstance(filling, tuple) else [filling]))
                yield pytest.param(body, expected, id=f"{name}: {filling}")
    for name, (safe, hazardous) in SUBGROUPS.items():
        for bodies, expected in [(safe, set()), (hazardous, FOUND)]:
            for k, body in enumerate(bodies):
                yield pytest.param(body, expected, id=f"{name}: {sorted(expected)} {k}")


@pytest.mark.parametrize(("body", "expected"), list(cases()))
def test_rule_and_twin(body, expected):
    check(compile_glsl(glsl(body, BEFORE)), expected)


def test_a_quotient_needs_the_local_size():
    module = compile_glsl(glsl("sync_if(id / 32 > n);", BEFORE, size="local_size_x_id = 0"))

    check(module, set(), spec={0: 32})
    check(module, FOUND, spec={0: 33})
    check(module, FOUND)
