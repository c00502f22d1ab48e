import { DatabaseSync } from "node:sqlite";

const APART = 10 * 60_000;

/**
 * Copies a real tree's threads, runs and transcripts, each copy ten minutes older than the last, until the database has
 * this many threads. Making them all through the server would take far longer. Only the columns that
 * find a row change: its body stays that of the original.
 */
export function copyTree(file, root, threads) {
  const db = new DatabaseSync(file, { timeout: 10_000 });
  const inTree = "IN (SELECT id FROM threads WHERE root_id = ?)";
  const tables = Object.entries({ threads: "id", runs: "thread_id", entries: "thread_id" }).map(([name, column]) => {
    const rows = db.prepare(`SELECT * FROM ${name} WHERE ${column} ${inTree}`).all(root);
    const marks = Object.keys(rows[0]).map(() => "?");
    return { rows: rows.map(Object.values), insert: db.prepare(`INSERT INTO ${name} VALUES (${marks})`) };
  });
  const perTree = tables[0].rows.length;
  const stored = db.prepare("SELECT COUNT(*) AS count FROM threads").get().count;

  db.exec("BEGIN");
  for (let count = stored; count < threads; count += perTree) {
    const earlier = (time) => time - Math.ceil(count / perTree) * APART;
    const shiftText = (text) =>
      text
        .replaceAll(root, `copy-${count}`)
        // The server's ids start with their time.
        .replace(/_([0-9a-f]{11})(?=[0-9a-f]{13})/g, (_, time) => `_${earlier(parseInt(time, 16)).toString(16)}`);
    const shift = (value) => (typeof value === "string" ? shiftText(value) : value > 1e12 ? earlier(value) : value);
    for (const { rows, insert } of tables) for (const row of rows) insert.run(...row.map(shift));
  }
  db.exec("COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
  db.close();
}
