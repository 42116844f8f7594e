"""smolagents' CodeAgent, with its defaults."""

import inspect

from smolagents import CodeAgent, OpenAIServerModel, Tool
from task import PATIENCE_SECONDS, REQUEST, TASK, functions, give


def as_input(field, is_required):
    if is_required:
        return {"type": field["type"], "description": ""}
    # smolagents leaves defaults out of a signature, and the other harnesses' models see them.
    return {"type": field["type"], "description": f"optional, {field.get('default')!r} by default", "nullable": True}


def as_tool(spec, function):
    schema = spec["parameters"]

    class Remote(Tool):
        name = spec["name"]
        description = spec["description"]
        inputs = {
            argument: as_input(field, is_required=argument in schema["required"])
            for argument, field in schema["properties"].items()
        }
        output_type = {str: "string", float: "number"}.get(function.__annotations__.get("return"), "any")
        skip_forward_signature_validation = True

        def forward(self, *positional, **named):
            # To smolagents, an optional argument is one that may be None.
            given = inspect.signature(function).bind(*positional, **named).arguments
            return function(**{argument: value for argument, value in given.items() if value is not None})

    return Remote()


agent = CodeAgent(
    tools=[as_tool(spec, function) for spec, function in zip(TASK.tools, functions(), strict=True)],
    model=OpenAIServerModel(
        "smollm", api_base=f"{TASK.url}/v1", api_key="none", client_kwargs={"timeout": PATIENCE_SECONDS}
    ),
    instructions=TASK.instructions,
    additional_authorized_imports=["json"],
    max_steps=TASK.steps,
)
give(agent.run(REQUEST))
