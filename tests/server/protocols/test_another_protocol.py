"""A client's protocol is one router over the service, with its own parameters, replies and errors."""

from fastapi import APIRouter, Request
from server.serving import serving
from support import TOY_MODEL, toy_translation

from zhuyi.server import app
from zhuyi.server.http.replies import Refusal, as_refusal, json_reply
from zhuyi.server.service.service import service_of

router = APIRouter()


@router.get("/other/{target}")
async def translate(request: Request, target: str, text: str):
    service = service_of(request)

    def work():
        language = service.models.language(target)
        return service.translate([text], service.detect([text], language).language, language)[0].text

    try:
        if not service.admits(request.headers.get("authorization")):
            raise Refusal(401, "Who are you?")
        return json_reply([await service.texts.run(request, work)])
    except Exception as error:
        refusal = as_refusal(error)
        return json_reply({"message": str(refusal)}, refusal.status, refusal.headers)


def test_it_shares_the_models_the_key_and_the_limits(monkeypatch):
    monkeypatch.setattr(app, "PROTOCOLS", (*app.PROTOCOLS, router))
    path, key = "/other/qab?text=red+cat+sees+dog.", {"Authorization": "sesame"}
    with serving(TOY_MODEL, api_key="sesame", char_limit=20) as server:
        assert server.get(path, key).json == [toy_translation("red cat sees dog.")]
        assert server.get(path).status == 401
        too_long = server.get(path + "a" * 20, key)
        assert (too_long.status, too_long.body[:11]) == (400, b'{"message":')
        assert "/other/{target}" in server.get("/openapi.json").json["paths"]
