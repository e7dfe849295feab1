-- +goose Up
CREATE TABLE jobs (
    id            text PRIMARY KEY,
    kind          text NOT NULL,
    lane          text NOT NULL,
    workspace_id  bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    subject       text NOT NULL,
    key           text,
    status        text NOT NULL CHECK (status IN ('queued', 'running', 'completed', 'failed')),
    attempt       integer NOT NULL,
    failures      integer NOT NULL,
    args          jsonb NOT NULL,
    result        jsonb,
    done          bigint NOT NULL,
    total         bigint NOT NULL,
    error_class   text NOT NULL,
    error_message text NOT NULL,
    keep          boolean NOT NULL,
    created_at    timestamptz NOT NULL,
    not_before    timestamptz NOT NULL,
    enqueued_at   timestamptz,
    heartbeat_at  timestamptz,
    finished_at   timestamptz
);
CREATE UNIQUE INDEX jobs_live_key ON jobs (kind, key) WHERE status IN ('queued', 'running');
CREATE INDEX jobs_live ON jobs (workspace_id, lane, not_before) WHERE status IN ('queued', 'running');
CREATE INDEX jobs_subject ON jobs (subject, kind);
CREATE INDEX jobs_prunable ON jobs (finished_at) WHERE NOT keep;
