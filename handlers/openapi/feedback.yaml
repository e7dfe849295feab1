paths:
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/retrieval-events:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    post:
      operationId: reportEvent
      tags: [Search feedback]
      summary: Report a search
      description: Needs feedback:report. The body holds at most 128 KiB. The same id with the same content is a replay, and with other content 409 idempotency_conflict.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewEvent"}
      responses:
        "201":
          description: Stored.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        "200":
          description: A replay, or an id that was erased.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    get:
      operationId: listEvents
      tags: [Search feedback]
      summary: List the inbox or the history
      description: Needs feedback:review. Newest first. A cursor works only with the filters that it was issued for.
      parameters:
        - {name: view, in: query, schema: {type: string, enum: [inbox, history], default: inbox}}
        - {name: q, in: query, description: "Part of the query, in any case.", schema: {type: string}}
        - {name: model, in: query, schema: {type: string}}
        - {name: received_after, in: query, schema: {type: string, format: date-time}}
        - {name: received_before, in: query, schema: {type: string, format: date-time}}
        - {name: group, in: query, description: "One row a query, the most frequent first.", schema: {type: string, enum: [none, query]}}
        - {name: unlabelled, in: query, description: "Leave out queries that have pairs.", schema: {type: boolean}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/EventRow"}}}}]}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/retrieval-events/batch:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    post:
      operationId: reportBatch
      tags: [Search feedback]
      summary: Report up to 50 searches
      description: Needs feedback:report. The body holds at most 1 MiB. All new events are stored, or none; an error about one item has its index.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [events], properties: {events: {type: array, minItems: 1, maxItems: 50, items: {$ref: "#/components/schemas/NewEvent"}}}}
      responses:
        "201":
          description: At least one was stored. The receipts are in the order sent.
          content:
            application/json:
              schema: {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Receipt"}}}}
        "200":
          description: All were replays.
          content:
            application/json:
              schema: {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Receipt"}}}}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/retrieval-events/{event}:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}, {name: event, in: path, required: true, schema: {$ref: "#/components/schemas/EventId"}}]
    get:
      operationId: showEvent
      tags: [Search feedback]
      summary: Read an event
      description: Needs feedback:review.
      responses:
        "200":
          description: The event.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Event"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    patch:
      operationId: setEventState
      tags: [Search feedback]
      summary: Skip an event, or undo a skip
      description: Needs feedback:review.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [expected_revision, state], properties: {expected_revision: {type: integer}, state: {type: string, enum: [skipped, unreviewed]}}}
      responses:
        "200":
          description: The event.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Event"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/retrieval-events/{event}/promote:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}, {name: event, in: path, required: true, schema: {$ref: "#/components/schemas/EventId"}}]
    post:
      operationId: promoteEvent
      tags: [Search feedback]
      summary: Turn an event into Training pairs
      description: Needs feedback:review. Each positive becomes a pair with the review's one negative. All of it happens, or nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Review"}
      responses:
        "200":
          description: Promoted. An exact replay gets the same answer.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Promotion"}, {type: object, required: [object, event_id, state, revision, example_ids, positive_ranks, hard_negative_rank, positive_count, has_negative], properties: {object: {type: string, enum: [retrieval_event_promotion]}, event_id: {type: string}, state: {type: string, enum: [promoted]}, revision: {type: integer}}}]}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/retrieval-skips:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    post:
      operationId: skipEvents
      tags: [Search feedback]
      summary: Skip many events
      description: Needs feedback:review. Skips the waiting events that meet every condition sent.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {event_ids: {$ref: "#/components/schemas/EventIds"}, query: {type: string, description: The events with the same query.}, labelled: {type: boolean, description: The events whose query has a pair.}}}
      responses:
        "200":
          description: How many were skipped.
          content:
            application/json:
              schema: {type: object, required: [skipped], properties: {skipped: {type: integer}}}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/retrieval-settings:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    get:
      operationId: showSettings
      tags: [Search feedback]
      summary: Read a dataset's counters and limits
      description: Needs feedback:review.
      responses:
        "200":
          description: The counters are never stale.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FeedbackSettings"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    patch:
      operationId: setLimits
      tags: [Search feedback]
      summary: Change a dataset's limits
      description: For operators, on any dataset. Lowering a limit deletes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [expected_revision], properties: {expected_revision: {type: integer}, storage: {type: object, properties: {max_retained_events: {type: integer}, max_retained_text_bytes: {type: integer}, max_training_examples: {type: integer}}}, ingest_limits: {type: object, properties: {requests_per_utc_minute: {type: integer}, events_per_utc_minute: {type: integer}}}}}
      responses:
        "200":
          description: The new settings.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FeedbackSettings"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/retrieval-export:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    get:
      operationId: exportEvents
      tags: [Search feedback]
      summary: Export every event
      description: Needs feedback:review. Works without the capability.
      responses:
        "200":
          description: One event's detail a line, oldest first.
          content:
            application/x-ndjson:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/erasures:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    get:
      operationId: listDatasetErasures
      tags: [Erasure]
      summary: List a dataset's last 100 erasures
      description: Needs feedback:review.
      responses:
        "200":
          description: The erasures.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/DatasetErasure"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: eraseFromDataset
      tags: [Erasure]
      summary: Erase events, and pairs on request
      description: Needs feedback:review. Send all, or conditions, of which an event must meet every one. It covers what is received before it falls due, and works without the capability.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewDatasetErasure"}
      responses:
        "202":
          description: Poll it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DatasetErasure"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/erasures/{id}:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}, {name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: showDatasetErasure
      tags: [Erasure]
      summary: Read an erasure's receipt
      description: Needs feedback:review.
      responses:
        "200":
          description: The receipt.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DatasetErasure"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: callOffErasure
      tags: [Erasure]
      summary: Call off an erasure that has not fallen due
      description: Needs feedback:review.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
