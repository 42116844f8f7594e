"""A pantry and a cookbook. An item's amount comes from data/pantry.csv until it changes, and then from the state."""

import csv
import json
from pathlib import Path
from typing import Literal, TypedDict

from terret import Failure, state, tool


class Stock(TypedDict):
    amount: float
    unit: str


class Recipe(TypedDict):
    for_one: dict[str, float]
    method: str


@tool(read_only=True)
def show_pantry() -> dict[str, Stock]:
    """How much there is of each item."""
    rows = csv.DictReader(Path("data/pantry.csv").read_text(encoding="utf-8-sig").splitlines())
    return {row["item"]: Stock(amount=state.get(row["item"], float(row["amount"])), unit=row["unit"]) for row in rows}


@tool(read_only=True)
def find_recipes(people: int) -> list[str]:
    """The names of the recipes that the pantry has enough for.

    Args:
        people: How many are eating, as the user said.
    """
    return [name for name, recipe in _cookbook().items() if not _lacking(recipe, people)]


@tool
def cook(recipe: str, people: int) -> str:
    """Takes a recipe's ingredients out of the pantry, and gives its amounts and method."""
    cookbook = _cookbook()
    chosen = cookbook.get(recipe.strip().lower())
    if chosen is None:
        raise Failure("not_found", f"There is no such recipe. The cookbook has: {', '.join(cookbook)}.")
    if lacking := _lacking(chosen, people):
        raise Failure("not_enough", f"The pantry is short of: {', '.join(lacking)}.")
    pantry = show_pantry()
    used = []
    for item, amount in chosen["for_one"].items():
        state.set(item, pantry[item]["amount"] - amount * people)
        used.append(f"{item}, {amount * people:g} {pantry[item]['unit']}")
    return f"Take {'; '.join(used)}. {chosen['method']}"


@tool
def add_to_pantry(item: str, amount: float, unit: Literal["g", "ml", "pieces"]) -> Stock:
    """Adds what was bought, and gives how much there now is. A negative amount takes some out."""
    item = item.strip().lower()
    pantry = show_pantry()
    if item not in pantry:
        raise Failure("not_found", f"There is no such item. The pantry has: {', '.join(pantry)}.")
    stock = pantry[item]
    if unit != stock["unit"]:
        raise Failure("bad_input", f"Give the amount of {item} in {stock['unit']}.")
    stock["amount"] = max(stock["amount"] + amount, 0)
    state.set(item, stock["amount"])
    return stock


def _cookbook() -> dict[str, Recipe]:
    recipes: dict[str, Recipe] = json.loads(Path("data/cookbook.json").read_bytes())
    return {name.lower(): recipe for name, recipe in recipes.items()}


def _lacking(recipe: Recipe, people: int) -> list[str]:
    if people < 1:
        raise Failure("bad_input", "At least one person must be eating. Ask the user how many.")
    amounts = {item: stock["amount"] for item, stock in show_pantry().items()}
    return [item for item, amount in recipe["for_one"].items() if amounts.get(item, 0) < amount * people]
