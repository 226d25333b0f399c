"""DeepLX's request: one text, as browser extensions send it. It shares /translate with LibreTranslate."""

import secrets

from fastapi import APIRouter, Request, Response

from zhuyi.server.http.replies import Refusal, as_refusal, json_reply
from zhuyi.server.protocols.deepl import schemas
from zhuyi.server.protocols.deepl.parameters import described, from_form, has_key
from zhuyi.server.protocols.deepl.texts import translations
from zhuyi.server.protocols.parameters import Sent, converted, receive

router = APIRouter(tags=["DeepLX"], default_response_class=Response)


def is_its_request(sent: Sent) -> bool:
    return sent.has("target_lang") and not sent.has("q")


@router.post("/v1/translate", openapi_extra=described(schemas.DeepLXParameters, schemas.DeepLXTranslation))
async def translate_as_deeplx(request: Request) -> Response:
    """Translate one text. /translate takes the same request. The key is ?token=KEY, or a Bearer token."""
    return await answer(request, await receive(request))


async def answer(request: Request, sent: Sent) -> Response:
    try:
        values = sent.values(from_form)
        if not has_key(request, values):
            raise Refusal(401, "The key is missing or wrong. Add ?token=KEY to the address.")
        asked = converted(values, schemas.DeepLXParameters)
        as_deepl = schemas.TextParameters(
            text=[asked.text],
            source_lang=asked.source_lang,
            target_lang=asked.target_lang,
            tag_handling=asked.tag_handling,
        )
        (found,) = await translations(request, as_deepl)
    except Exception as error:
        refusal = as_refusal(error)
        return json_reply({"code": refusal.status, "message": str(refusal)}, refusal.status, refusal.headers)
    languages = found.detected_source_language, asked.target_lang.upper()
    return json_reply(schemas.DeepLXTranslation(secrets.randbelow(2**31), found.text, *languages))
