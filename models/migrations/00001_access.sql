-- +goose Up
CREATE TABLE accounts (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    slug          text NOT NULL UNIQUE,
    password_hash bytea NOT NULL,
    operator      boolean NOT NULL,
    created_at    timestamptz NOT NULL
);

-- Every account has one workspace, of its own slug.
CREATE TABLE workspaces (
    id                bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id        bigint NOT NULL UNIQUE REFERENCES accounts ON DELETE CASCADE,
    slug              text NOT NULL UNIQUE,
    plan              text NOT NULL CHECK (plan IN ('free', 'developer', 'team')),
    max_storage_bytes bigint NOT NULL
);

CREATE TABLE members (
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    account_id   bigint NOT NULL REFERENCES accounts ON DELETE CASCADE,
    role         text NOT NULL CHECK (role IN ('owner', 'admin', 'member')),
    PRIMARY KEY (workspace_id, account_id)
);
CREATE INDEX ON members (account_id);

-- Keys and sessions hang on the membership, so removing a member revokes them.
CREATE TABLE api_keys (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL,
    account_id   bigint NOT NULL,
    name         text NOT NULL,
    prefix       text NOT NULL,
    hash         bytea NOT NULL UNIQUE,
    scopes       jsonb NOT NULL,
    created_at   timestamptz NOT NULL,
    FOREIGN KEY (workspace_id, account_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON api_keys (account_id);

CREATE TABLE sessions (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL,
    account_id   bigint NOT NULL,
    hash         bytea NOT NULL UNIQUE,
    created_at   timestamptz NOT NULL,
    expires_at   timestamptz NOT NULL,
    FOREIGN KEY (workspace_id, account_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON sessions (account_id);

-- Not in Redis: the throttle must hold while that is down.
CREATE TABLE password_tries (
    hash       bytea PRIMARY KEY,
    tries      integer NOT NULL,
    expires_at timestamptz NOT NULL
);
