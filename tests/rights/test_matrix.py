"""Each row of the matrix against each kind of caller."""

import re
from dataclasses import replace

import pytest
from graphql import is_object_type

from tests.rights.calls import (
    DONE,
    FORBIDDEN,
    GRAPH,
    NULL,
    ROOTS,
    UNAUTHENTICATED,
    GraphQL,
    Mcp,
    has_resolver,
    types_in,
)
from tests.rights.matrix import (
    AT_HOME,
    CALLERS,
    FIELDS,
    FILE_ROWS,
    GATEWAYS,
    KEYS,
    OUTSIDER,
    ROWS,
    SECRETS,
    SESSIONS,
    SHUT_OUT,
)
from tests.support.calls import must
from tests.support.scene import ID
from wakeboard.mcp.tools import BY_NAME
from wakeboard.models.records.caller import Tool
from wakeboard.rest.endpoint import ROUTES

AGENT_OF = {"owner": "lead", "member": "ann", "shadow": "ann", "reviewer": "rex", "stranger": "zed"}
NOT_YOURS = {FORBIDDEN, "not_allowed", "not_independent", "already_claimed", "state_conflict"}
NOT_THERE = {NULL, "no_board", "unknown_card", "unknown_member", "unknown_attachment", "no_such_colleague", "not_found"}
NOT_THERE |= {"invalid_input", "bad_user_input", "validation_failed"}


def test_every_field_route_and_tool_has_a_row():
    offered = {name for root in ROOTS.values() for name in root.fields}
    offered |= {f"{route.method} {route.path}" for route in ROUTES} | set(BY_NAME)
    assert {row.name for row in ROWS} == offered

    kinds = [kind for kind in GRAPH.type_map.values() if is_object_type(kind) and kind not in ROOTS.values()]
    kinds = [kind for kind in kinds if not kind.name.startswith("__")]
    loading = {f"{kind.name}.{name}" for kind in kinds for name in kind.fields if has_resolver(kind, name)}
    assert {name.partition("(")[0] for name in FIELDS} == loading

    assert {row.finds for row in ROWS} - {None} == {
        kind.name for kind in GRAPH.get_possible_types(GRAPH.type_map["Node"])
    }
    for name, tool in BY_NAME.items():
        operations = tool.listing["inputSchema"]["properties"].get("op", {"enum": [None]})["enum"]
        assert {row.arguments.get("op") for row in ROWS if row.name == name} == set(operations)


def secrets_in(answer):
    return set(re.findall(r"secret-([a-z]+)", answer.text))


def leaks(caller, answer):
    return {secret for secret in secrets_in(answer) if caller not in SECRETS[secret]}


def reached(scene, row, answer):
    if row.name == "retentionDays":  # Null is an answer: keep for ever.
        return answer.outcome in (DONE, NULL)
    return answer.outcome == DONE and scene.fill(row.shows or "") in answer.text


def is_recorded_attempt(changes):
    """A gated card's history keeps refused attempts too, which moves its board's version on."""
    events = [row for row in changes if not row.startswith("boards ")]
    return bool(events) and all(row.startswith("events ") and "REFUSED" in row for row in events)


async def faults_of_denial(scene, row, caller, answer):
    changes = await scene.changes()
    if changes:
        await scene.reset()
    if caller in OUTSIDER and row.name in AT_HOME:
        ours = set(ID.findall(" ".join(scene.ids.values())))
        if ours & set(ID.findall(" ".join([answer.text, *changes]))):
            yield f"reached this organization: {answer} {changes}"
        return
    if row.name == "notes_read" and caller in SESSIONS:  # It has read its own tree's notes, which its own row records.
        changes = {change for change in changes if not re.match(rf"sessions \W*{scene.ids[caller]}", change)}
    if changes and not (answer.outcome in NOT_YOURS and is_recorded_attempt(changes)):
        yield f"changed {changes}"

    if caller in SHUT_OUT:
        expected = {UNAUTHENTICATED, "session_ended"} if isinstance(row, Mcp) else {UNAUTHENTICATED}
    elif row.name == "redeemSignInCode":
        expected = {UNAUTHENTICATED, FORBIDDEN}
    elif row.name == "replySent" and caller in GATEWAYS:
        expected = NOT_THERE  # Each hears only of the runs that it started.
    elif row.shows and caller not in KEYS - {"bobs_gateway"}:
        expected = NOT_YOURS | NOT_THERE | {DONE}  # A list of what is the caller's own.
    elif caller in KEYS - {"bobs_gateway"} and row.name != "notes_read":
        expected = NOT_YOURS
    else:
        expected = NOT_YOURS | NOT_THERE
    if answer.outcome not in expected or reached(scene, row, answer):
        yield f"got {answer}"
    if answer.outcome != DONE and secrets_in(answer):
        yield f"was shown {answer}"

    if caller in ("outsider", "stranger") and answer.outcome != DONE:
        made_up = {name: f"{id[:4]}{'7' * 26}" if ID.fullmatch(id) else id for name, id in scene.ids.items()}
        without_ids = [
            re.sub(rf"{ID.pattern}|req_\w+", "", each.text) for each in (answer, await row.by(scene, caller, made_up))
        ]
        # Every session can list the agents, so their ids are no secret from it.
        if without_ids[0] != without_ids[1] and not (caller == "stranger" and "agent_id" in row.arguments):
            yield f"can tell a real id from a made-up one: {without_ids}"


