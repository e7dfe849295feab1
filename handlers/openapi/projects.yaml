paths:
  /api/v1/backends:
    get:
      operationId: listBackends
      tags: [Models]
      summary: List the backends that a hosted model may name
      description: Needs account:manage.
      responses:
        "200":
          description: The backends that the operator has set up.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {type: object, required: [name], properties: {name: {type: string}}}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects:
    get:
      operationId: listProjects
      tags: [Projects]
      summary: List your projects
      responses:
        "200":
          description: The projects, oldest first.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Project"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createProject
      tags: [Projects]
      summary: Make a project
      description: Needs account:manage. It comes with a dataset and the hosted model `default`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [slug], properties: {slug: {$ref: "#/components/schemas/Slug"}}}
      responses:
        "201":
          description: The project.
          content:
            application/json:
              schema: {type: object, required: [project], properties: {project: {$ref: "#/components/schemas/Project"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}]
    get:
      operationId: showProject
      tags: [Projects]
      summary: Read a project
      responses:
        "200":
          description: The project.
          content:
            application/json:
              schema: {type: object, required: [project], properties: {project: {$ref: "#/components/schemas/Project"}}}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    patch:
      operationId: setCapabilities
      tags: [Projects]
      summary: Replace a project's capabilities
      description: Needs account:manage.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [capabilities], properties: {capabilities: {$ref: "#/components/schemas/Capabilities"}}}
      responses:
        "200":
          description: The project.
          content:
            application/json:
              schema: {type: object, required: [project], properties: {project: {$ref: "#/components/schemas/Project"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteProject
      tags: [Projects]
      summary: Delete a project with its datasets and models
      description: Needs account:manage. Refused with model_in_use while a collection uses one of its models.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}]
    get:
      operationId: listDatasets
      tags: [Projects]
      summary: List a project's datasets
      responses:
        "200":
          description: The datasets, oldest first.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Dataset"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createDataset
      tags: [Projects]
      summary: Make a dataset
      description: Needs account:manage. A workspace holds at most 1,000; one more is a 409 dataset_limit_reached.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string, minLength: 1, maxLength: 128}}}
      responses:
        "201":
          description: The dataset.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Dataset"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/datasets/{dataset}:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {$ref: "#/components/parameters/dataset"}]
    delete:
      operationId: deleteDataset
      tags: [Projects]
      summary: Delete a dataset with its events and pairs
      description: Needs account:manage.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/models:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}]
    get:
      operationId: listModels
      tags: [Models]
      summary: List a project's hosted models
      responses:
        "200":
          description: Each model's current revision.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/ModelRevision"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createModel
      tags: [Models]
      summary: Make a hosted model
      description: Needs account:manage.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [slug], properties: {slug: {$ref: "#/components/schemas/Slug"}, backend: {$ref: "#/components/schemas/Backend"}}}
      responses:
        "201":
          description: Revision 1.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ModelRevision"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/models/{model}:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {name: model, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}]
    delete:
      operationId: deleteModel
      tags: [Models]
      summary: Delete a hosted model
      description: Needs account:manage. Refused with model_in_use while a collection uses it.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/projects/{owner}/{project}/models/{model}/revisions:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}, {name: model, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}]
    get:
      operationId: listRevisions
      tags: [Models]
      summary: List a model's revisions
      responses:
        "200":
          description: The history, oldest first.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/ModelRevision"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: addRevision
      tags: [Models]
      summary: Add a revision
      description: Needs account:manage. Collections stay on the revision that they are pinned to.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {backend: {$ref: "#/components/schemas/Backend"}}}
      responses:
        "201":
          description: The new current revision.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ModelRevision"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
components:
  schemas:
    Capabilities: {type: array, items: {type: string, enum: [dataset.search_feedback]}}
    Backend:
      type: string
      description: A backend that the operator has set up. Without one, the model is a label for embeddings made elsewhere.
    Project:
      type: object
      required: [owner_slug, slug, type, capabilities, created_at]
      properties:
        owner_slug: {type: string}
        slug: {type: string}
        type: {type: string, enum: [embedding]}
        capabilities: {$ref: "#/components/schemas/Capabilities"}
        created_at: {type: string, format: date-time}
    Dataset:
      type: object
      required: [id, name, kind, archived_at, created_at]
      properties:
        id: {type: integer, format: int64}
        name: {type: string}
        kind: {type: string, enum: [embedding]}
        archived_at: {type: string, format: date-time, nullable: true}
        created_at: {type: string, format: date-time}
    ModelRevision:
      type: object
      required: [slug, revision, created_at]
      properties:
        slug: {type: string}
        revision: {type: integer}
        backend: {$ref: "#/components/schemas/Backend"}
        build: {type: object, description: "The backend's weights and settings, once they are known."}
        created_at: {type: string, format: date-time}
