//! Keeps a database file to one process and one account.

use std::{
    fs::{File, TryLockError},
    path::Path,
};

/// Two owners of one tree would each run its work.
pub(super) fn lock(database: &Path) -> std::io::Result<File> {
    database.parent().map(std::fs::create_dir_all).transpose()?;
    create_private(database)?;
    // Through any link, so that two names for one file share a lock.
    let database = database.canonicalize()?;
    let file = File::create(database.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(error),
        Err(TryLockError::WouldBlock) => Err(std::io::Error::other(
            "another Subthread process is using it. Stop that one first, or use Postgres to run several",
        )),
    }
}

/// SQLite would let every account on the machine read it. Its log files take the same permissions.
fn create_private(database: &Path) -> std::io::Result<()> {
    // Closing a file that this process already has open would release SQLite's locks on it.
    if database.exists() {
        return Ok(());
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(database).map(drop)
}