components:
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 25}}
    cursor: {name: cursor, in: query, schema: {type: string}}
  schemas:
    EventId: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$"}
    EventIds: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/EventId"}}
    EventState: {type: string, enum: [unreviewed, skipped, promoted]}
    NewEvent:
      type: object
      description: Texts are stored as NFC, may not be blank, and hold 128 KiB together. Omit a member rather than send null.
      required: [event_id, model, query, results]
      properties:
        event_id: {$ref: "#/components/schemas/EventId"}
        model: {type: string, description: A hosted model of the project or a base model., example: default}
        query: {type: string, minLength: 1, maxLength: 8192}
        metadata: {$ref: "#/components/schemas/EventMetadata"}
        results: {type: array, minItems: 1, maxItems: 20, description: Ranked exactly 1 to n., items: {$ref: "#/components/schemas/EventResult"}}
    EventMetadata:
      type: object
      properties:
        occurred_at: {type: string, format: date-time, description: At most 24 hours ahead and 365 days behind.}
        model_revision: {type: integer, minimum: 1, description: The current one if omitted.}
        search_target: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._:/-]{0,255}$", description: "A label, never holding ://."}
    EventResult:
      type: object
      required: [rank, text]
      properties:
        rank: {type: integer, minimum: 1, maximum: 20}
        text: {type: string, minLength: 1, maxLength: 32768}
        metadata: {$ref: "#/components/schemas/EventResultMetadata"}
    EventResultMetadata:
      type: object
      properties:
        score: {type: number, description: Shown and never used as a label.}
        external_id: {type: string, maxLength: 128}
        title: {type: string, maxLength: 512}
        source_uri: {type: string, maxLength: 2048, description: "https, with no user info, query string or fragment."}
    Receipt:
      type: object
      required: [object, event_id, state, revision, received_at, created]
      properties:
        object: {type: string, enum: [retrieval_event]}
        event_id: {type: string}
        state: {type: string, enum: [unreviewed, skipped, promoted, erased]}
        revision: {type: integer}
        received_at: {type: string, format: date-time}
        created: {type: boolean}
    EventRow:
      type: object
      required: [event_id, query, model, state, revision, received_at, decided_at]
      properties:
        event_id: {type: string}
        query: {type: string}
        model: {type: string}
        state: {$ref: "#/components/schemas/EventState"}
        revision: {type: integer}
        received_at: {type: string, format: date-time}
        decided_at: {type: string, format: date-time, nullable: true}
        search_target: {type: string}
        count: {type: integer, description: In a grouped list; the row is then the query's newest event.}
    Event:
      type: object
      required: [object, event_id, model, model_build, query, metadata, results, state, revision, received_at, decision, known_labels]
      properties:
        object: {type: string, enum: [retrieval_event]}
        event_id: {type: string}
        model: {type: string}
        model_build: {type: object, nullable: true, description: The recorded revision's weights and settings as far as they are known.}
        query: {type: string}
        metadata: {$ref: "#/components/schemas/EventMetadata"}
        results: {type: array, items: {$ref: "#/components/schemas/EventResult"}}
        state: {$ref: "#/components/schemas/EventState"}
        revision: {type: integer}
        received_at: {type: string, format: date-time}
        decision:
          type: object
          nullable: true
          required: [state, decided_at]
          allOf: [{$ref: "#/components/schemas/Promotion"}]
          properties: {state: {$ref: "#/components/schemas/EventState"}, decided_at: {type: string, format: date-time}, available_example_ids: {type: array, items: {type: integer}}}
        known_labels: {type: object, required: [positive_ranks, negative_ranks], properties: {positive_ranks: {type: array, items: {type: integer}}, negative_ranks: {type: array, items: {type: integer}}}}
    Review:
      type: object
      required: [expected_revision, negative_mode]
      properties:
        expected_revision: {type: integer}
        kept_ranks: {type: array, maxItems: 20, items: {type: integer}, description: May be left out beside positive_text.}
        positive_text: {type: string, minLength: 1, maxLength: 32768}
        negative_mode: {type: string, enum: [auto, rank, custom, none], description: auto is the best-ranked result that was not kept.}
        negative_rank: {type: integer, description: Only with rank.}
        negative_text: {type: string, minLength: 1, maxLength: 32768, description: Only with custom.}
    Promotion:
      type: object
      properties:
        example_ids: {type: array, items: {type: integer}}
        positive_ranks: {type: array, items: {type: integer}}
        hard_negative_rank: {type: integer, nullable: true}
        positive_count: {type: integer}
        has_negative: {type: boolean}
    FeedbackSettings:
      type: object
      required: [object, revision, workflow, storage, ingest_limits]
      properties:
        object: {type: string, enum: [retrieval_settings]}
        revision: {type: integer}
        workflow: {type: object, required: [waiting_events, promoted_events, skipped_events, training_examples_added, training_examples, retained_events], properties: {waiting_events: {type: integer}, promoted_events: {type: integer}, skipped_events: {type: integer}, training_examples_added: {type: integer}, training_examples: {type: integer}, retained_events: {type: integer}}}
        storage: {type: object, required: [retained_text_bytes, max_retained_events, max_retained_text_bytes, max_training_examples], properties: {retained_text_bytes: {type: integer}, max_retained_events: {type: integer}, max_retained_text_bytes: {type: integer}, max_training_examples: {type: integer}}}
        ingest_limits: {type: object, required: [requests_per_utc_minute, events_per_utc_minute, events_per_batch, results_per_event], properties: {requests_per_utc_minute: {type: integer}, events_per_utc_minute: {type: integer}, events_per_batch: {type: integer}, results_per_event: {type: integer}}}
    NewDatasetErasure:
      type: object
      additionalProperties: false
      properties:
        all: {type: boolean}
        event_ids: {$ref: "#/components/schemas/EventIds"}
        containing: {type: string, minLength: 1, maxLength: 1024, description: "In the id, query, results or metadata, in any case."}
        state: {$ref: "#/components/schemas/EventState"}
        received_before: {type: string, format: date-time}
        include_pairs: {type: boolean, description: "Also those events' pairs, and any pair that holds the text."}
        not_before: {type: string, format: date-time}
        dry_run: {type: boolean}
    DatasetErasure:
      type: object
      required: [id, status, dry_run, include_pairs, due_at, erased_events, erased_pairs, kept_pairs, derived, remains]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/JobStatus"}
        dry_run: {type: boolean}
        include_pairs: {type: boolean}
        due_at: {type: string, format: date-time}
        erased_events: {type: integer}
        erased_pairs: {type: integer}
        kept_pairs: {type: integer, description: The pairs that include_pairs would have erased.}
        derived: {type: object, additionalProperties: {type: integer}, description: What went with them by store.}
        remains: {type: array, items: {type: string}}
        error: {type: string}
