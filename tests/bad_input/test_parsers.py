"""Our own parsers, given text that nobody meant. Cursors and the API's fields are in tests/rights."""

import fnmatch
import io
import json
import random
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wakeboard.errors import UserError
from wakeboard.globs import globs_within, leaves_root, paths_within
from wakeboard.models.errors import BadInput
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.schedules.timing import clean_cron, next_fire
from wakeboard.models.stages.scope import clean_globs
from wakeboard.models.storage.paging import make_cursor, read_cursor
from wakeboard.team import TeamFileError, load_team
from wakeboard.team.fields import Section
from wakeboard.transfer.files import read_records

ROOT = Path(__file__).parents[2]
NOW = datetime(2030, 1, 15, 12, tzinfo=UTC)
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


@seeded
@given(st.text(), st.text(st.characters(codec="utf-8", min_codepoint=1)), st.integers(0, 2**53 - 1))
def test_a_cursor_gives_back_what_it_was_made_of_and_other_text_is_refused(noise, word, number):
    cursor = make_cursor("a list", word, number)
    assert read_cursor(cursor, "a list", str, int) == [word, number]
    for other in noise, make_cursor("another list", word, number), make_cursor("a list", number, word):
        with pytest.raises(BadInput):
            read_cursor(other, "a list", str, int)


def plainly_matches(glob, path):
    """The rule of docs/gates.md on lists of segments, by trying every way."""
    if not glob:
        return not path
    if glob[0] == "**":
        return any(plainly_matches(glob[1:], path[skipped:]) for skipped in range(len(path) + 1))
    fits = bool(path) and fnmatch.fnmatchcase(path[0], glob[0].replace("[", "[[]"))
    return fits and plainly_matches(glob[1:], path[1:])


def slashed(*pieces):
    return st.lists(st.sampled_from(["/", "/", "a", "a", "b", *pieces]), min_size=1, max_size=9).map("".join)


@seeded
@given(
    slashed("*", "*", "**", "?", ".", "..", "\\", "[", "]", "(", "+", "$", "|", "é", " ", "\n", "\x02"),
    st.lists(slashed(".", "..", "[", "é", "*", "C:"), min_size=20, max_size=20),
)
def test_a_glob_is_refused_or_matches_what_the_plain_rule_matches(typed, paths):
    with suppress(InvalidInput):
        (glob,) = globs = clean_globs("scope", [typed])
        assert globs_within(globs, globs) or leaves_root(glob)
        segments = [] if glob == "." else glob.split("/")
        if not (segments and re.search("[*?]", segments[-1])):
            segments.append("**")
        for path in clean_globs("paths", paths):
            expected = not leaves_root(path) and plainly_matches(segments, path.split("/"))
            assert paths_within([path], globs) == expected, path


CRON_PIECES = [
    "*",
    "0",
    "1",
    "5",
    "7",
    "29",
    "31",
    "59",
    "L",
    "LW",
    "mon",
    "DEC",
    "#",
    "/",
    "-",
    ",",
    "?",
    "²",
    "٣",
    "9" * 30,
]


def test_a_cron_line_with_one_odd_field_is_refused_or_fires_in_every_zone():
    chance, accepted = random.Random(1), 0
    for _ in range(3_000):
        fields = [chance.choice(["*", "1", "2"]) for _ in range(5)]
        fields[chance.randrange(5)] = "".join(chance.choices(CRON_PIECES, k=chance.randint(1, 4)))
        with suppress(InvalidInput):
            cron = clean_cron(" ".join(fields), NOW)
            zone = chance.choice(["Australia/Lord_Howe", "America/Santiago", "Pacific/Kiritimati"])
            assert next_fire(cron, zone, NOW) > NOW, cron
            accepted += 1
    assert accepted > 100


ODD_TOML = [
    "0",
    "-1",
    "9" * 30,
    "9" * 5_000,
    "1e400",
    "inf",
    "nan",
    "true",
    "1979-05-27",
    "07:32:00",
    "[]",
    "[[]]",
    "[1]",
    "{}",
]
ODD_TOML += ["[{}]", '[""]', "{ kind = [] }", "{ kind = 1 }", '{ "" = "" }', '{ "a=b" = "\\u0000" }']
ODD_TOML += map(
    json.dumps, ["", " ", "\0", "~nobody-here/x", "²", "9" * 400 + "d", "x" * 30_000, "http://[", "../x", "a\nb"]
)
MANUALS = "".join(page.read_text() for page in sorted((ROOT / "docs").glob("*.md")))
TEAM_FILES = [path.read_text() for path in sorted((ROOT / "examples").rglob("*.toml"))]
TEAM_FILES += re.findall(r"```toml\n(.*?)```", MANUALS, re.DOTALL)


def check(path, text):
    path.write_text(text)
    try:
        load_team(path)
    except TeamFileError as error:
        assert str(error).startswith(str(path))


