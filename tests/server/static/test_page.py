"""The web page and the API's page, in Chromium. Every test also checks the console and the requests made."""

import io
import json
import re
from importlib.resources import files

import docx
import pytest
from browser_support import *  # noqa: F403
from server.serving import TO_ENGLISH, serving, wait_until
from support import TOY_MODEL, toy_translation

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

TOY, OTHER_TOY = "red cat sees dog.", "old bird likes fish."
ENGLISH, CHINESE = "I am a student.", "我是一个学生。"
PAST_THE_TYPING_PAUSE = 5000  # milliseconds, of the page's own clock


@pytest.fixture
def visit(page):
    visited = []

    def visit(server, text=""):
        visited.append(f"{server.url}/")
        page.goto(server.url)
        expect(page.locator("#target-language")).not_to_be_empty()
        if text:
            enter(page, text)
        return page

    yield visit
    # The browser logs every refusal, and tests that expect one check what the page says of it.
    assert [text for text in page.problems if not re.search(r"status of (40[03]|500)|net::ERR_", text)] == []
    assert [url for url in page.requested if not url.removeprefix("blob:").startswith(tuple(visited))] == []


def enter(page, text):
    page.fill("#source", text)
    page.press("#source", "Control+Enter")
    expect(page.locator("#result")).not_to_have_class("text stale")


def translations_asked(page):
    return sum(url.endswith("/translate") for url in page.requested)


def strongest_mark(page):
    return page.locator('#marks mark[style*="100%"]')


def test_it_translates_as_you_type_and_asks_only_for_changed_lines(visit, toy):
    page = visit(toy)
    page.keyboard.type(TOY)  # the field has the focus from the start
    expect(page.locator("#result")).to_have_text(toy_translation(TOY))
    toy.engine.batches.clear()
    page.keyboard.insert_text(f"\n\n  {OTHER_TOY}")
    expect(page.locator(".sentence")).to_have_count(2)
    assert page.text_content("#result") == f"{toy_translation(TOY)}\n\n  {toy_translation(OTHER_TOY)}"
    assert toy.engine.batches == [[OTHER_TOY]]
    page.click("#clear")
    expect(page.locator("#result")).to_be_empty()
    expect(page.locator("#sentence")).to_be_hidden()


def test_a_late_reply_never_replaces_a_newer_one(visit, toy):
    page = visit(toy)
    # The first reply is kept back after it has arrived, when it is too late to abort it.
    page.evaluate("""() => {
        const json = Response.prototype.json;
        Response.prototype.json = async function () {
            Response.prototype.json = json;
            const reply = await this.json();
            await new Promise((resolve) => (window.release = resolve));
            return reply;
        };
    }""")
    page.fill("#source", TOY)
    page.wait_for_function("() => 'release' in window")
    enter(page, OTHER_TOY)
    page.evaluate("() => { release(); return new Promise((resolve) => setTimeout(resolve)); }")
    assert page.text_content("#result") == toy_translation(OTHER_TOY)


def test_typing_on_frees_the_server_of_the_older_text(visit, toy):
    page = visit(toy)
    with toy.engine.held():
        with page.expect_request("**/translate"):
            page.fill("#source", TOY)
        wait_until(lambda: toy.engine.batches)
        with page.expect_event("requestfailed"):
            page.fill("#source", OTHER_TOY)
    expect(page.locator("#result")).to_have_text(toy_translation(OTHER_TOY))


def test_an_input_methods_unfinished_text_is_not_translated(visit, page, server, builtin):
    page.clock.install()
    visit(server)
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.insertText", {"text": "我是一个"})
    keyboard.send("Input.imeSetComposition", {"text": "xuesheng", "selectionStart": 8, "selectionEnd": 8})
    page.clock.run_for(PAST_THE_TYPING_PAUSE)
    assert page.input_value("#source") == "我是一个xuesheng"
    assert (page.get_attribute("#result", "aria-busy"), page.text_content("#result")) == ("false", "")
    keyboard.send("Input.insertText", {"text": "学生。"})
    expect(page.locator("#result")).to_have_text(builtin.translate(CHINESE))
    assert translations_asked(page) == 1


