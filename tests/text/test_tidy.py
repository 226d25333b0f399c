import unicodedata

import opencc

from zhuyi.text.tidy import tidy


def test_look_alikes_are_replaced_and_meaningful_forms_kept():
    assert tidy("oﬃce\u2009Ａ１．５ ⽔⻔ e\u2011mail") == "office A1.5 水门 e-mail"
    assert tidy("x²，①（好）？") == "x²，①（好）？"


def test_a_simplified_radical_becomes_the_character_that_unicode_names():
    simplified = opencc.OpenCC("t2s").convert
    checked = 0
    for radical in map(chr, range(0x2E80, 0x2EF4)):
        meaning = unicodedata.name(radical, "").partition("C-SIMPLIFIED ")[2]
        if meaning and tidy(radical) != radical:
            kangxi = unicodedata.normalize("NFKC", unicodedata.lookup(f"KANGXI RADICAL {meaning}"))
            assert tidy(radical) == simplified(kangxi)
            checked += 1
    assert checked > 10
