"""Files on a card, as a person pastes, drops, opens and deletes them."""

import asyncio
import re

from playwright.async_api import expect

from tests.dashboard.browser import button, dialog, panel, settled, toast
from tests.dashboard.looks import assert_looks_right
from tests.support.calls import new_card
from tests.support.files import MEGABYTE, attach, names_on, png

COMMENTS = "query($id: ID!) { card(id: $id) { comments { nodes { body attachments { name mediaType } } } } }"
COPY = """async ([image, text]) => {
  const blob = (type, part) => ({ [type]: new Blob([part], { type }) });
  const texts = text ? { ...blob("text/plain", text), ...blob("text/html", text) } : {};
  await navigator.clipboard.write([new ClipboardItem({ ...blob("image/png", new Uint8Array(image)), ...texts })]);
}"""
DRAGGED = """(sizes) => {
  const dragged = new DataTransfer();
  for (const [name, size] of Object.entries(sizes)) dragged.items.add(new File([new Uint8Array(size)], name));
  return dragged;
}"""


async def open_card(browsers, team, card_id):
    page = await browsers.open(team, f"/board?card={card_id}", permissions=["clipboard-read", "clipboard-write"])
    await expect(files(page)).to_be_visible()
    return page


def files(page):
    return panel(page).get_by_role("region", name="Files")


async def paste_image(page, beside_text=None):
    await page.evaluate(COPY, [list(png()), beside_text])
    await page.keyboard.press("ControlOrMeta+v")


async def drop(page, target, sizes):
    await target.dispatch_event("drop", {"dataTransfer": await page.evaluate_handle(DRAGGED, sizes)})


async def test_a_pasted_screenshot_is_attached_shown_and_deleted(browsers, team):
    card_id = await new_card(team)
    page = await open_card(browsers, team, card_id)
    await paste_image(page)
    await expect(files(page).locator("img")).to_have_js_property("naturalWidth", 40)
    (name,) = await names_on(team, card_id)
    assert re.fullmatch(r"screenshot-\d{4}-\d\d-\d\dT\d{6}Z\.png", name)
    await settled(page)
    await assert_looks_right(page)

    await page.get_by_title(f"Show {name}").click()
    await expect(dialog(page).get_by_role("img", name=name)).to_have_js_property("naturalWidth", 40)
    await button(dialog(page), "Close").click()

    await button(page, f"Delete {name}").click()
    await button(page, "Delete file").click()
    await expect(files(page).get_by_role("listitem")).to_have_count(0)
    assert await names_on(team, card_id) == []


async def test_what_is_pasted_into_the_comment_box_goes_with_the_comment_even_after_a_reload(browsers, team):
    card_id = await new_card(team)
    page = await open_card(browsers, team, card_id)
    box, composer = page.get_by_label("Add a comment or reply"), page.locator(".composer")
    await box.focus()
    await paste_image(page, beside_text="Cells from a spreadsheet")
    await expect(box).to_have_value("Cells from a spreadsheet")
    await paste_image(page)
    await drop(page, box, {"mistake.bin": 1})
    await button(composer, "Delete mistake.bin").click()
    await button(page, "Delete file").click()
    await expect(composer.locator(".file-chip")).to_have_count(1)

    await page.reload()
    await expect(composer.locator(".file-chip")).to_have_count(1)
    await button(page, "Comment").click()
    (name,) = await names_on(team, card_id)
    await expect(button(page.locator(".conversation"), name)).to_be_visible()
    await expect(composer.locator(".file-chip")).to_have_count(0)
    assert (await team.gql(COMMENTS, id=card_id))["card"]["comments"]["nodes"] == [
        {"body": "Cells from a spreadsheet", "attachments": [{"name": name, "mediaType": "image/png"}]}
    ]


async def test_a_comment_waits_for_its_upload(browsers, team):
    card_id = await new_card(team)
    page = await open_card(browsers, team, card_id)
    held = asyncio.Queue()
    await page.route(re.compile(r"/attachments\?"), lambda route: held.put_nowait(route))
    box = page.get_by_label("Add a comment or reply")
    await box.fill("See the log")
    await drop(page, box, {"slow.log": 3})
    await button(page, "Comment").click()
    await expect(page.locator(".composer")).to_have_attribute("aria-busy", "true")
    await (await held.get()).continue_()
    await expect(button(page.locator(".conversation"), "slow.log")).to_be_visible()


async def test_a_file_that_is_too_large_is_named_and_the_others_arrive(browsers, team):
    card_id = await new_card(team)
    page = await open_card(browsers, team, card_id)
    await drop(page, panel(page), {"huge.bin": 25 * MEGABYTE + 1, "small.bin": 2048})
    await expect(toast(page)).to_contain_text("huge.bin was not attached. An attachment may be at most 25 MB")
    await expect(page.get_by_title("Download small.bin")).to_contain_text("2 KB")
    async with page.expect_file_chooser() as opening:
        await button(page, "Attach").click()
    await (await opening.value).set_files({"name": "chosen.txt", "mimeType": "text/plain", "buffer": b"Chosen"})
    await expect(page.get_by_title("Download chosen.txt")).to_be_visible()
    assert await names_on(team, card_id) == ["small.bin", "chosen.txt"]


async def test_a_page_that_someone_attaches_appears_at_once_and_is_only_ever_saved(browsers, team):
    card_id = await new_card(team)
    page = await open_card(browsers, team, card_id)
    await settled(page)
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg"><script>localStorage.ran = 1</script></svg>'
    await attach(team, card_id, drawing, "drawing.svg")
    async with page.expect_download() as saving:
        await page.get_by_title("Download drawing.svg").click()
    saved = await saving.value
    assert (saved.suggested_filename, (await saved.path()).read_bytes()) == ("drawing.svg", drawing)

    # Even opened by its address, which has the dashboard's origin, it is only text.
    other_tab = await page.context.new_page()
    await other_tab.goto(saved.url)
    assert await other_tab.evaluate("[document.contentType, localStorage.ran]") == ["text/plain", None]
