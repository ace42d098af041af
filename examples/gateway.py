"""A whole gateway, on the GraphQL API alone. Usage: python gateway.py AGENT PROGRAM [ARGUMENT...]

It needs `pip install 'gql[websockets]'`, WAKEBOARD_URL, and a key with the scope sessions:write in WAKEBOARD_TOKEN.
A person's reply appears as a file in the folder WAKEBOARD_REPLIES. The program deletes it to say that it has read it,
and cannot finish its card until then.
"""

import asyncio
import codecs
import os
import shutil
import signal
import sys
import tempfile
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE

from gql import Client, GraphQLRequest
from gql.transport.websockets import WebsocketsTransport

QUEUED = "subscription($agent: String!) { sessionQueued(agents: [$agent]) { id } }"
START = """mutation($input: StartSessionInput!) { reply: startSession(input: $input) {
    ... on SessionStarted { token leaseSeconds session { message cardId } } } }"""
HEARTBEAT = "mutation($input: HeartbeatInput!) { reply: heartbeat(input: $input) { ... on Refusal { code } } }"
APPEND = "mutation($input: AppendOutputInput!) { reply: appendOutput(input: $input) { __typename } }"
REPLIES = "subscription($agent: String!) { replySent(agents: [$agent]) { sessionId text comment { id } } }"
CLAIM = "mutation($input: ClaimReplyInput!) { reply: claimReply(input: $input) { ... on Refusal { code } } }"
MARK = "mutation($input: MarkRepliesDeliveredInput!) { markRepliesDelivered(input: $input) { __typename } }"
END = "mutation($input: EndSessionInput!) { reply: endSession(input: $input) { __typename } }"


async def relay(api, session_id, process, message):
    """Give the program its message, and send what it prints as it comes. Returns the end of that."""
    process.stdin.write(message.encode())
    process.stdin.close()
    decoder, offset, recent = codecs.getincrementaldecoder("utf-8")(errors="replace"), 0, ""
    while chunk := await process.stdout.read(16_000):
        text = decoder.decode(chunk)
        runs = [{"sessionId": session_id, "offset": offset, "entries": [{"kind": "PROGRAM", "text": text}]}]
        await api.execute(GraphQLRequest(APPEND, variable_values={"input": {"runs": runs}}))
        offset, recent = offset + 1, (recent + text)[-20_000:]
    await process.wait()
    return recent


async def pass_on(api, reply, folders):
    """If the run ends without reading it, the mark is refused, and the card's next run gets the reply."""
    reply_id, folder = reply["comment"]["id"], folders / reply["sessionId"]
    claim = {"sessionId": reply["sessionId"], "replyId": reply_id}
    if (await api.execute(GraphQLRequest(CLAIM, variable_values={"input": claim})))["reply"]:
        return  # Refused: the run tried to finish, and got the reply that way.
    folder.mkdir(exist_ok=True)  # A reply can overtake the answer to startSession.
    (folders / reply_id).write_text(reply["text"], encoding="utf-8")
    path = (folders / reply_id).rename(folder / reply_id)  # So that it appears whole.
    while path.exists():
        await asyncio.sleep(0.05)
    marked = {"sessionId": reply["sessionId"], "replyIds": [reply_id]}
    await api.execute(GraphQLRequest(MARK, variable_values={"input": marked}))


async def run(api, session, folders, argv):
    session_id = session["id"]

    async def mutate(document, **fields):
        variables = {"input": {"sessionId": session_id, **fields}}
        return (await api.execute(GraphQLRequest(document, variable_values=variables)))["reply"]

    started = await mutate(START, attempt=str(uuid.uuid4()))
    if not started:  # Refused: another gateway has it, it was cancelled, or it will be announced again.
        return
    # The session's token takes the place of our key.
    env = os.environ | {"WAKEBOARD_TOKEN": started["token"], "WAKEBOARD_CARD_ID": started["session"]["cardId"] or ""}
    (folders / session_id).mkdir(exist_ok=True)
    env["WAKEBOARD_REPLIES"] = str(folders / session_id)
    process = await asyncio.create_subprocess_exec(*argv, stdin=PIPE, stdout=PIPE, env=env, start_new_session=True)
    output = asyncio.create_task(relay(api, session_id, process, started["session"]["message"]))
    try:
        # Far more often than the lease needs: after a cancel, the card's next run waits for this one to stop.
        while not (await asyncio.wait([output], timeout=min(started["leaseSeconds"] / 3, 3)))[0]:
            if await mutate(HEARTBEAT):  # A refusal means that the session has ended.
                break
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)  # The program and its children.
    result = await output
    stop_reason = "end_turn" if process.returncode == 0 else "failed"
    await mutate(END, stopReason=stop_reason, result=result)
    shutil.rmtree(folders / session_id)


async def main(agent, *argv):
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # Cancelling kills the runs.
        asyncio.get_running_loop().add_signal_handler(number, asyncio.current_task().cancel)
    url = os.environ["WAKEBOARD_URL"].replace("http", "ws", 1) + "/graphql"
    transport = WebsocketsTransport(url, init_payload={"Authorization": f"Bearer {os.environ['WAKEBOARD_TOKEN']}"})
    with tempfile.TemporaryDirectory() as folders:
        async with Client(transport=transport) as api, asyncio.TaskGroup() as tasks:

            async def follow(document, handle):
                async for event in api.subscribe(GraphQLRequest(document, variable_values={"agent": agent})):
                    tasks.create_task(handle(api, *event.values(), Path(folders)))

            tasks.create_task(follow(QUEUED, partial(run, argv=argv)))
            tasks.create_task(follow(REPLIES, pass_on))


if __name__ == "__main__":
    with suppress(asyncio.CancelledError):
        asyncio.run(main(*sys.argv[1:]))
