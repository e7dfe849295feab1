paths:
  /api/v1/collections:
    get:
      operationId: listCollections
      tags: [Collections]
      summary: List the workspace's collections
      description: >-
        Needs collections:read.
      parameters:
        - {name: cursor, in: query, description: The nextCursor of the page before., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 100}}
      responses:
        "200":
          description: The collections, by id.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/FlatPage"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Collection"}}}}]}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
    post:
      operationId: createCollection
      tags: [Collections]
      summary: Make a collection
      description: >-
        Needs collections:write. It is pinned to the model's current revision.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewCollection"}
      responses:
        "201":
          description: The collection.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Collection"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}:
    parameters: [{$ref: "#/components/parameters/collection"}]
    get:
      operationId: showCollection
      tags: [Collections]
      summary: Read a collection
      description: >-
        Needs collections:read.
      responses:
        "200":
          description: The collection.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Collection"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
    patch:
      operationId: reconfigureCollection
      tags: [Collections]
      summary: Change the model revision or the language
      description: >-
        Needs the bar of collections:compile. The old set-up answers until the new index is whole.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Reconfiguration"}
      responses:
        "202":
          description: The collection. Poll it until its status is completed or failed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Collection"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
    delete:
      operationId: deleteCollection
      tags: [Collections]
      summary: Delete a collection with its documents, Worlds and indexes
      description: >-
        Needs the bar of collections:compile. Also needs account:manage.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/documents:
    parameters: [{$ref: "#/components/parameters/collection"}]
    get:
      operationId: listDocuments
      tags: [Collections]
      summary: List the documents of the draft or a World
      description: >-
        Needs collections:read.
      parameters:
        - {name: version, in: query, description: Absent for the draft., schema: {type: integer, minimum: 1}}
        - {name: cursor, in: query, description: The nextCursor of the page before., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}}
      responses:
        "200":
          description: The documents, in the byte order of their ids.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/FlatPage"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/ListedDocument"}}}}]}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
    post:
      operationId: uploadDocuments
      tags: [Collections]
      summary: Put documents into the draft
      description: >-
        Needs collections:write. By id, all or nothing, up to 128 MiB and 250,000 documents. A file's name, folders
        included, is its id, and a CSV or JSON Lines file gives its rows. The form fields uri[NAME] and metadata[NAME]
        belong to one file. A full workspace answers 413 STORAGE_LIMIT_REACHED.
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [documents], properties: {documents: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Document"}}}}
          application/x-ndjson:
            schema: {type: string}
          text/csv:
            schema: {type: string}
          multipart/form-data:
            schema: {type: object, properties: {files: {type: array, items: {type: string, format: binary}}, uri: {type: string}, metadata: {type: string}}}
      responses:
        "200":
          description: Stored.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Uploaded"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
    delete:
      operationId: removeDocument
      tags: [Collections]
      summary: Take a document out of the draft
      description: >-
        Needs collections:write. Worlds keep it; an erasure takes it from those too.
      parameters:
        - {name: id, in: query, required: true, schema: {type: string}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/sources/{digest}:
    parameters: [{$ref: "#/components/parameters/collection"}, {name: digest, in: path, required: true, schema: {$ref: "#/components/schemas/Digest"}}]
    get:
      operationId: showSource
      tags: [Collections]
      summary: Read the text that evidence points into
      description: >-
        Needs collections:read.
      responses:
        "200":
          description: The text, whose SHA-256 is the digest.
          content:
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/erasures:
    parameters: [{$ref: "#/components/parameters/collection"}]
    post:
      operationId: eraseDocuments
      tags: [Collections]
      summary: Erase documents from every World, index and cache
      description: >-
        Needs the bar of collections:compile. They are gone from search when this answers.
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [documentIds], properties: {documentIds: {type: array, minItems: 1, maxItems: 10000, items: {type: string}}}}
      responses:
        "202":
          description: The receipt, to be polled.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DocumentErasure"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/erasures/{id}:
    parameters: [{$ref: "#/components/parameters/collection"}, {name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: showDocumentErasure
      tags: [Collections]
      summary: Read an erasure's receipt
      description: >-
        Needs the bar of collections:compile.
      responses:
        "200":
          description: The receipt.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DocumentErasure"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/worlds:
    parameters: [{$ref: "#/components/parameters/collection"}]
    get:
      operationId: listWorlds
      tags: [Collections]
      summary: List a collection's Worlds
      description: >-
        Needs collections:read.
      parameters:
        - {name: cursor, in: query, description: The nextCursor of the page before., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 25}}
      responses:
        "200":
          description: The Worlds, newest first.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/FlatPage"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/World"}}}}]}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
    post:
      operationId: createWorld
      tags: [Collections]
      summary: Make a World of the draft, or of a manifest
      description: >-
        Needs collections:write. A manifest names the whole set and replaces the draft. 409 DOCUMENTS_MISSING lists
        the ids to upload under `missing`.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewWorld"}
      responses:
        "200":
          description: The newest World, since nothing has changed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/World"}
        "201":
          description: The candidate.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/World"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/worlds/{version}:
    parameters: [{$ref: "#/components/parameters/collection"}, {$ref: "#/components/parameters/version"}]
    get:
      operationId: showWorld
      tags: [Collections]
      summary: Read a World
      description: >-
        Needs collections:read.
      responses:
        "200":
          description: The World.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/World"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
    delete:
      operationId: deleteWorld
      tags: [Collections]
      summary: Delete a World, and the contents that only it holds
      description: >-
        Needs the bar of collections:compile. 409 WORLD_IN_USE for the active World, the newest, and one that is
        activating.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/worlds/{version}/changes:
    parameters: [{$ref: "#/components/parameters/collection"}, {$ref: "#/components/parameters/version"}]
    get:
      operationId: showWorldChanges
      tags: [Collections]
      summary: Name the documents by which two Worlds differ
      description: >-
        Needs collections:read.
      parameters:
        - {name: from, in: query, description: Absent for the World before., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The ids.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/WorldChanges"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/worlds/{version}/activate:
    parameters: [{$ref: "#/components/parameters/collection"}, {$ref: "#/components/parameters/version"}]
    post:
      operationId: activateWorld
      tags: [Collections]
      summary: Accept a World
      description: >-
        Needs the bar of collections:compile. The pointer moves when the index is whole, unless another change has
        been accepted since. An older version is a rollback. 409 ACTIVE_WORLD_CHANGED.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Activation"}
      responses:
        "202":
          description: The World, to be polled.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/World"}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
  /api/v1/collections/{collection}/retrieval-index:
    parameters: [{$ref: "#/components/parameters/collection"}]
    post:
      operationId: rebuildIndex
      tags: [Collections]
      summary: Rebuild the active World's index, unless it can be searched
      description: >-
        Needs the bar of collections:compile. Waits up to 25 s. 503 RETRIEVAL_INDEX_NOT_COMPILED has the cause in
        retrievalIndex.errorClass. 409 WORLD_NOT_ACTIVATED.
      responses:
        "200":
          description: The index can be searched.
          content:
            application/json:
              schema: {type: object, required: [alreadyCompiled, retrievalIndex], properties: {alreadyCompiled: {type: boolean}, retrievalIndex: {$ref: "#/components/schemas/RetrievalIndex"}}}
        4XX: {$ref: "#/components/responses/FlatRefusal"}
        "503": {$ref: "#/components/responses/FlatRefusal"}
components:
  parameters:
    version: {name: version, in: path, required: true, schema: {type: integer, minimum: 1}}
  schemas:
    Digest: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}
    FlatPage:
      type: object
      required: [data, nextCursor]
      properties:
        data: {type: array, items: {type: object}}
        nextCursor: {type: string, nullable: true, description: Null on the last page.}
        totalCount: {type: integer, description: Always on the first page.}
    NewCollection:
      type: object
      required: [id]
      properties:
        id: {$ref: "#/components/schemas/Slug"}
        project: {type: string, description: "By default the workspace's first, made if there is none."}
        model: {type: string, default: default}
        language: {type: string, description: A tag such as de. By default the documents' own.}
    Reconfiguration:
      type: object
      properties:
        model: {type: string}
        modelRevision: {type: integer, minimum: 1, description: The model's current one if only the model is given.}
        language: {type: string, nullable: true, description: Null for the documents' own.}
    RetrievalIndex:
      type: object
      required: [status, errorClass, runId, profile]
      properties:
        status: {type: string, enum: [missing, compiling, compiled, failed]}
        errorClass: {type: string, nullable: true}
        errorMessage: {type: string, nullable: true}
        runId: {type: string, nullable: true}
        profile:
          type: object
          nullable: true
          description: All that shapes the index.
          required: [format, analyser, splitter, language, embedder]
          properties:
            format: {type: integer}
            analyser: {type: integer}
            splitter: {type: integer}
            language: {type: string}
            embedder: {type: object, nullable: true, description: The model's identity.}
            noVectors: {type: string, description: Why there is no embedder.}
    CompileProgress:
      type: object
      nullable: true
      description: Null unless a compile is under way. It counts documents while extracting, then regions.
      required: [stage, done, total]
      properties:
        stage: {type: string, enum: [queued, extracting, embedding, assembling]}
        done: {type: integer}
        total: {type: integer}
    SetUp:
      type: object
      required: [model, language, retrievalIndex, progress]
      properties:
        model: {type: object, required: [slug, revision], properties: {slug: {type: string}, revision: {type: integer}}}
        language: {type: string, nullable: true, description: "Null for the documents' own, which the profile names."}
        retrievalIndex: {$ref: "#/components/schemas/RetrievalIndex"}
        progress: {$ref: "#/components/schemas/CompileProgress"}
    Collection:
      allOf:
        - {$ref: "#/components/schemas/SetUp"}
        - type: object
          required: [id, project, activeVersion, newestVersion, tuningId, change, status, storedBytes, createdAt]
          properties:
            id: {$ref: "#/components/schemas/Slug"}
            project: {$ref: "#/components/schemas/Slug"}
            activeVersion: {type: integer, nullable: true}
            newestVersion: {type: integer, nullable: true}
            tuningId: {type: string, nullable: true}
            change:
              description: The last accepted change, while it compiles or if it has failed.
              nullable: true
              allOf: [{$ref: "#/components/schemas/SetUp"}, {type: object, required: [version], properties: {version: {type: integer}}}]
            status: {$ref: "#/components/schemas/JobStatus"}
            storedBytes: {type: integer}
            createdAt: {type: string, format: date-time}
    Document:
      type: object
      description: Other members become metadata.
      required: [text]
      properties:
        id: {oneOf: [{type: string}, {type: number}], description: "Required, under this name or as _id."}
        _id: {oneOf: [{type: string}, {type: number}]}
        text: {type: string, nullable: true}
        title: {type: string}
        uri: {type: string, description: Also taken as url.}
        metadata: {type: object}
        entities: {type: array, items: {type: string}}
        claims: {type: array, items: {type: string}}
    ListedDocument:
      type: object
      required: [id, digest]
      properties:
        id: {type: string}
        digest: {$ref: "#/components/schemas/Digest"}
        uri: {type: string}
        metadata: {type: object}
    Uploaded:
      type: object
      required: [received, changed, unchanged, erased]
      properties:
        received: {type: integer}
        changed: {type: integer, description: "New to the draft, or different."}
        unchanged: {type: integer}
        erased: {type: array, items: {type: string}, description: "Left out, because their content has been erased."}
        documents: {type: array, items: {$ref: "#/components/schemas/ListedDocument"}, description: What a multipart form held.}
    NewWorld:
      type: object
      properties:
        manifest:
          type: array
          description: An entry without uri or metadata has those that it was uploaded with.
          items: {$ref: "#/components/schemas/ListedDocument"}
        label: {type: string}
    Activation:
      type: object
      properties:
        expectedActiveVersion: {type: integer, nullable: true, description: Null or 0 expects none.}
        switch: {type: string, enum: [compiled, now], default: compiled}
    World:
      type: object
      required: [version, manifestDigest, status, label, documents, changes, regions, retrievalIndex, progress, createdAt]
      properties:
        version: {type: integer}
        manifestDigest: {$ref: "#/components/schemas/Digest"}
        status: {type: string, enum: [candidate, activating, active, retired, failed, superseded]}
        label: {type: string}
        documents: {type: integer, description: When it was made.}
        changes:
          type: object
          required: [added, changed, removed]
          properties: {added: {type: integer}, changed: {type: integer}, removed: {type: integer}}
        regions: {type: integer, description: 0 until it has been compiled.}
        retrievalIndex: {$ref: "#/components/schemas/RetrievalIndex"}
        progress: {$ref: "#/components/schemas/CompileProgress"}
        createdAt: {type: string, format: date-time}
        problems:
          type: array
          description: The first 1,000 documents that a compile has found to give no text, or with `PARTLY_SCANNED` none on some pages. Not in a list.
          items: {type: object, required: [id, class, cause], properties: {id: {type: string}, class: {type: string}, cause: {type: string}}}
        problemCount: {type: integer}
        erased: {type: array, items: {type: string}, description: "When it is made: the manifest's ids whose content has been erased."}
    WorldChanges:
      type: object
      required: [from, to, added, changed, removed]
      properties:
        from: {type: integer}
        to: {type: integer}
        added: {type: array, items: {type: string}}
        changed: {type: array, items: {type: string}}
        removed: {type: array, items: {type: string}}
    DocumentErasure:
      type: object
      required: [id, status, erased, remains, createdAt, finishedAt]
      properties:
        id: {type: string}
        status: {$ref: "#/components/schemas/JobStatus"}
        erased: {type: object, additionalProperties: {type: integer}, description: "What went, by store."}
        notFound: {type: array, items: {type: string}, description: "In the first answer: the ids that the collection did not hold."}
        remains: {type: array, items: {type: string}}
        createdAt: {type: string, format: date-time}
        finishedAt: {type: string, format: date-time, nullable: true}
