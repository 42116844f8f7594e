"""Asks the mock model server through each provider's own client, and prints what each one read."""

import json
import sys

import anthropic
import litellm
import ollama
import openai

URL = sys.argv[1]
MESSAGES = [{"role": "user", "content": "2 + 3?"}]
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}}
TOOL = {"name": "add", "description": "Adds.", "parameters": SCHEMA}
TOOLS = [{"type": "function", "function": TOOL}]


def from_chunks(chunks):
    calls = [call.function for chunk in chunks for choice in chunk.choices for call in choice.delta.tool_calls or []]
    return "".join(call.name or "" for call in calls), json.loads("".join(call.arguments for call in calls))


def chat_completions():
    client = openai.OpenAI(base_url=f"{URL}/v1", api_key="good")
    return from_chunks(client.chat.completions.create(model="m", messages=MESSAGES, tools=TOOLS, stream=True))


def responses():
    client = openai.OpenAI(base_url=f"{URL}/v1", api_key="good")
    events = client.responses.create(model="m", input=MESSAGES, tools=[{"type": "function", **TOOL}], stream=True)
    call = [event.item for event in events if event.type == "response.output_item.done"][-1]
    return call.name, json.loads(call.arguments)


def messages():
    client = anthropic.Anthropic(base_url=URL, api_key="good")
    tools = [{"name": "add", "input_schema": SCHEMA}]
    with client.messages.stream(model="m", max_tokens=100, messages=MESSAGES, tools=tools) as stream:
        call = stream.get_final_message().content[-1]
    return call.name, call.input


def native_ollama():
    parts = ollama.Client(host=URL).chat(model="m", messages=MESSAGES, tools=TOOLS, stream=True)
    [call] = [call.function for part in parts for call in part.message.tool_calls or []]
    return call.name, dict(call.arguments)


def through_litellm(model, **options):
    return from_chunks(litellm.completion(model, MESSAGES, tools=TOOLS, stream=True, api_key="good", **options))


read = [
    chat_completions(),
    responses(),
    messages(),
    native_ollama(),
    through_litellm("litellm_proxy/m", api_base=URL),
    through_litellm("watsonx/m", api_base=URL, project_id="p"),
]
print(json.dumps(read))
