//! A follower's events as server-sent events, in any protocol's words.

use std::convert::Infallible;

use axum::response::sse::{Event as Message, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{StreamExt, stream};
use terret_core::event::Event;
use terret_runtime::Follower;

/// The stream is pulled by the connection, so a slow reader holds up nothing but itself. If the store
/// fails it just ends, and the client reconnects.
pub(crate) fn respond(follower: Follower, opening: Vec<Message>, translator: impl Translate) -> Response {
    let rest = stream::unfold((follower, translator), |(mut follower, mut translator)| async {
        let event = follower.next().await.ok()??;
        Some((stream::iter(translator.translate(&event).await), (follower, translator)))
    });
    let messages = stream::iter(opening).chain(rest.flatten()).map(Ok::<_, Infallible>);
    // The header stops nginx from gathering the stream up.
    ([("x-accel-buffering", "no")], Sse::new(messages).keep_alive(KeepAlive::default())).into_response()
}

pub(crate) trait Translate: Send + 'static {
    fn translate(&mut self, event: &Event) -> impl Future<Output = Vec<Message>> + Send;
}

pub(crate) fn message(data: &impl serde::Serialize) -> Message {
    Message::default().data(serde_json::to_string(data).unwrap_or_default())
}

/// Terret's own events, as they are.
pub(crate) struct Verbatim;

impl Translate for Verbatim {
    async fn translate(&mut self, event: &Event) -> Vec<Message> {
        vec![event.seq.into_iter().fold(message(event), |message, seq| message.id(seq.to_string()))]
    }
}
