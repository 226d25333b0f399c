import json
import os
import re
import shutil
import subprocess

import pytest
from documents.stand_ins import (
    HOSTILE,
    Rewriter,
    Shuffler,
    segments_of,
    translate,
    upper,
    warnings_of,
    writing,
)

from zhuyi.documents import translate_bytes

PAGES = [
    "export const Sad = () => <i>:(</i>\n\n«Text»",
    "---\ntitle: «My dog»\nslug: dog\n---\nimport A from './a'\nimport {\n  B,\n\n  C } from 'b'\n\n# «Dogs»",
    "export const meta = {\n  title: 'A dog }',\n\n  size: `${1 + {a: 2}.a} m`,\n}\n\n«Text»",
    "export const list = [\n  'one thing',\n\n  'another thing',\n]\n\n«Text»",
    '<Tabs\n  values={[\n    {value: "a > b"},\n\n  ]}>\n  <Tab value="a">\n    «One.»\n  </Tab>\n</Tabs>',
    '<Tabs>\n  <Tab value="a">«One.»</Tab>\n  <Tab value="b">«Two.»</Tab>\n</Tabs>',
    "<Steps>\n    1. «First»\n\n        ```js\n        some words\n        ```\n\n    2. «Second»\n</Steps>",
    '«It is» <Mark color="red" style={{a: 1}}>«very» *«red»*</Mark> «in» {props.year}«, says» <A.B />«.»',
    "{/* a comment\n\nthat's long */}\n\n«Text» {/* another */} «here.»",
    "{items.map((item) => (\n  <li key={item}>{item}'s</li>\n\n))}\n\n«Text»",
    ":::tip[«My» *«dog»*]\n\n«Body»\n\n:::\n\n:::danger «Take care»\n«Body»\n:::",
    '<Admonition type="tip" title="«Did you know?»">\n  «Body»\n</Admonition>',
    '<details>\n  <summary>«Open me»</summary>\n\n  «Body» <img alt="«A dog»" src={dog} />\n</details>',
    '<CodeBlock language="js">\n  some words\n</CodeBlock>\n\n«Press» <kbd>Ctrl</kbd> «or» `<a> {b}`«.»',
    '<div className="notranslate">\n  Keep this.\n</div>\n\n<>«Text»</>',
    '> <Note\n>   kind="a">\n> «Quoted.»\n> </Note>\n\n- <Icon name="a dog" /> «Item»',
    "| «Name» | «Use» |\n|---|---|\n| <Tag>«Dog»</Tag> | «A» \\{ «sign» |".replace(
        "«A» \\{ «sign»", "«A \\{ b»"
    ),
]
ATTACKS = [*HOSTILE, "import a from 'b'", "export default 1", "{a} <B /> < 3 \\{c}", "a] b", ":::note"]

# Prints each page's nodes as the MDX compiler finds them, with the text of its paragraphs apart.
COMPILER = """
import {createProcessor} from '@mdx-js/mdx';
import {readFileSync} from 'node:fs';
const mdx = createProcessor();
const walk = (node) => [node, ...(node.children ?? []).flatMap(walk)];
console.log(JSON.stringify(JSON.parse(readFileSync(0, 'utf8')).map((page) => {
  mdx.processSync(page);
  const nodes = walk(mdx.parse(page));
  return {
    code: nodes.filter((node) => /^mdx|code/i.test(node.type) && node.name !== 'em')
      .map((node) => node.name ?? node.value ?? '').sort(),
    text: nodes.filter((node) => node.type === 'text').map((node) => node.value).join(''),
  };
})));
"""


def compiled(pages):
    folder = os.environ.get("ZHUYI_TEST_NODE")
    if not folder or not shutil.which("node"):
        pytest.skip("needs Node.js, and ZHUYI_TEST_NODE set to a folder where npm has installed @mdx-js/mdx")
    command = ["node", "--input-type=module", "-e", COMPILER]
    done = subprocess.run(command, cwd=folder, input=json.dumps(pages).encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def source_of(page):
    return re.sub("[«»]", "", page)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("page", PAGES)
def test_only_the_prose_changes(page, newline):
    page = page.replace("\n", newline)
    source = source_of(page)
    assert translate(Rewriter(), source, "a.mdx") == source
    assert translate(upper(), source, "a.mdx") == re.sub("«(.*?)»", lambda words: words[1].upper(), page)
    assert warnings_of(Shuffler(), source, "a.mdx") == []


def test_the_compiler_finds_the_same_code_whatever_the_model_writes():
    sources = [source_of(page.split("---\n")[-1]) for page in PAGES]
    translators = [Shuffler(), *map(writing, ATTACKS)]
    outputs = [translate(translator, source, "a.mdx") for translator in translators for source in sources]
    code = [page["code"] for page in compiled(sources + outputs)]
    assert code[len(sources) :] == code[: len(sources)] * len(translators)


def test_the_compiler_reads_bilingual_pages_and_the_models_text():
    sources = [source_of(page.split("---\n")[-1]).encode() for page in PAGES]
    both = [translate_bytes(upper(), source, "a.mdx", bilingual=True)[0].decode() for source in sources]
    pages = compiled([*(translate(writing(attack), "Text", "a.mdx") for attack in ATTACKS), *both])
    assert [page["text"] for page in pages[: len(ATTACKS)]] == ATTACKS
    assert pages[len(ATTACKS) + 5] == {"code": ["Tab", "Tab", "Tabs"], "text": "One. / ONE.\nTwo. / TWO."}


@pytest.mark.parametrize("attack", ATTACKS)
def test_model_output_starts_no_code(attack):
    (segment,) = segments_of(translate(writing(attack), "Text", "a.mdx"), "a.mdx")
    assert not re.search("⟦[<{⟧]|‹", segment)


def test_a_component_in_a_sentence():
    assert segments_of("Ask <Name /> for <B>the {n}\nlamps</B> <Icon />now.", "a.mdx") == [
        "Ask ⟦<Name />⟧ for ‹the ⟦{n}⟧ lamps› ⟦⟧now."
    ]


def test_words_that_are_left_in_code_are_reported():
    source = 'export const A = () => <p>Some words</p>\n\n<Tab label="Dogs" />\n\n{a && <b>More words</b>}'
    assert translate(upper(), source, "a.mdx") == source
    assert warnings_of(upper(), source, "a.mdx") == [("untranslated", line) for line in (1, 3, 5)]
