import json

import pytest
from documents.stand_ins import translate, upper, warnings_of, write_tree

from zhuyi.documents import FileResult, FileSkipped, translate_folder
from zhuyi.documents.segments.draft import NoDocument

OPENAPI = "openapi: 3.0.0\ninfo:\n  title: Pet shop\npaths:\n  /a:\n    get:\n      operationId: List\n"
SETTINGS = {
    "ci.yml": "name: Test it\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n    - name: Check out\n",
    "en/api.en.yaml": OPENAPI,
    "pod.yaml": "apiVersion: v1\nkind: Pod\n",
    "chart.yaml": "{{- if .Values.a }}\nkind: Pod\n{{- end }}\n",
    "gradle.properties": "org.gradle.jvmargs=-Xmx2g\nandroid.useAndroidX=true\n",
    "db.properties": "user=admin\ndriver=org.h2.Driver\nname=Shop\n",
    "theme.json": '{"name": "Dark", "font": "serif", "cursor": "block"}',
    "flags.json": '[{"name": "WarningLevel", "flags": ["UserValue"]}]',
    "index.ts": "export {};",
    "layout.xml": "<LinearLayout/>",
    "mail.ftl": "<#if a>Hello</#if>",
}
MESSAGES = {
    "en.yml": "jobs:\n  list:\n    title: jobs\n",
    "devise.yml": "en:\n  a: go\n",
    "Bundle.properties": "open=Open\nsaved={0} was saved to your disk.\n",
    "locales/en/common.json": '{"a": "of", "b": "and", "c": "Next page"}',
    "docs/_category_.json": '{"label": "Basics", "link": {"type": "generated-index"}}',
}


def test_a_folders_settings_are_skipped_and_its_messages_translated(tmp_path):
    write_tree(tmp_path / "in", SETTINGS | MESSAGES)
    outcomes = translate_folder(upper(), tmp_path / "in", tmp_path / "out")
    kinds = {each.source.relative_to(tmp_path / "in").as_posix(): type(each) for each in outcomes}
    assert kinds == dict.fromkeys(SETTINGS, FileSkipped) | dict.fromkeys(MESSAGES, FileResult)
    assert json.loads((tmp_path / "out/docs/_category_.json").read_text()) == {
        "label": "BASICS",
        "link": {"type": "generated-index"},
    }


def test_a_chosen_file_of_settings_has_only_its_prose_translated():
    assert translate(upper(), OPENAPI, "api.yaml") == OPENAPI.replace("Pet shop", "PET SHOP")
    assert warnings_of(upper(), OPENAPI, "api.yaml") == [("untranslated", 7)]
    with pytest.raises(NoDocument, match="holds settings"):
        translate(upper(), SETTINGS["gradle.properties"], "gradle.properties")


def test_settings_among_messages_stay():
    kept = {"type": "link", "icon": "home", "docId": "intro", "logo": "img/logo.png"}
    words = {"label": "home", "form": {"type": "Type", "id": "id"}}
    output = json.loads(translate(upper(), json.dumps(kept | words), "a.json"))
    assert output == kept | {"label": "HOME", "form": {"type": "TYPE", "id": "ID"}}
