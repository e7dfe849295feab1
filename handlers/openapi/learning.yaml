paths:
  /api/v1/collections/{collection}/tunings:
    parameters: [{$ref: "#/components/parameters/collection"}]
    get:
      operationId: listTunings
      tags: [Learning]
      summary: List tunings, newest first
      parameters: [{$ref: "#/components/parameters/learningCursor"}, {$ref: "#/components/parameters/learningLimit"}]
      responses:
        "200":
          description: A page, without wins and losses.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/FlatPage"
                  - properties: {data: {type: array, items: {$ref: "#/components/schemas/Tuning"}}}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
    post:
      operationId: startTuning
      tags: [Learning]
      summary: Learn from a dataset's pairs, and judge the result
      description: >-
        Like every route of learning under a collection it needs collections:compile, and wherever a dataset is
        named, its owner and feedback:review. While the pairs and the active set-up stay the same, it gives the earlier tuning back.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [datasetId], properties: {datasetId: {type: integer, format: int64}}}
      responses:
        "202": {$ref: "#/components/responses/Tuning"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/tunings/{id}:
    parameters: [{$ref: "#/components/parameters/collection"}, {$ref: "#/components/parameters/learningId"}]
    get:
      operationId: showTuning
      tags: [Learning]
      summary: Read a tuning and its verdict
      responses:
        "200": {$ref: "#/components/responses/Tuning"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/tunings/{id}/activate:
    parameters: [{$ref: "#/components/parameters/collection"}, {$ref: "#/components/parameters/learningId"}]
    post:
      operationId: activateTuning
      tags: [Learning]
      summary: Have searches use a tuning
      description: >-
        Without force it answers 409 TUNING_NOT_PROVEN, with verdict and lapsed, unless the tuning or an evaluation of it was
        judged improved against the set-up that is active now. 409 TUNING_NOT_READY is for one that has not completed, or is no longer kept.
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {force: {type: boolean, default: false}}}
      responses:
        "200": {$ref: "#/components/responses/Tuning"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/tunings/{id}/inbox:
    parameters: [{$ref: "#/components/parameters/collection"}, {$ref: "#/components/parameters/learningId"}]
    post:
      operationId: sendTuningToInbox
      tags: [Learning]
      summary: Send a tuning's unjudged results for review
      requestBody: {$ref: "#/components/requestBodies/Inbox"}
      responses:
        "200": {$ref: "#/components/responses/SentToInbox"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/active-tuning:
    parameters: [{$ref: "#/components/parameters/collection"}]
    delete:
      operationId: deactivateTuning
      tags: [Learning]
      summary: Have searches use no tuning
      responses:
        "200":
          description: Searches on every replica now go without one.
          content:
            application/json:
              schema: {type: object, required: [tuningId], properties: {tuningId: {type: string, nullable: true}}}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/evaluations:
    parameters: [{$ref: "#/components/parameters/collection"}]
    get:
      operationId: listEvaluations
      tags: [Learning]
      summary: List evaluations, newest first
      parameters: [{$ref: "#/components/parameters/learningCursor"}, {$ref: "#/components/parameters/learningLimit"}]
      responses:
        "200":
          description: A page, without wins and losses.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/FlatPage"
                  - properties: {data: {type: array, items: {$ref: "#/components/schemas/Evaluation"}}}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
    post:
      operationId: startEvaluation
      tags: [Learning]
      summary: Compare the active set-up with another tuning, model revision or World
      description: >-
        Judge on one of datasetId, judgments, or qrels with queries; at most 64 MiB and 10,000 queries. The candidate is
        the active set-up with whatever is named changed. With nothing named, the active set-up is scored alone.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewEvaluation"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/NewEvaluation"}
      responses:
        "202": {$ref: "#/components/responses/Evaluation"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/evaluations/{id}:
    parameters: [{$ref: "#/components/parameters/collection"}, {$ref: "#/components/parameters/learningId"}]
    get:
      operationId: showEvaluation
      tags: [Learning]
      summary: Read an evaluation
      responses:
        "200": {$ref: "#/components/responses/Evaluation"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
    delete:
      operationId: deleteEvaluation
      tags: [Learning]
      summary: Stop and delete an evaluation, with its uploaded judgments
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/evaluations/{id}/inbox:
    parameters: [{$ref: "#/components/parameters/collection"}, {$ref: "#/components/parameters/learningId"}]
    post:
      operationId: sendEvaluationToInbox
      tags: [Learning]
      summary: Send a candidate's unjudged results for review
      requestBody: {$ref: "#/components/requestBodies/Inbox"}
      responses:
        "200": {$ref: "#/components/responses/SentToInbox"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/evaluations:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    get:
      operationId: listReorderings
      tags: [Learning]
      summary: List a dataset's evaluations, newest first
      parameters: [{$ref: "#/components/parameters/learningCursor"}, {$ref: "#/components/parameters/learningLimit"}]
      responses:
        "200":
          description: A page, without wins and losses.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - properties: {data: {type: array, items: {$ref: "#/components/schemas/Reordering"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: startReordering
      tags: [Learning]
      summary: Judge a model revision against the ranks that were reported
      description: Reorders the results of the test split's promoted events by the model's cosines. Needs feedback:review.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [model]
              properties:
                model: {type: string, description: "A hosted model of the project, or a base model."}
                model_revision: {type: integer, minimum: 1, description: "Default: the current one."}
      responses:
        "202": {$ref: "#/components/responses/Reordering"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}/evaluations/{id}:
    parameters:
      - $ref: "#/components/parameters/owner"
      - $ref: "#/components/parameters/project"
      - $ref: "#/components/parameters/dataset"
      - $ref: "#/components/parameters/learningId"
    get:
      operationId: showReordering
      tags: [Learning]
      summary: Read a dataset's evaluation
      responses:
        "200": {$ref: "#/components/responses/Reordering"}
        4XX: {$ref: "#/components/responses/Refusal"}
components:
  parameters:
    learningId: {name: id, in: path, required: true, schema: {type: string}}
    learningCursor: {name: cursor, in: query, schema: {type: string}}
    learningLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 25}}
  requestBodies:
    Inbox:
      description: Needs feedback:report on the dataset. 409 RESULTS_GONE says that the candidate's index is no longer kept.
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [datasetId]
            properties:
              datasetId: {type: integer, format: int64}
              limit: {type: integer, minimum: 1, maximum: 100, default: 25, description: "How many searches. Those that changed most go first."}
  responses:
    Tuning:
      description: The tuning.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Tuning"}
    Evaluation:
      description: The evaluation.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Evaluation"}
    Reordering:
      description: The evaluation. Its baseline is the reported order.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Reordering"}
    SentToInbox:
      description: How many events were made, and how many had been before.
      content:
        application/json:
          schema: {type: object, required: [created, existing], properties: {created: {type: integer}, existing: {type: integer}}}
  schemas:
    NewEvaluation:
      type: object
      properties:
        datasetId: {type: integer, format: int64, description: Judges passages on the test split of its pairs.}
        judgments:
          type: array
          items:
            type: object
            required: [query, documentId]
            properties:
              query: {type: string}
              documentId: {type: string}
              relevance: {type: integer, default: 1, description: "Above 0 is relevant, and is the gain."}
        qrels: {type: string, description: A file of TREC or BEIR qrels.}
        queries: {type: string, description: "A file of TREC topics, BEIR queries, or ids and texts."}
        tuningId: {type: string, nullable: true, description: Null for no tuning.}
        model: {type: string}
        modelRevision: {type: integer, minimum: 1}
        worldVersion: {type: integer, minimum: 1}
    Scores:
      type: object
      description: Means over the first ten results.
      required: [ndcg, mrr, recall, unjudged]
      properties:
        ndcg: {type: number}
        mrr: {type: number}
        recall: {type: number}
        unjudged: {type: number, description: The share that nobody has judged.}
    QueryChanges:
      type: array
      description: "At most ten queries with their nDCG, the largest change first. Absent unless the caller may review their dataset."
      items:
        type: object
        required: [query, baseline, candidate]
        properties: {query: {type: string}, baseline: {type: number}, candidate: {type: number}}
    Comparison:
      type: object
      description: All from verdict on is there once the status is completed.
      required: [id, status, progress]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/JobStatus"}
        progress: {type: object, required: [done, total], properties: {done: {type: integer}, total: {type: integer}}}
        error: {type: object, required: [class, message], properties: {class: {type: string}, message: {type: string}}}
        verdict: {type: string, enum: [improved, no_gain, not_enough_evidence]}
        explanation: {type: string}
        baseline: {type: number, description: nDCG@10.}
        candidate: {type: number, description: nDCG@10.}
        interval: {type: array, minItems: 2, maxItems: 2, items: {type: number}, description: Of candidate less baseline.}
        confidence: {type: number, description: "0.95 at the first try, and higher after each."}
        tries: {type: integer}
        queries: {type: integer}
        better: {type: integer}
        worse: {type: integer}
        skipped: {type: integer, description: Held-out queries with no relevant passage to be found.}
        metrics:
          type: object
          properties: {baseline: {$ref: "#/components/schemas/Scores"}, candidate: {$ref: "#/components/schemas/Scores"}}
        untouched:
          type: object
          description: The queries whose relevant documents no learned review chose.
          properties: {queries: {type: integer}, baseline: {type: number}, candidate: {type: number}}
        degradations: {type: array, items: {type: string}}
        wins: {$ref: "#/components/schemas/QueryChanges"}
        losses: {$ref: "#/components/schemas/QueryChanges"}
    JudgedSetUp:
      type: object
      required: [worldVersion, model, modelRevision, tuningId]
      properties: {worldVersion: {type: integer}, model: {type: string}, modelRevision: {type: integer}, tuningId: {type: string, nullable: true}}
    Evaluation:
      allOf:
        - $ref: "#/components/schemas/Comparison"
        - type: object
          required: [datasetId, against, of, lapsed, createdAt]
          properties:
            datasetId: {type: integer, format: int64, nullable: true}
            against: {$ref: "#/components/schemas/JudgedSetUp"}
            of: {$ref: "#/components/schemas/JudgedSetUp"}
            lapsed: {type: boolean, description: The baseline is no longer what is active.}
            createdAt: {type: string, format: date-time}
    Tuning:
      allOf:
        - $ref: "#/components/schemas/Evaluation"
        - type: object
          required: [active]
          properties:
            active: {type: boolean}
            settings:
              type: object
              properties:
                words: {type: number}
                lead: {type: number}
                margin: {type: number}
                weights: {type: object, additionalProperties: {type: number}}
            labels:
              type: object
              description: Absent from a tuning that cannot be activated.
              properties:
                pairs: {type: integer}
                unmatched: {type: integer, description: Pairs whose positive is in no text of the World that the tuning last met.}
                unmatchedPairIds: {type: array, maxItems: 100, items: {type: integer, format: int64}}
    Reordering:
      allOf:
        - $ref: "#/components/schemas/Comparison"
        - type: object
          required: [model, model_revision, created_at]
          properties: {model: {type: string}, model_revision: {type: integer}, created_at: {type: string, format: date-time}}
