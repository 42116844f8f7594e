//! One route of the API, with the types that it takes and gives.

use std::sync::Arc;

use axum::handler::Handler;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::state::Server;

/// Called only when somebody asks for the document.
pub(super) type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

pub(super) struct Operation {
    /// In lower case, as OpenAPI writes it.
    pub(super) method: &'static str,
    pub(super) path: &'static str,
    pub(super) handler: MethodRouter<Arc<Server>>,
    /// Generated clients name their functions by it, so it never changes.
    pub(super) id: &'static str,
    pub(super) summary: &'static str,
    pub(super) query: Option<SchemaOf>,
    pub(super) headers: Option<SchemaOf>,
    pub(super) body: Option<SchemaOf>,
    pub(super) responses: Vec<Response>,
    pub(super) needs_token: bool,
}

pub(super) struct Response {
    pub(super) status: u16,
    pub(super) description: &'static str,
    /// By media type.
    pub(super) content: Vec<(&'static str, SchemaOf)>,
}

impl Operation {
    /// `route` is such as `GET /v1/app`.
    pub(super) fn new<H: Handler<T, Arc<Server>>, T: 'static>(route: &'static str, handler: H) -> Self {
        let (method, filter, path) = match route.split_once(' ') {
            Some(("GET", path)) => ("get", MethodFilter::GET, path),
            Some(("POST", path)) => ("post", MethodFilter::POST, path),
            Some(("PATCH", path)) => ("patch", MethodFilter::PATCH, path),
            Some(("DELETE", path)) => ("delete", MethodFilter::DELETE, path),
            _ => unreachable!("{route} has no method that the API uses"),
        };
        Self {
            method,
            path,
            handler: on(filter, handler),
            id: "",
            summary: "",
            query: None,
            headers: None,
            body: None,
            responses: Vec::new(),
            needs_token: true,
        }
    }

    pub(super) fn named(self, id: &'static str, summary: &'static str) -> Self {
        Self { id, summary, ..self }
    }

    pub(super) fn open_to_all(self) -> Self {
        Self { needs_token: false, ..self }
    }

    /// Each field of `T` is a parameter.
    pub(super) fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    /// Each field of `T` is a header.
    pub(super) fn headers<T: JsonSchema>(self) -> Self {
        Self { headers: Some(T::json_schema), ..self }
    }

    pub(super) fn takes<T: JsonSchema>(self) -> Self {
        Self { body: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    pub(super) fn responds(mut self, status: u16, description: &'static str) -> Self {
        self.responses.push(Response { status, description, content: Vec::new() });
        self
    }

    /// Adds to the last response.
    pub(super) fn with_json<T: JsonSchema>(self) -> Self {
        self.with_content::<T>("application/json")
    }

    /// Adds to the last response.
    pub(super) fn with_stream_of<T: JsonSchema>(self) -> Self {
        self.with_content::<T>("text/event-stream")
    }

    fn with_content<T: JsonSchema>(mut self, media_type: &'static str) -> Self {
        if let Some(response) = self.responses.last_mut() {
            response.content.push((media_type, SchemaGenerator::subschema_for::<T>));
        }
        self
    }
}
