// Stands in for single routes of the server, to give the page what no test plugin produces.

/** Changes the JSON that a route really gives. */
export const amend = (page, pattern, change) =>
  page.route(pattern, async (route) => {
    // The page may have gone while the server answered.
    const response = await route.fetch().catch(() => null);
    const json = await response?.json().catch(() => null);
    if (json) await route.fulfill({ json: { ...json, ...change(json) } });
  });

/**
 * Answers each connection to a run's events with the next list, numbering the stored events.
 * A list may be a promise. Gives the `Last-Event-ID` that each connection sent.
 */
export async function fakeEvents(page, ...connections) {
  const resumedFrom = [];
  let seq = 0;
  await page.route("**/v1/runs/*/events", async (route) => {
    const number = resumedFrom.push(route.request().headers()["last-event-id"]);
    const frames = (await (connections[number - 1] ?? [])).map((event) =>
      event.type === "text_delta"
        ? `data: ${JSON.stringify(event)}\n\n`
        : `id: ${++seq}\ndata: ${JSON.stringify({ ...event, seq })}\n\n`,
    );
    await route.fulfill({ contentType: "text/event-stream", body: `: keep-alive\n\n${frames.join("")}` });
  });
  return resumedFrom;
}

export const finished = (status, rest) => ({
  type: "run_finished",
  status,
  answer: null,
  approvals: [],
  questions: [],
  usage: { steps: 1, tool_calls: 0, input_tokens: 0, output_tokens: 0, duration_ms: 1 },
  ...rest,
});
