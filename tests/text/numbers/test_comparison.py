import cn2an
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.text.languages import parse_language
from zhuyi.text.numbers.comparison import compare_numbers


def differences(languages, source, translation):
    found = compare_numbers(source, translation, tuple(map(parse_language, languages.split())))
    return [
        [text[q.start : q.end] for q in side] for text, side in zip((source, translation), found, strict=True)
    ]


@pytest.mark.parametrize(
    ("languages", "source", "translation"),
    [
        ("en de", "It costs $1,250.50.", "Es kostet 1.250,50 Dollar."),
        ("en de", "About 20,000 came, 5% more.", "Etwa 20 000 kamen, 5 Prozent mehr."),
        ("en de", "At 10:30 p.m. or 3:00 p.m.", "Um 22.30 Uhr oder 15 Uhr."),
        ("en de", "At 11.00 on 3 May 2020.", "Um 11:00 am 3.5.2020."),
        (
            "en de",
            "I have 3 cats, 21 dogs and 200 fish.",
            "Ich habe drei Katzen, einundzwanzig Hunde und zweihundert Fische.",
        ),
        ("en de", "In 2020 100 people came.", "2020 kamen 100 Leute."),
        ("en de", "5 to 6 billion, or $2m", "5 bis 6 Milliarden, oder 2 Millionen Dollar"),
        ("en de", "It is -5 from 1990-1995.", "Es sind minus 5 von 1990 bis 1995."),
        ("en de", "Wait twenty-five minutes.", "Warte 25 Minuten."),
        ("en fr", "20 cats and 3 million dogs", "vingt chats et 3 millions de chiens"),
        ("en ru", "3 million dogs", "3 миллиона собак"),
        ("en zh", "1.5 million people, 325 dogs", "150万人，三百二十五只狗"),
        ("en zh", "In 2014, or nineteen eighty.", "在二〇一四年，或1980年。"),
        ("zh en", "我３月就21岁了。", "I will be twenty-one in March."),
        ("zh en", "我有三百五十元，千万别说。", "I have three hundred and fifty yuan; don't tell."),
        ("zh en", "第20个有200个，5千米。", "The twentieth has two hundred, 5 km."),
    ],
)
def test_a_number_may_be_written_in_another_way(languages, source, translation):
    assert differences(languages, source, translation) == [[], []]


@pytest.mark.parametrize(
    ("languages", "source", "translation", "lost"),
    [
        ("en de", "I have 3 cats.", "Ich habe vier Katzen.", "3"),
        ("en de", "In 1990 he was 25.", "1999 war er 25.", "1990"),
        ("en de", "It costs 100.", "Es kostet 1000.", "100"),
        ("en de", "It costs 1,250.", "Es kostet 250.", "1,250"),
        ("en de", "1.5 mg", "15 mg", "1.5 mg"),
        ("en de", "0.05 mg", "0,5 mg", "0.05 mg"),
        ("en de", "2.5 mg", "5,2 mg", "2.5 mg"),
        ("en de", "-5 degrees", "5 Grad", "-5 degrees"),
        ("en de", "5 million", "5 Milliarden", "5 million"),
        ("en de", "5 billion", "5 Billionen", "5 billion"),
        ("en de", "0 cats", "9 Katzen", "0"),
        ("en de", "3 cats and 3 dogs", "3 Katzen und 8 Hunde", "3"),
        ("en fr", "7 cats", "9 chats", "7"),
        ("en zh", "5 million", "5万", "5 million"),
        ("en zh", "I am 17.", "我十六岁。", "17"),
        ("en zh", "I scored 50%.", "我得了50。", "50%"),
        ("en zh", "Wait twenty minutes.", "等十分钟。", "twenty minutes"),
        ("zh en", "我有三百五十元。", "I have three million dollars.", "三百五十元"),
    ],
)
def test_a_changed_value_is_found(languages, source, translation, lost):
    assert differences(languages, source, translation)[0] == [lost]


