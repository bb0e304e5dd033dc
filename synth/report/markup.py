"""HTML that keeps text as text: a plain string is always escaped."""

from html import escape


class Html(str):
    """Markup that is already safe."""


def tag(name: str, css: str = "", *children: str, **attributes: object) -> Html:
    """An element of class `css`. In an attribute's name, `_` stands for `-`. Empty attributes are left out."""
    pairs = {"class": css} | {key.replace("_", "-"): str(value) for key, value in attributes.items()}
    opening = "".join(f' {key}="{escape(value)}"' for key, value in pairs.items() if value)
    return Html(f"<{name}{opening}>{joined(*children)}</{name}>")


def joined(*children: str) -> Html:
    return Html("".join(child if isinstance(child, Html) else escape(child) for child in children))
