//! Values that everyone with the same key shares, for as long as any of them holds one.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

pub struct InUse<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K, V> Default for InUse<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> InUse<K, V> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.values().get(key).and_then(Weak::upgrade)
    }

    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let mut values = self.values();
        if let Some(value) = values.get(&key).and_then(Weak::upgrade) {
            return value;
        }
        // Nothing else removes the keys of values that are gone.
        values.retain(|_, value| value.strong_count() > 0);
        let value = Arc::new(make());
        values.insert(key, Arc::downgrade(&value));
        value
    }

    fn values(&self) -> MutexGuard<'_, HashMap<K, Weak<V>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_shared_while_it_is_held_and_leaves_nothing_behind() {
        let in_use = InUse::default();
        let held = in_use.get_or_make("a", || 1);
        assert_eq!(*in_use.get_or_make("a", || 2), 1);
        drop(held);
        assert_eq!(in_use.get(&"a"), None);
        let _held = in_use.get_or_make("b", || 3);
        assert_eq!(Vec::from_iter(in_use.values().keys().copied()), ["b"]);
    }
}
