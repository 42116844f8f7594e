"""A tool library's API in plain FastAPI, for `rest.py`. Its data is model-written. It prints its URL."""

import socket
from typing import Literal

import uvicorn
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

api = FastAPI(title="Tool library")


class Member(BaseModel):
    id: int
    name: str


class Item(BaseModel):
    id: int
    name: str
    fee_per_day: float


class NewLoan(BaseModel):
    member_id: int
    item_id: int
    days: int


class Loan(NewLoan):
    id: int
    status: Literal["out", "returned"] = "out"


MEMBERS = [Member(id=11, name="Ines Rocha"), Member(id=12, name="Tomas Berg"), Member(id=13, name="Wen Li")]
ITEMS = {
    item.id: item
    for item in [
        Item(id=501, name="Ladder", fee_per_day=4.5),
        Item(id=502, name="Tile cutter", fee_per_day=12.25),
        Item(id=503, name="Drill", fee_per_day=6.0),
    ]
}
LOANS = [
    Loan(id=901, member_id=12, item_id=502, days=3),
    Loan(id=902, member_id=11, item_id=501, days=2),
    Loan(id=903, member_id=11, item_id=503, days=7),
]


@api.get("/members")
def find_members(name: str = "") -> list[Member]:
    return [member for member in MEMBERS if name.lower() in member.name.lower()]


@api.get("/items")
def find_items(name: str = "") -> list[Item]:
    return [item for item in ITEMS.values() if name.lower() in item.name.lower()]


@api.get("/items/{item_id}")
def read_item(item_id: int) -> Item:
    if item_id not in ITEMS:
        raise HTTPException(404, "No such item")
    return ITEMS[item_id]


@api.get("/members/{member_id}/loans")
def list_loans(member_id: int) -> list[Loan]:
    return [loan for loan in LOANS if loan.member_id == member_id]


@api.post("/loans", status_code=201)
def create_loan(loan: NewLoan) -> Loan:
    LOANS.append(Loan(id=LOANS[-1].id + 1, **loan.model_dump()))
    return LOANS[-1]


@api.post("/loans/{loan_id}/return")
def return_loan(loan_id: int) -> Loan:
    for loan in LOANS:
        if loan.id == loan_id:
            loan.status = "returned"
            return loan
    raise HTTPException(404, "No such loan")


@api.get("/state", include_in_schema=False)
def state() -> list[Loan]:
    return LOANS


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(api, log_level="warning")).run([listener])
