"""A FastAPI app that checks each kind of parameter and body, and answers with what it understood. It prints its URL."""

import datetime
import socket
from typing import Annotated

import uvicorn
from fastapi import Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, Response, UploadFile
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field


def is_ours(credentials: Annotated[object, Depends(HTTPBearer())]):
    if credentials.credentials != "open-sesame":
        raise HTTPException(401, "Wrong token.")


api = FastAPI(dependencies=[Depends(is_ours)])


class Folder(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: int = Field(gt=0)
    made: datetime.date | None = None
    folders: list["Folder"] = []


@api.get("/search/{shelf}", operation_id="search")
def search(
    shelf: str,
    tags: Annotated[list[str], Query()],
    x_trace_id: Annotated[int, Header()],
    theme: Annotated[str, Cookie()],
    start: Annotated[datetime.date | None, Query(alias="from")] = None,
    exact: bool = False,
):
    return {"shelf": shelf, "tags": tags, "trace": x_trace_id, "theme": theme, "from": start, "exact": exact}


@api.put("/folders/{id}", operation_id="save")
def save(id: int, folder: Folder) -> Folder:
    return Folder(id=id, folders=[folder])


@api.post("/sign-up", operation_id="sign_up")
def sign_up(name: Annotated[str, Form()], ages: Annotated[list[int], Form()]):
    return {"name": name, "ages": ages}


@api.post("/upload", operation_id="upload")
async def upload(title: Annotated[str, Form()], files: list[UploadFile], cover: UploadFile | None = None):
    return [title, *[[file.filename, file.content_type, (await file.read()).hex()] for file in [*files, cover]]]


@api.get("/report", operation_id="report")
def report():
    disposition = {"content-disposition": 'attachment; filename="Q3 report.pdf"'}
    return Response(b"%PDF-\xff\x00", media_type="application/pdf", headers=disposition)


@api.delete("/folders/{id}", operation_id="remove", status_code=204)
def remove(id: int):
    if id != 1:
        raise HTTPException(404, "No such folder.")


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(api, log_level="warning")).run([listener])
