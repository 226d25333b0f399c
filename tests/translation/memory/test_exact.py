"""A person's translation comes back as it was."""

from support import toy_translation, write_pairs

from zhuyi.text.markup import Close, Open

SOURCE = "red cat sees fish."


def test_the_memory_is_reused_untouched_and_counted(toy, tmp_path, decoded):
    whole = "Old dog. New tree."
    memory = [
        (SOURCE, "older"),
        (whole, "Whole, as it was"),
        ("Old dog.", "a part"),
        (SOURCE, "Newer,  thus!"),
    ]
    translator = toy.with_options(memory=write_pairs(tmp_path / "memory.tsv", memory))
    other = "blue bird likes tree."
    assert translator.translate([f" {whole}", f"{SOURCE} {other}"]) == [
        " Whole, as it was",
        f"Newer,  thus! {toy_translation(other)}",
    ]
    assert (translator.memory_matches, len(decoded)) == (2, 1)


def test_tags_are_placed_in_a_remembered_translation(toy):
    translator = toy.with_options(memory={SOURCE: "ika kite kati sini!"})
    (result,) = translator.translate_segments([("red ", Open(1), "cat", Close(1), " sees fish.")])
    assert result.content == ("ika kite ", Open(1), "kati", Close(1), " sini!")