# English | Chinese that means the same | Chinese that does not ...
ENGLISH_AND_CHINESE = """
He took 1 million dollars. | 他拿了100万美元。 | 他拿了1000万美元。 | 他拿了100万元。 | 他拿了100万。
They spent three trillion yuan. | 他们花了三万亿元。 | 他们花了100030000元。 | 他们花了三亿元。
7 million | 七百万 | 100万
five hundred | 500 | 100
twenty-five | 二十五 | 20
50,000 | 5万 | 10000
120 million | 1亿2000万 | 1亿200万
80,000 seats | 8万个座位 | 8万万个座位
It cost 38 yuan. | 花了三十八元。 | 花了第三十八元。
after two doses | 两剂之后 | 三剂之后
35,000 | 3万5 | 3万5百
350 million | 三点五亿 | 三点五万
$2.5bn | 25亿美元 | 2.5亿美元
£5m | 500萬英鎊 | 500萬歐元
RMB 400 | 人民币400元 | 400日元
5 to 6 million people | 500万至600万人 | 5万至600万人
30,000 to 50,000 people | 三到五万人 | 三到五千人
three or four hundred people | 三四百人 | 三四十人
thousands of people | 数千人 | 数百万人
It is 5 degrees below zero. | 气温是-5度。 | 气温是5度。
It is -5°C. | 零下五摄氏度。 | 零下五华氏度。 | 五摄氏度。
It is 68°F. | 20摄氏度。 | 68摄氏度。
It weighs 250 grams. | 它重0.25公斤。 | 它重250公斤。
It weighs 5 kg. | 它重十斤。 | 它重五公里。 | 它重五斤。 | 它重5。
It is 5 miles away. | 有8公里远。 | 有5公里远。
It is 1,020 m long. | 长1.02千米。 | 长1千米。
He is 1.8m tall. | 他身高1米8。 | 他身高1米。
60 mph | 时速60英里 | 时速60公里
80 m² | 80平米 | 80米
half an hour | 三十分钟 | 一个小时
two and a half years | 两年半 | 两年
an hour and a half | 一个半小时 | 半个小时
two weeks | 十四天 | 两天
five long days | 漫长的五天 | 漫长的五年
She is 28 years old. | 她二十八岁。 | 她二十八天。
I worked there for 5 years. | 我在那里干了五年。 | 我五岁在那里干活。
20% off | 打八折 | 打二折
15% off | 八五折 | 八折
30 percent | 三成 | 三倍
51% | 百分之五十一 | 百分之五十
two-thirds of them | 其中三分之二 | 其中三分之一
nine out of ten | 九成 | 八成
The train leaves at 18:05. | 火车下午六点零五分开。 | 火车在18:005。 | 火车6:05开。 | 火车在18:05年开。
at 3 p.m. | 15:00 | 上午3点 | 3:00
at half past seven | 七点半 | 七点
at a quarter to eight | 七点三刻 | 八点一刻
at five to three | 差五分三点 | 三点零五分
at eight in the evening | 今晚8点 | 早上8点
at 12:30 a.m. | 凌晨0点30分 | 中午12点半
She was born in 1980. | 她出生于一九八〇年。 | 她出生于1988年。
February 14, 1960 | 1960年2月14日 | 14月14日。 1960 | 1960年3月14日 | 1960年2月。 14
on 3 May | 五月三号 | 3月5日
2024-07-01 | 2024年7月1日 | 2024年1月7日
May 3 to 5 | 5月3日至5日 | 5月3日至6日
on Tuesday | 周二 | 星期四 | 那天
in the 1980s | 20世纪80年代 | 19世纪80年代
the third floor | 三楼 | 四楼
the first time | 第一次 | 第二次
He won 21-19. | 他以21:19获胜。 | 他以21:18获胜。
I have two dogs. | 我有两只狗。 | 我有一只狗。 | 我有狗。
I have a dog. | 我有一只狗。 | 我有三只狗。 | 我有1只狗和8只猫。
The fine is fifty pounds. | 罚款五十英镑。 | 罚款五十磅。
He weighs 150 pounds. | 他重150磅。 | 他重150英镑。
They invested 400 million yuan. | 他们投资了4个亿。 | 他们投资了4亿人。
He ran it in 9.58 seconds. | 他跑了9秒58。 | 他跑了9秒85。
in the 1950s and 1960s | 在50和60年代 | 在1950和1960年
after September 11 | 9·11之后 | 9·12之后
The id is 00:1A:2B:3C:4D:5E. | 编号是00:1A:2B:3C:4D:5E。 | 编号是00:1A:2B:3C:4D:6E。
It supports 5G. | 它支持5G。 | 它支持5。
3 cats and 3 dogs | 3只猫和3只狗 | 3只猫和狗
Be sure to come, all of you. | 你们千万要一起来，万一不行也十分感谢。 | 你们一千万人要来。
"""


@pytest.mark.parametrize("row", ENGLISH_AND_CHINESE.strip().splitlines())
def test_english_and_chinese_are_compared_both_ways(row):
    english, same, *others = row.split(" | ")
    assert differences("en zh", english, same) == differences("zh en", same, english) == [[], []]
    for other in others:
        assert any(differences("en zh", english, other)), other
        assert any(differences("zh en", other, english)), other


@pytest.mark.parametrize(
    ("languages", "source", "same", "other"),
    [
        ("en de", "on 3 May at 7:30", "am dritten Mai um halb acht", "am dritten März um halb acht"),
        ("en de", "a two-year plan", "ein zweijähriger Plan", "ein zweitägiger Plan"),
        ("en de", "$5 on Friday evening", "5 Dollar am Freitagabend", "5 Euro am Freitagabend"),
        ("en fr", "seventy-two kilograms", "soixante-douze kilogrammes", "72 kilomètres"),
        ("en ja", "1.5 million on March 3", "3月3日に150万", "3月3日に15万"),
        ("en ru", "3 billion", "3 миллиарда", "3 миллиона"),
        ("en ar", "Room 417", "الغرفة ٤١٧", "الغرفة ٤٧١"),
        ("en qaa", "417 and 3 kg", "417 ko ruba", "417 ko 8"),
    ],
)
def test_other_languages(languages, source, same, other):
    assert differences(languages, source, same) == [[], []]
    assert any(differences(languages, source, other))


def test_a_small_count_that_is_lost_is_found():
    assert differences("zh en", "两剂之后", "after the doses") == [["两"], []]


@pytest.mark.parametrize(("english", "chinese"), [("It was $20.", "是20港元。"), ("95 degrees", "95华氏度")])
def test_a_unit_may_be_made_more_exact_but_not_less(english, chinese):
    assert not any(differences("en zh", english, chinese))
    assert any(differences("zh en", chinese, english))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(11, 10**12))
def test_any_number_is_read_as_cn2an_writes_it(number):
    assert differences("en zh", f"{number:,} people", f"{cn2an.an2cn(number)}人") == [[], []]
    assert any(differences("en zh", f"{number + 1:,} people", f"{cn2an.an2cn(number)}人"))


PIECES = "0 00 7 12 1999 ５ ٣ . , : - / % $ m 万 亿 零 十 两 点 分 之 月 日 半 折"
PIECES += " one third May million half past of in"


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*PIECES.split(), *"    "]), max_size=14),
    st.sampled_from(["en", "zh", "de", "ja"]),
)
def test_any_text_agrees_with_itself(pieces, code):
    assert differences(f"{code} {code}", "".join(pieces), "".join(pieces)) == [[], []]