AGENT = '[[agents]]\nname = "lead"\nceo = true\n'
TASK = '[[tasks]]\nkey = "a"\ntitle = "A"\nassignee = "lead"\n'
GATES = '[[agents]]\nname = "rex"\n[[agents]]\nname = "rae"\n[gates]\nreviewers = ["rex", "rae"]\n'
WEBHOOK = 'url = "http://localhost/"\nsecret_env = "SECRET"\n'
# For each kind of table, a file that ends inside one.
TABLES = {
    "Team": "",
    "AgentSpec": AGENT,
    "BudgetSpec": AGENT + "[agents.budget]\ntokens = 1\n",
    "ColleaguesSpec": AGENT + "[agents.colleagues]\n",
    "CommandRunner": AGENT + '[agents.runner]\nkind = "command"\nargv = ["true"]\n',
    "ClaudeCodeRunner": AGENT + '[agents.runner]\nkind = "claude-code"\n',
    "CodexRunner": AGENT + '[agents.runner]\nkind = "codex"\n',
    "AcpRunner": AGENT + '[agents.runner]\nkind = "acp"\npreset = "gemini"\n',
    "WebhookRunner": AGENT + '[agents.runner]\nkind = "webhook"\n' + WEBHOOK,
    "TaskSpec": AGENT + TASK,
    "PlanSpec": AGENT + GATES + TASK + '[tasks.plan]\ncriteria = "It works"\n',
    "GatesSpec": AGENT + GATES,
    "ThresholdsSpec": AGENT + GATES + "[gates.thresholds]\n",
    "ScheduleSpec": AGENT + '[[schedules]]\nagent = "lead"\ncron = "0 9 * * *"\nprompt = "Go"\n',
    "WebhookSpec": AGENT + '[[webhooks]]\nname = "hook"\n' + WEBHOOK,
    "McpServer": AGENT + '[agents.runner]\nkind = "codex"\n[agents.runner.mcp_servers.own]\ncommand = "server"\n',
    "NotifySpec": AGENT + '[[notify]]\nurl_env = "SLACK_URL"\n',
    "RepositorySpec": AGENT + '[[repositories]]\npath = "."\n',
    "GitHubSpec": AGENT + '[github]\nrepository = "acme/shop"\n',
    "WorkerSpec": AGENT + "[worker]\n",
}


def kinds_of(section):
    return [leaf for kind in section.__subclasses__() for leaf in kinds_of(kind)] or [section]


@pytest.mark.parametrize("section", kinds_of(Section))
def test_any_value_for_any_key_of_a_team_file_is_taken_or_named_as_a_mistake(tmp_path, section):
    path = tmp_path / "team.toml"
    path.write_text(TABLES[section.__name__] or AGENT)
    load_team(path)
    before, bracket, table = TABLES[section.__name__].rpartition("\n[")
    for key in section.model_fields:
        others = re.sub(rf"^{key} = .*\n", "", table, flags=re.MULTILINE)
        for value in ODD_TOML:
            check(path, f"{before}{bracket}{others}{key} = {value}\n")


def test_a_team_file_with_lines_lost_or_mixed_up_is_taken_or_named_as_a_mistake(tmp_path):
    chance = random.Random(1)
    every_line = "".join(TEAM_FILES).splitlines()
    for _ in range(500):
        lines = chance.choice(TEAM_FILES).splitlines()
        for _ in range(chance.randint(1, 3)):
            place = chance.randrange(len(lines))
            line = chance.choice([lines[place], chance.choice(every_line)])
            lines[place] = chance.choice(["", line, line.upper(), line[: len(line) // 2], f"{lines[place]}\n{line}"])
        check(tmp_path / "team.toml", "\n".join(lines))


CSV = 'key,title,status,priority,labels,blocked_by,Size\n1,"A, ""b""",done,2,"a, b",,3\n2,C,todo,high,,1,\n'
ISSUE = {"id": "a-1", "title": "A", "status": "open", "priority": 1, "created_at": "2020-01-01T00:00:00Z"}
ISSUE |= {"dependencies": [{"depends_on_id": "a-2", "type": "blocks"}], "comments": [{"text": "Hi"}], "metadata": {}}
SLIPS = [*'",;\t\r\n\0{}[]:\\-\ufeff\u2028²٣', "", "null", "9" * 5_000, "1e999", "\\ud800", "[" * 2_000, "x" * 140_000]


@pytest.mark.parametrize("text", [CSV, f"{json.dumps(ISSUE)}\n" * 2], ids=["csv", "beads"])
def test_a_mangled_import_file_is_read_or_refused_with_a_message(text):
    chance, outcomes = random.Random(1), set()
    for _ in range(2_000):
        mangled = text
        for _ in range(chance.randint(1, 3)):
            place = chance.randrange(len(text))
            mangled = mangled[:place] + chance.choice(SLIPS) + mangled[place + chance.randint(0, 3) :]
        try:
            records = list(read_records(io.StringIO(mangled, newline=None)))
        except UserError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert all(line >= 1 and record for line, record in records)
    assert outcomes == {"read", "refused"}
