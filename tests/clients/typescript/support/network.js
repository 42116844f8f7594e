// A fetch that reaches the real server, keeps a record, and loses what a test tells it to.

export class Network {
  requests = [];
  statuses = [];
  /** Each takes the place of one request. It is given a function that sends it. */
  faults = [];

  fetch = async (url, request) => {
    this.requests.push({ url, ...request });
    const fault = this.faults.shift() ?? deliver;
    const response = await fault(() => fetch(url, request));
    this.statuses.push(response.status);
    return response;
  };
}

export const deliver = (send) => send();

export async function loseResponse(send) {
  const response = await send();
  await response.arrayBuffer();
  throw new TypeError("the response was lost");
}

export const loseRequest = (meanwhile) => async () => {
  await meanwhile();
  throw new TypeError("the request was lost");
};

export const respond = (status, body, headers) => () => new Response(body, { status, headers });

/** The stream closes cleanly after the rewritten text, as it may behind a proxy. */
export const rewriteStream = (rewrite) => async (send) => {
  const response = await send();
  return new Response(rewrite(await response.text()), { headers: { "Content-Type": "text/event-stream" } });
};
