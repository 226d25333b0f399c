import re
from xml.etree import ElementTree

from documents.app_support import awkward_texts, numbered
from documents.stand_ins import Rewriter, segments_of, translate, upper, warnings_of, writing

SAMPLE = """<root>
  <resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>
  <data name="Hello" xml:space="preserve"><value>«Hi» {0,5:N2} {{«you»}}.\r\n«Bye».</value>
  <comment>Greets</comment></data>
  <data name="open.Text"><value>&amp;«Open»</value></data>
  <data name="open.Size" type="System.Drawing.Size, System.Drawing"><value>75, 23</value></data>
  <data name="&gt;&gt;open.Name"><value>open</value></data>
  <data name="Logo" mimetype="application/x-microsoft.net.object.bytearray.base64"><value>AAab</value></data>
  <data name="open.Visibility"><value>Collapsed</value></data>
  <data name="Name"><value>Notes</value><comment>{Locked}</comment></data>
  <data name="About"><value>«About» Sticky Notes</value><comment>{Locked="Sticky Notes"}</comment></data>
</root>""".replace(">\n", ">\r\n")


def test_only_strings_for_people_change():
    source = re.sub("[«»]", "", SAMPLE)
    assert translate(upper(), source, "a.resx") == re.sub("«(.*?)»", lambda words: words[1].upper(), SAMPLE)
    assert segments_of(source, "a.resw") == ["Hi ⟦{0,5:N2}⟧ {you}.", "Bye.", "Open", "About ⟦Sticky Notes⟧"]
    assert warnings_of(upper(), source, "a.resx") == [("untranslated", 10), ("untranslated", 11)]


def test_the_models_text_stays_text():
    words = numbered(awkward_texts())
    source = "".join(f'<data name="{text}"><value>{text}</value></data>' for text in words)
    root = ElementTree.fromstring(translate(Rewriter(words.get), f"<root>{source}</root>", "a.resx"))
    assert {data.get("name"): data.findtext("value") for data in root} == words
    output = translate(writing("a{b}"), "<root><data><value>Hi {0}</value></data></root>", "a.resx")
    assert ElementTree.fromstring(output).findtext("data/value").format(7) == "a{b}7"
