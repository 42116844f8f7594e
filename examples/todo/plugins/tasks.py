"""A to-do list. It never asks whose: `state = "user"` in agent.toml gives each user a state of their own."""

from typing import TypedDict

from terret import Failure, state, tool


class Task(TypedDict):
    id: int
    text: str


@tool(read_only=True)
def list_tasks() -> list[Task]:
    """The user's open tasks, the oldest first."""
    tasks: list[Task] = state.get("tasks", [])
    return tasks


@tool(idempotent=True)
def add_task(text: str) -> Task:
    """Adds a task, such as "Buy milk", unless it is on the list already."""
    text = text.strip()
    if not text:
        raise Failure("bad_input", "Say what the task is.")
    tasks = list_tasks()
    for task in tasks:
        if task["text"].casefold() == text.casefold():
            return task
    # An id is never used twice, so one from an old conversation cannot finish a newer task.
    task = Task(id=state.get("last_id", 0) + 1, text=text)
    state.set("last_id", task["id"])
    state.set("tasks", [*tasks, task])
    return task


@tool
def finish_task(id: int) -> Task:
    """Takes a task off the list. Get its id from list_tasks."""
    tasks = list_tasks()
    for task in tasks:
        if task["id"] == id:
            state.set("tasks", [other for other in tasks if other != task])
            return task
    raise Failure("not_found", f"No open task has the id {id}. Call list_tasks to see the ids.")
