//! Gives every SQLite connection that is opened from now on the functions and tables of sqlite-vec.

use std::sync::Once;

#[expect(unsafe_code, reason = "sqlite-vec is a C extension")]
pub fn register_sqlite_vec() {
    static REGISTERED: Once = Once::new();
    // SAFETY: the crate declares SQLite's extension entry point with no signature; this restores its real one.
    REGISTERED.call_once(|| unsafe {
        let entry = std::mem::transmute::<unsafe extern "C" fn(), rusqlite::auto_extension::RawAutoExtension>(
            sqlite_vec::sqlite3_vec_init,
        );
        // If this fails, so does the first query, which reports it.
        let _ = rusqlite::auto_extension::register_auto_extension(entry);
    });
}
