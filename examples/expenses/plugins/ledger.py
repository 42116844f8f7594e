"""Reads the expenses in data/expenses.csv."""

import csv
from dataclasses import dataclass

from terret import Failure, tool


@dataclass
class Expense:
    date: str
    category: str
    description: str
    amount: float


@tool(read_only=True)
def list_expenses(month: str | None = None) -> list[Expense]:
    """Lists expenses, each with its date, category, description and amount.

    Args:
        month: Only those of this month, such as 2026-11.
    """
    # A spreadsheet may save the file with a byte-order mark.
    with open("data/expenses.csv", newline="", encoding="utf-8-sig") as file:
        rows = [{key.strip(): cell.strip() for key, cell in row.items()} for row in csv.DictReader(file)]
    expenses = [Expense(row["date"], row["category"], row["description"], float(row["amount"])) for row in rows]
    found = [expense for expense in expenses if expense.date.startswith(month or "")]
    if not found:
        raise Failure("not_found", f"There are no expenses in `{month or 'any month'}`. Write a month like 2026-11.")
    return found
