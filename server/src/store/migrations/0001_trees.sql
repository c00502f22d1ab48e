-- Each row's `body` is its whole record as JSON. The other columns exist to find it.

CREATE TABLE trees (
    scope TEXT NOT NULL,
    root_id TEXT NOT NULL,
    active BIGINT NOT NULL,
    body TEXT NOT NULL,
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
    body TEXT NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX threads_in_tree ON threads (scope, root_id);
CREATE INDEX threads_listed ON threads (scope, agent, updated_at, id) WHERE hidden = 0;

CREATE TABLE runs (
    scope TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    status TEXT NOT NULL,
    live BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (scope, thread_id, number)
);
CREATE INDEX runs_by_id ON runs (scope, id);
CREATE INDEX runs_live ON runs (scope, root_id) WHERE live = 1;

-- A position holds a message in slot 0, then its tool calls, then the cards of its children.
CREATE TABLE entries (
    scope TEXT NOT NULL,
    thread_id TEXT NOT NULL,
    position BIGINT NOT NULL,
    slot BIGINT NOT NULL,
    message_id TEXT,
    visible BIGINT NOT NULL,
    live BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (scope, thread_id, position, slot)
);
CREATE INDEX entries_by_message ON entries (scope, thread_id, message_id) WHERE message_id IS NOT NULL;
CREATE INDEX entries_live ON entries (scope, thread_id) WHERE live = 1;

CREATE TABLE actions (
    scope TEXT NOT NULL,
    id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    open BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX actions_in_tree ON actions (scope, root_id, open);

-- `id` is a digest, so a tree stores each file once. `content` is base64.
CREATE TABLE files (
    scope TEXT NOT NULL,
    root_id TEXT NOT NULL,
    id TEXT NOT NULL,
    media_type TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (scope, root_id, id)
);

CREATE TABLE audit (
    seq {serial},
    scope TEXT NOT NULL,
    root_id TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX audit_in_tree ON audit (scope, root_id, seq);
