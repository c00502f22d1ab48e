-- Without statistics SQLite expects ten rows in a scope, and so walks a whole scope to find one tree. Measured ones
-- would be as wrong, once a young database had grown. These say that there are many scopes, each large, that a
-- partial index holds a small part of it, and that the next column of a key then narrows it to a few rows.
ANALYZE sqlite_schema;
DELETE FROM sqlite_stat1;
INSERT INTO sqlite_stat1 (tbl, idx, stat)
SELECT tbl_name, name, CASE
    WHEN (SELECT name FROM pragma_index_info(it.name) WHERE seqno = 1) = 'agent' THEN '10000000 100000 10000 1 1'
    WHEN sql LIKE '% WHERE %' THEN '100000 1000 2 1 1'
    ELSE '10000000 100000 4 2 1 1 1 1 1 1'
END
FROM sqlite_schema AS it
WHERE type = 'index' AND (SELECT name FROM pragma_index_info(it.name) WHERE seqno = 0) = 'scope';
ANALYZE sqlite_schema;