@pytest.mark.parametrize("row", ROWS + FILE_ROWS, ids=str)
async def test_only_those_whom_the_row_names_succeed(scene, row):
    faults = []
    for caller in sorted(CALLERS):
        answer = await row.by(scene, caller)
        faults += [f"{caller} was shown {secret}" for secret in leaks(caller, answer)]
        if caller not in row.who:
            faults += [f"{caller} {fault}" async for fault in faults_of_denial(scene, row, caller, answer)]
            continue
        if not reached(scene, row, answer):
            faults.append(f"{caller} was denied: {answer}")
        await scene.reset()
    assert not faults, "\n".join(faults)


def fields_under(scene, row):
    """The rows of FIELDS that can be selected in this call's answer."""
    reachable = types_in(GRAPH.type_map[row.finds] if row.finds else row.field.type)
    is_elsewhere = row.name in ("boards", "archiveBoard", "unarchiveBoard")
    for label, rights in FIELDS.items():
        owner, name, arguments = re.fullmatch(r"(\w+)\.(\w+)(.*)", label).groups()
        if row.name in ("syncedCards", "unreportedCards"):  # Long lists under 100 cards pass the limit on rows.
            if label == "Change.files":
                continue
            arguments = arguments or "(first: 1)" * ("first" in GRAPH.type_map[owner].fields[name].args)
        if owner in reachable and not ("$" in arguments and is_elsewhere):  # A cursor fits one board only.
            yield (owner, name, scene.fill(re.sub(r"\$\w+", r'"\g<0>"', arguments))), *rights


GRAPHQL_ROWS = [row for row in ROWS if isinstance(row, GraphQL) and not row.waits]


@pytest.mark.parametrize("row", GRAPHQL_ROWS, ids=str)
async def test_a_nested_field_has_the_same_rights_by_every_path(scene, row):
    fields, faults = list(fields_under(scene, row)), []
    for caller in sorted(row.who if fields else ()):
        permitted = tuple(field for field, who, _ in fields if caller in who)
        if row.name == "viewer" and caller in SESSIONS:
            permitted = tuple(field for field, _, _ in fields)
        tries = {permitted: DONE} | {(field,): FORBIDDEN for field, _, _ in fields if field not in permitted}
        for nested, expected in tries.items():
            answer = await replace(row, nested=nested).by(scene, caller)
            if answer.outcome != expected or leaks(caller, answer):
                faults.append(f"{caller} asked for {[field[:2] for field in nested]}: {str(answer)[:300]}")
            await scene.reset()
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("row", [row for row in ROWS + FILE_ROWS if row.who & SESSIONS], ids=str)
async def test_an_agents_tools_narrow_its_sessions(scene, row):
    caller = min(row.who & SESSIONS)

    async def attempt(call, tools):
        await scene.reset()
        await must(scene.org, "updateAgent", name=AGENT_OF[caller], tools=sorted(tools))
        before = await scene.changes()
        return await call.by(scene, caller), await scene.changes() != before

    needed = {row.tool} - {None}
    answer, _ = await attempt(row, needed)
    assert reached(scene, row, answer), answer
    if needed:
        answer, changed = await attempt(row, set(Tool) - needed)
        assert (answer.outcome, changed, secrets_in(answer)) == (FORBIDDEN, False, set())
    for field, _, tool in fields_under(scene, row) if row in GRAPHQL_ROWS else ():
        if tool and tool != row.tool:
            answer, _ = await attempt(replace(row, nested=(field,)), set(Tool) - {tool})
            assert answer.outcome == FORBIDDEN, field


@pytest.mark.parametrize("secret", SECRETS)
async def test_each_secret_is_in_the_scene_for_an_admin_to_find(scene, secret):
    """Or the checks above would pass by looking for text that is not there."""
    for row in GRAPHQL_ROWS:
        if row.kind != "mutation":
            nested = tuple(field for field, _, _ in fields_under(scene, row))
            if secret in secrets_in(await replace(row, nested=nested).by(scene, "admin")):
                return
    assert secret in secrets_in(await FILE_ROWS[-1].by(scene, "admin")), "no read shows it"
