"""smolagents' CodeAgent, with its defaults."""

from smolagents import CodeAgent, OpenAIServerModel, Tool
from task import PATIENCE_SECONDS, REQUEST, TASK, functions, give


def as_tool(spec, function):
    schema = spec["parameters"]

    class Remote(Tool):
        name = spec["name"]
        description = spec["description"]
        inputs = {
            argument: {"type": field["type"], "description": "" if argument in schema["required"] else "optional"}
            | ({} if argument in schema["required"] else {"nullable": True})
            for argument, field in schema["properties"].items()
        }
        output_type = {str: "string", float: "number"}.get(function.__annotations__.get("return"), "any")
        skip_forward_signature_validation = True

        def forward(self, *positional, **named):
            return function(*positional, **named)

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
