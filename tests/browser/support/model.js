// A model that speaks OpenAI's chat completions on loopback, and says what the test has scripted.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A step of a reply that holds it back until the test calls `open`. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers();
  return { opened: promise, open: resolve };
}

/** A step of a reply that calls a tool. Arguments that are a string are sent as written. */
export const call = (name, values) => ({
  name,
  arguments: typeof values === "string" ? values : JSON.stringify(values),
});

export const pay = (to) => call("pay", { to, amount: 1 });

export const script = (code) => call("run_python", { code });

/** A step that refuses the request with an HTTP status. */
export const refusal = (status, body = '{"error":{"message":"The mock refuses."}}') => ({ status, body });

/** Serves on a free port until the test ends, and gives its address. */
export async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Each reply is a list of steps: text, calls and gates. */
export async function startModel(t, replies) {
  const requests = [];
  const url = await listen(t, async (request, response) => {
    const number = requests.push(await json(request));
    const steps = replies[number - 1] ?? [refusal(400)];
    if (steps[0].status) {
      return response.writeHead(steps[0].status, { "Retry-After-Ms": "1" }).end(steps[0].body);
    }
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    const send = (choice, rest) => response.write(`data: ${JSON.stringify({ choices: [choice], ...rest })}\n\n`);
    for (const [index, step] of steps.entries()) {
      if (typeof step === "string") send({ delta: { content: step } });
      else if (step.opened) await step.opened;
      else
        send({ delta: { tool_calls: [{ index, id: `call_${number}_${index}`, type: "function", function: step }] } });
    }
    const usage = { prompt_tokens: 900, completion_tokens: 40 };
    send({ delta: {}, finish_reason: steps.some((step) => step.name) ? "tool_calls" : "stop" }, { usage });
    response.end("data: [DONE]\n\n");
  });
  return { url, requests };
}
