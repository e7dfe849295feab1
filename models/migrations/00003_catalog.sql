-- +goose Up
CREATE TABLE projects (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    slug         text NOT NULL,
    capabilities jsonb NOT NULL,
    created_at   timestamptz NOT NULL,
    UNIQUE (workspace_id, slug)
);

CREATE TABLE hosted_models (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    slug       text NOT NULL,
    revision   integer NOT NULL,
    created_at timestamptz NOT NULL,
    UNIQUE (project_id, slug)
);

CREATE TABLE model_revisions (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model_id   bigint NOT NULL REFERENCES hosted_models ON DELETE CASCADE,
    revision   integer NOT NULL,
    backend    text NOT NULL,
    build      jsonb,
    created_at timestamptz NOT NULL,
    UNIQUE (model_id, revision)
);
