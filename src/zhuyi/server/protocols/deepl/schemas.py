"""The API's parameters and replies. They check requests, and the OpenAPI description is made from them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

SourceCode = Annotated[str, Meta(description="Leave it out to have it detected.", examples=["EN"])]
TargetCode = Annotated[str, Meta(description="A code from /v2/languages.", examples=["ZH-HANS"])]
Formality = Annotated[
    Literal["default", "more", "less", "prefer_more", "prefer_less"],
    Meta(description="No model has a choice of formality, so more and less are refused."),
]
Name = Annotated[str, Meta(min_length=1, max_length=1024)]
Names = Annotated[list[str], Meta(description="In a form, with commas between them.")]


class Keyed(Struct, kw_only=True):
    auth_key: Annotated[str, Meta(description="Or send the header Authorization: DeepL-Auth-Key KEY.")] = ""


class Directed(Keyed, kw_only=True):
    target_lang: TargetCode
    source_lang: SourceCode = ""
    formality: Formality = "default"
    glossary_id: str = ""
    glossary_ids: Annotated[list[str], Meta(description="Of several, the first wins.", max_length=5)] = []


class TextParameters(Directed, kw_only=True):
    text: Annotated[
        list[str], Meta(description="In a form, repeat it.", min_length=1, examples=[["I am a student."]])
    ]
    tag_handling: Literal["", "html", "xml"] = ""
    ignore_tags: Names = []
    splitting_tags: Names = []
    non_splitting_tags: Names = []
    outline_detection: bool = True
    split_sentences: Annotated[
        Literal["0", "1", "nonewlines"],
        Meta(description="nonewlines joins the lines of a sentence; 0 also keeps sentences together."),
    ] = "1"


class DocumentParameters(Directed, kw_only=True):
    filename: str = ""
    output_format: Annotated[str, Meta(description="The file's own extension, or md for a PDF.")] = ""
    bilingual: Annotated[bool, Meta(description="Keep the source beside its translation.")] = False


class DocumentKey(Keyed, kw_only=True):
    document_key: str


class LanguageParameters(Keyed, kw_only=True):
    type: Literal["source", "target"] = "source"
    resource: str = "translate_text"


class DictionaryLanguages(Keyed, kw_only=True):
    source_lang: str
    target_lang: str


class DictionaryEntries(DictionaryLanguages, kw_only=True):
    entries: Annotated[str, Meta(description="A term and its translation on each line.")]
    entries_format: Literal["tsv", "csv"] = "tsv"


class NewGlossary(DictionaryEntries, kw_only=True):
    name: Name


class NewMultilingualGlossary(Keyed, kw_only=True):
    name: Name
    dictionaries: Annotated[list[DictionaryEntries], Meta(min_length=1)]


class GlossaryChanges(Keyed, kw_only=True):
    name: Name | None = None
    dictionaries: Annotated[list[DictionaryEntries], Meta(description="Merged into those there are.")] = []


class Message(Struct):
    message: str


class Remark(Struct, omit_defaults=True):
    """A warning: something for a person to check. DeepL has none."""

    kind: str
    message: str
    location: str = ""


class TextTranslation(Struct, omit_defaults=True):
    detected_source_language: str
    text: str
    billed_characters: int
    warnings: list[Remark] = []


class TextTranslations(Struct):
    translations: list[TextTranslation]


class ListedLanguage(Struct, omit_defaults=True):
    language: str
    name: str
    supports_formality: bool | None = None


class UsableLanguage(Struct):
    lang: str
    name: str
    usable_as_source: bool
    usable_as_target: bool
    features: dict[str, dict[str, str]]
    status: str = "stable"


class Usage(Struct):
    character_count: Annotated[int, Meta(description="Since the server started, by any protocol.")]
    character_limit: int


class DocumentHandle(Struct):
    document_id: str
    document_key: str


class DocumentStatus(Struct, omit_defaults=True):
    document_id: str
    status: Literal["translating", "done", "error"]
    billed_characters: int | None = None
    error_message: str = ""
    warnings: list[Remark] = []


class GlossaryLanguages(Struct):
    source_lang: str
    target_lang: str


class GlossaryLanguagePairs(Struct):
    supported_languages: list[GlossaryLanguages]


class DictionaryInfo(GlossaryLanguages):
    entry_count: int


class GlossaryInfo(DictionaryInfo):
    glossary_id: str
    name: str
    creation_time: str
    ready: bool = True


class MultilingualGlossaryInfo(Struct):
    glossary_id: str
    name: str
    creation_time: str
    dictionaries: list[DictionaryInfo]


class Glossaries(Struct):
    glossaries: list[GlossaryInfo]


class MultilingualGlossaries(Struct):
    glossaries: list[MultilingualGlossaryInfo]


class ListedEntries(GlossaryLanguages):
    entries: str
    entries_format: str = "tsv"


class ListedDictionaries(Struct):
    dictionaries: list[ListedEntries]


class DeepLXParameters(Struct):
    text: Annotated[str, Meta(examples=["I am a student."])]
    target_lang: TargetCode
    source_lang: SourceCode = ""
    tag_handling: Literal["", "html", "xml"] = ""


class DeepLXTranslation(Struct):
    id: int
    data: str
    source_lang: str
    target_lang: str
    code: int = 200
    method: str = "Free"
    alternatives: list[str] = field(default_factory=list)
