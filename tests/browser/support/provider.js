// A real OpenID Connect provider on loopback, whose keys the tests know, so that they can also make bad tokens.

import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { listen } from "./model.js";

const installed = createRequire(join(resolve(process.env.TERRET_PEERS), "index.js")).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(installed));

const GROUPS = { mia: ["manager"] };

export function newKey(alg = "RS256") {
  const pair =
    alg === "RS256"
      ? generateKeyPairSync("rsa", { modulusLength: 2048 })
      : generateKeyPairSync("ec", { namedCurve: "P-256" });
  return { ...pair, alg, kid: randomUUID() };
}

export const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

function settings(keys, page, hasJwts) {
  const api = { scope: "", audience: "terret", accessTokenFormat: "jwt" };
  const resourceIndicators = {
    enabled: hasJwts,
    defaultResource: () => "urn:terret",
    useGrantedResource: () => true,
    getResourceServerInfo: () => api,
  };
  return {
    clients: [{ client_id: "terret-web", token_endpoint_auth_method: "none", redirect_uris: [page] }],
    jwks: { keys: keys.map(({ privateKey, alg, kid }) => ({ ...privateKey.export({ format: "jwk" }), alg, kid })) },
    cookies: { keys: ["only for tests"] },
    pkce: { required: () => true },
    features: { resourceIndicators },
    claims: { openid: hasJwts ? ["sub"] : ["sub", "groups"] },
    conformIdTokenClaims: false,
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, groups: GROUPS[sub] }) }),
    extraTokenClaims: (_, token) => ({ groups: GROUPS[token.accountId] }),
  };
}

/** With `hasJwts` its access tokens are JWTs for `terret`, and alone list the groups. Without, they are opaque. */
export async function startProvider(t, { hasJwts = false } = {}) {
  let respond;
  const issuer = await listen(t, (request, response) => {
    if (provider.isDown) return request.socket.destroy();
    respond(request, response);
  });
  const provider = {
    issuer,
    keys: [newKey()],
    isDown: false,
    /** Takes up its `keys`, and the address of the page that may sign in. */
    configure(page = "http://127.0.0.1/") {
      respond = new Provider(this.issuer, settings(this.keys, page, hasJwts)).callback();
    },
    token(claims = {}, { privateKey, alg, kid } = this.keys[0]) {
      const now = Math.floor(Date.now() / 1000);
      const usual = { iss: this.issuer, aud: "terret", sub: "leo", iat: now, exp: now + 600 };
      const signed = `${encode({ alg, kid, typ: "at+jwt" })}.${encode({ ...usual, ...claims })}`;
      const signature = sign("sha256", Buffer.from(signed), { key: privateKey, dsaEncoding: "ieee-p1363" });
      return `${signed}.${signature.toString("base64url")}`;
    },
  };
  provider.configure();
  return provider;
}
