-- Each row's `body` is its whole record, as compressed JSON. The other columns exist to find it.

CREATE TABLE trees (
    scope TEXT NOT NULL,
    root_id TEXT NOT NULL,
    active BIGINT NOT NULL,
    body {bytes} NOT NULL,
    PRIMARY KEY (scope, root_id)
);
CREATE INDEX trees_active ON trees (scope, root_id) WHERE active = 1;

CREATE TABLE threads (
    scope TEXT NOT NULL,
    id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    parent_id TEXT,
    agent TEXT NOT NULL,
    category TEXT,
    created_by TEXT,
    hidden BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    status TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    search TEXT NOT NULL,
    body {bytes} NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX threads_in_tree ON threads (scope, root_id);
CREATE INDEX threads_listed ON threads (scope, agent, updated_at, id) WHERE hidden = 0;
-- Only a scope that several users share has rows here.
CREATE INDEX threads_by_user ON threads (scope, agent, created_by, updated_at, id) WHERE hidden = 0 AND created_by <> scope;
CREATE INDEX threads_waiting ON threads (scope, created_at, id) WHERE status = 'waiting';
-- For admins. None of its columns ever changes, so it is written once for each thread.
CREATE INDEX threads_by_age ON threads (scope, created_at, id, agent, category, created_by, parent_id, hidden);

CREATE TABLE runs (
    scope TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    status TEXT NOT NULL,
    live BIGINT NOT NULL,
    agent TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    cost_nanos BIGINT NOT NULL,
    body {bytes} NOT NULL,
    PRIMARY KEY (scope, thread_id, number)
);
CREATE INDEX runs_by_id ON runs (scope, id, agent);
CREATE INDEX runs_live ON runs (scope, root_id) WHERE live = 1;
CREATE INDEX runs_waiting ON runs (scope, id) WHERE status = 'waiting';
CREATE INDEX runs_unfinished ON runs (scope, id) WHERE status IN ('failed', 'cancelled');

-- What the runs of deleted trees used, so that deleting a conversation does not lower a bill.
CREATE TABLE deleted_runs (
    scope TEXT NOT NULL,
    id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    category TEXT,
    created_by TEXT,
    created_at BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    cost_nanos BIGINT NOT NULL,
    PRIMARY KEY (scope, root_id, id)
);

-- A position holds a message in slot 0, then its tool calls, then the cards of its children.
CREATE TABLE entries (
    scope TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    position BIGINT NOT NULL,
    slot BIGINT NOT NULL,
    message_id TEXT,
    visible BIGINT NOT NULL,
    live BIGINT NOT NULL,
    body {bytes} NOT NULL,
    PRIMARY KEY (scope, thread_id, position, slot)
);
CREATE INDEX entries_by_message ON entries (scope, thread_id, message_id) WHERE message_id IS NOT NULL;
CREATE INDEX entries_live ON entries (scope, thread_id) WHERE live = 1;

CREATE TABLE actions (
    scope TEXT NOT NULL,
    id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    open BIGINT NOT NULL,
    body {bytes} NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX actions_in_tree ON actions (scope, root_id, open);
CREATE INDEX actions_waiting ON actions (scope, id) WHERE open = 1;

-- `id` is a digest, so a tree stores each file once.
CREATE TABLE files (
    scope TEXT NOT NULL,
    root_id TEXT NOT NULL,
    id TEXT NOT NULL,
    media_type TEXT NOT NULL,
    content {bytes} NOT NULL,
    PRIMARY KEY (scope, root_id, id)
);

CREATE TABLE audit (
    seq {serial},
    scope TEXT NOT NULL,
    root_id TEXT NOT NULL,
    -- 0, except on the event that records the deletion of its tree.
    deleted_at BIGINT NOT NULL DEFAULT 0,
    body {bytes} NOT NULL
);
CREATE INDEX audit_in_tree ON audit (scope, root_id, seq);
CREATE INDEX audit_deletions ON audit (deleted_at) WHERE deleted_at > 0;

-- The outbox. A lane is one chat: nothing is sent to it while any of its rows has `held_until` in the future.
CREATE TABLE deliveries (
    scope TEXT NOT NULL,
    id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    lane TEXT NOT NULL,
    status TEXT NOT NULL,
    due_at BIGINT NOT NULL,
    held_until BIGINT NOT NULL DEFAULT 0,
    claim TEXT,
    body {bytes} NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX deliveries_due ON deliveries (status, due_at, id);
CREATE INDEX deliveries_held ON deliveries (held_until, lane);
CREATE INDEX deliveries_in_tree ON deliveries (scope, root_id);
