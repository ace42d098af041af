import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wakeboard.globs import globs_within, paths_within
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.stages.scope import clean_globs, clean_paths


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        (
            "src",
            ["src", "src/a/b.py", "./src//a.py", "src\\a.py", "x/../src/a"],
            ["src2/a", "SRC/a", "src/../a", "a/src"],
        ),
        ("./src/", ["src/a.py"], ["srcs", "/src/a.py"]),
        ("src/**", ["src/a.py", "src/a/b/c"], ["src-old/a.py"]),
        ("src/*.py", ["src/a.py", "src/.py"], ["src/a/b.py", "src/a.pyc", "src/axpy"]),
        ("**/test_?.py", ["test_a.py", "a/b/test_b.py"], ["test_ab.py", "a/xtest_a.py"]),
        ("a/**/b/**/c.*", ["a/b/c.d", "a/x/b/b/y/c.d"], ["a/c.d", "a/bb/c.d"]),
        ("app/[id]", ["app/[id]/page.tsx"], ["app/i/page.tsx"]),
        ("**", ["a", "..a", "a/b"], ["..", "../a", "a/../../b", "/etc/hosts", "C:\\a", "~/a"]),
        (".", ["a/b"], ["../a"]),
    ],
)
def test_paths_are_compared_by_whole_segments(glob, inside, outside):
    globs = clean_globs("scope", [glob])
    assert [path for path in inside + outside if paths_within(clean_paths([path]), globs)] == inside


@pytest.mark.parametrize(
    ("outer", "inside", "outside"),
    [
        (["src"], ["src", "src/**", "src/*/a.py"], ["src*", "**", "*/a", "src/../lib", "."]),
        (["src/*"], ["src/*.py", "src/?"], ["src/**", "src", "src/*/*"]),
        (["src/?.py"], ["src/?.py"], ["src/*.py"]),
        (["src/**/*.py", "docs"], ["src/a/*.py", "src/**/a*.py", "docs/**"], ["src/**", "src/*.p?"]),
    ],
)
def test_a_glob_lies_within_another_only_if_all_its_paths_do(outer, inside, outside):
    globs = clean_globs("ceiling", outer)
    assert [glob for glob in inside + outside if globs_within(clean_globs("scope", [glob]), globs)] == inside


def joined(*segments):
    return st.lists(st.sampled_from(segments), min_size=1, max_size=3).map("/".join)


GLOBS = joined("a", "b", "*", "**", "a*", "?", "*b")


@settings(derandomize=True, deadline=None, max_examples=500)
@given(GLOBS, GLOBS, st.lists(joined("a", "b", "ab", "ba"), min_size=10, max_size=10))
def test_no_scope_within_a_ceiling_reaches_past_it(inner, outer, paths):
    if globs_within([inner], (outer,)):
        assert paths_within([path for path in paths if paths_within([path], (inner,))], (outer,))


def test_many_wildcards_still_give_an_answer():
    assert not paths_within(["a" * 500], ("*a" * 99 + "b",))
    assert not paths_within(["a/" * 249 + "a"], ("**/a/" * 39 + "b*",))


@pytest.mark.parametrize("paths", [[" "], ["a\nb"], ["a\0"], ["\ud800"], ["a" * 501], ["a"] * 1001])
def test_bad_paths_are_refused(paths):
    with pytest.raises(InvalidInput, match="paths"):
        clean_paths(paths)
