-- +goose Up
-- One comparison of two set-ups. Every tuning has one, under its own id. It has no collection if it judges reported ranks.
CREATE TABLE evaluations (
    id            text PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    kind          text NOT NULL,
    collection_id bigint REFERENCES collections ON DELETE CASCADE,
    dataset_id    bigint REFERENCES datasets ON DELETE CASCADE,
    test_set      text NOT NULL,
    footing       text NOT NULL,
    inputs        text NOT NULL,
    baseline      jsonb NOT NULL,
    candidate     jsonb NOT NULL,
    run_id        text NOT NULL,
    created_at    timestamptz NOT NULL
);
CREATE INDEX ON evaluations (collection_id);
CREATE INDEX ON evaluations (dataset_id);

-- Only an uploaded query is kept here. Any other is read from its pair or event, so it cannot outlive them.
CREATE TABLE evaluation_queries (
    evaluation_id text NOT NULL REFERENCES evaluations ON DELETE CASCADE,
    number        integer NOT NULL,
    pair_id       bigint NOT NULL,
    event_id      text COLLATE "C" NOT NULL,
    query         text NOT NULL,
    grades        jsonb,
    baseline      double precision NOT NULL,
    candidate     double precision NOT NULL,
    unjudged      double precision NOT NULL,
    regions       jsonb,
    PRIMARY KEY (evaluation_id, number)
);
-- These, and tuning_labels' own, find what was built on a pair or an event that is withdrawn.
CREATE INDEX ON evaluation_queries (pair_id);
CREATE INDEX ON evaluation_queries (event_id);

CREATE TABLE tunings (
    id       text PRIMARY KEY REFERENCES evaluations ON DELETE CASCADE,
    settings jsonb NOT NULL,
    embedder text NOT NULL
);
ALTER TABLE collections ADD FOREIGN KEY (tuning_id) REFERENCES tunings ON DELETE SET NULL;
CREATE INDEX ON collections (tuning_id) WHERE tuning_id IS NOT NULL;

-- A pair as a tuning holds it: the keys of the regions that its passages were found in, and its query's vector.
CREATE TABLE tuning_labels (
    tuning_id text NOT NULL REFERENCES tunings ON DELETE CASCADE,
    pair_id   bigint NOT NULL,
    matched   boolean NOT NULL,
    positive  bytea NOT NULL,
    negative  bytea NOT NULL,
    vector    bytea NOT NULL,
    PRIMARY KEY (tuning_id, pair_id)
);
CREATE INDEX ON tuning_labels (pair_id);
