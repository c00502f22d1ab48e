SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA {schema};
CREATE TABLE {schema}.actions (
    scope text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    open bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE {schema}.audit (
    seq bigint NOT NULL,
    scope text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    deleted_at bigint DEFAULT 0 NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE {schema}.audit_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE {schema}.audit_seq_seq OWNED BY {schema}.audit.seq;
CREATE TABLE {schema}.cluster_leases (
    scope text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C",
    token bigint NOT NULL,
    commits bigint NOT NULL
);
CREATE TABLE {schema}.cluster_nodes (
    id text NOT NULL COLLATE pg_catalog."C",
    agents text NOT NULL COLLATE pg_catalog."C",
    accepting boolean NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE {schema}.cluster_requests (
    id text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    sender text NOT NULL COLLATE pg_catalog."C",
    expires_at timestamp with time zone NOT NULL,
    taken_by bigint,
    body text NOT NULL COLLATE pg_catalog."C",
    reply text COLLATE pg_catalog."C"
);
CREATE TABLE {schema}.cluster_revisions (
    scope text NOT NULL COLLATE pg_catalog."C",
    thread_id text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    token bigint NOT NULL
);
CREATE UNLOGGED TABLE {schema}.cluster_watches (
    scope text NOT NULL COLLATE pg_catalog."C",
    thread_id text NOT NULL COLLATE pg_catalog."C",
    node text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE {schema}.deleted_runs (
    scope text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    category text COLLATE pg_catalog."C",
    created_by text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    cost_nanos bigint NOT NULL
);
CREATE TABLE {schema}.deliveries (
    scope text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    lane text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    due_at bigint NOT NULL,
    held_until bigint DEFAULT 0 NOT NULL,
    claim text COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE {schema}.entries (
    scope text NOT NULL COLLATE pg_catalog."C",
    thread_id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    slot bigint NOT NULL,
    message_id text COLLATE pg_catalog."C",
    visible bigint NOT NULL,
    live bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE {schema}.files (
    scope text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    media_type text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE {schema}.runs (
    scope text NOT NULL COLLATE pg_catalog."C",
    thread_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    live bigint NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    cost_nanos bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE {schema}.subthread_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE {schema}.threads (
    scope text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    parent_id text COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    category text COLLATE pg_catalog."C",
    created_by text COLLATE pg_catalog."C",
    hidden bigint NOT NULL,
    created_at bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    updated_at bigint NOT NULL,
    search text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE {schema}.trees (
    scope text NOT NULL COLLATE pg_catalog."C",
    root_id text NOT NULL COLLATE pg_catalog."C",
    active bigint NOT NULL,
    body text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY {schema}.audit ALTER COLUMN seq SET DEFAULT nextval('{schema}.audit_seq_seq'::regclass);
INSERT INTO {schema}.actions VALUES ('acme', 'act_1a2e0c2da12514e6ed4492ea', 'waiting', 1, '{"action":{"actionId":"act_1a2e0c2da12514e6ed4492ea","kind":"approval","threadId":"thr_1a2e0c2da0b514e6ed4492e6","agent":"clerk","runId":"run_1a2e0c2da0b514e6ed4492e7","toolCallId":"call_1a2e0c2da0c514e6ed4492e9_0","toolName":"refund","input":{"order":7},"createdAt":1799067195922},"ancestors":["waiting"],"open":true}');
INSERT INTO {schema}.audit VALUES (1, 'acme', 'finished', 0, '{"at":1799067195824,"threadId":"finished","runId":"run_1a2e0c2d9b02e105c8146ddd","user":"acme","kind":"sent","messageId":"msg_1a2e0c2d9b02e105c8146dde","identity":"acme"}');
INSERT INTO {schema}.audit VALUES (2, 'acme', 'finished', 0, '{"at":1799067195831,"threadId":"finished","runId":"run_1a2e0c2d9b02e105c8146ddd","kind":"attempted","model":"scripted","startedAt":1799067195831,"usage":{"inputTokens":2,"outputTokens":10}}');
INSERT INTO {schema}.audit VALUES (3, 'acme', 'running', 0, '{"at":1799067195845,"threadId":"running","runId":"run_1a2e0c2d9c57a8c3421dfbae","user":"acme","kind":"sent","messageId":"msg_1a2e0c2d9c57a8c3421dfbaf","identity":"acme"}');
INSERT INTO {schema}.audit VALUES (4, 'acme', 'finished', 0, '{"at":1799067195854,"threadId":"finished","runId":"run_1a2e0c2d9b02e105c8146ddd","kind":"delegated","agent":"clerk","childThreadId":"thr_1a2e0c2d9ce2e105c8146de0","childRunId":"run_1a2e0c2d9ce2e105c8146de1","task":"Quick","identity":"acme","background":false}');
INSERT INTO {schema}.audit VALUES (5, 'acme', 'running', 0, '{"at":1799067195861,"threadId":"running","runId":"run_1a2e0c2d9c57a8c3421dfbae","kind":"attempted","model":"scripted","startedAt":1799067195861,"usage":{"inputTokens":2,"outputTokens":12}}');
INSERT INTO {schema}.audit VALUES (6, 'acme', 'background', 0, '{"at":1799067195871,"threadId":"background","runId":"run_1a2e0c2d9df2a4dd7c7aa20d","user":"acme","kind":"sent","messageId":"msg_1a2e0c2d9df2a4dd7c7aa20e","identity":"acme"}');
INSERT INTO {schema}.audit VALUES (7, 'acme', 'finished', 0, '{"at":1799067195878,"threadId":"thr_1a2e0c2d9ce2e105c8146de0","runId":"run_1a2e0c2d9ce2e105c8146de1","kind":"attempted","model":"scripted","startedAt":1799067195877,"usage":{"inputTokens":2,"outputTokens":1}}');
INSERT INTO {schema}.audit VALUES (8, 'acme', 'finished', 0, '{"at":1799067195878,"threadId":"thr_1a2e0c2d9ce2e105c8146de0","runId":"run_1a2e0c2d9ce2e105c8146de1","kind":"settled","status":"completed"}');
INSERT INTO {schema}.audit VALUES (9, 'acme', 'running', 0, '{"at":1799067195878,"threadId":"running","runId":"run_1a2e0c2d9c57a8c3421dfbae","kind":"delegated","agent":"clerk","childThreadId":"thr_1a2e0c2d9e67a8c3421dfbb1","childRunId":"run_1a2e0c2d9e67a8c3421dfbb2","task":"Slow","identity":"acme","background":false}');
INSERT INTO {schema}.audit VALUES (10, 'acme', 'background', 0, '{"at":1799067195879,"threadId":"background","runId":"run_1a2e0c2d9df2a4dd7c7aa20d","kind":"attempted","model":"scripted","startedAt":1799067195877,"usage":{"inputTokens":3,"outputTokens":16}}');
INSERT INTO {schema}.audit VALUES (11, 'acme', 'background', 0, '{"at":1799067195884,"threadId":"background","runId":"run_1a2e0c2d9df2a4dd7c7aa20d","kind":"delegated","agent":"clerk","childThreadId":"thr_1a2e0c2d9ec2a4dd7c7aa210","childRunId":"run_1a2e0c2d9ec2a4dd7c7aa211","task":"Slow","identity":"acme","background":true}');
INSERT INTO {schema}.audit VALUES (12, 'acme', 'finished', 0, '{"at":1799067195888,"threadId":"finished","runId":"run_1a2e0c2d9b02e105c8146ddd","kind":"attempted","model":"scripted","startedAt":1799067195888,"usage":{"inputTokens":43,"outputTokens":1}}');
INSERT INTO {schema}.audit VALUES (13, 'acme', 'finished', 0, '{"at":1799067195888,"threadId":"finished","runId":"run_1a2e0c2d9b02e105c8146ddd","kind":"settled","status":"completed"}');
INSERT INTO {schema}.audit VALUES (14, 'acme', 'waiting', 0, '{"at":1799067195895,"threadId":"waiting","runId":"run_1a2e0c2d9f7514e6ed4492e3","user":"acme","kind":"sent","messageId":"msg_1a2e0c2d9f7514e6ed4492e4","identity":"acme"}');
INSERT INTO {schema}.audit VALUES (15, 'acme', 'background', 0, '{"at":1799067195900,"threadId":"background","runId":"run_1a2e0c2d9df2a4dd7c7aa20d","kind":"attempted","model":"scripted","startedAt":1799067195900,"usage":{"inputTokens":39,"outputTokens":1}}');
INSERT INTO {schema}.audit VALUES (16, 'acme', 'background', 0, '{"at":1799067195900,"threadId":"background","runId":"run_1a2e0c2d9df2a4dd7c7aa20d","kind":"settled","status":"completed"}');
INSERT INTO {schema}.audit VALUES (17, 'acme', 'waiting', 0, '{"at":1799067195900,"threadId":"waiting","runId":"run_1a2e0c2d9f7514e6ed4492e3","kind":"attempted","model":"scripted","startedAt":1799067195900,"usage":{"inputTokens":2,"outputTokens":11}}');
INSERT INTO {schema}.audit VALUES (18, 'acme', 'waiting', 0, '{"at":1799067195915,"threadId":"waiting","runId":"run_1a2e0c2d9f7514e6ed4492e3","kind":"delegated","agent":"clerk","childThreadId":"thr_1a2e0c2da0b514e6ed4492e6","childRunId":"run_1a2e0c2da0b514e6ed4492e7","task":"Refund","identity":"acme","background":false}');
INSERT INTO {schema}.audit VALUES (19, 'acme', 'waiting', 0, '{"at":1799067195922,"threadId":"thr_1a2e0c2da0b514e6ed4492e6","runId":"run_1a2e0c2da0b514e6ed4492e7","kind":"attempted","model":"scripted","startedAt":1799067195922,"usage":{"inputTokens":2,"outputTokens":5}}');
INSERT INTO {schema}.audit VALUES (20, 'acme', 'running', 0, '{"at":1799067195937,"threadId":"running","runId":"run_1a2e0c2da217a8c3421dfbb5","user":"acme","kind":"sent","messageId":"msg_1a2e0c2da217a8c3421dfbb6","identity":"acme"}');
INSERT INTO {schema}.entries VALUES ('acme', 'finished', 1, 0, 'msg_1a2e0c2d9b02e105c8146dde', 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9b02e105c8146dde","role":"user","position":1,"runId":"run_1a2e0c2d9b02e105c8146ddd","createdAt":1799067195824,"parts":[{"type":"text","text":"finished"}]},"kind":"prompt"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'finished', 2, 0, NULL, 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9b02e105c8146ddf","role":"assistant","position":2,"runId":"run_1a2e0c2d9b02e105c8146ddd","createdAt":1799067195824,"parts":[]}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'running', 1, 0, 'msg_1a2e0c2d9c57a8c3421dfbaf', 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9c57a8c3421dfbaf","role":"user","position":1,"runId":"run_1a2e0c2d9c57a8c3421dfbae","createdAt":1799067195845,"parts":[{"type":"text","text":"running"}]},"kind":"prompt"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'background', 2, 1, NULL, 0, 1, '{"call":{"run_id":"run_1a2e0c2d9df2a4dd7c7aa20d","message_id":"msg_1a2e0c2d9df2a4dd7c7aa20f","index":0,"part":{"type":"tool-subagent","toolCallId":"call_1a2e0c2d9df2a4dd7c7aa20f_0","input":{"agent":"clerk","task":"Slow","runInBackground":true},"data":{"agent":"clerk","agentId":"clerk","threadId":"thr_1a2e0c2d9ec2a4dd7c7aa210","runId":"run_1a2e0c2d9ec2a4dd7c7aa211","toolCallId":"call_1a2e0c2d9df2a4dd7c7aa20f_0","status":"running","title":"Slow","background":true,"startedAt":1799067195884},"state":"output-available","output":{"status":"started","agent":"clerk","agentId":"clerk","threadId":"thr_1a2e0c2d9ec2a4dd7c7aa210","runId":"run_1a2e0c2d9ec2a4dd7c7aa211"}},"stage":"done","replay_safe":true,"mirroring":true}}');
INSERT INTO {schema}.entries VALUES ('acme', 'thr_1a2e0c2d9ce2e105c8146de0', 1, 0, 'msg_1a2e0c2d9ce2e105c8146de2', 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9ce2e105c8146de2","role":"user","position":1,"runId":"run_1a2e0c2d9ce2e105c8146de1","createdAt":1799067195854,"parts":[{"type":"text","text":"Quick"}]},"kind":"prompt"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'running', 2, 0, NULL, 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9c67a8c3421dfbb0","role":"assistant","position":2,"runId":"run_1a2e0c2d9c57a8c3421dfbae","createdAt":1799067195846,"parts":[]}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'running', 2, 2, NULL, 0, 1, '{"call":{"run_id":"run_1a2e0c2d9c57a8c3421dfbae","message_id":"msg_1a2e0c2d9c67a8c3421dfbb0","index":1,"part":{"type":"tool-pay","toolCallId":"call_1a2e0c2d9c67a8c3421dfbb0_1","input":{},"state":"input-available"},"stage":"running"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'background', 1, 0, 'msg_1a2e0c2d9df2a4dd7c7aa20e', 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9df2a4dd7c7aa20e","role":"user","position":1,"runId":"run_1a2e0c2d9df2a4dd7c7aa20d","createdAt":1799067195871,"parts":[{"type":"text","text":"background"}]},"kind":"prompt"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'waiting', 1, 0, 'msg_1a2e0c2d9f7514e6ed4492e4', 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9f7514e6ed4492e4","role":"user","position":1,"runId":"run_1a2e0c2d9f7514e6ed4492e3","createdAt":1799067195895,"parts":[{"type":"text","text":"waiting"}]},"kind":"prompt"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'thr_1a2e0c2d9ce2e105c8146de0', 2, 0, NULL, 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9cf2e105c8146de3","role":"assistant","position":2,"runId":"run_1a2e0c2d9ce2e105c8146de1","createdAt":1799067195855,"parts":[{"type":"text","text":"Noted."}]}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'running', 2, 1, NULL, 0, 1, '{"call":{"run_id":"run_1a2e0c2d9c57a8c3421dfbae","message_id":"msg_1a2e0c2d9c67a8c3421dfbb0","index":0,"part":{"type":"tool-subagent","toolCallId":"call_1a2e0c2d9c67a8c3421dfbb0_0","input":{"agent":"clerk","task":"Slow"},"data":{"agent":"clerk","agentId":"clerk","threadId":"thr_1a2e0c2d9e67a8c3421dfbb1","runId":"run_1a2e0c2d9e67a8c3421dfbb2","toolCallId":"call_1a2e0c2d9c67a8c3421dfbb0_0","status":"running","title":"Slow","startedAt":1799067195878},"state":"input-available"},"stage":"running","replay_safe":true,"mirroring":true}}');
INSERT INTO {schema}.entries VALUES ('acme', 'thr_1a2e0c2d9e67a8c3421dfbb1', 1, 0, 'msg_1a2e0c2d9e67a8c3421dfbb3', 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9e67a8c3421dfbb3","role":"user","position":1,"runId":"run_1a2e0c2d9e67a8c3421dfbb2","createdAt":1799067195878,"parts":[{"type":"text","text":"Slow"}]},"kind":"prompt"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'background', 2, 0, NULL, 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9df2a4dd7c7aa20f","role":"assistant","position":2,"runId":"run_1a2e0c2d9df2a4dd7c7aa20d","createdAt":1799067195871,"parts":[]}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'finished', 2, 1, NULL, 0, 0, '{"call":{"run_id":"run_1a2e0c2d9b02e105c8146ddd","message_id":"msg_1a2e0c2d9b02e105c8146ddf","index":0,"part":{"type":"tool-subagent","toolCallId":"call_1a2e0c2d9b02e105c8146ddf_0","input":{"agent":"clerk","task":"Quick"},"data":{"agent":"clerk","agentId":"clerk","threadId":"thr_1a2e0c2d9ce2e105c8146de0","runId":"run_1a2e0c2d9ce2e105c8146de1","toolCallId":"call_1a2e0c2d9b02e105c8146ddf_0","status":"completed","title":"Quick","resultPreview":"Noted.","usage":{"inputTokens":2,"outputTokens":1},"startedAt":1799067195854,"endedAt":1799067195878},"state":"output-available","output":{"status":"completed","text":"Noted.","agent":"clerk","agentId":"clerk","threadId":"thr_1a2e0c2d9ce2e105c8146de0","runId":"run_1a2e0c2d9ce2e105c8146de1"}},"stage":"done","replay_safe":true}}');
INSERT INTO {schema}.entries VALUES ('acme', 'thr_1a2e0c2d9ec2a4dd7c7aa210', 1, 0, 'msg_1a2e0c2d9ec2a4dd7c7aa212', 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9ec2a4dd7c7aa212","role":"user","position":1,"runId":"run_1a2e0c2d9ec2a4dd7c7aa211","createdAt":1799067195884,"parts":[{"type":"text","text":"Slow"}]},"kind":"prompt"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'thr_1a2e0c2da0b514e6ed4492e6', 1, 0, 'msg_1a2e0c2da0b514e6ed4492e8', 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2da0b514e6ed4492e8","role":"user","position":1,"runId":"run_1a2e0c2da0b514e6ed4492e7","createdAt":1799067195915,"parts":[{"type":"text","text":"Refund"}]},"kind":"prompt"}}');
INSERT INTO {schema}.entries VALUES ('acme', 'finished', 3, 0, NULL, 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9ec2e105c8146de4","role":"assistant","position":3,"runId":"run_1a2e0c2d9b02e105c8146ddd","createdAt":1799067195884,"parts":[{"type":"text","text":"Done."}]}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'background', 3, 0, NULL, 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9f02a4dd7c7aa214","role":"assistant","position":3,"runId":"run_1a2e0c2d9df2a4dd7c7aa20d","createdAt":1799067195888,"parts":[{"type":"text","text":"Done."}]}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'waiting', 2, 0, NULL, 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2d9f7514e6ed4492e5","role":"assistant","position":2,"runId":"run_1a2e0c2d9f7514e6ed4492e3","createdAt":1799067195895,"parts":[]}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'thr_1a2e0c2da0b514e6ed4492e6', 2, 0, NULL, 1, 0, '{"message":{"message":{"id":"msg_1a2e0c2da0c514e6ed4492e9","role":"assistant","position":2,"runId":"run_1a2e0c2da0b514e6ed4492e7","createdAt":1799067195916,"parts":[]}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'thr_1a2e0c2da0b514e6ed4492e6', 2, 1, NULL, 0, 1, '{"call":{"run_id":"run_1a2e0c2da0b514e6ed4492e7","message_id":"msg_1a2e0c2da0c514e6ed4492e9","index":0,"part":{"type":"tool-refund","toolCallId":"call_1a2e0c2da0c514e6ed4492e9_0","input":{"order":7},"state":"approval-requested","approval":{"id":"act_1a2e0c2da12514e6ed4492ea"}},"stage":{"approval":{"action":"act_1a2e0c2da12514e6ed4492ea","client":false}}}}');
INSERT INTO {schema}.entries VALUES ('acme', 'waiting', 2, 1, NULL, 0, 1, '{"call":{"run_id":"run_1a2e0c2d9f7514e6ed4492e3","message_id":"msg_1a2e0c2d9f7514e6ed4492e5","index":0,"part":{"type":"tool-subagent","toolCallId":"call_1a2e0c2d9f7514e6ed4492e5_0","input":{"agent":"clerk","task":"Refund"},"data":{"agent":"clerk","agentId":"clerk","threadId":"thr_1a2e0c2da0b514e6ed4492e6","runId":"run_1a2e0c2da0b514e6ed4492e7","toolCallId":"call_1a2e0c2d9f7514e6ed4492e5_0","status":"running","title":"Refund","waiting":true,"activity":"refund","usage":{"inputTokens":2,"outputTokens":5},"startedAt":1799067195915},"state":"input-available"},"stage":"running","replay_safe":true,"mirroring":true}}');
INSERT INTO {schema}.runs VALUES ('acme', 'thr_1a2e0c2da0b514e6ed4492e6', 1, 'run_1a2e0c2da0b514e6ed4492e7', 'waiting', 'waiting', 1, 'clerk', 1799067195915, 2, 5, 0, 0, '{"id":"run_1a2e0c2da0b514e6ed4492e7","thread_id":"thr_1a2e0c2da0b514e6ed4492e6","agent":"clerk","number":1,"status":"waiting","phase":"calling","retired":false,"caller":{"identity":"acme","user":"acme"},"terms":{"ancestor_agents":["lead"]},"link":{"parent_thread":"waiting","parent_run":"run_1a2e0c2d9f7514e6ed4492e3","call_id":"call_1a2e0c2d9f7514e6ed4492e5_0","position":2,"tool":"subagent","tool_id":"desk.v1","label":"clerk","registered":true,"card":"data"},"steps":1,"tool_calls":1,"worked":6,"usage":{"inputTokens":2,"outputTokens":5},"created_at":1799067195915}');
INSERT INTO {schema}.runs VALUES ('acme', 'running', 1, 'run_1a2e0c2d9c57a8c3421dfbae', 'running', 'running', 1, 'lead', 1799067195845, 2, 12, 0, 0, '{"id":"run_1a2e0c2d9c57a8c3421dfbae","thread_id":"running","agent":"lead","number":1,"status":"running","phase":"calling","retired":false,"caller":{"identity":"acme","user":"acme"},"steps":1,"tool_calls":2,"usage":{"inputTokens":2,"outputTokens":12},"created_at":1799067195845}');
INSERT INTO {schema}.runs VALUES ('acme', 'thr_1a2e0c2d9e67a8c3421dfbb1', 1, 'run_1a2e0c2d9e67a8c3421dfbb2', 'running', 'running', 1, 'clerk', 1799067195878, 0, 0, 0, 0, '{"id":"run_1a2e0c2d9e67a8c3421dfbb2","thread_id":"thr_1a2e0c2d9e67a8c3421dfbb1","agent":"clerk","number":1,"status":"running","phase":"stepping","retired":false,"caller":{"identity":"acme","user":"acme"},"terms":{"ancestor_agents":["lead"]},"link":{"parent_thread":"running","parent_run":"run_1a2e0c2d9c57a8c3421dfbae","call_id":"call_1a2e0c2d9c67a8c3421dfbb0_0","position":2,"tool":"subagent","tool_id":"desk.v1","label":"clerk","registered":true,"card":"data"},"steps":0,"usage":{"inputTokens":0,"outputTokens":0},"created_at":1799067195878}');
INSERT INTO {schema}.runs VALUES ('acme', 'waiting', 1, 'run_1a2e0c2d9f7514e6ed4492e3', 'waiting', 'waiting', 1, 'lead', 1799067195895, 2, 11, 0, 0, '{"id":"run_1a2e0c2d9f7514e6ed4492e3","thread_id":"waiting","agent":"lead","number":1,"status":"waiting","phase":"calling","retired":false,"caller":{"identity":"acme","user":"acme"},"steps":1,"tool_calls":1,"usage":{"inputTokens":2,"outputTokens":11},"created_at":1799067195895}');
INSERT INTO {schema}.runs VALUES ('acme', 'running', 2, 'run_1a2e0c2da217a8c3421dfbb5', 'running', 'queued', 1, 'lead', 1799067195937, 0, 0, 0, 0, '{"id":"run_1a2e0c2da217a8c3421dfbb5","thread_id":"running","agent":"lead","number":2,"status":"queued","phase":"queued","retired":false,"caller":{"identity":"acme","user":"acme"},"inbox":[{"message":{"id":"msg_1a2e0c2da217a8c3421dfbb6","role":"user","position":1099511627787,"runId":"run_1a2e0c2da217a8c3421dfbb5","createdAt":1799067195937,"parts":[{"type":"text","text":"Queued"}],"queued":true},"kind":"prompt"}],"steps":0,"usage":{"inputTokens":0,"outputTokens":0},"created_at":1799067195937}');
INSERT INTO {schema}.runs VALUES ('acme', 'thr_1a2e0c2d9ec2a4dd7c7aa210', 1, 'run_1a2e0c2d9ec2a4dd7c7aa211', 'background', 'running', 1, 'clerk', 1799067195884, 0, 0, 0, 0, '{"id":"run_1a2e0c2d9ec2a4dd7c7aa211","thread_id":"thr_1a2e0c2d9ec2a4dd7c7aa210","agent":"clerk","number":1,"status":"running","phase":"stepping","retired":false,"caller":{"identity":"acme","user":"acme"},"terms":{"ancestor_agents":["lead"]},"link":{"parent_thread":"background","parent_run":"run_1a2e0c2d9df2a4dd7c7aa20d","call_id":"call_1a2e0c2d9df2a4dd7c7aa20f_0","position":2,"tool":"subagent","tool_id":"desk.v1","label":"clerk","registered":true,"background":true,"card":"data"},"steps":0,"usage":{"inputTokens":0,"outputTokens":0},"created_at":1799067195884}');
INSERT INTO {schema}.runs VALUES ('acme', 'finished', 1, 'run_1a2e0c2d9b02e105c8146ddd', 'finished', 'completed', 0, 'lead', 1799067195824, 45, 11, 0, 0, '{"id":"run_1a2e0c2d9b02e105c8146ddd","thread_id":"finished","agent":"lead","number":1,"status":"completed","phase":"settled","retired":true,"caller":{"identity":"acme","user":"acme"},"steps":2,"tool_calls":1,"usage":{"inputTokens":45,"outputTokens":11},"descendant_usage":{"inputTokens":2,"outputTokens":1},"answer_position":3,"created_at":1799067195824,"ended_at":1799067195888}');
INSERT INTO {schema}.runs VALUES ('acme', 'thr_1a2e0c2d9ce2e105c8146de0', 1, 'run_1a2e0c2d9ce2e105c8146de1', 'finished', 'completed', 0, 'clerk', 1799067195854, 2, 1, 0, 0, '{"id":"run_1a2e0c2d9ce2e105c8146de1","thread_id":"thr_1a2e0c2d9ce2e105c8146de0","agent":"clerk","number":1,"status":"completed","phase":"settled","retired":true,"caller":{"identity":"acme","user":"acme"},"terms":{"ancestor_agents":["lead"]},"link":{"parent_thread":"finished","parent_run":"run_1a2e0c2d9b02e105c8146ddd","call_id":"call_1a2e0c2d9b02e105c8146ddf_0","position":2,"tool":"subagent","tool_id":"desk.v1","label":"clerk","registered":true,"card":"data","collected":true,"report":{"status":"completed","order":1}},"steps":1,"worked":23,"usage":{"inputTokens":2,"outputTokens":1},"answer_position":2,"created_at":1799067195854,"ended_at":1799067195878}');
INSERT INTO {schema}.runs VALUES ('acme', 'background', 1, 'run_1a2e0c2d9df2a4dd7c7aa20d', 'background', 'completed', 1, 'lead', 1799067195871, 42, 17, 0, 0, '{"id":"run_1a2e0c2d9df2a4dd7c7aa20d","thread_id":"background","agent":"lead","number":1,"status":"completed","phase":"settled","retired":false,"caller":{"identity":"acme","user":"acme"},"steps":2,"tool_calls":1,"usage":{"inputTokens":42,"outputTokens":17},"answer_position":3,"created_at":1799067195871,"ended_at":1799067195900}');
INSERT INTO {schema}.subthread_migrations VALUES (1, 'trees', '2027-01-04 12:53:15.781714+00', true, '\xab98633607cf810e21bca4a900b0a4dc5dcc9f432503f71a64f7183322eeb25bef80663ccfadc57d3e9f896b7a2d3bbf', 10297633);
INSERT INTO {schema}.subthread_migrations VALUES (1001, 'cluster', '2027-01-04 12:53:15.781714+00', true, '\x4283b7b2e4b7dba82406afb94948cf3bca5def933482851b7c283917ac61ea05731dba404f0edffc269e54ec3588d218', 4558321);
INSERT INTO {schema}.threads VALUES ('acme', 'thr_1a2e0c2d9e67a8c3421dfbb1', 'running', 'running', 'clerk', NULL, 'acme', 1, 1799067195878, 'running', 1799067195878, 'slow thr_1a2e0c2d9e67a8c3421dfbb1', '{"summary":{"threadId":"thr_1a2e0c2d9e67a8c3421dfbb1","agent":"clerk","status":"running","version":7,"title":"Slow","parentThreadId":"running","listVisibility":"hidden","metadata":{"parentRunId":"run_1a2e0c2d9c57a8c3421dfbae","parentToolCallId":"call_1a2e0c2d9c67a8c3421dfbb0_0","childRunId":"run_1a2e0c2d9e67a8c3421dfbb2","agent":"clerk"},"createdBy":"acme","createdAt":1799067195878,"updatedAt":1799067195878},"ancestors":["running"],"positions":2,"runs":1,"last_prompt":1,"lineage":{"label":"clerk","terms":{"ancestor_agents":["lead"]}}}');
INSERT INTO {schema}.threads VALUES ('acme', 'thr_1a2e0c2d9ce2e105c8146de0', 'finished', 'finished', 'clerk', NULL, 'acme', 1, 1799067195854, 'idle', 1799067195878, 'quick thr_1a2e0c2d9ce2e105c8146de0', '{"summary":{"threadId":"thr_1a2e0c2d9ce2e105c8146de0","agent":"clerk","status":"idle","version":10,"title":"Quick","parentThreadId":"finished","listVisibility":"hidden","metadata":{"parentRunId":"run_1a2e0c2d9b02e105c8146ddd","parentToolCallId":"call_1a2e0c2d9b02e105c8146ddf_0","childRunId":"run_1a2e0c2d9ce2e105c8146de1","agent":"clerk"},"createdBy":"acme","usage":{"inputTokens":2,"outputTokens":1},"createdAt":1799067195854,"updatedAt":1799067195878},"ancestors":["finished"],"positions":2,"runs":1,"last_prompt":1,"lineage":{"label":"clerk","terms":{"ancestor_agents":["lead"]}}}');
INSERT INTO {schema}.threads VALUES ('acme', 'thr_1a2e0c2d9ec2a4dd7c7aa210', 'background', 'background', 'clerk', NULL, 'acme', 1, 1799067195884, 'running', 1799067195884, 'slow thr_1a2e0c2d9ec2a4dd7c7aa210', '{"summary":{"threadId":"thr_1a2e0c2d9ec2a4dd7c7aa210","agent":"clerk","status":"running","version":7,"title":"Slow","parentThreadId":"background","listVisibility":"hidden","metadata":{"parentRunId":"run_1a2e0c2d9df2a4dd7c7aa20d","parentToolCallId":"call_1a2e0c2d9df2a4dd7c7aa20f_0","childRunId":"run_1a2e0c2d9ec2a4dd7c7aa211","agent":"clerk"},"createdBy":"acme","createdAt":1799067195884,"updatedAt":1799067195884},"ancestors":["background"],"positions":2,"runs":1,"last_prompt":1,"lineage":{"label":"clerk","terms":{"ancestor_agents":["lead"]}}}');
INSERT INTO {schema}.threads VALUES ('acme', 'finished', 'finished', NULL, 'lead', NULL, 'acme', 0, 1799067195824, 'idle', 1799067195888, 'finished finished', '{"summary":{"threadId":"finished","agent":"lead","status":"idle","version":12,"title":"finished","listVisibility":"visible","createdBy":"acme","usage":{"inputTokens":47,"outputTokens":12},"createdAt":1799067195824,"updatedAt":1799067195888},"positions":3,"runs":1,"last_prompt":1}');
INSERT INTO {schema}.threads VALUES ('acme', 'background', 'background', NULL, 'lead', NULL, 'acme', 0, 1799067195871, 'idle', 1799067195900, 'background background', '{"summary":{"threadId":"background","agent":"lead","status":"idle","version":11,"title":"background","listVisibility":"visible","createdBy":"acme","usage":{"inputTokens":42,"outputTokens":17},"createdAt":1799067195871,"updatedAt":1799067195900},"positions":3,"runs":1,"last_prompt":1}');
INSERT INTO {schema}.threads VALUES ('acme', 'thr_1a2e0c2da0b514e6ed4492e6', 'waiting', 'waiting', 'clerk', NULL, 'acme', 1, 1799067195915, 'waiting', 1799067195922, 'refund thr_1a2e0c2da0b514e6ed4492e6', '{"summary":{"threadId":"thr_1a2e0c2da0b514e6ed4492e6","agent":"clerk","status":"waiting","version":10,"title":"Refund","parentThreadId":"waiting","listVisibility":"hidden","metadata":{"parentRunId":"run_1a2e0c2d9f7514e6ed4492e3","parentToolCallId":"call_1a2e0c2d9f7514e6ed4492e5_0","childRunId":"run_1a2e0c2da0b514e6ed4492e7","agent":"clerk"},"createdBy":"acme","usage":{"inputTokens":2,"outputTokens":5},"createdAt":1799067195915,"updatedAt":1799067195922},"ancestors":["waiting"],"positions":2,"runs":1,"last_prompt":1,"lineage":{"label":"clerk","terms":{"ancestor_agents":["lead"]}}}');
INSERT INTO {schema}.threads VALUES ('acme', 'waiting', 'waiting', NULL, 'lead', NULL, 'acme', 0, 1799067195895, 'waiting', 1799067195922, 'waiting waiting', '{"summary":{"threadId":"waiting","agent":"lead","status":"waiting","version":9,"title":"waiting","listVisibility":"visible","createdBy":"acme","usage":{"inputTokens":2,"outputTokens":11},"createdAt":1799067195895,"updatedAt":1799067195922},"positions":2,"runs":1,"last_prompt":1}');
INSERT INTO {schema}.threads VALUES ('acme', 'running', 'running', NULL, 'lead', NULL, 'acme', 0, 1799067195845, 'running', 1799067195937, 'running running', '{"summary":{"threadId":"running","agent":"lead","status":"running","version":11,"title":"running","listVisibility":"visible","createdBy":"acme","usage":{"inputTokens":2,"outputTokens":12},"createdAt":1799067195845,"updatedAt":1799067195937},"positions":2,"runs":2,"last_prompt":1}');
INSERT INTO {schema}.trees VALUES ('acme', 'finished', 0, '{"activity":"idle","child_starts":1,"spent":{"inputTokens":47,"outputTokens":12},"reports":1}');
INSERT INTO {schema}.trees VALUES ('acme', 'background', 1, '{"activity":"working","child_starts":1,"spent":{"inputTokens":42,"outputTokens":17},"reports":0}');
INSERT INTO {schema}.trees VALUES ('acme', 'waiting', 0, '{"activity":"idle","child_starts":1,"spent":{"inputTokens":4,"outputTokens":16},"reports":0}');
INSERT INTO {schema}.trees VALUES ('acme', 'running', 1, '{"activity":"working","child_starts":0,"spent":{"inputTokens":0,"outputTokens":0},"reports":0}');
SELECT pg_catalog.setval('{schema}.audit_seq_seq', 20, true);
ALTER TABLE ONLY {schema}.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (scope, id);
ALTER TABLE ONLY {schema}.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY {schema}.cluster_leases
    ADD CONSTRAINT cluster_leases_pkey PRIMARY KEY (scope, root_id);
ALTER TABLE ONLY {schema}.cluster_leases
    ADD CONSTRAINT cluster_leases_token_key UNIQUE (token);
ALTER TABLE ONLY {schema}.cluster_nodes
    ADD CONSTRAINT cluster_nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY {schema}.cluster_requests
    ADD CONSTRAINT cluster_requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY {schema}.cluster_revisions
    ADD CONSTRAINT cluster_revisions_pkey PRIMARY KEY (scope, thread_id);
ALTER TABLE ONLY {schema}.cluster_watches
    ADD CONSTRAINT cluster_watches_pkey PRIMARY KEY (scope, thread_id, node);
ALTER TABLE ONLY {schema}.deleted_runs
    ADD CONSTRAINT deleted_runs_pkey PRIMARY KEY (scope, root_id, id);
ALTER TABLE ONLY {schema}.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (scope, id);
ALTER TABLE ONLY {schema}.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (scope, thread_id, "position", slot);
ALTER TABLE ONLY {schema}.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (scope, root_id, id);
ALTER TABLE ONLY {schema}.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (scope, thread_id, number);
ALTER TABLE ONLY {schema}.subthread_migrations
    ADD CONSTRAINT subthread_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY {schema}.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (scope, id);
ALTER TABLE ONLY {schema}.trees
    ADD CONSTRAINT trees_pkey PRIMARY KEY (scope, root_id);
CREATE INDEX actions_in_tree ON {schema}.actions USING btree (scope, root_id, open);
CREATE INDEX actions_waiting ON {schema}.actions USING btree (scope, id) WHERE (open = 1);
CREATE INDEX audit_deletions ON {schema}.audit USING btree (deleted_at) WHERE (deleted_at > 0);
CREATE INDEX audit_in_tree ON {schema}.audit USING btree (scope, root_id, seq);
CREATE INDEX cluster_requests_by_age ON {schema}.cluster_requests USING btree (expires_at);
CREATE INDEX cluster_requests_open ON {schema}.cluster_requests USING btree (scope, root_id) WHERE (reply IS NULL);
CREATE INDEX cluster_watches_by_node ON {schema}.cluster_watches USING btree (node);
CREATE INDEX deliveries_due ON {schema}.deliveries USING btree (status, due_at, id);
CREATE INDEX deliveries_held ON {schema}.deliveries USING btree (held_until, lane);
CREATE INDEX deliveries_in_tree ON {schema}.deliveries USING btree (scope, root_id);
CREATE INDEX entries_by_message ON {schema}.entries USING btree (scope, thread_id, message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX entries_live ON {schema}.entries USING btree (scope, thread_id) WHERE (live = 1);
CREATE INDEX runs_by_id ON {schema}.runs USING btree (scope, id, agent);
CREATE INDEX runs_live ON {schema}.runs USING btree (scope, root_id) WHERE (live = 1);
CREATE INDEX runs_unfinished ON {schema}.runs USING btree (scope, id) WHERE (status = ANY (ARRAY['failed'::text, 'cancelled'::text]));
CREATE INDEX threads_by_age ON {schema}.threads USING btree (scope, created_at, id, agent, category, created_by, parent_id, hidden);
CREATE INDEX threads_in_tree ON {schema}.threads USING btree (scope, root_id);
CREATE INDEX threads_listed ON {schema}.threads USING btree (scope, agent, updated_at, id) WHERE (hidden = 0);
CREATE INDEX trees_active ON {schema}.trees USING btree (scope, root_id) WHERE (active = 1);
ALTER TABLE ONLY {schema}.cluster_leases
    ADD CONSTRAINT cluster_leases_node_fkey FOREIGN KEY (node) REFERENCES {schema}.cluster_nodes(id) ON DELETE CASCADE;
