"""Finds the names that a header declares directly in namespace jeffreys."""

import re

IGNORED = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'"""
                     r"|^#(?:.*\\\n)*.*|\[\[.*?\]\]", re.MULTILINE)
NAMESPACE = re.compile(r"\s*(inline\s+)?namespace\s*([\w:]*)\s*$")
DECLARATIONS = [re.compile(pattern) for pattern in (
    r"\b(?:class|struct|union|enum) (\w+)(?: final)?(?: :[^{]*)? ?\{",
    r"\b(?:using|concept) (?:\w+::)*(\w+) ?[=;]",
    r"(?<!:)\b(operator[^\w\s(]+) ?\(",
    r"^[^=({]*?[\w&*] (\w+) ?[=({]",  # a function or a variable
    r"^(\w+);",  # a variable that follows the body of its class
)]


def statements(text):
    """Those directly in namespace jeffreys, each up to its semicolon or its opening brace."""
    scopes, head, depth = [], "", 0
    for piece in re.split(r"([(){};])", IGNORED.sub(" ", text)):
        depth += (piece == "(") - (piece == ")")
        if depth > 0 or piece not in ("{", "}", ";"):
            head += piece if depth == 0 or (depth, piece) == (1, "(") else ""
            continue
        opened = NAMESPACE.match(head)
        if piece != "}" and not opened and list(filter(None, scopes)) == ["jeffreys"]:
            yield " ".join(head.split()) + piece
        if piece == "{":
            scopes.append("{}" if not opened else "" if opened[1] else opened[2])
        elif piece == "}":
            scopes.pop()
        head = ""


def public_names(text):
    """A class that is only announced, and a member defined outside its class, do not count."""
    names = set()
    for statement in statements(text):
        count = 1
        while count:
            statement, count = re.subn(r"(?<!operator)(?<!operator<)<[^<>]*>", "", statement)
        statement = re.sub(r"\b(?:requires|decltype|alignas) ?\(\)", "auto", statement)
        found = next(filter(None, (pattern.search(statement) for pattern in DECLARATIONS)), None)
        if found:
            names.add(found[1])
    return names
