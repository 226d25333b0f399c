"""DeepL's API for documents, by DeepL's own client."""

import multiprocessing

import deepl
import docx
import pytest
from server.serving import PATIENCE, serving, wait_until
from support import TOY_MODEL, toy_translation

from zhuyi.server.protocols.deepl import documents
from zhuyi.server.service.queues import client_gone

TOY = {"source_lang": "QAA", "target_lang": "QAB"}
RED = "red cat sees dog."


def test_a_word_file_comes_back_with_a_glossarys_terms(server, tmp_path):
    document = docx.Document()
    document.add_paragraph("I am a student.")
    document.save(tmp_path / "文件.docx")
    client = server.deepl()
    glossary = client.create_glossary("school", "EN", "ZH", {"student": "学员"})
    status = client.translate_document_from_filepath(
        tmp_path / "文件.docx", tmp_path / "out.docx", source_lang="EN", target_lang="ZH", glossary=glossary
    )
    assert (status.done, status.billed_characters) == (True, len("I am a student."))
    assert "学员" in docx.Document(tmp_path / "out.docx").paragraphs[0].text


def test_a_document_is_worked_on_after_its_upload_and_only_its_key_fetches_it(toy, monkeypatch):
    client = toy.deepl()
    with toy.engine.held(), monkeypatch.context() as patch:
        patch.setattr(documents, "_PATIENCE_SECONDS", 0)
        handle = client.translate_document_upload(
            RED, filename="a.txt", target_lang="QAB", extra_body_parameters={"bilingual": "1"}
        )
        assert str(client.translate_document_get_status(handle)) == "translating"
        early = toy.post(f"/v2/document/{handle.document_id}/result", document_key=handle.document_key)
        assert early.status == 503
    assert client.translate_document_wait_until_done(handle).done
    assert client.translate_document_download(handle).text == f"{RED}\n{toy_translation(RED)}"
    with pytest.raises(deepl.DeepLException, match="Not found"):
        client.translate_document_download(deepl.DocumentHandle(handle.document_id, "guess"))


@pytest.mark.parametrize(
    ("name", "output", "message"),
    [
        ("a.docx", "b.docx", "a.docx"),
        ("a.exe", "b.exe", "not supported"),
        ("a.txt", "b.docx", "back as .txt"),
    ],
)
def test_a_file_that_cannot_be_translated_says_why(toy, tmp_path, name, output, message):
    (tmp_path / name).write_text(RED)
    with pytest.raises(deepl.DeepLException, match=message):
        toy.deepl().translate_document_from_filepath(tmp_path / name, tmp_path / output, **TOY)


def test_documents_have_the_servers_limits_and_expire():
    with serving(TOY_MODEL, file_bytes=100, download_seconds=0.05) as server:
        client = server.deepl()
        with pytest.raises(deepl.DeepLException, match="size limit"):
            client.translate_document_upload(RED * 10, filename="a.txt", **TOY)
        handle = client.translate_document_upload(RED, filename="a.txt", **TOY)
        path = f"/v2/document/{handle.document_id}"
        wait_until(lambda: server.post(path, document_key=handle.document_key).status == 404)
        assert server.service.downloads.held_bytes == 0


def test_a_server_that_stops_drops_what_nobody_could_fetch(monkeypatch):
    with serving(TOY_MODEL) as server:
        translate = server.service.documents.translate

        def too_late(*arguments):  # so short a file could otherwise be done before the server stops
            client_gone.get().wait(PATIENCE)
            return translate(*arguments)

        monkeypatch.setattr(server.service.documents, "translate", too_late)
        server.engine.batches.clear()
        server.deepl().translate_document_upload(RED, filename="a.txt", **TOY)
    assert server.engine.batches == []
    assert not [process for process in multiprocessing.active_children() if process.name == "document"]
