"""A plain loop of native function calls, with no harness around it."""

import json

from task import REQUEST, TASK, give, post

messages = [{"role": "system", "content": TASK.instructions}, {"role": "user", "content": REQUEST}]
tools = [{"type": "function", "function": tool} for tool in TASK.tools]
while True:
    reply = post("/v1/chat/completions", {"messages": messages, "tools": tools})["choices"][0]["message"]
    messages.append(reply)
    if not reply.get("tool_calls"):
        break
    for call in reply["tool_calls"]:
        result = post(f"/tools/{call['function']['name']}", json.loads(call["function"]["arguments"]))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result.get("data", result))})
give(reply["content"])
