"""A request's key, parameters and languages, as DeepL's clients send them."""

from functools import partial

from starlette.requests import Request

from zhuyi.errors import ZhuyiError
from zhuyi.server.http import openapi
from zhuyi.server.http.forms import Fields
from zhuyi.server.http.replies import Refusal
from zhuyi.server.protocols.deepl import schemas
from zhuyi.server.protocols.parameters import Parameters, Sent, Values, converted, receive
from zhuyi.server.service.references import in_scripts
from zhuyi.server.service.service import Service, service_of
from zhuyi.text.languages import Language

described = partial(openapi.described, error=schemas.Message)

_LISTS = ("ignore_tags", "splitting_tags", "non_splitting_tags", "glossary_ids")
_SWITCHES = {"true": "1", "false": "0"}


async def read_parameters(request: Request, kind: type[Parameters], sent: Sent | None = None) -> Parameters:
    values = (sent or await receive(request)).values(from_form)
    if not has_key(request, values):
        raise Refusal(403, "The key is missing or wrong. Send it as Authorization: DeepL-Auth-Key KEY.")
    if isinstance(values.get("text"), str):
        values["text"] = [values["text"]]
    for name in _LISTS:
        if isinstance(values.get(name), str):
            values[name] = values[name].replace(",", " ").split()
    for name in ("tag_handling", "formality", "split_sentences"):
        if isinstance(values.get(name), str | int):
            choice = str(values[name]).lower()
            values[name] = _SWITCHES.get(choice, choice)
    return converted(values, kind)


def has_key(request: Request, values: Values) -> bool:
    in_header = request.headers.get("authorization", "").partition(" ")[2].strip()
    # Python's clients write a header in Latin-1, and others in UTF-8.
    keys = in_header, in_header.encode("latin-1").decode(errors="replace")
    return any(map(service_of(request).admits, (*keys, values.get("auth_key"), values.get("token"))))


def from_form(fields: Fields) -> Values:
    """An empty value counts as none, except among several texts, where each has its place in the reply."""
    values: Values = {name: value for name, value in fields if value}
    if len(texts := [value for name, value in fields if name == "text"]) > 1:
        values["text"] = texts
    for name in _LISTS:
        if parts := [value for field, value in fields if field == name and isinstance(value, str)]:
            values[name] = ",".join(parts)
    return values


def direction_of(
    service: Service, asked: schemas.Directed
) -> tuple[Language | None, Language, dict[str, str]]:
    """The source, or None to detect it; the target; and the terms of the glossaries that were named."""
    if asked.formality in ("more", "less"):
        raise ZhuyiError(f"No model here has a choice of formality. Send prefer_{asked.formality}, or none.")
    source, target = service.languages(asked.source_lang, asked.target_lang)
    terms: dict[str, str] = {}
    for glossary_id in filter(None, (*reversed(asked.glossary_ids), asked.glossary_id)):
        if source is None:
            raise ZhuyiError("A glossary needs source_lang. Add it.")
        dictionary = service.glossaries.get(glossary_id).dictionary(source.code, target.code)
        if dictionary is None:
            raise ZhuyiError(f"The glossary has no terms from {source.name} to {target.name}. Name another.")
        terms.update(in_scripts(list(dictionary.terms.items()), source, target))
    return source, target, terms
