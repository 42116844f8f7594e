//! A request's JSON. Its long lists are written out once, and never built as a tree.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::quirks::Quirks;

pub(crate) struct Body<'a> {
    /// An object, with all but the tools and the conversation.
    pub(super) settings: Value,
    pub(crate) tools: Option<&'a RawValue>,
    /// Its key, and the list. An empty one is left out.
    pub(super) conversation: (&'static str, Option<WriteList<'a>>),
}

type WriteList<'a> = Box<dyn FnOnce(&mut Vec<u8>) + 'a>;

/// A list that is written straight into the body, since it may hold megabytes of images.
pub(super) fn to_write<'a>(items: Vec<impl Serialize + 'a>) -> Option<WriteList<'a>> {
    // Only a map whose keys are not text can fail to be written.
    (!items.is_empty()).then(|| Box::new(move |json: &mut Vec<u8>| drop(serde_json::to_writer(json, &items))) as _)
}

/// A list as JSON. Providers refuse an empty one, so that is left out.
pub(super) fn written(items: &[impl Serialize]) -> Option<Box<RawValue>> {
    // Only a map whose keys are not text can fail to be written.
    if items.is_empty() { None } else { serde_json::value::to_raw_value(items).ok() }
}

impl Body<'_> {
    pub(crate) fn remove_refused(&mut self, quirks: &Quirks) {
        if let Value::Object(settings) = &mut self.settings {
            settings.retain(|field, _| !quirks.refuses(field));
        }
    }

    /// Adds the app's own keys. An object among them adds to the one of its name, and the rest replace theirs.
    pub(crate) fn add(&mut self, extra: &serde_json::Map<String, Value>) {
        for (key, value) in extra {
            match (&mut self.settings[key], value.as_object()) {
                (Value::Object(own), Some(more)) => own.extend(more.clone()),
                (own, _) => *own = value.clone(),
            }
        }
    }

    /// `room` is about how many bytes it will take. A buffer that must grow is held twice for a moment.
    pub(crate) fn into_json(self, room: usize) -> Vec<u8> {
        let mut json = Vec::with_capacity(room);
        // Writing to memory cannot fail.
        let _ = serde_json::to_writer(&mut json, &self.settings);
        let tools =
            self.tools.map(|tools| Box::new(|json: &mut Vec<u8>| json.extend(tools.get().bytes())) as WriteList);
        for (key, list) in [("tools", tools), self.conversation] {
            let Some(write_list) = list.filter(|_| self.settings.get(key).is_none()) else { continue };
            // The object is opened again, to take one more field.
            json.pop();
            if json.len() > 1 {
                json.push(b',');
            }
            json.extend(format!("\"{key}\":").bytes());
            write_list(&mut json);
            json.push(b'}');
        }
        json
    }
}
