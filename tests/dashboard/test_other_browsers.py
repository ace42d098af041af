"""A short pass through Firefox and WebKit: what differs between engines, and that every view draws."""

import asyncio

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.dashboard.other_browsers import firefox, webkit
from tests.dashboard.scenes import hand_in, print_output
from tests.support.calls import end, hire, must, new_card, read_card, take
from wakeboard.client import AsyncClient
from wakeboard.dashboard.link import sign_in_link

NOTE_PROBLEMS = """window.problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => problems.push(event.violatedDirective));"""
VIEWS = {"Landing": "Coded", "Dependencies": "Second", "Team": "ann", "Insight": "Event "}


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.until = WebDriverWait(driver, 45, 0.1, [StaleElementReferenceException]).until

    def _matches(self, selector, text):
        # WebKit's driver leaves whatever can overflow out of an element's `text`.
        found = self.driver.find_elements(By.CSS_SELECTOR, selector)
        return (each for each in found if text in each.get_property("innerText"))

    def find(self, selector, text=""):
        return self.until(lambda _: next(self._matches(selector, text), None), f"No {selector} with {text!r}")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def has_no(self, selector, text=""):
        self.until(lambda _: not any(self._matches(selector, text)), f"Still a {selector} with {text!r}")


def answer_and_approve(page):
    page.find(".tile", "Running").click()
    page.find(".panel strong", "in bold")
    page.find(".panel a", "Watch").click()
    page.find(".output", "Compiling")

    page.find(".nav a", "Needs you").click()
    page.find(".need button", "The usual").click()
    page.find("[aria-label=Messages]", "Answered")
    page.has_no(".need button", "The usual")  # Its row's leaving moves the others.
    page.find(".need a", "See the diff").click()
    page.find("ins", "a new line")
    page.find("main button", "Approve").click()
    page.find("[aria-label=Messages]", "Approved")

    page.find(".nav a", "Needs you").click()
    page.find("main a", "Report").click()
    page.find("[data-loading=false] main", "Made here")


async def set_the_scene(team):
    """A change that waits for approval, a question, and a run that is going on."""
    await new_card(team, "Second", blockedBy=[await new_card(team, "First")])
    patch = "diff --git a/a b/a\n@@ -0,0 +1 @@\n+a new line\n"
    await hand_in(team, await new_card(team, "Coded", assignee="ann"), "a" * 40, patch, [("a", 1, 0)])
    unsure = await new_card(team, "Unsure", assignee="ann")
    session, ann = await take(team, "ann")
    await must(ann, "askPerson", cardId=unsure, question="Which port?", options=["The usual"])
    await end(team, session)
    running = await new_card(team, "Running", body="Said **in bold**", assignee="ann")
    session, ann = await take(team, "ann")
    await must(ann, "updateCard", cardId=running, status="DOING")
    await print_output(team, session, 0, "Compiling\n")


def work_the_board(page, link):
    """Returns the id of the card that it made."""
    driver = page.driver
    driver.set_window_size(1280, 900)
    driver.get(link)
    page.find(".connection", "Live")

    # A draft outlasts Esc and a reload.
    page.find(".tile", "First")
    page.press("c")
    page.find("#field-title").send_keys("Made here", Keys.ESCAPE)
    page.has_no("dialog")
    driver.refresh()
    driver.execute_script(NOTE_PROBLEMS)
    page.find(".connection", "Live")
    page.find("button", "New card").click()
    page.find("dialog", "unsent draft")
    page.find("button", "Create card").click()
    page.has_no("dialog")

    # The card arrives over the WebSocket. A double click comments once, and the keyboard returns to the tile.
    card_id = page.find(".tile", "Made here").get_attribute("id")
    page.find(".tile", "Made here").send_keys(Keys.ENTER)
    page.find(".panel textarea").send_keys("Said once")
    send = page.find(".panel form button", "Comment")
    driver.execute_script("arguments[0].scrollIntoView({ block: 'center' })", send)
    ActionChains(driver).double_click(send).perform()
    page.find(".panel li", "Said once")
    page.press(Keys.ESCAPE)
    page.find(".tile:focus", "Made here")
    page.press("4")
    page.find("#field-note").send_keys("Finished")
    page.find("button", "Finish card").click()
    page.find("[aria-label=Done] .tile:focus", "Made here")

    answer_and_approve(page)
    for name, text in VIEWS.items():
        page.find(".nav a", name).click()
        page.find("h1", name)
        page.find("[data-loading=false] main", text)
        assert driver.execute_script("return document.documentElement.scrollWidth <= innerWidth"), name
    page.find("#replay").send_keys(Keys.HOME)
    page.find(".moment", "Event 1 ")
    assert driver.execute_script("return problems") == []
    return card_id


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium's WebKit driver does so itself.
@pytest.mark.parametrize("browser", [firefox, webkit])
async def test_a_board_is_worked(org, tmp_path, browser):
    team = await hire(org, "ann")
    await set_the_scene(team)
    async with AsyncClient(team.url, team.token) as client:
        link = await sign_in_link(client, "Pat")

    def visit():
        with browser(tmp_path) as driver:
            return work_the_board(Page(driver), link)

    card = await read_card(team, await asyncio.to_thread(visit))
    assert (card["status"], card["note"]) == ("DONE", "Finished")
    assert [comment["body"] for comment in card["comments"]["nodes"]] == ["Said once"]
