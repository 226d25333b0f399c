import pytest
from documents.stand_ins import Shuffler, segments_of, translate, upper, warnings_of

INLINE = [
    r"\(x + y = z\)",
    r"\( a_1 * b_2 * c \)",
    r"\(a<b\) \(c>d\)",
    r"\(n\)",
    r"\(area\)",
    r"\\(x_i\\)",
    r"\[\text{the time}\]",
    r"$a^2 + \frac{b}{c}$",
    r"$ x = y $",
    r"$$\frac{{a}}{b}$$",
    r"$\$5 \times n$",
    r"\begin{math}x\end{math}",
    r"\eqref{eq:one}",
]
DISPLAY = [
    "\\[\n\\alpha + \\beta = \\text{time}\n\\]",
    "\\[\n  a\n- b\n=\n\n# c \\\\[2pt]\n\\]",
    "\\\\[\nx = y\n\\\\]",
    "$$\nspeed =\n  \\text{far} \\\\\n+ b\n$$",
    "\\begin{align*}\na &= b \\\\\n\n* c &< d\n\\end{align*}",
    "\\begin{array}{c}\n\\begin{array}{c} one \\end{array}\nand two\n\\end{array}",
]


@pytest.mark.parametrize("name", ["a.md", "a.html"])
@pytest.mark.parametrize("formula", INLINE)
def test_a_formula_is_a_word_of_its_sentence(formula, name):
    source = f"We know {formula} is true."
    assert translate(upper(), source, name) == f"WE KNOW {formula} IS TRUE."
    assert len(segments_of(source, name)) == 1
    assert warnings_of(Shuffler(), source, name) == []


@pytest.mark.parametrize("margin", ["", "> ", "   "])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("formula", DISPLAY)
def test_display_maths_in_markdown(formula, gap, margin):
    def page(words):
        text = f"{words}{gap}{formula}{gap}{words}".replace("\n", "\n" + margin)
        return ("1. " if margin == "   " else margin) + text

    assert translate(upper(), page("Some words"), "a.md") == page("SOME WORDS")


@pytest.mark.parametrize(
    "formula",
    [
        *DISPLAY,
        "\\[<br>\n a &amp;= \\text{one} \\\\<br/>\n b &lt; c<br>\\]",
        "$$</p>\n<p>x<em>i + y</em>j = time</p><p>$$",
        r'<span class="katex"><span>sin</span></span>',
    ],
)
def test_display_maths_in_html(formula):
    assert translate(upper(), f"<p>So {formula} then</p>", "a.html") == f"<p>SO {formula} THEN</p>"


@pytest.mark.parametrize(
    ("name", "source", "segments"),
    [
        ("a.html", "Pay $5 or $6, or US$7 and US$8.", ["Pay $5 or $6, or US$7 and US$8."]),
        ("a.html", "<p>Cheap $$</p><p>Good food</p><p>Dear $$</p>", ["Cheap $$", "Good food", "Dear $$"]),
        ("a.html", "Set $A_B to the same value as/$x", ["Set $A_B to the same value as/$x"]),
        ("a.html", "$ make A=1<br>$ ls", ["$ make A=1", "$ ls"]),
        ("a.html", "从$5涨到了$六", ["从$5涨到了$六"]),
        ("a.html", r"Type <code>\(</code> or <code>\)</code>.", [r"Type ⟦\(⟧ or ⟦\)⟧."]),
        ("a.md", r"A dog \(an old one\) \[really\].", ["A dog (an old one) [really]."]),
        ("a.md", "$$a$$ is one.\n\nAnd so is $$b$$", ["⟦$$a$$⟧ is one.", "And so is ⟦$$b$$⟧"]),
        ("a.md", "\\[\n\nOpen.\n\n\\[\nx = 1\n\\]", ["Open."]),
    ],
)
def test_money_and_escaped_brackets_are_prose(name, source, segments):
    assert segments_of(source, name) == segments
