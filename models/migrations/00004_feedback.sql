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
    events_per_minute       bigint NOT NULL DEFAULT 500,
    changes                 bigint NOT NULL DEFAULT 0,
    pair_changes            bigint NOT NULL DEFAULT 0,
    received_events         bigint NOT NULL DEFAULT 0,
    retained_events         bigint NOT NULL DEFAULT 0,
    retained_text_bytes     bigint NOT NULL DEFAULT 0,
    live_pairs              bigint NOT NULL DEFAULT 0,
    promoted_pairs          bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);
CREATE INDEX ON datasets (project_id);

-- In events and pairs, each index either is partial or starts with a column of its own. The planner
-- then has one choice for each lookup, even for a dataset that its statistics have not seen yet.
CREATE TABLE events (
    dataset_id        bigint NOT NULL, -- see delete_dataset_rows
    seq               bigint NOT NULL,
    query_key         bigint NOT NULL,
    revision          bigint NOT NULL DEFAULT 1,
    model_revision    bigint NOT NULL,
    model_revision_id bigint NOT NULL,
    text_bytes        bigint NOT NULL,
    received_at       timestamptz NOT NULL,
    occurred_at       timestamptz,
    decided_at        timestamptz,
    event_id          text COLLATE "C" NOT NULL,
    state             text NOT NULL DEFAULT 'unreviewed',
    model             text NOT NULL,
    search_target     text NOT NULL,
    query             text NOT NULL,
    promotion         jsonb,
    results           text NOT NULL,
    PRIMARY KEY (dataset_id, event_id)
);
CREATE INDEX events_inbox ON events (dataset_id, seq) WHERE decided_at IS NULL;
CREATE INDEX events_history ON events (dataset_id, seq) WHERE decided_at IS NOT NULL;
CREATE INDEX events_inbox_query ON events (query_key, dataset_id, seq) WHERE decided_at IS NULL;
CREATE INDEX events_history_query ON events (query_key, dataset_id, seq) WHERE decided_at IS NOT NULL;

-- Compressing a few kilobytes of prose saves a fifth of them, for a quarter more work under the dataset's lock.
ALTER TABLE events ALTER COLUMN results SET STORAGE EXTERNAL;

-- What is left of an erased event, so that a late retry does not bring it back.
CREATE TABLE erased_events (
    dataset_id  bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    id_digest   bytea NOT NULL,
    revision    bigint NOT NULL,
    received_at timestamptz NOT NULL,
    PRIMARY KEY (dataset_id, id_digest)
);

CREATE TABLE pairs (
    dataset_id           bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    id                   bigint GENERATED ALWAYS AS IDENTITY,
    query_key            bigint NOT NULL,
    positive_key         bigint NOT NULL,
    negative_key         bigint NOT NULL,
    revision             bigint NOT NULL DEFAULT 1,
    source_rank          bigint NOT NULL,
    created_at           timestamptz NOT NULL DEFAULT now(),
    source_kind          text NOT NULL,
    source_event_id      text NOT NULL,
    tags                 jsonb NOT NULL,
    anchor               text NOT NULL,
    positive             text NOT NULL,
    negative             text NOT NULL,
    positive_external_id text NOT NULL,
    negative_external_id text NOT NULL,
    PRIMARY KEY (dataset_id, id),
    UNIQUE (query_key, dataset_id, positive_key)
);

-- Changes that have not been counted yet. Each of query_keys adds the four amounts once.
CREATE TABLE count_backlog (
    dataset_id bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    change     bigint NOT NULL,
    waiting    integer NOT NULL,
    skipped    integer NOT NULL,
    promoted   integer NOT NULL,
    pairs      integer NOT NULL,
    query_keys bigint[] NOT NULL,
    PRIMARY KEY (dataset_id, change)
);
-- Hashes do not compress.
ALTER TABLE count_backlog ALTER COLUMN query_keys SET STORAGE EXTERNAL;

CREATE TABLE count_snapshots (
    dataset_id                 bigint PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
    changes                    bigint NOT NULL DEFAULT 0,
    retained_text_bytes        bigint NOT NULL DEFAULT 0,
    live_pairs                 bigint NOT NULL DEFAULT 0,
    promoted_pairs             bigint NOT NULL DEFAULT 0,
    waiting                    bigint NOT NULL DEFAULT 0,
    skipped                    bigint NOT NULL DEFAULT 0,
    promoted                   bigint NOT NULL DEFAULT 0,
    waiting_queries            bigint NOT NULL DEFAULT 0,
    decided_queries            bigint NOT NULL DEFAULT 0,
    unlabelled_waiting         bigint NOT NULL DEFAULT 0,
    unlabelled_decided         bigint NOT NULL DEFAULT 0,
    unlabelled_waiting_queries bigint NOT NULL DEFAULT 0,
    unlabelled_decided_queries bigint NOT NULL DEFAULT 0
);

-- Part of the snapshot. latest is the change that last put one of the query's events in the inbox.
CREATE TABLE query_counts (
    dataset_id bigint NOT NULL, -- see delete_dataset_rows
    query_key  bigint NOT NULL,
    waiting    bigint NOT NULL,
    decided    bigint NOT NULL,
    pairs      bigint NOT NULL,
    latest     bigint NOT NULL,
    PRIMARY KEY (dataset_id, query_key)
);
CREATE INDEX query_counts_inbox ON query_counts (dataset_id, waiting, latest, query_key) WHERE waiting > 0;
CREATE INDEX query_counts_history ON query_counts (dataset_id, decided, latest, query_key) WHERE decided > 0;

-- This stands for two foreign keys, which would look up and lock the dataset again for each new row.
-- Whoever writes to these tables holds a lock on the dataset's row, so none can outlive it.
-- +goose StatementBegin
CREATE FUNCTION delete_dataset_rows() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM events WHERE dataset_id = OLD.id;
    DELETE FROM query_counts WHERE dataset_id = OLD.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER delete_dataset_rows AFTER DELETE ON datasets FOR EACH ROW EXECUTE FUNCTION delete_dataset_rows();

CREATE TABLE dataset_erasures (
    id            text PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    dataset_id    bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    due_at        timestamptz NOT NULL,
    dry_run       boolean NOT NULL,
    include_pairs boolean NOT NULL,
    selection     jsonb,
    after_event   text NOT NULL,
    after_pair    bigint NOT NULL,
    events        bigint NOT NULL,
    pairs         bigint NOT NULL,
    derived       jsonb NOT NULL
);
CREATE INDEX ON dataset_erasures (dataset_id);

-- The pairs that a running erasure's events were promoted into.
CREATE TABLE dataset_erasure_pairs (
    erasure_id text NOT NULL REFERENCES dataset_erasures ON DELETE CASCADE,
    pair_id    bigint NOT NULL,
    PRIMARY KEY (erasure_id, pair_id)
);
