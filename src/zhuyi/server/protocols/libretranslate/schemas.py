"""The API's parameters and replies. They check requests, and the OpenAPI description is made from them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from zhuyi.server.options import (
    MAX_ALTERNATIVES,
    MAX_GLOSSARY_TERMS,
    MAX_INSPECTED_CHARACTERS,
    MAX_TERM_CHARACTERS,
)

Source = Annotated[str, Meta(description="A code from /languages, or auto.", examples=["en"])]
Target = Annotated[str, Meta(description="One of that language's targets.", examples=["zh-Hans"])]
Key = Annotated[str, Meta(description="Needed if the server was started with --api-key.")]
Term = Annotated[str, Meta(max_length=MAX_TERM_CHARACTERS)]
Glossary = Annotated[
    dict[Term, Term],
    Meta(
        description="Terms, and the translations they must get. In a form, the same object as JSON text.",
        max_length=MAX_GLOSSARY_TERMS,
    ),
]
EitherWay = Annotated[
    bool, Meta(description="With source=auto, turn round if it is in the target language already.")
]
Span = Annotated[tuple[int, int], Meta(description="Start and end, counted in Unicode code points.")]


class TranslateParameters(Struct):
    q: Annotated[
        str | list[str],
        Meta(description="The text; or, in JSON only, a list of texts.", examples=["I am a student."]),
    ]
    source: Source
    target: Target
    format: Annotated[Literal["text", "html"], Meta(description="In HTML, only the prose changes.")] = "text"
    alternatives: Annotated[
        int, Meta(description=f"How many other translations to add, at most. Up to {MAX_ALTERNATIVES}.")
    ] = 0
    glossary: Glossary = {}
    details: Annotated[
        bool, Meta(description="Add each sentence's place, score, warnings and word alignment. Not for HTML.")
    ] = False
    either_way: EitherWay = False
    api_key: Key = ""


class DetectParameters(Struct):
    q: Annotated[str | list[str], Meta(description="The text.", examples=["我是学生。"])]
    api_key: Key = ""


class SuggestParameters(Struct):
    q: Annotated[str, Meta(description="The text.", examples=["Good morning."])]
    s: Annotated[str, Meta(description="The translation that it should get.", examples=["早安。"])]
    source: Source
    target: Target
    api_key: Key = ""


class FileParameters(Struct):
    source: Source
    target: Target
    glossary: Glossary = {}
    bilingual: Annotated[bool, Meta(description="Keep the source beside its translation.")] = False
    report: Annotated[bool, Meta(description="Also make a page of what needs a look, worst first.")] = False
    either_way: EitherWay = True
    api_key: Key = ""


class InspectParameters(Struct):
    q: Annotated[
        str,
        Meta(
            description=f"One sentence, of up to {MAX_INSPECTED_CHARACTERS} characters.",
            examples=["I am a student."],
        ),
    ]
    source: Source
    target: Target
    translation: Annotated[str, Meta(description="Follow this translation, not the model's own.")] = ""
    prefix_ids: Annotated[
        list[int], Meta(description="Tokens that the translation must start with.", max_length=256)
    ] = []
    disabled_heads: Annotated[
        list[tuple[str, int, int]],
        Meta(description="Heads to switch off, each as [kind, layer, head].", max_length=2048),
    ] = []
    api_key: Key = ""


class Detection(Struct):
    confidence: Annotated[float, Meta(description="From 0 to 100.")]
    language: str


class Caution(Struct, omit_defaults=True):
    """A warning: something for a person to check."""

    kind: str
    message: str
    location: Annotated[str, Meta(description="Where in a file.")] = ""


class Word(Struct, rename="camel"):
    span: Span
    drawn_from: Annotated[
        list[tuple[int, float]],
        Meta(description="An index into sourceWords and its share of the attention, the largest first."),
    ]


class MemoryMatch(Struct):
    """The entry of the memory that a translation was taken from, or guided by."""

    percent: Annotated[int, Meta(description="How alike the sources are; 100 only for an exact match.")]
    source: str
    text: str


class SentenceDetails(Struct, rename="camel"):
    """sourceSpan and span lie in the whole text; the words' spans lie in the sentence."""

    source: str
    text: str
    source_span: Span
    span: Span
    score: Annotated[float, Meta(description="The mean log-probability of its tokens; 0 is certain.")]
    confidence: Annotated[float, Meta(description="How far to trust it, from 0 to 1.")]
    match: MemoryMatch | None
    warnings: list[Caution]
    alternatives: list[str]
    alternative_warnings: Annotated[list[list[Caution]], Meta(description="A list for each alternative.")]
    source_words: list[Span]
    words: list[Word]


class Translated(Struct, rename="camel", omit_defaults=True):
    """For a list of texts, each field is a list with an item for each."""

    translated_text: str | list[str]
    detected_language: Annotated[
        Detection | list[Detection] | None, Meta(description="Only with source=auto.")
    ] = None
    alternatives: Annotated[list[str | list[str]] | None, Meta(description="Only if asked for.")] = None
    warnings: Annotated[list[Caution | list[Caution]] | None, Meta(description="Only if there are any.")] = (
        None
    )
    sentences: Annotated[
        list[SentenceDetails | list[SentenceDetails]] | None, Meta(description="Only with details.")
    ] = None
    target: Annotated[str, Meta(description="Only with either_way: the language that it went into.")] = ""


class TranslatedFile(Struct, rename="camel", omit_defaults=True):
    translated_file_url: Annotated[str, Meta(description="Works for half an hour, with no key.")]
    target: Annotated[str, Meta(description="The language that it went into.")]
    warnings: Annotated[list[Caution], Meta(description="Only if there are any.")] = []
    report_url: Annotated[str, Meta(description="Only if asked for.")] = ""
    empty: Annotated[bool, Meta(description="Only if the file had no text to translate.")] = False


class Suggested(Struct):
    success: bool


class NamedLanguage(Struct):
    code: str
    name: str


class ServedLanguage(NamedLanguage):
    targets: list[str]


class DefaultLanguages(Struct):
    source: NamedLanguage
    target: NamedLanguage


class FrontendSettings(Struct, rename="camel"):
    char_limit: int
    frontend_timeout: Annotated[int, Meta(description="Milliseconds to wait after a key is pressed.")]
    api_keys: bool
    key_required: bool
    suggestions: bool
    files_translation: bool
    supported_files_format: list[str]
    bilingual_files_format: list[str]
    language: DefaultLanguages
    file_limit: Annotated[int, Meta(description="In bytes.")]
    glossary_limit: Annotated[int, Meta(description="Terms in one glossary.")]
    term_char_limit: int
    inspector_char_limit: Annotated[int, Meta(description="0 where the inspector is not installed.")]


class Health(Struct):
    status: Literal["ok"]
