-- For Postgres alone. These tables say what is happening now, and hold nothing that a backup needs.

CREATE TABLE cluster_nodes (
    id TEXT PRIMARY KEY,
    agents TEXT NOT NULL,
    accepting BOOLEAN NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);

-- A lease lasts as long as its node's row. `commits` tells a node whether a commit that went unanswered was stored.
CREATE TABLE cluster_leases (
    scope TEXT NOT NULL,
    root_id TEXT NOT NULL,
    node TEXT NOT NULL REFERENCES cluster_nodes ON DELETE CASCADE,
    token BIGINT NOT NULL UNIQUE,
    commits BIGINT NOT NULL,
    PRIMARY KEY (scope, root_id)
);

-- Requests for a tree that another node holds. `taken_by` is the token of the lease under which one is being applied.
CREATE TABLE cluster_requests (
    id TEXT PRIMARY KEY,
    scope TEXT NOT NULL,
    root_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    sender TEXT NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL,
    taken_by BIGINT,
    body TEXT NOT NULL,
    reply TEXT
);
CREATE INDEX cluster_requests_open ON cluster_requests (scope, root_id) WHERE reply IS NULL;
CREATE INDEX cluster_requests_by_age ON cluster_requests (expires_at);

-- Counts the commits that changed a thread, so that another node can tell when it has missed one.
-- The count starts from the clock, so that a deleted thread's successor repeats none. Without a row it is 0.
CREATE TABLE cluster_revisions (
    scope TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    revision BIGINT NOT NULL,
    token BIGINT NOT NULL,
    PRIMARY KEY (scope, thread_id)
);

-- Nodes write their rows again if a crash empties it.
CREATE UNLOGGED TABLE cluster_watches (
    scope TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    node TEXT NOT NULL,
    PRIMARY KEY (scope, thread_id, node)
);
CREATE INDEX cluster_watches_by_node ON cluster_watches (node);
