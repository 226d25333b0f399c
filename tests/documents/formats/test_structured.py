import pytest
from documents.stand_ins import upper

from zhuyi.documents import translate_bytes
from zhuyi.errors import ZhuyiError

STRUCTURED = {
    "guide.adoc": "= Guide\n\nOpen the door.\n",
    "messages.php": "<?php\nreturn ['door' => 'Open the door'];\n",
    "messages.inc": "\ufeff<?php\n$door = 'Open the door';\n",
    "menu.layout": '<?xml version="1.0"?>\n<menu label="Open the door"/>\n',
    "menu.widgets": '<menu>\n  <item id="1">\n    Open the door\n  </item>\n</menu>\n',
    "en.locale": '{"door": "Open the door"}',
    "app.desktop": "[Desktop Entry]\nName=Door\nComment=Open the door\n",
    "en_US.msgs": "# Doors\ndoor.open: Open the door\ndoor.shut: Shut the door\n",
    "Door.cs": 'class Door {\n  void Open() {\n    Say("Open the door");\n  }\n}\n',
    "install": "#!/bin/sh\necho Open the door\n",
}
PROSE = {
    "corpus.cs": "Otevři dveře.\nZavři okno; je zima.\n",
    "lyrics": "[Chorus]\nOpen the door\nShut the door\nOpen it again\n",
    "interview.en": "Doctor: Open the door.\nNurse: It is open.\n",
    "tagged.en": "<b>Open</b> the door.\n<i>Shut the door.</i>\n{name} opened it.\n",
    "maths.src": "E = mc2 is famous.\nSo is this.\nAnd this.\n",
    "settings.txt": "a=Open the door\nb=Shut the door\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", STRUCTURED)
def test_a_structured_file_that_no_format_claims_is_refused(name, encoding):
    with pytest.raises(ZhuyiError, match=rf"{name}.*\.(md|json).*name it \.txt"):
        translate_bytes(
            upper(), STRUCTURED[name].lstrip("\ufeff" * (encoding != "utf-8")).encode(encoding), name
        )


@pytest.mark.parametrize("name", PROSE)
def test_prose_goes_by_any_name(name):
    assert translate_bytes(upper(), PROSE[name].encode(), name)[0].decode() == PROSE[name].upper()
