//! Signs a user in to a server, by OAuth's code flow with PKCE. The caller shows the page, and hears the reply.

use reqwest::Url;
use rmcp::transport::auth::{
    AuthorizationCallback, AuthorizationManager, AuthorizationMetadata, CredentialStore, InMemoryCredentialStore,
    OAuthClientConfig, WWWAuthenticateParams,
};

use super::connection::Fault;
use super::link::Link;
use super::login::{Login, LoginFile, discover, explain};
use super::settings::{Address, OAuth, Settings, Transport};

/// Asks for a refresh token, where a server lists it.
const OFFLINE: &str = "offline_access";

/// A sign-in that waits for the user.
pub struct SignIn {
    /// Where the user is to go.
    pub page: Url,
    manager: AuthorizationManager,
    file: LoginFile,
    login: Login,
}

fn address(settings: &Settings) -> Result<&Address, String> {
    match &settings.transport {
        Transport::Http(address) => Ok(address),
        Transport::Stdio(_) => Err("it is a program, which takes its keys from its `env`".into()),
    }
}

/// Says whether the user was signed in.
pub async fn sign_out(settings: &Settings) -> Result<bool, String> {
    LoginFile::of(&address(settings)?.url).lock().await?.remove()
}

impl SignIn {
    /// `redirect` is where the user's browser is to be sent afterwards.
    pub async fn begin(settings: &Settings, redirect: &Url) -> Result<Self, String> {
        let address = address(settings)?;
        if address.has_own_key() {
            return Err("its `headers` give it an Authorization already; remove that to sign in instead".into());
        }
        let file = LoginFile::of(&address.url);
        let earlier = file.read();
        // Some servers list their tools for anyone, and ask for a sign-in only at a call.
        let (challenge, is_open) = match Link::open(settings.clone(), false).await {
            Ok(_) => (earlier.challenge.clone(), true),
            Err(Fault::Unauthorized(refusal)) => (refusal.challenge, false),
            Err(fault) => return Err(fault.explain(settings)),
        };
        let (mut manager, metadata) =
            discover(&address.url, challenge.as_deref()).await.map_err(|error| explain(&error))?;
        if is_open && challenge.is_none() && metadata.issuer.is_none() {
            return Err("it asks for no sign-in, and offers none".into());
        }
        let scopes = scopes(&manager, &metadata, address, &earlier).await;
        let asked: Vec<_> = scopes.iter().map(String::as_str).collect();
        let client_secret = introduce(&mut manager, &metadata, &address.oauth, redirect, &asked).await?;
        let page = manager.get_authorization_url(&asked).await.map_err(|error| explain(&error))?;
        // It is handed to the system to open, which would run other kinds of address.
        let page = terret_net::http_url(&page).ok_or("its page for signing in has no http or https address")?;
        Ok(Self { page, manager, file, login: Login { credentials: None, client_secret, scopes, challenge } })
    }

    /// Whether an address that the browser came back to answers this sign-in. Any page can send a browser there.
    pub fn is_answered_by(&self, reply: &Url) -> bool {
        parameter(reply, "state").is_some_and(|state| Some(state) == parameter(&self.page, "state"))
    }

    /// Trades the reply's code for tokens, and stores them.
    pub async fn finish(mut self, reply: &Url) -> Result<(), String> {
        if let Some(error) = parameter(reply, "error") {
            return Err(format!(
                "the sign-in was refused ({})",
                parameter(reply, "error_description").unwrap_or(error)
            ));
        }
        let store = InMemoryCredentialStore::new();
        self.manager.set_credential_store(store.clone());
        let exchange = async {
            let AuthorizationCallback { code, csrf_token, issuer, .. } =
                AuthorizationCallback::from_redirect_url(reply.as_str())?;
            self.manager.exchange_code_for_token_with_issuer(&code, &csrf_token, issuer.as_deref()).await?;
            store.load().await
        };
        self.login.credentials = exchange.await.map_err(|error| explain(&error))?;
        self.file.lock().await?.write(&self.login)
    }
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// The app's choice, or else the server's. If a call has been refused since the last sign-in, also what that needed.
async fn scopes(
    manager: &AuthorizationManager,
    metadata: &AuthorizationMetadata,
    address: &Address,
    earlier: &Login,
) -> Vec<String> {
    let mut wanted = address.oauth.scopes.clone();
    if wanted.is_empty() {
        let needed = earlier.challenge.as_ref().and_then(|text| WWWAuthenticateParams::parse(text, &address.url).scope);
        wanted = manager.select_initial_scopes(&[]).await;
        wanted.extend(earlier.scopes.iter().cloned());
        wanted.extend(needed.iter().flat_map(|scope| scope.split_whitespace()).map(str::to_owned));
    } else if metadata.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE) {
        wanted.push(OFFLINE.into());
    }
    let mut seen = std::collections::HashSet::new();
    wanted.retain(|scope| seen.insert(scope.clone()));
    wanted
}

/// Makes Terret known to the authorization server in the first way that it can, in the order that MCP gives.
/// Gives the secret, if that server hands one out.
async fn introduce(
    manager: &mut AuthorizationManager,
    metadata: &AuthorizationMetadata,
    oauth: &OAuth,
    redirect: &Url,
    scopes: &[&str],
) -> Result<Option<String>, String> {
    let reads_documents = metadata.additional_fields.get("client_id_metadata_document_supported") == Some(&true.into());
    let document = oauth.client_metadata_url.as_ref().filter(|_| reads_documents);
    let Some(id) = oauth.client_id.as_ref().or(document) else {
        let registered = manager.register_client("Terret", redirect.as_str(), scopes).await;
        return registered.map(|client| client.client_secret).map_err(|error| {
            format!(
                "{}\n  register a client with the service, and add to the server's table in agent.toml:\n    \
                 oauth = {{ client_id = \"…\", redirect_uri = \"http://127.0.0.1:8765/callback\" }}",
                explain(&error)
            )
        });
    };
    let mut client = OAuthClientConfig::new(id, redirect.as_str());
    client.client_secret.clone_from(&oauth.client_secret);
    manager.configure_client(client).map_err(|error| explain(&error))?;
    Ok(None)
}
