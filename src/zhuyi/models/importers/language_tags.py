"""Which language each of a multilingual checkpoint's tags stands for."""

import re
from collections.abc import Mapping

from zhuyi.text.languages import Language, find_language

# The files of these two families do not number their tags. They follow the pieces, in this order.
M2M100_TAGS = [
    f"__{code}__"
    for code in """
    af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht
    hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl
    ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu
    """.split()  # noqa: SIM905
]
MBART50_TAGS = """
    ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT lv_LV my_MM
    ne_NP nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN af_ZA az_AZ bn_IN fa_IR he_IL hr_HR id_ID ka_GE km_KH
    mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF pt_XX sv_SE sw_KE ta_IN te_IN th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES
    sl_SI
""".split()  # noqa: SIM905

_SPELLINGS = (
    r"__([a-z]{2,3}(?:-\w+)?)__",  # M2M100's, and those that fine-tuning adds
    r"([a-z]{3}_[A-Z][a-z]{3}|zh_CN)",  # NLLB's
    r"([a-z]{2})_[A-Z]{2}",  # mBART's, whose regions say nothing
    r"<2([a-z]{2,3}(?:[_-][A-Z]\w+)?)>",  # MADLAD's, which has others for scripts and tasks
)
_TAG = re.compile("|".join(_SPELLINGS))
_RESPELLED = {"ns": "nso", "kor_Hang": "ko"}
_OTHER_NAMES = {"no": "nb", "nb": "no", "tl": "fil", "fil": "tl"}  # families differ, and so do users
_WRITTEN_TWO_WAYS = ("zh", "sr")  # so that the script matters even where it is the usual one


def tagged_languages(tags: Mapping[str, int]) -> dict[Language, int]:
    """The id of each language's tag, of those that name one. `deu_Latn` is plain `de`."""
    found: dict[Language, int] = {}
    for tag, index in sorted(tags.items(), key=lambda item: item[1]):
        spelled = match[match.lastindex or 0] if (match := _TAG.fullmatch(tag)) else ""
        if not spelled or (language := find_language(_RESPELLED.get(spelled, spelled))) is None:
            continue
        is_implied = language.code not in _WRITTEN_TWO_WAYS and "_" in spelled and tag == spelled
        if is_implied and language.script == Language(language.code).usual_script:
            language = Language(language.code, region=language.region)
        # Where two codes have been merged, the one that remains has the better claim.
        if language not in found or re.split("[_-]", spelled)[0] == language.code:
            found[language] = index
    for code, other in _OTHER_NAMES.items():
        if Language(code) in found:
            found.setdefault(Language(other), found[Language(code)])
    return dict(sorted(found.items(), key=lambda item: str(item[0])))