def test_languages_are_detected_chosen_swapped_and_remembered(visit, server, builtin):
    page = visit(server, CHINESE)  # into Chinese, so the page must turn round
    english = builtin.translate(CHINESE)
    expect(page.locator("#result")).to_have_text(english)
    expect(page.locator("#source-language option:checked")).to_have_text("Chinese (detected)")
    page.keyboard.press("Alt+Shift+S")
    expect(page.locator("#source")).to_have_value(english)
    expect(page.locator("#result")).to_have_text(builtin.translate(english))
    page.select_option("#target-language", "zh-Hant")
    expect(page.locator("#result")).to_have_text(server.translate(english, target="zt"))
    page.reload()
    expect(page.locator("#source-language option:checked")).to_have_text("English (detected)")
    expect(page.locator("#target-language")).to_have_value("zh-Hant")
    page.click("#swap")
    expect(page.locator("#target-language")).to_have_value("en")


def test_pointing_at_a_word_marks_its_source(visit, server):
    text = "🎉🎉\n𠮷𠮷。我喜欢猫。"  # JavaScript counts each of the first four characters twice
    page = visit(server, text)
    (_, sentence) = server.post("/translate", q=text, details=True, **TO_ENGLISH).json["sentences"]
    words = page.locator(".sentence").last.locator(".word")
    assert words.all_text_contents() == [sentence["text"][slice(*word["span"])] for word in sentence["words"]]
    words.filter(has_text="cat").hover()
    expect(strongest_mark(page)).to_have_text("猫")
    expect(page.locator('#sentence-source mark[style*="100%"]')).to_have_text("猫")
    assert page.text_content("#marks") == text
    page.hover("h1")
    expect(page.locator("#marks mark")).to_have_count(0)


def test_chinese_is_pointed_at_by_words(visit, server):
    page = visit(server, ENGLISH)
    page.locator(".word", has_text="学生").hover()
    expect(strongest_mark(page)).to_have_text("student")


