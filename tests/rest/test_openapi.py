import asyncio
import subprocess
import sys
from pathlib import Path

from tests.support.calls import hire, new_card, run_by_hand

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
    "unsupported_method",
    "ignored_auth",
]


async def test_schemathesis_finds_no_server_error_and_no_mismatch(org, tmp_path):
    session, _ = await run_by_hand(await hire(org), "lead")
    card = await new_card(org)
    owner = (await org.gql("{ board { owner { id } } }"))["board"]["owner"]["id"]
    # With made-up ids alone it would see little but 404.
    (tmp_path / "schemathesis.toml").write_text(f"""
        [parameters]
        "path.ref" = "{owner}"
        "path.card_id" = "{card}"
        "path.id" = "{owner}"
        [[operations]]
        include-path-regex = "/v1/sessions/"
        parameters = {{ "path.id" = "{session["id"]}" }}
    """)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{org.url}/v1/openapi.json", f"--url={org.url}"]
    command += [f"--header=Authorization: Bearer {org.token}", f"--checks={','.join(CHECKS)}"]
    command += ["--seed=1", "--max-examples=15", "--phases=coverage,fuzzing", "--suppress-health-check=all"]
    run = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, "Tested: 26" in run.stdout) == (0, True), run.stdout
    assert (await org.gql("{ board { cards { totalCount } } }"))["board"]["cards"]["totalCount"] > 5
