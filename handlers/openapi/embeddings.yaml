paths:
  /api/openai/v1/embeddings:
    post:
      operationId: embedWithBase
      tags: [Models]
      summary: Embed texts with a base model
      description: Needs models:use, and a backend that the operator has named after the model. Stores nothing.
      requestBody: {$ref: "#/components/requestBodies/Embed"}
      responses:
        "200": {$ref: "#/components/responses/Embeddings"}
        4XX: {$ref: "#/components/responses/OpenAIRefusal"}
        "503": {$ref: "#/components/responses/OpenAIRefusal"}
  /api/projects/{owner}/{project}/openai/v1/embeddings:
    parameters: [{$ref: "#/components/parameters/owner"}, {$ref: "#/components/parameters/project"}]
    post:
      operationId: embedWithHosted
      tags: [Models]
      summary: Embed texts with a hosted model
      description: Needs models:use. Refused with model_changed if the backend no longer holds the model that the revision recorded. Stores nothing.
      requestBody: {$ref: "#/components/requestBodies/Embed"}
      responses:
        "200": {$ref: "#/components/responses/Embeddings"}
        4XX: {$ref: "#/components/responses/OpenAIRefusal"}
        "503": {$ref: "#/components/responses/OpenAIRefusal"}
components:
  requestBodies:
    Embed:
      required: true
      description: At most 2 MiB. A text longer than the model's window gets the mean of its windows.
      content:
        application/json:
          schema:
            type: object
            required: [model, input]
            properties:
              model: {type: string}
              model_revision: {type: integer, description: The current one if absent.}
              input:
                oneOf:
                  - {type: string, minLength: 1}
                  - {type: array, minItems: 1, maxItems: 2048, items: {type: string, minLength: 1}}
              input_type: {type: string, enum: [query, document], default: document}
              encoding_format: {type: string, enum: [float, base64], default: float}
              dimensions: {type: integer, description: "If given, the model's own."}
  responses:
    Embeddings:
      description: One unit vector an input, in order.
      content:
        application/json:
          schema:
            type: object
            required: [object, data, model, model_revision, usage]
            properties:
              object: {type: string, enum: [list]}
              model: {type: string}
              model_revision: {type: integer}
              data:
                type: array
                items:
                  type: object
                  required: [object, index, embedding]
                  properties:
                    object: {type: string, enum: [embedding]}
                    index: {type: integer}
                    embedding:
                      oneOf:
                        - {type: array, items: {type: number}}
                        - {type: string, description: Little-endian float32 in base64.}
              usage:
                type: object
                required: [prompt_tokens, total_tokens]
                properties: {prompt_tokens: {type: integer}, total_tokens: {type: integer}}
    OpenAIRefusal:
      description: Refused, in OpenAI's envelope.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [message, type, param, code]
                properties:
                  message: {type: string}
                  type: {type: string}
                  param: {type: string, nullable: true}
                  code: {type: string}
