// How much a data directory holds. A SQLite database counts as its pages in use, because its
// write-ahead log is a reused buffer of a few MiB that would swamp the figure.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

function sqliteBytes(path) {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  const db = new DatabaseSync(path, { readOnly: true });
  try {
    const pragma = (name) => db.prepare(`PRAGMA ${name}`).get()[name];
    db.exec("PRAGMA busy_timeout = 5000");
    return (pragma("page_count") - pragma("freelist_count")) * pragma("page_size");
  } finally {
    db.close();
  }
}

export function storedBytes(dir) {
  let total = 0;
  for (const entry of readdirSync(dir, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile() || /-(wal|shm)$/.test(entry.name)) continue;
    const path = join(entry.parentPath, entry.name);
    total += existsSync(`${path}-wal`) ? sqliteBytes(path) : statSync(path).size;
  }
  return total;
}
