// Signs in through the app's OpenID Connect provider. The server does the talking, and this tab keeps the secrets.

import * as api from "./api.js";

const ATTEMPT = "terret.sign-in";

const ownAddress = () => location.origin + location.pathname;

/** Leaves the page for the provider's. */
export async function goToProvider() {
  const response = await api.request("POST", "sign-in/start", { body: { redirect_uri: ownAddress() } });
  const { url, ...secrets } = await response.json();
  sessionStorage.setItem(ATTEMPT, JSON.stringify({ ...secrets, hash: location.hash }));
  location.assign(url);
}

/** Takes the token, if the provider has just sent the browser back. Throws if it came back without one. */
export async function returnFromProvider() {
  const reply = new URLSearchParams(location.search);
  if (!reply.has("state")) return;
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT) ?? "{}");
  sessionStorage.removeItem(ATTEMPT);
  history.replaceState(null, "", location.pathname + (attempt.hash ?? ""));
  // Otherwise a link from someone else could sign this tab in as them.
  if (reply.get("state") !== attempt.state) throw new Error("That sign-in did not begin in this tab. Try again.");
  const code = reply.get("code");
  if (!code) throw new Error(`The provider refused: ${reply.get("error_description") ?? reply.get("error")}`);
  const body = { code, redirect_uri: ownAddress(), verifier: attempt.verifier, nonce: attempt.nonce };
  api.token.set((await (await api.request("POST", "sign-in/finish", { body })).json()).token);
}
