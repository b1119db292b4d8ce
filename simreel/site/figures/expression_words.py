"""An expression as a reader would have it, for a table of inputs."""

from collections.abc import Callable
from typing import Any

from simreel.model import Model
from simreel.model.expressions import evaluate, readings
from simreel.model.header_form import tree_of
from simreel.portable import wording
from simreel.portable.arithmetic import Undefined

_SIGNS = {"-": "−", "*": "×", "/": "÷", "%": "modulo", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_STRENGTHS = {
    word: strength
    for strength, words in enumerate(
        ("if", "or", "and", "not", "< <= > >= == !=", "+ -", "* / // %", "negate")
    )
    for word in words.split()
}
_OF_A_PLACE = {
    "queue": "the queue at {}",
    "busy": "the number busy at {}",
    "free": "the number free at {}",
    "up": "{} is up",
}


def in_words(written: Any, model: Model) -> str:
    """Return a number or an expression of a header. Each part that reads only parameters is worked out."""
    return _words(tree_of(written), model, 0)


def _words(tree: Any, model: Model, around: int) -> str:
    """`around` is how tightly the operation that it is a part of binds."""
    if not any(readings(tree)):
        try:
            return wording.rounded(evaluate(tree, model.params))
        except Undefined:
            return "undefined"
    word, *args = tree
    if word in _OF_A_PLACE:
        return _OF_A_PLACE[word].format(model.labels.get(args[0], args[0]))
    classes = {each["name"] for source in model.form["source"] for each in source.get("classes", ())}
    if word == "item" and args[0] in classes:
        return f"it is {model.presentation.class_labels.get(args[0], args[0])}"
    if word in ("now", "variable", "item", "batch"):
        owner = {"now": "the time", "item": f"the {model.presentation.item.one}’s ", "batch": "the batch’s "}
        return owner.get(word, "") + "".join(map(str, args)).replace("_", " ")
    strength = _STRENGTHS.get(word)
    if strength is None:
        return f"{word}({', '.join(_words(arg, model, 0) for arg in args)})"
    text = _operation(word, args, lambda arg, more=1: _words(arg, model, strength + more))
    return f"({text})" if strength < around else text


def _operation(word: str, args: list[Any], part: Callable[..., str]) -> str:
    if word == "if":
        return f"{part(args[1])} if {part(args[0])}, otherwise {part(args[2], 0)}"
    if len(args) == 1:
        return ("not " if word == "not" else "−") + part(args[0], 9)
    return f" {_SIGNS.get(word, word)} ".join([part(args[0], 0), *map(part, args[1:])])
