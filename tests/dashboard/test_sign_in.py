import re

import pytest
from playwright.async_api import expect

from tests.dashboard.browser import button, column, connection, panel, tile, toast
from tests.support import GraphQLErrors, Org, eventually, run_cli
from tests.support.calls import must, new_card
from wakeboard.dashboard.link import invitation

STORED_TOKEN = "JSON.parse(localStorage['wakeboard.key']).token"


async def test_a_link_works_once_and_leaves_no_key_behind(browsers, start_server):
    server = start_server(access_log=True)
    await eventually(lambda: "run `wakeboard dashboard`" in server.log)
    link = re.search(r"#(/sign-in/[\w-]+)", run_cli("dashboard", "--data", server.data_dir).stdout)[1]
    site = Org("", server.url, "")
    page = await browsers.open(site, link, signed_in=False)
    await expect(page.get_by_text("No board yet")).to_be_visible()
    assert page.url == f"{server.url}/#/board"
    token = await page.evaluate(STORED_TOKEN)
    assert token not in server.log
    assert "wbc_" not in server.log

    late = await browsers.open(site, link, signed_in=False)
    await expect(late.get_by_role("alert")).to_have_text("That link has been used, or has expired.")

    await button(page, "Sign out").click()
    await expect(page.get_by_role("heading", name="Sign in to Wakeboard")).to_be_visible()
    with pytest.raises(GraphQLErrors, match="revoked"):
        await site.using(token).gql("{ viewer { id } }")


async def test_the_command_signs_a_named_person_in_and_a_deep_link_survives_signing_in(browsers, team):
    card_id = await new_card(team, "Linked")
    link = run_cli("dashboard", "--person", "Night shift", url=team.url, token=team.token).stdout.strip()
    wanted = await browsers.open(team, f"/board?card={card_id}", signed_in=False)
    await expect(wanted.get_by_label("Or paste a key")).to_be_visible()
    page = await wanted.context.new_page()
    await page.goto(link)
    await expect(panel(page)).to_contain_text("Linked")
    await page.goto(link)
    await expect(toast(page)).to_contain_text("has expired. You are still signed in as Night shift.")
    await expect(page.get_by_role("group", name="Signed in as")).to_have_text("Night shift")
    await tile(page, "Linked").click()
    await page.get_by_label("Add a comment").fill("Hello")
    await page.keyboard.press("Control+Enter")
    await expect(page.locator(".conversation .entry")).to_contain_text("Night shift")

    key = await must(team, "createKey", name="screen", scopes=["agents:read"])
    screen = await browsers.open(team, f"/board?card={card_id}", signed_in=False)
    await screen.get_by_label("Or paste a key").fill("wbk_wrong")
    await button(screen, "Sign in").click()
    await expect(screen.get_by_role("alert")).to_contain_text("unknown")
    await screen.get_by_label("Or paste a key").fill(f" \u201cBearer {key['token']}\u201d ")
    await button(screen, "Sign in").click()
    await expect(column(screen, "Conversation")).to_contain_text("Hello")
    await expect(connection(screen)).to_have_text("Live")
    await expect(screen.get_by_role("group", name="Signed in as")).to_contain_text("Read-only")
    for name in ["New card", "Edit", "Assignee: Unassigned", "Comment"]:
        await expect(button(screen, name)).to_be_disabled()
    await screen.keyboard.press("c")
    await expect(toast(screen)).to_contain_text("This key is read-only")
    await expect(screen.get_by_role("dialog")).to_have_count(0)

    await must(team, "revokeKey", keyId=key["keyId"])
    await expect(screen.get_by_role("alert")).to_contain_text("Your sign-in has ended")


async def test_a_terminal_gets_a_link_if_the_stored_key_works(org, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert "/sign-in/" in await invitation(org.url, org.token)
    assert "run `wakeboard dashboard`" in await invitation(org.url, "wbk_revoked")
