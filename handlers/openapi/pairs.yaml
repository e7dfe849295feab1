paths:
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/examples:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    get:
      operationId: listPairs
      tags: [Training pairs]
      summary: List pairs
      description: Needs feedback:review. Newest first.
      parameters:
        - {name: q, in: query, description: "Part of the anchor, positive or negative, in any case.", schema: {type: string}}
        - {name: tag, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Pair"}}}}]}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createPair
      tags: [Training pairs]
      summary: Make a pair
      description: Needs feedback:review.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [anchor, positive], properties: {anchor: {type: string, minLength: 1, maxLength: 8192}, positive: {type: string, minLength: 1, maxLength: 32768}, negative: {type: string, nullable: true, minLength: 1, maxLength: 32768}, tags: {$ref: "#/components/schemas/Tags"}, source: {type: object, required: [kind], properties: {kind: {type: string, enum: [manual, playground]}}}}}
      responses:
        "201":
          description: The pair.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pair"}
        "200":
          description: A pair had this anchor and positive. It has gained the tags, and the negative if it had none.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pair"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/examples/import:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    post:
      operationId: importPairs
      tags: [Training pairs]
      summary: Import pairs from CSV or JSON Lines
      description: Needs feedback:review. Columns are anchor, positive, negative and tags. At most 512 MiB; all or nothing, and an error names the line.
      requestBody:
        required: true
        content:
          text/csv: {schema: {type: string}}
          application/x-ndjson: {schema: {type: string}}
      responses:
        "200":
          description: How many rows made a pair, and how many found theirs.
          content:
            application/json:
              schema: {type: object, required: [created, reused], properties: {created: {type: integer}, reused: {type: integer}}}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/examples/export:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    get:
      operationId: exportPairs
      tags: [Training pairs]
      summary: Export pairs
      description: Needs feedback:review.
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [jsonl, csv, beir], default: jsonl}}
        - {name: split, in: query, schema: {type: string, enum: [all, train, validation, test], default: all}}
      responses:
        "200":
          description: Streamed, oldest first.
          content:
            application/x-ndjson: {schema: {type: string}}
            text/csv: {schema: {type: string}}
            application/zip: {schema: {type: string, format: binary}}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/examples/{id}:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}, {name: id, in: path, required: true, schema: {type: integer, format: int64}}]
    get:
      operationId: showPair
      tags: [Training pairs]
      summary: Read a pair
      description: Needs feedback:review.
      responses:
        "200":
          description: The pair.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pair"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    patch:
      operationId: editPair
      tags: [Training pairs]
      summary: Correct a pair
      description: Needs feedback:review. A null negative removes it. The source stays.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [expected_revision], properties: {expected_revision: {type: integer}, anchor: {type: string, minLength: 1, maxLength: 8192}, positive: {type: string, minLength: 1, maxLength: 32768}, negative: {type: string, nullable: true, minLength: 1, maxLength: 32768}, tags: {$ref: "#/components/schemas/Tags"}}}
      responses:
        "200":
          description: The pair.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pair"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deletePair
      tags: [Training pairs]
      summary: Delete a pair
      description: Needs feedback:review.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
components:
  schemas:
    Tags: {type: array, maxItems: 20, items: {type: string, minLength: 1, maxLength: 64}}
    Pair:
      type: object
      required: [id, anchor, positive, negative, tags, revision, source, split, created_at]
      properties:
        id: {type: integer}
        anchor: {type: string}
        positive: {type: string}
        negative: {type: string, nullable: true, minLength: 1, maxLength: 32768}
        positive_external_id: {type: string}
        negative_external_id: {type: string}
        tags: {$ref: "#/components/schemas/Tags"}
        revision: {type: integer}
        source: {type: object, required: [kind], properties: {kind: {type: string, enum: [search_feedback, playground, manual, import]}, event_id: {type: string}, rank: {type: integer}}}
        split: {type: string, enum: [train, validation, test]}
        created_at: {type: string, format: date-time}
