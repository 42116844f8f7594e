"""The films that the user has seen, and the latest picks. The web page shows this state beside the conversation.

Tastes are in the agent's memory, which recalls only the nearest facts. Seen films are here, where all can be checked.
"""

import re
from dataclasses import asdict, dataclass
from typing import Annotated, Any
from urllib.parse import quote

from terret import Failure, state, tool

MOST_PICKS = 8
WIKIPEDIA = "https://en.wikipedia.org/wiki/"


@dataclass
class Film:
    title: str
    year: int | None = None


@dataclass
class Pick:
    title: str
    year: int
    director: str
    why: Annotated[str, "One sentence that ties the film to the user's tastes, with no spoilers."]
    article: Annotated[str | None, "The title that wikipedia_summary gave. Leave it out if that failed."] = None


@tool(idempotent=True)
def mark_seen(title: str, year: int | None = None, seen: bool = True) -> list[Film]:
    """Notes a film that the user has seen, so that it is not recommended. Gives all such films.

    Args:
        year: Tells a film from its remake.
        seen: False takes the film off the list.
    """
    if not title.strip():
        raise Failure("bad_input", "The title is empty.")
    known = [film for film in state.get("seen", []) if is_same(film, title, year)]
    if len(known) > 1:
        raise Failure("ambiguous", f"The user has seen more than one {title}. Give its year.")
    if not known and not seen:
        raise Failure("not_found", f"{title} is not among the films that the user has seen.")
    films = [film for film in state.get("seen", []) if film not in known]
    if seen:
        films.append(asdict(Film(title.strip(), year or (known[0]["year"] if known else None))))
        save("picks", [pick for pick in state.get("picks", []) if not is_same(pick, title, year)])
    save("seen", films)
    return [Film(**film) for film in films]


@tool(read_only=True)
def films_to_skip() -> dict[str, list[Film]]:
    """The films that the user has `seen`, and your last `picks`."""
    return {key: [Film(film["title"], film["year"]) for film in state.get(key, [])] for key in ("seen", "picks")}


@tool(idempotent=True)
def show_picks(picks: list[Pick]) -> list[dict[str, Any]]:
    """Shows your recommendations as cards, and gives them, each with a `source`. It refuses a film that was seen."""
    if not 1 <= len(picks) <= MOST_PICKS:
        raise Failure("bad_input", f"Give from 1 to {MOST_PICKS} picks.")
    cards: list[dict[str, Any]] = []
    for pick in picks:
        if any(is_same(film, pick.title, pick.year) for film in state.get("seen", [])):
            raise Failure("already_seen", f"The user has seen {pick.title}. Choose another film in its place.")
        if not pick.title.strip() or any(is_same(card, pick.title, pick.year) for card in cards):
            raise Failure("bad_input", f"The title `{pick.title}` is empty, or is listed twice.")
        card = asdict(pick)
        # The link is made here, so that a card can lead nowhere but to Wikipedia.
        article = card.pop("article")
        card["source"] = WIKIPEDIA + quote(article.replace(" ", "_"), safe="()/:,") if article else "Not checked"
        cards.append(card)
    save("picks", cards)
    return cards


def save(key: str, films: list[dict[str, Any]]) -> None:
    """An empty list is removed, so that the page does not show it."""
    if films:
        state.set(key, films)
    else:
        state.remove(key)


def is_same(film: dict[str, Any], title: str, year: int | None) -> bool:
    """Case and punctuation make no difference, so WALL·E and Wall-E are one film."""
    one, other = (re.sub(r"\W", "", name.casefold()) for name in (film["title"], title))
    return one == other and (not year or film["year"] in (None, year))
