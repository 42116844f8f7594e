//! Who asks and who decides: users, their roles, and back ends that act for them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The role that may read every user's runs, and erase a user.
pub const ADMIN: &str = "admin";

/// A user, as a request or a decision comes from them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Person {
    pub name: String,
    pub roles: Vec<String>,
    /// The back end that acts for them.
    pub via: Option<String>,
    /// The server takes no tokens, so they are the only user that it has.
    pub is_sole_user: bool,
}

impl Person {
    /// With no roles.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn has_role(&self, role: &str) -> bool {
        self.roles.iter().any(|own| own == role)
    }

    /// Such a person replies to the runs that nobody else stands behind, and sees the app's workings.
    pub fn runs_the_app(&self) -> bool {
        self.is_sole_user || self.has_role(ADMIN)
    }

    /// Whether they have a role from each policy's list.
    pub fn satisfies(&self, approvers: &[Vec<String>]) -> bool {
        approvers.iter().all(|roles| roles.iter().any(|role| self.has_role(role)))
    }
}

/// The users that an app puts in each role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Members(BTreeMap<String, Vec<String>>);

impl Members {
    /// A user with the roles that they have here, and any that they have from elsewhere.
    pub fn person(&self, name: String, mut roles: Vec<String>) -> Person {
        roles.extend(self.0.iter().filter(|(_, users)| users.contains(&name)).map(|(role, _)| role.clone()));
        roles.sort();
        roles.dedup();
        Person { name, roles, ..Person::default() }
    }

    pub fn has_anyone_in(&self, role: &str) -> bool {
        self.0.get(role).is_some_and(|users| !users.is_empty())
    }
}

/// Such as `manager or lead, and finance`.
pub fn approvers_in_words(approvers: &[Vec<String>]) -> String {
    Vec::from_iter(approvers.iter().map(|roles| roles.join(" or "))).join(", and ")
}

/// An app's `[auth]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Auth {
    pub members: Members,
    /// The roles that may act for another user.
    pub act_as: Vec<String>,
    pub oidc: Option<Oidc>,
}

/// A provider of sign-in, whose tokens are accepted.
#[derive(Clone, Debug, PartialEq)]
pub struct Oidc {
    pub issuer: String,
    pub audience: String,
    /// The web page signs in as this client.
    pub client_id: Option<String>,
    /// What the page asks for beside `openid`.
    pub scopes: Vec<String>,
    /// A dotted path to the claim that lists a user's roles.
    pub roles_claim: Option<String>,
}
