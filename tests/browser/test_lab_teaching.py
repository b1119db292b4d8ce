"""A lab's terminal and its picture, on the showcase's labs."""

import json
import re

import pytest
from playwright.sync_api import expect

from simreel.log import read_log
from tests.browser.locators import part, place, slide
from tests.browser.test_lab import lab, step
from tests.helpers import ROOT

HIDDEN_PARTS = """figure => {
  const stage = figure.querySelector(".stage").getBoundingClientRect();
  const isWithin = (element, top, bottom) => {
    const box = element.getBoundingClientRect();
    return box.top >= top - 2 && box.bottom <= bottom + 2;
  };
  const places = [...figure.querySelectorAll(".lit[data-place]")];
  const hidden = places.filter((each) => !isWithin(each, Math.max(0, stage.top), stage.bottom));
  return [
    ...hidden.map((each) => each.dataset.place),
    ...(isWithin(figure.querySelector(".story"), 0, innerHeight) ? [] : ["the story"]),
  ];
}"""


def saved(shown, button, file):
    with shown.page.expect_download() as download:
        part(shown, button).click()
    download.value.save_as(file)
    return file


def enter(shown, line):
    part(shown, "command").fill(line)
    part(shown, "command").press("Enter")


@pytest.mark.parametrize("name", ["kafka", "rabbitmq", "reviewer-away"])
@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_each_step_and_each_mark_shows_what_it_says(open_page, address, tmp_path, name, width, height):
    source = (ROOT / "site_src" / f"{name}.md").read_text("utf-8")
    shown = lab(open_page(f"{address}{name}.html?lab.do=", width=width, height=height))
    for number, text in enumerate(source.split("::: step")[1:], 1):
        step(shown, number)
        assert shown.evaluate(HIDDEN_PARTS) == []
        log = read_log(saved(shown, "save", tmp_path / "log.json"))
        for position, kind in enumerate(re.findall(r"^\d\. `([\w-]+)", text.partition("\n:::")[0], re.M)):
            part(shown, "step-marks").get_by_role("button").nth(position).click()
            count = re.match(r"Event ([\d,]+)", part(shown, "event").text_content())[1]
            event = log.events[int(count.replace(",", "")) - 1]
            assert event["type"] == kind
            expect(part(shown, "follow")).to_have_value(str(event["id"] or ""))
            meaning = log.catalog.meanings[kind]
            expect(place(shown, meaning.place).first).to_contain_class("lit")
            assert shown.evaluate(HIDDEN_PARTS) == []
            assert bool(shown.locator(".halo").count()) == bool(event["id"])
            has_moved = event["id"] and meaning.effect in ("queue", "exit")
            assert shown.locator(".way.lit").count() == bool(has_moved)


def test_the_terminal_takes_the_controls_actions(open_page, address, tmp_path):
    shown = lab(open_page(address + "kafka.html?lab.step=1"))
    shown.get_by_text("Terminal", exact=True).click()
    command, lines = part(shown, "command"), part(shown, "terminal-lines")
    expect(command).to_be_disabled()
    part(shown, "leave").click()
    slide(part(shown, "scrubber"), 10)
    enter(shown, "help")
    expect(lines).to_contain_text("set_param acks 1|all")
    enter(shown, "crash <b>x")
    expect(lines.locator(".refused")).to_contain_text("not “<b>x”")
    command.press_sequentially("cr")
    command.press("Tab")
    command.press("b")
    command.press("Tab")
    expect(command).to_have_value("crash broker_")
    part(shown, "completions").get_by_role("button", name="broker_3").click()
    command.press("Enter")
    expect(place(shown, "broker_3").first).to_contain_class("down")
    enter(shown, "set_param acks all; publish producer 4")
    expect(shown.get_by_role("combobox", name="acks")).to_have_value("-1")
    expect(lines).to_contain_text("Send 4 from Producer")
    for key in ("ArrowUp", "ArrowUp", "ArrowUp", "ArrowDown"):
        command.press(key)
    expect(command).to_have_value("crash broker_3")
    actions = json.loads(saved(shown, "save-actions", tmp_path / "actions.json").read_text())
    assert [(action["at"], action["action"], *action["args"]) for action in actions] == [
        (10, "crash", "broker_3"),
        (10, "set_param", "acks", -1),
        (10, "publish", "producer", 4),
    ]


def test_a_place_is_acted_on_in_the_picture_and_published_items_are_tallied(open_page, address, tmp_path):
    shown = lab(open_page(address + "kafka.html?lab.do=&lab.t=17"))
    menu = part(shown, "place-menu")
    place(shown, "producer").locator(".name").click()
    menu.get_by_role("button", name="Send").click()
    expect(shown.locator(".item.published")).to_have_count(8)
    shown.page.keyboard.press("Escape")
    place(shown, "broker_1").first.locator(".host").click()
    menu.get_by_role("button", name="Crash").click()
    expect(menu.get_by_role("button")).to_have_text("Restore")
    log = read_log(saved(shown, "save", tmp_path / "log.json"))
    sent = [event["type"] for event in log.events if event["t"] == 17]
    slide(part(shown, "scrubber"), 100)
    for words in (
        f"{sent.count('send_0')} ended at Acked, then lost",
        f"{sent.count('send_1')} ended at Read",
    ):
        expect(part(shown, "tally")).to_contain_text(words)
    slide(part(shown, "scrubber"), 10)
    expect(part(shown, "tally")).to_be_hidden()