def test_the_keyboard_reaches_words_sentences_and_alternatives(visit, toy):
    page = visit(toy, f"{TOY}\n{OTHER_TOY}")
    for _ in ("file", "glossary", "undo", "clear", "translation"):
        page.keyboard.press("Tab")
    expect(page.locator("#sentence-title")).to_have_text("Sentence 2 of 2")
    for key in ("ArrowUp", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".pointed")).to_have_text("kite")
    expect(strongest_mark(page)).to_be_attached()
    expect(page.locator("#sentence-source")).to_have_text(TOY)
    for key in ("Tab", "Tab", "Tab", "ArrowDown"):  # past the copy and inspector buttons
        page.keyboard.press(key)
    alternative = toy.post("/translate", q=TOY, source="qaa", target="qab", alternatives=3).json[
        "alternatives"
    ][0]
    expect(page.locator(".sentence")).to_have_text([alternative, toy_translation(OTHER_TOY)])
    expect(page.locator("#alternatives :checked")).to_be_focused()

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#copy")
    expect(page.locator("#copied")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{alternative}\n{toy_translation(OTHER_TOY)}"


def test_a_warning_is_marked_on_its_sentence_in_either_language(visit, server):
    page = visit(server, f"今天天气好。\n{ENGLISH}\nI like my new teacher.")
    expect(page.locator(".warned")).to_have_text("今天天气好。")
    page.get_by_role("button", name="1 sentence to check").click()
    expect(page.locator("#warnings")).to_contain_text("not in English")
    page.click("#locale")
    expect(page.locator("#warnings")).to_contain_text("未翻译")
    page.reload()
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    expect(page.locator("#source-language")).to_contain_text("英语")
    controls = page.locator("main button, main h2, footer [data-say]").all_text_contents()
    assert [text for text in controls if re.search("[a-z]", text)] == [
        page.text_content("#examples [lang=en]")
    ]


def test_the_glossary_is_applied(visit, server):
    page = visit(server, "I bought a new computer.")
    page.click("#show-glossary")
    page.keyboard.insert_text("computer = 台式机\nhalf a line")
    expect(page.locator("#result")).to_contain_text("台式机")
    expect(page.locator("#glossary-problem")).to_contain_text("Line 2")


def test_markup_in_a_text_or_a_file_name_stays_text(visit, server):
    markup = '<script>window.ran = true</script> I like <img src="x" onerror="window.ran = true"> cats.'
    page = visit(server, markup)
    expect(page.locator("#result")).to_contain_text("<script>")
    page.locator(".word").last.hover()
    page.set_input_files("#file", {"name": "<img src=x>.txt", "mimeType": "text/plain", "buffer": b"Hello."})
    expect(page.locator("#files strong")).to_have_text("<img src=x>.txt")
    assert page.locator("main script, main img").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_dropped_file_comes_back(visit, toy):
    page = visit(toy)
    dropped = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            for (const name of ["notes.md", "scan.exe"]) transfer.items.add(new File([text], name));
            return transfer;
        }""",
        f"# {TOY}\n",
    )
    page.dispatch_event("#source", "dragenter", {"dataTransfer": dropped})
    expect(page.locator("#drop")).to_be_visible()
    page.dispatch_event("#source", "drop", {"dataTransfer": dropped})
    expect(page.locator("#drop")).to_be_hidden()
    expect(page.locator("#files .error")).to_contain_text("can't be translated")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "notes.qab.md"
    assert download.value.path().read_text() == f"# {toy_translation(TOY)}\n"


def test_problems_are_explained(visit):
    with serving(TOY_MODEL, api_key="sesame", char_limit=20) as server:
        page = visit(server, TOY)
        problem = page.locator("#problem")
        expect(problem).to_contain_text("needs an API key")
        page.fill("#key", "wrong")
        page.press("#key", "Enter")
        expect(problem).to_contain_text("key is wrong")
        page.fill("#key", "sesame")
        enter(page, TOY * 2)
        expect(problem).to_contain_text("over 20 characters")
        enter(page, TOY)
        expect(page.locator("#result")).to_have_text(toy_translation(TOY))
        expect(problem).to_be_hidden()
    enter(page, OTHER_TOY)
    expect(problem).to_contain_text("did not answer")
    expect(page.locator("#retry")).to_be_visible()


def test_dark_mode_and_phone_width(visit, page, toy):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 320, "height": 640})
    visit(toy, f"{TOY}\n{'a' * 200}")
    source, result = (page.locator(pane).bounding_box() for pane in ("#source-pane", "#result-pane"))
    assert result["y"] >= source["y"] + source["height"] - 1
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.eval_on_selector("#source", "field => field.scrollHeight - field.clientHeight") <= 1
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 25)")
    page.click("#theme")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 246, 243)")


# What a person did stays


def pick_another(page, sentence):
    page.locator(".sentence").nth(sentence).click()
    label = page.locator("#alternatives label").nth(1)
    label.click()
    return label.text_content()


def send(page, name, content):
    data = content.encode() if isinstance(content, str) else content
    page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": data})
    return page.locator("#files > li").first


def download(card, name="Download"):
    with card.page.expect_download() as started:
        card.get_by_role("link", name=name).click()
    return started.value


def expect_work(page, text, source, target):
    expect(page.locator("#source")).to_have_value(text)
    expect(page.locator("#source-language option:checked")).to_have_text(source)
    expect(page.locator("#target-language")).to_have_value(target)


def test_a_pick_outlasts_other_changes_and_belongs_to_one_sentence(visit, server):
    page = visit(server, f"{ENGLISH} I bought a computer.")
    sentences = page.locator(".sentence")
    best, picked = sentences.first.text_content(), pick_another(page, 0)
    enter(page, f"{ENGLISH} I sold a computer.")
    expect(sentences.first).to_have_text(picked)
    page.click("#show-glossary")
    page.fill("#glossary", "computer = 台式机")
    expect(sentences.last).to_contain_text("台式机")
    expect(sentences.first).to_have_text(picked)
    enter(page, f"{ENGLISH}\n{ENGLISH}")
    expect(sentences).to_have_text([picked, best])
    page.press("#source", "Control+Home")
    page.keyboard.insert_text(f"{ENGLISH}\n")
    expect(sentences).to_have_text([best, picked, best])
    page.click("#clear")
    expect(sentences).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(sentences).to_have_text([best, picked, best])


def test_detected_chinese_goes_into_english(visit, server):
    page = visit(server)
    card = send(page, "a.txt", CHINESE)
    expect(card).to_contain_text("In English")
    assert download(card).path().read_text() == server.translate(CHINESE, **TO_ENGLISH)
    enter(page, "我是學生。")
    expect(page.locator("#result")).to_have_text(server.translate("我是學生。", source="zt", target="en"))
    page.select_option("#target-language", "zh-Hans")  # unless the other script is asked for
    expect(page.locator("#result")).to_have_text("我是学生。")


def test_text_and_menus_swap_together_or_not_at_all(visit, page, server):
    chinese = server.translate(ENGLISH)
    visit(server)
    held = []
    page.route("**/translate", lambda route: held.append(route))
    with page.expect_request("**/translate"):
        page.fill("#source", ENGLISH)
    page.click("#swap")
    expect_work(page, ENGLISH, "English (detected)", "zh-Hans")
    with page.expect_request("**/translate"):
        held.pop().continue_()
    expect_work(page, chinese, "Chinese (detected)", "en")
    page.click("#swap")  # while the way back is still being translated
    expect_work(page, ENGLISH, "English (detected)", "zh-Hans")
    expect(page.locator("#result")).to_have_text(chinese)

    with page.expect_request("**/translate"):
        page.fill("#source", "Good morning.")
    page.dblclick("#swap")
    held.pop().continue_()
    expect(page.locator("#result")).to_have_text(server.translate("Good morning."))
    expect_work(page, "Good morning.", "English (detected)", "zh-Hans")

    page.context.set_offline(True)
    enter(page, "Good night.")
    with page.expect_event("requestfailed"):
        page.click("#swap")
    expect(page.locator("#result")).not_to_have_class("text stale")
    expect(page.locator("#problem")).to_contain_text("did not answer")
    expect_work(page, "Good night.", "English (detected)", "zh-Hans")


def test_the_text_returns_after_clear_swap_and_the_api_page(visit, server):
    chinese = server.translate(ENGLISH)
    page = visit(server, ENGLISH)
    for button, text in (("#clear", ""), ("#swap", chinese)):
        expect(page.locator("#copy")).to_be_enabled()
        page.click(button)
        expect(page.locator("#source")).to_have_value(text)
        page.keyboard.press("Control+z")
        expect_work(page, ENGLISH, "English (detected)", "zh-Hans")
    page.keyboard.press("Control+Shift+z")
    expect_work(page, chinese, "Chinese (detected)", "en")
    page.click("#undo")
    expect(page.locator("#result")).to_have_text(chinese)
    page.fill("#edit", "在下是学生。")
    expect(page.locator("#save")).to_be_hidden()
    page.get_by_role("link", name="API").click()
    page.wait_for_url("**/docs")
    page.go_back()
    expect_work(page, ENGLISH, "English (detected)", "zh-Hans")
    expect(page.locator("#result")).to_have_text("在下是学生。")
    assert ENGLISH not in page.evaluate("JSON.stringify(localStorage)")
    assert not any(url.endswith("/suggest") for url in page.requested)


def test_terms_from_two_tabs_are_all_kept(visit, toy):
    tabs = [visit(toy)]
    tabs.append(tabs[0].context.new_page())
    tabs[1].goto(toy.url)
    expect(tabs[1].locator("#target-language")).not_to_be_empty()
    for tab in tabs:
        tab.click("#show-glossary")
    for number, tab in enumerate(tabs * 2):
        tab.press("#glossary", "Control+End")
        tab.keyboard.insert_text(f"term{number} = word\n")
        for each in tabs:
            expect(each.locator("#term-count")).to_have_text(str(number + 1))


def test_files_and_text_outlast_a_restart_that_brings_a_key(visit):
    with serving(TOY_MODEL) as server:
        page = visit(server)
        expect(send(page, "done.txt", TOY)).to_contain_text("Download")
    card = send(page, "waiting.txt", OTHER_TOY)
    expect(card).to_contain_text("did not answer")
    with serving(TOY_MODEL, port=server.port, api_key="sesame"):
        assert download(page.locator("#files > li").last).path().read_text() == toy_translation(TOY)
        enter(page, TOY)
        expect(page.locator("#problem")).to_have_text("This server needs an API key. Enter it above.")
        page.fill("#key", "wrong")
        card.get_by_role("button", name="Try again").click()
        expect(card).to_contain_text("key is wrong")
        page.fill("#key", "sesame")
        page.get_by_role("button", name="Use this key").click()
        expect(page.locator("#result")).to_have_text(toy_translation(TOY))
        assert download(card).path().read_text() == toy_translation(OTHER_TOY)


def test_a_double_click_low_in_a_long_text_selects_a_word(visit, toy):
    page = visit(toy, "\n".join([TOY] * 40))
    page.evaluate("scrollTo(0, 0)")
    boxes = page.locator(".word").evaluate_all("words => words.map((word) => word.getBoundingClientRect())")
    low = [box for box in boxes if box["bottom"] < 760][-2]
    page.mouse.dblclick(low["x"] + 5, low["y"] + 5, delay=50)
    assert page.evaluate("String(getSelection())").strip() in re.findall(r"\w+", toy_translation(TOY))
    expect(page.locator(".chosen")).to_have_count(0)
    expect(page.locator("#edit")).to_be_in_viewport()


def with_sentence(page, **fields):
    """The server's replies, but with these details for the first sentence, whatever the model's weights."""

    def changed(route):
        reply = route.fetch().json()
        reply["sentences"][0][0] |= fields
        route.fulfill(json=reply)

    page.route("**/translate", changed)


def test_an_alternative_has_its_own_warnings(visit, page, server):
    warning = {"kind": "number", "message": "A number differs: the translation lacks 20."}
    with_sentence(page, warnings=[], alternatives=["我有两本书。"], alternativeWarnings=[[warning]])
    visit(server, "I have 20 books.")
    expect(page.locator(".warned")).to_have_count(0)
    pick_another(page, 0)
    expect(page.locator(".warned")).to_have_text("我有两本书。")
    expect(page.locator("#warnings")).to_have_text(warning["message"])
    page.click("#locale")
    expect(page.locator("#warnings")).to_have_text("数字与原文不一致：20。")


def test_confidence_and_omissions_are_shown(visit, page, server):
    text = "I am a student (of law), and I like it."
    warning = {"kind": "omitted", "message": "The translation seems to leave out “(of law)…like”."}
    with_sentence(page, warnings=[warning])
    visit(server, text)
    (sentence,) = server.post("/translate", q=text, source="en", target="zh", details=True).json["sentences"]
    percent = int(re.fullmatch(r"Confidence (\d+)%", page.text_content("#origin"))[1])
    assert percent == pytest.approx(100 * sentence["confidence"], abs=2)
    expect(page.locator("mark.omitted")).to_have_text(["(of law), and I like"] * 2)


def test_a_glossary_line_is_read_or_named(visit, server):
    page = visit(server, "I bought a new computer.")
    page.click("#show-glossary")
    lines = [
        "computer => 台式机",
        f"long = {'长' * 201}",
        "cat = 猫\t",
        "dog\t狗\t\t",
        "bird\t",
        "\u200b = 无",
        "a=b\t等式",
    ]
    with page.expect_request("**/translate") as asked:
        page.fill("#glossary", "\n".join(lines))
    assert asked.value.post_data_json["glossary"] == {
        "computer": "台式机",
        "cat": "猫",
        "dog": "狗",
        "a=b": "等式",
    }
    expect(page.locator("#result")).to_contain_text("台式机")
    expect(page.locator("#glossary-problem p")).to_contain_text(["Line 2", "Line 5", "Line 6"])


def test_a_hanging_server_is_reported_and_the_old_text_is_not_copied(visit, page, toy):
    page.clock.install()
    visit(toy, TOY)
    with toy.engine.held():
        with page.expect_request("**/translate"):
            page.fill("#source", OTHER_TOY)
        expect(page.locator("#copy")).to_be_disabled()
        page.clock.run_for(10_000)
        expect(page.locator("#problem")).to_contain_text("has not answered yet")
        expect(page.locator("#retry")).to_be_visible()
    expect(page.locator("#result")).to_have_text(toy_translation(OTHER_TOY))
    expect(page.locator("#problem")).to_be_hidden()


@pytest.mark.parametrize("locale", ["zh-Hans", "en"])
def test_bad_files_are_explained_in_the_pages_own_words_on_a_phone(visit, page, toy, locale):
    page.set_viewport_size({"width": 320, "height": 640})
    page.add_init_script(f"localStorage.setItem('zhuyi.locale', '{locale}')")
    visit(toy, TOY)
    cases = [
        ("empty.txt", b"", "没有可翻译的文字", "no text"),
        ("blank.md", b"\n \n", "没有可翻译的文字", "no text"),
        ("torn.txt", "猫猫猫猫猫猫猫猫\n猫猫猫猫猫猫".encode() + b"\xff\n", "第 2 行", "Line 2"),
        (f"{'broken' * 12}.docx", b"PK\3\4 and no more", "可能已损坏", "could not be translated"),
    ]
    for name, content, chinese, english in cases:
        expect(send(page, name, content).locator(".error")).to_contain_text(
            english if locale == "en" else chinese
        )
    expect(send(page, "good.md", TOY).get_by_role("link")).to_have_count(2)
    assert "--" not in page.text_content("#files")
    if locale != "en":
        assert not re.search("[a-z]", "".join(page.locator("#files .error").all_text_contents()))
    page.click("#show-glossary")
    page.fill("#glossary", "\n".join(f"term{number} = word" for number in range(1000)))
    expect(page.locator("#term-count")).to_have_text("1000")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_file_has_a_report_and_a_bilingual_version(visit, toy):
    document = docx.Document()
    document.add_paragraph(TOY)
    document.save(content := io.BytesIO())
    card = send(visit(toy), "a.docx", content.getvalue())
    report = download(card, "Report").path().read_text("utf-8")
    assert (f">{TOY}</td>" in report, f">{toy_translation(TOY)}</td>" in report) == (True, True)
    card.get_by_role("button", name="bilingual").click()
    expect(card).to_contain_text("beside the original")
    both = download(card)
    assert both.suggested_filename == "a.qab.bilingual.docx"
    paragraphs = docx.Document(io.BytesIO(both.path().read_bytes())).paragraphs
    assert [paragraph.text for paragraph in paragraphs] == [TOY, toy_translation(TOY)]


def test_an_edit_is_saved_as_a_correction(visit, tmp_path):
    with serving("builtin", suggestions=tmp_path / "corrections.jsonl") as server:
        page = visit(server, "Please wait 5 days.\nPlease wait 6 days.")
        page.locator(".sentence").first.click()
        expect(page.locator("#save")).to_be_disabled()
        page.fill("#edit", "敬请<b>等候 5 天。")
        page.context.set_offline(True)
        page.press("#edit", "Enter")
        expect(page.locator("#edit-note")).to_contain_text("Not saved")
        expect(page.locator(".sentence").first).to_have_text("敬请<b>等候 5 天。")
        page.context.set_offline(False)
        page.fill("#edit", "敬请等候 5 天。")
        page.click("#save")
        expect(page.locator(".sentence")).to_have_text(["敬请等候 5 天。", "敬请等候 6 天。"])
        expect(page.locator("#edit-note")).to_contain_text("Saved.")
        page.locator(".sentence").last.click()
        expect(page.locator("#match")).to_contain_text("Please wait 5 days.")
        assert server.translate("Please wait 5 days.") == "敬请等候 5 天。"


# The other pages


def test_the_inspector_opens_and_reruns_the_model_through_the_server(visit, page):
    with serving(TOY_MODEL, api_key="sesame") as server:
        assert (
            "text limit of 300"
            in server.post("/inspect", q="a" * 301, source="qaa", target="qab", api_key="sesame").error()
        )
        visit(server)
        page.fill("#key", "sesame")
        enter(page, TOY)
        with page.expect_popup() as opened:
            page.click("#look-inside")
        inspector = opened.value
        expect(inspector.locator("#summary")).to_contain_text(toy_translation(TOY))
        assert inspector.url == f"{server.url}/inspect"

        def rerun(button):
            with inspector.expect_response("**/inspect/data") as answered:
                inspector.locator(button).first.click()
            data = answered.value.json()
            expect(inspector.locator("#summary")).to_contain_text(data["translation"])
            expect(inspector.locator("#status")).to_be_empty()
            return data

        continued = rerun("button.next")
        assert continued["steps"][0]["given"]
        assert continued["translation"] != toy_translation(TOY)
        assert rerun("button.switch")["disabled_heads"] == [["encoder", 0, 0]]

        asked = {"q": TOY, "source": "auto", "target": "qab", "api_key": "sesame"}
        assert server.post("/inspect/data", **asked, translation="kati.").json["scored"]
        for odd in (
            {"prefix_ids": [10**30]},
            {"disabled_heads": [["cross", -1, 0]]},
            {"q": "\0"},
            {"q": "猫" * 300},
        ):
            assert server.post("/inspect/data", **asked | odd).error()


def open_api_page(page, route):
    page.get_by_role("link", name="API").click()
    page.locator(f'[data-path="{route}"]').click()
    return page.locator(".opblock.is-open")


def execute(operation):
    operation.get_by_role("button", name="Execute").click()
    return operation.locator(".live-responses-table .highlight-code")


def test_the_api_page_works_offline(visit, server, builtin):
    page = visit(server)
    operation = open_api_page(page, "/translate")
    paths = server.get("/openapi.json").json["paths"]
    expect(page.locator(".opblock")).to_have_count(sum(map(len, paths.values())))
    expect(operation.get_by_text("translatedText").first).to_be_visible()
    expect(execute(operation)).to_contain_text(builtin.translate(ENGLISH))
    operation.get_by_label("Request content type").select_option("application/x-www-form-urlencoded")
    operation.locator('[data-property-name="q"] input').fill("Good morning.")
    expect(execute(operation)).to_contain_text(builtin.translate("Good morning."))


def test_the_api_page_sends_a_file_with_the_key(visit):
    with serving(TOY_MODEL, api_key="sesame") as server:
        operation = open_api_page(visit(server), "/translate_file")
        file = {"name": "a.txt", "mimeType": "text/plain", "buffer": TOY.encode()}
        operation.locator('input[type="file"]').set_input_files(file)
        for name, value in {"source": "qaa", "target": "qab", "api_key": "sesame"}.items():
            operation.locator(f'[data-property-name="{name}"] input[type="text"]').fill(value)
        link = json.loads(execute(operation).locator("pre").inner_text())["translatedFileUrl"]
        assert server.get(link).body.decode() == toy_translation(TOY)


def test_every_phrase_that_the_page_asks_for_exists():
    sources = {file.name: file.read_text("utf-8") for file in (files("zhuyi.server") / "static").rglob("*.*")}
    defined = set(re.findall(r"^  (\w+): \[", sources.pop("strings.js"), re.MULTILINE))
    others = "".join(sources.values())
    assert set(re.findall(r'(?:data-say=|data-name=|say\(|Problem\()"(\w+)"', others)) <= defined
    assert defined <= set(re.findall(r'"(\w+)"', others))
