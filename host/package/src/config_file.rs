//! Changes a plugin's table in `agent.toml`, and leaves every other byte as its author wrote it.

use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike, value};

use crate::{Error, Grant, Result, disk};

pub(crate) struct ConfigFile {
    path: PathBuf,
    document: DocumentMut,
    has_crlf: bool,
    original: String,
}

impl ConfigFile {
    pub(crate) fn read(app: &Path) -> Result<Self> {
        let path = app.join("agent.toml");
        let absent = || {
            Error::Usage(format!(
                "there is no agent.toml in {}\n  make an app with `terret new`, or name one with --app",
                app.display()
            ))
        };
        let text = disk::read_text(&path)?.ok_or_else(absent)?;
        let document: DocumentMut = text.replace("\r\n", "\n").parse().map_err(|error| disk::fault(&path, error))?;
        Ok(Self { original: document.to_string(), document, has_crlf: text.contains("\r\n"), path })
    }

    pub(crate) fn has_table(&self, plugin: &str) -> bool {
        self.document.get("plugins").is_some_and(|plugins| plugins.get(plugin).is_some())
    }

    pub(crate) fn grant(&mut self, plugin: &str, grant: &Grant) -> Result<()> {
        let granted = self.table(plugin).and_then(|table| match grant {
            Grant::Listed { key, item } => append(table, key, item),
            Grant::Secret { variable, host } => append(inner(table, "secrets")?, variable, host),
            Grant::Variable { name, value: text } => inner(table, "env").map(|env| set_if_absent(env, name, text)),
            Grant::Setting { key, value: text } => Some(table).map(|table| set_if_absent(table, key, text)),
        });
        granted
            .ok_or_else(|| disk::fault(&self.path, format!("[plugins.{plugin}] is malformed; `terret check` says how")))
    }

    /// A value that the user has changed since is theirs, and stays.
    pub(crate) fn revoke(&mut self, plugin: &str, grant: &Grant) {
        let Some(table) = self.has_table(plugin).then(|| self.table(plugin)).flatten() else { return };
        let (outer, key, item) = match grant {
            Grant::Listed { key, item } | Grant::Setting { key, value: item } => (None, *key, item),
            Grant::Secret { variable, host } => (Some("secrets"), variable.as_str(), host),
            Grant::Variable { name, value } => (Some("env"), name.as_str(), value),
        };
        let Some(outer) = outer else { return take_out(table, key, item) };
        if let Some(inner) = table.get_mut(outer).and_then(Item::as_table_like_mut) {
            take_out(inner, key, item);
            if inner.is_empty() {
                table.remove(outer);
            }
        }
    }

    pub(crate) fn remove_table(&mut self, plugin: &str) {
        let plugins = self.document.get_mut("plugins").and_then(Item::as_table_like_mut);
        let Some(Item::Table(removed)) = plugins.and_then(|plugins| plugins.remove(plugin)) else { return };
        // The comments above a table may be about anything, so they stay.
        let comments = removed.decor().prefix().and_then(RawString::as_str).unwrap_or_default().trim_end();
        if !comments.is_empty() {
            let trailing = format!("{comments}\n{}", self.document.trailing().as_str().unwrap_or_default());
            self.document.set_trailing(trailing);
        }
    }

    pub(crate) fn write(&self) -> Result<()> {
        match self.document.to_string() {
            text if text == self.original => Ok(()),
            text => disk::write(&self.path, if self.has_crlf { text.replace('\n', "\r\n") } else { text }),
        }
    }

    fn table(&mut self, plugin: &str) -> Option<&mut dyn TableLike> {
        let mut implicit = Table::new();
        let mut own = Table::new();
        implicit.set_implicit(true);
        if !self.has_table(plugin) && !self.document.get("plugins").is_some_and(Item::is_inline_table) {
            // Comments that end the file stay above the new table, with what they were written under.
            let trailing = self.document.trailing().as_str().unwrap_or_default().trim_end();
            own.decor_mut().set_prefix(if trailing.is_empty() { "\n".into() } else { format!("{trailing}\n\n") });
            own.set_position(Some(isize::MAX));
            self.document.set_trailing("");
        }
        let plugins = self.document.entry("plugins").or_insert(implicit.into());
        let own = if plugins.is_inline_table() { value(own.into_inline_table()) } else { own.into() };
        plugins.as_table_like_mut()?.entry(plugin).or_insert(own).as_table_like_mut()
    }
}

fn inner<'a>(table: &'a mut dyn TableLike, key: &str) -> Option<&'a mut dyn TableLike> {
    table.entry(key).or_insert(value(InlineTable::new())).as_table_like_mut()
}

fn set_if_absent(table: &mut dyn TableLike, key: &str, text: &str) {
    table.entry(key).or_insert(value(text));
}

fn append(table: &mut dyn TableLike, key: &str, item: &str) -> Option<()> {
    let list = table.entry(key).or_insert(value(Array::new())).as_array_mut()?;
    if list.iter().all(|known| known.as_str() != Some(item)) {
        list.push(item);
    }
    Some(())
}

fn take_out(table: &mut dyn TableLike, key: &str, item: &str) {
    let Some(held) = table.get_mut(key) else { return };
    let is_spent = match held.as_array_mut() {
        Some(list) => {
            list.retain(|known| known.as_str() != Some(item));
            list.is_empty()
        }
        None => held.as_str() == Some(item),
    };
    if is_spent {
        table.remove(key);
    }
}
