openapi: 3.0.3
info:
  title: Rankloop
  version: "1"
  description: >-
    Self-hosted search that learns from review. Routes under /api/v1/collections use camelCase and
    flat errors with upper-case codes, and also answer under /v1/collections. The embeddings routes
    follow OpenAI. All others use snake_case and errors under `detail`. Limits on text count UTF-8
    bytes. Unknown members of a request are ignored; ignore those of a response.
  license: {name: Apache-2.0}
security:
  - key: []
  - session: []
paths:
  /healthz:
    get:
      operationId: alive
      tags: [Server]
      summary: Say that the process is alive
      security: []
      responses:
        "200":
          description: Alive.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {type: string}}}
  /readyz:
    get:
      operationId: ready
      tags: [Server]
      summary: Say whether requests can be served
      security: []
      responses:
        "200":
          description: Ready. Without `redis`, jobs wait and the minute limits lapse. Without `index_cache`, a search of the past minute failed as its index did not fit on this server's disk.
          content:
            application/json:
              schema: {type: object, required: [status, redis, index_cache], properties: {status: {type: string}, redis: {type: boolean}, index_cache: {type: boolean}}}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/openapi.json:
    get:
      operationId: openAPI
      tags: [Server]
      summary: Download this document
      security: []
      responses:
        "200":
          description: The OpenAPI document.
          content:
            application/json:
              schema: {type: object}
components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: "An API key, fnf_…"}
    session: {type: apiKey, in: cookie, name: rankloop_session}
  parameters:
    owner: {name: owner, in: path, required: true, description: The slug of the project's workspace., schema: {$ref: "#/components/schemas/Slug"}}
    project: {name: project, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}
    dataset: {name: dataset, in: path, required: true, schema: {type: integer, format: int64}}
    collection: {name: collection, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}
  responses:
    Refusal:
      description: Refused; the code says why. A 429 or 503 comes with Retry-After.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Refusal"}
    Invalid:
      description: A field or a query parameter breaks its rule.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Invalid"}
    FlatRefusal:
      description: Refused; the code says why. INVALID_REQUEST names the field, and a 503 that may pass comes with Retry-After.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/FlatRefusal"}
    Done:
      description: Done.
  schemas:
    Slug: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,63}$"}
    JobStatus: {type: string, enum: [queued, running, completed, failed]}
    Page:
      type: object
      required: [data, next_cursor, total_count]
      properties:
        data: {type: array, items: {type: object}}
        next_cursor: {type: string, nullable: true, description: Null on the last page.}
        total_count: {type: integer}
    Refusal:
      type: object
      required: [detail]
      properties:
        detail:
          type: object
          required: [code, message]
          properties:
            code: {type: string, pattern: "^[a-z_]+$"}
            message: {type: string}
    Invalid:
      type: object
      required: [detail]
      properties:
        detail:
          type: array
          minItems: 1
          items:
            type: object
            required: [type, loc, msg]
            additionalProperties: false
            properties:
              type: {type: string}
              loc: {type: array, items: {oneOf: [{type: string}, {type: integer}]}}
              msg: {type: string}
    FlatRefusal:
      type: object
      required: [code, message]
      properties:
        code: {type: string, pattern: "^[A-Z_]+$"}
        message: {type: string}
        field: {type: string}
