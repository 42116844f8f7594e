//! Exclusion between processes, by file locks. The system frees them when a process dies, however
//! it dies, so there are no leases to renew or to wait out.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use terret_core::state::StateKey;

use crate::turns::{Turn, Turns};

pub(super) struct Locks {
    folder: PathBuf,
    /// Names this opening of the store in the claims that it makes.
    pub(super) holder: String,
    /// Locked from the first claim on: one descriptor, however many threads are claimed.
    presence: Mutex<Option<File>>,
    turns: Turns,
}

impl Locks {
    pub(super) fn beside(database: &Path) -> Self {
        let mut folder = database.as_os_str().to_owned();
        folder.push("-locks");
        let holder = format!("{:032x}", fastrand::u128(..));
        Self { folder: folder.into(), holder, presence: Mutex::default(), turns: Turns::default() }
    }

    /// Lets other processes see that this one is alive.
    pub(super) fn announce(&self) -> io::Result<()> {
        let mut presence = self.presence.lock().unwrap_or_else(PoisonError::into_inner);
        if presence.is_none() {
            let file = self.create(&self.holder)?;
            file.lock()?;
            *presence = Some(file);
        }
        Ok(())
    }

    /// Whether a thread has a holder, and that process still runs.
    pub(super) fn is_alive(&self, holder: Option<&str>) -> io::Result<bool> {
        let Some(holder) = holder else { return Ok(false) };
        if holder == self.holder {
            return Ok(true);
        }
        let path = self.folder.join(holder);
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            file => file?,
        };
        // Shared, so that two who ask at once do not take each other for the holder.
        match file.try_lock_shared() {
            Ok(()) => {
                let _ = fs::remove_file(path);
                Ok(false)
            }
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub(super) async fn lock_state(&self, key: &StateKey) -> io::Result<(Option<File>, Turn)> {
        let turn = self.turns.take(key).await;
        // A thread's claim already keeps other processes away from the thread's own state.
        if key.thread.is_some() {
            return Ok((None, turn));
        }
        let name = blake3::hash(serde_json::json!([key.plugin, key.owner]).to_string().as_bytes());
        let file = self.create(&format!("state-{}", &name.to_hex()[..32]))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok((Some(file), turn)),
                // Polled, because a blocking wait could not be given up at a call's deadline.
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(2)).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    fn create(&self, name: &str) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        File::options().create(true).truncate(false).write(true).open(self.folder.join(name))
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        // A file that stays behind is unlocked, which also reads as a holder that has gone.
        let _ = fs::remove_file(self.folder.join(&self.holder));
    }
}
