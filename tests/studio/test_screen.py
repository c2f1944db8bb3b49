"""The labelling screen, in Chromium, by keyboard."""

from contextlib import closing

import pytest

from callsift.demo.survey import TARGET
from callsift.store.catalogue import Catalogue
from scripts.annotator import Annotator, eventually
from scripts.answering import truth_of
from tests.browser import Typist, chromium
from tests.helpers import noise, write


@pytest.fixture
def page():
    with chromium() as opened:
        yield opened


def test_twenty_clips_by_keyboard(surveyed, survey, studio, api, on_team_server, page, tmp_path):
    holds = truth_of(survey.truth, TARGET)
    given, rounds = {}, []
    with surveyed.label(TARGET, **on_team_server) as session:
        typist = Typist(page, session.url, studio.login.email, studio.login.password)
        for _ in range(20):
            key = typist.next_clip()  # it would time out on a dry queue, which never refreshes
            tasks = Annotator(api, session.project).tasks()
            [data] = [task["data"] for task in tasks if task["data"]["key"] == key]
            page.wait_for_function("document.querySelector('audio[autoplay]').currentTime > 0")
            assert 4 <= page.evaluate("document.querySelector('audio[autoplay]').duration") <= 5
            assert page.get_by_text(data["caption"]).is_visible()
            assert page.locator("input:checked[type=radio]").count() == 0

            verdict = (
                "positive" if holds(data["file"], data["start_s"], data["end_s"]) else "negative"
            )
            typist.answer(verdict)
            given[data["file"], data["start_s"]] = verdict
            rounds.append(data["round"])
        typist.next_clip()
        page.screenshot(path=tmp_path / "screen.png")

    matches = surveyed.search(TARGET, top=999)
    assert {(str(m.file), m.start_s): m.label for m in matches if m.label} == given
    assert len(given) == 20
    assert rounds == sorted(rounds)
    assert rounds[0] == 0
    assert rounds[-1] >= 10
    assert page.outbound == []


def test_keys_replay_the_clip_and_the_example(surveyed, studio, on_team_server, page):
    page.add_init_script(
        """window.played = [];
        const play = HTMLMediaElement.prototype.play;
        HTMLMediaElement.prototype.play = function () {
            return play.call(this).then(() => window.played.push(this.duration));
        };"""
    )
    with surveyed.label(TARGET, **on_team_server) as session:
        Typist(page, session.url, studio.login.email, studio.login.password).next_clip()
        page.wait_for_selector("input[value='00:00:03:000']")
        page.keyboard.press("r")
        page.wait_for_function("window.played.includes(3)")
        page.keyboard.press("Space")
        page.wait_for_function("window.played.some(seconds => seconds >= 4)")
        assert page.locator("input:checked[type=radio]").count() == 0


def test_names_stay_text(workspace, tmp_path, studio, on_team_server, page):
    target = "<img src=x onerror='window.ran=1'> & $audio \"é\""
    file = write(tmp_path / "audio/$picture &lt;b&gt; 'x' é.wav", noise(30))
    workspace.embed(file, model="spectral")
    workspace.add(target, file)
    with workspace.label(target, **on_team_server) as session:
        typist = Typist(page, session.url, studio.login.email, studio.login.password)
        typist.next_clip()
        text = page.inner_text("body")
        assert f"Is {target} in the box?" in text
        assert file.name in text
        typist.answer("positive")
        eventually(lambda: workspace.target(target).positives == 1)
        page.goto(session.url.partition("?")[0])
        page.get_by_text(target, exact=True).first.wait_for()
        assert page.locator("img[src=x]").count() == 0
        assert page.evaluate("window.ran") is None


def test_instructions_show_and_a_note_is_kept(surveyed, studio, on_team_server, page, tmp_path):
    surveyed.describe(TARGET, instructions="The <b>last</b> note falls.\nNot $5 whistles.")
    with surveyed.label(TARGET, **on_team_server) as session:
        typist = Typist(page, session.url, studio.login.email, studio.login.password)
        typist.next_clip()
        assert "The <b>last</b> note falls.\nNot $5 whistles." in page.inner_text("body")
        page.keyboard.press("3")
        page.get_by_placeholder("A note").press_sequentially("2 birds, far off")
        page.screenshot(path=tmp_path / "screen.png")
        page.get_by_text("Submit", exact=True).click()
        typist.next_clip()
        page.get_by_placeholder("A note").press_sequentially("1 more")
        page.keyboard.press("Enter")  # which gives the keys back
        typist.answer("negative")
        typist.next_clip()
    with closing(Catalogue.open(surveyed.path)) as catalogue:
        kept = catalogue.rows("SELECT answer, note, annotator FROM verdicts ORDER BY id")
    assert [tuple(row) for row in kept] == [
        ("unsure", "2 birds, far off", studio.login.email),
        ("negative", "1 more", studio.login.email),
    ]
