-- +goose Up
CREATE TABLE datasets (
    id                      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project_id              bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    name                    text NOT NULL,
    created_at              timestamptz NOT NULL DEFAULT now(),
    settings_revision       bigint NOT NULL DEFAULT 1,
    max_retained_events     bigint NOT NULL DEFAULT 10000,
    max_retained_text_bytes bigint NOT NULL DEFAULT 268435456,
    max_training_examples   bigint NOT NULL DEFAULT 100000,
    requests_per_minute     bigint NOT NULL DEFAULT 60,
    events_per_minute       bigint NOT NULL DEFAULT 500
);
CREATE INDEX ON datasets (project_id);
