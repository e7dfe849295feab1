-- +goose Up
-- A collection's row is its pointer. Every write to its documents, Worlds or runs locks it first.
CREATE TABLE collections (
    id                bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id      bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    slug              text NOT NULL,
    -- Deferred, so that deleting an account takes the collection along with its model.
    model_revision_id bigint NOT NULL REFERENCES model_revisions DEFERRABLE INITIALLY DEFERRED,
    language          text NOT NULL,
    active_version    integer NOT NULL DEFAULT 0,
    run_id            text NOT NULL DEFAULT '',
    tuning_id         text,
    tuning_revision   bigint NOT NULL DEFAULT 0,
    previous_run_id   text NOT NULL DEFAULT '',
    change_run_id     text NOT NULL DEFAULT '',
    rebuild_run_id    text NOT NULL DEFAULT '',
    newest_version    integer NOT NULL DEFAULT 0,
    epoch             bigint NOT NULL DEFAULT 0,
    stored_bytes      bigint NOT NULL DEFAULT 0,
    displaced_at      timestamptz,
    created_at        timestamptz NOT NULL,
    UNIQUE (workspace_id, slug)
);
CREATE INDEX ON collections (model_revision_id);

-- What was uploaded, once for each document id and digest. Rows that name a content have no foreign
-- key to it: they come by the hundred thousand, and the collection's lock keeps them true.
CREATE TABLE contents (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    document_id   text COLLATE "C" NOT NULL,
    digest        bytea NOT NULL,
    text_digest   bytea NOT NULL,
    is_file       boolean NOT NULL,
    uri           text NOT NULL,
    metadata      text NOT NULL,
    body          bytea NOT NULL,
    UNIQUE (collection_id, document_id, digest)
);

CREATE TABLE draft_entries (
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    document_id   text COLLATE "C" NOT NULL,
    content_id    bigint NOT NULL,
    digest        bytea NOT NULL,
    uri           text NOT NULL,
    metadata      text NOT NULL,
    PRIMARY KEY (collection_id, document_id)
);

CREATE TABLE worlds (
    collection_id   bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    version         integer NOT NULL,
    manifest_digest text NOT NULL,
    label           text NOT NULL,
    status          text NOT NULL CHECK (status IN ('candidate', 'activating', 'active', 'retired', 'failed', 'superseded')),
    run_id          text NOT NULL,
    documents       integer NOT NULL,
    added           integer NOT NULL,
    changed         integer NOT NULL,
    removed         integer NOT NULL,
    created_at      timestamptz NOT NULL,
    PRIMARY KEY (collection_id, version)
);

-- An entry is in the Worlds since <= version < until, so a World stores only what changed.
CREATE TABLE world_entries (
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    document_id   text COLLATE "C" NOT NULL,
    since         integer NOT NULL,
    until         integer NOT NULL DEFAULT 2147483647,
    content_id    bigint NOT NULL,
    digest        bytea NOT NULL,
    uri           text NOT NULL,
    metadata      text NOT NULL,
    PRIMARY KEY (collection_id, document_id, since)
);

-- One for each erased content. Its names go once no index holds the document; its digests stay.
CREATE TABLE tombstones (
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    epoch         bigint NOT NULL,
    digest        bytea NOT NULL,
    text_digest   bytea NOT NULL,
    document_id   text,
    source_digest bytea
);
CREATE INDEX ON tombstones (collection_id, epoch);

-- A content's source text and regions, as one version of the extractor reads them.
CREATE TABLE extractions (
    content_id    bigint NOT NULL,
    reader        text NOT NULL,
    collection_id bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    source_digest bytea NOT NULL,
    problem_class text NOT NULL,
    problem       text NOT NULL,
    passage_keys  bytea NOT NULL,
    outline       bytea NOT NULL,
    source        bytea NOT NULL,
    PRIMARY KEY (content_id, reader)
);
ALTER TABLE extractions ALTER passage_keys SET STORAGE EXTERNAL;
CREATE INDEX ON extractions (collection_id, source_digest);
CREATE INDEX ON extractions (collection_id) WHERE problem_class <> '';

CREATE TABLE embedders (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    key          text NOT NULL,
    identity     jsonb NOT NULL,
    used_at      timestamptz NOT NULL,
    pruned_at    timestamptz NOT NULL DEFAULT now(),
    UNIQUE (workspace_id, key)
);

CREATE TABLE vectors (
    embedder_id bigint NOT NULL REFERENCES embedders ON DELETE CASCADE,
    key         bytea NOT NULL,
    windows     bytea NOT NULL,
    PRIMARY KEY (embedder_id, key)
);
ALTER TABLE vectors ALTER windows SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);

CREATE TABLE runs (
    id                text PRIMARY KEY,
    collection_id     bigint NOT NULL REFERENCES collections ON DELETE CASCADE,
    purpose           text NOT NULL CHECK (purpose IN ('serve', 'purge', 'trial')),
    version           integer NOT NULL,
    model_revision_id bigint NOT NULL,
    -- A model is in use while it compiles, and not because it once did.
    held_revision_id  bigint GENERATED ALWAYS AS (CASE WHEN status = 'compiling' THEN model_revision_id END) STORED
                      REFERENCES model_revisions DEFERRABLE INITIALLY DEFERRED,
    language          text NOT NULL,
    status            text NOT NULL CHECK (status IN ('compiling', 'compiled', 'failed', 'missing')),
    error_class       text NOT NULL,
    error_message     text NOT NULL,
    profile           text NOT NULL,
    embedder_id       bigint NOT NULL,
    stage             text NOT NULL,
    done              bigint NOT NULL,
    total             bigint NOT NULL,
    epoch             bigint NOT NULL,
    blob_id           bigint NOT NULL,
    regions           integer NOT NULL,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL
);
CREATE INDEX ON runs (collection_id);

-- A blob is whole once it has its size and digest.
CREATE TABLE blobs (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id text NOT NULL REFERENCES runs ON DELETE CASCADE,
    size   bigint,
    sha256 bytea
);
CREATE INDEX ON blobs (run_id);

CREATE TABLE blob_pieces (
    blob_id  bigint NOT NULL REFERENCES blobs ON DELETE CASCADE,
    number   integer NOT NULL,
    checksum bigint NOT NULL,
    data     bytea NOT NULL,
    PRIMARY KEY (blob_id, number)
);
ALTER TABLE blob_pieces ALTER data SET STORAGE EXTERNAL;

-- lz4 is several times as fast as the default, where the server was built with it.
-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE contents ALTER body SET COMPRESSION lz4;
    ALTER TABLE extractions ALTER source SET COMPRESSION lz4, ALTER outline SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
-- +goose StatementEnd
