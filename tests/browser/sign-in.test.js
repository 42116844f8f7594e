// Sign-in through a real OpenID Connect provider, and the checks on its tokens.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { AGENT, openApp, send, textOf } from "./support/app.js";
import { call } from "./support/model.js";
import { encode, newKey, startProvider } from "./support/provider.js";

async function openWith(t, provider, { env, replies } = {}) {
  const auth = `[auth]
oidc = "${provider.issuer}"
audience = "terret"
client_id = "terret-web"
roles_claim = "groups"
roles = { admin = ["oidc:root"] }
`;
  const files = {
    "agent.toml": AGENT + auth,
    ".terret/approvals/pay.md": "---\nrequired_tools: [pay]\napprovers: [manager]\n---\nPay?\n",
  };
  // The provider's own pages name a font on another host.
  const before = (page) =>
    page.route(
      (url) => url.hostname !== "127.0.0.1",
      (route) => route.abort(),
    );
  const app = await openApp(t, { files, env, replies, before });
  provider.configure(`${app.url}/`);
  const ask = async (token, path = "app", body = undefined) => {
    const options = { method: body ? "POST" : "GET", body: JSON.stringify(body) };
    const response = await fetch(`${app.url}/v1/${path}`, {
      ...options,
      headers: { Authorization: `Bearer ${token}` },
    });
    return { status: response.status, ...(await response.json()) };
  };
  return { ...app, ask };
}

async function signIn(page, name) {
  await page.getByRole("button", { name: "Sign in with your account" }).click();
  await page.locator("[name=login]").fill(name);
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  assert.equal(await textOf(page.locator("#user")), `oidc:${name}`);
  return page.evaluate(() => sessionStorage.getItem("terret.token"));
}

for (const hasJwts of [true, false]) {
  test(`the page signs in, with roles, where access tokens are ${hasJwts ? "JWTs" : "opaque"}`, async (t) => {
    const { page, url, ask } = await openWith(t, await startProvider(t, { hasJwts }));
    await page.getByRole("button", { name: "Sign in with your account" }).waitFor();
    assert.equal(await page.getByLabel("Access token").isVisible(), false);
    assert.deepEqual((await ask(await signIn(page, "mia"))).roles, ["manager"]);
    assert.equal(page.url(), `${url}/`, "the code does not stay in the address");
  });
}

test("a requester's page offers no decision, and goes on once a manager has made one", async (t) => {
  const provider = await startProvider(t);
  const replies = [[call("pay", { to: "rent", amount: 5 })], ["Paid."]];
  const { page, ask, payments } = await openWith(t, provider, { replies });
  await signIn(page, "leo");
  await send(page, "Pay the rent");
  assert.match(await textOf(page.locator(".approval")), /Someone else must decide this, with the role manager/);
  assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);
  await page.locator("#stop:visible").waitFor();

  const manager = provider.token({ sub: "mia", groups: ["manager"] });
  let waiting = [];
  while (!waiting.length) waiting = (await ask(manager, "approvals")).approvals;
  assert.equal((await ask(manager, `runs/${waiting[0].run}/approvals/a1`, { approve: true })).status, 200);
  assert.equal(await textOf(page.locator(".answer")), "Paid.");
  assert.match(await textOf(page.locator(".turn")), /Approved pay to: "rent", amount: 5\s+by oidc:mia/);
  assert.equal(await payments(), "rent 5\n");
});

test("a return that this tab did not begin signs nobody in", async (t) => {
  const { page, url, ask } = await openWith(t, await startProvider(t));
  await page.goto(`${url}/?code=theirs&state=theirs`);
  assert.match(await textOf(page.locator("#refusal")), /did not begin in this tab/);
  const invented = { code: "x", redirect_uri: `${url}/`, verifier: "v".repeat(43), nonce: "n" };
  assert.match((await ask("", "sign-in/finish", invented)).error.message, /the provider refused/);
});

test("a token counts only if it is signed, in time, from the issuer and for this app", async (t) => {
  const provider = await startProvider(t);
  const { ask } = await openWith(t, provider, { env: { TERRET_TOKENS: "desk:plain" } });
  assert.equal((await ask("plain")).user, "desk");
  assert.equal((await ask(provider.token({ aud: ["other", "terret"] }))).user, "oidc:leo");
  assert.deepEqual((await ask(provider.token({ sub: "root", groups: "a" }))).roles, ["a", "admin"]);

  const now = Date.now() / 1000;
  const [{ kid, publicKey }] = provider.keys;
  const [header, claims, signature] = provider.token().split(".");
  const shared = `${encode({ alg: "HS256", kid })}.${claims}`;
  const secret = publicKey.export({ type: "spki", format: "pem" });
  const refused = [
    [provider.token({ exp: Math.floor(now - 5) }), /expired/],
    [provider.token({ exp: undefined }), /usual claims/],
    [provider.token({ nbf: Math.floor(now + 3600) }), /not valid yet/],
    [provider.token({ aud: "other" }), /another audience/],
    [provider.token({ aud: undefined }), /another audience/],
    [provider.token({ aud: "terret-web", nonce: "not the page's" }), /another audience/],
    [provider.token({ iss: "http://127.0.0.1:1" }), /another issuer/],
    [provider.token({ sub: "" }), /sub/],
    [`${encode({ alg: "none" })}.${claims}.`, /not signed/],
    [`${header}.${claims}.`, /not signed/],
    [`${header}.${provider.token({ sub: "root" }).split(".")[1]}.${signature}`, /not signed/],
    [`${shared}.${createHmac("sha256", secret).update(shared).digest("base64url")}`, /not signed/],
    [provider.token({}, newKey()), /not signed/],
    ["nonsense", /not known/],
  ];
  for (const [token, cause] of refused) {
    const { status, error } = await ask(token);
    assert.equal(status, 401, cause.source);
    assert.match(error.message, cause);
  }
});

test("a new key works at once, and the one that it replaced then does not", async (t) => {
  const provider = await startProvider(t);
  const { ask } = await openWith(t, provider);
  const old = provider.token();
  assert.equal((await ask(old)).status, 200);
  provider.keys = [newKey("ES256"), newKey()];
  provider.configure();
  assert.equal((await ask(provider.token())).status, 200);
  assert.equal((await ask(old)).status, 401);
});

test("a provider that is down lets no one in, says so, and is tried again", async (t) => {
  const provider = await startProvider(t);
  provider.isDown = true;
  const { page, ask } = await openWith(t, provider, { env: { TERRET_TOKENS: "desk:plain" } });
  assert.deepEqual([(await ask(provider.token())).status, (await ask("plain")).status], [503, 200]);
  await page.getByRole("button", { name: "Sign in with your account" }).click();
  assert.match(await textOf(page.locator("#refusal:not(:empty)")), /provider cannot be reached/);

  provider.isDown = false;
  const token = await signIn(page, "leo");
  provider.isDown = true;
  assert.equal((await ask(token)).status, 200, "who has signed in goes on");
  assert.equal((await ask(provider.token({}, newKey()))).status, 503);
});
