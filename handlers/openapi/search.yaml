paths:
  /api/v1/collections/{collection}/search:
    parameters: [{$ref: "#/components/parameters/collection"}]
    post:
      operationId: search
      tags: [Search]
      summary: Search the active World
      description: >-
        Needs collections:read. Without an active World it answers 409 WORLD_NOT_ACTIVATED, and without
        an index that can be served 409 RETRIEVAL_RUN_NOT_FOUND or RETRIEVAL_PROFILE_NOT_FOUND, with
        retrievalIndex and retrievalNotice. At capacity it answers 503 OVERLOADED.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [query]
              properties:
                query: {type: string, minLength: 1, maxLength: 8192, description: "At most 8,192 bytes, and not blank."}
                limit: {type: integer, minimum: 1, maximum: 100, default: 10}
                filter:
                  type: object
                  description: Maps a metadata key to a value, a list (any of), or an object of gte, gt, lte and lt.
                onePerDocument: {type: boolean, default: false}
                sources: {type: array, minItems: 1, items: {type: string, enum: [lexical, dense, structure]}}
                rerank: {type: boolean, default: true}
                report:
                  type: object
                  description: Also reports the first 20 results as an event. Needs feedback:report and the dataset's owner. A refusal never fails the search.
                  required: [datasetId]
                  properties:
                    datasetId: {type: integer, format: int64}
                    eventId: {type: string}
      responses:
        "200":
          description: The results, and what produced them.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SearchAnswer"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
components:
  schemas:
    SearchAnswer:
      type: object
      required: [world, model, tuningId, results, degradations, timingsMs]
      properties:
        world: {type: object, required: [version, manifestDigest], properties: {version: {type: integer}, manifestDigest: {type: string}}}
        model: {type: object, required: [slug, revision], properties: {slug: {type: string}, revision: {type: integer}}}
        tuningId: {type: string, nullable: true}
        results: {type: array, items: {$ref: "#/components/schemas/SearchResult"}}
        degradations: {type: array, description: Each stage that should have run and did not., items: {type: string}}
        timingsMs: {type: object, additionalProperties: {type: number}}
        report:
          type: object
          description: The event, or the code that refused it.
          properties: {eventId: {type: string}, created: {type: boolean}, code: {type: string}}
    SearchResult:
      type: object
      required: [rank, regionId, documentId, title, text, metadata, highlights, ranks, evidence]
      properties:
        rank: {type: integer}
        regionId: {type: string}
        documentId: {type: string}
        title: {type: string}
        text: {type: string}
        metadata: {type: object}
        highlights: {type: array, description: Byte ranges in text., items: {type: array, minItems: 2, maxItems: 2, items: {type: integer}}}
        ranks:
          type: object
          description: The region's place in each stage's list, or null.
          required: [lexical, dense, structure, fused, reranker]
          additionalProperties: {type: integer, nullable: true}
        evidence:
          type: object
          description: text is the bytes start..end of the source with this digest.
          required: [digest, start, end, page, headings, url]
          properties:
            digest: {type: string}
            start: {type: integer}
            end: {type: integer}
            page: {type: integer, nullable: true}
            headings: {type: array, items: {type: string}}
            url: {type: string, nullable: true, description: The document's uri with the heading's anchor or the page.}
