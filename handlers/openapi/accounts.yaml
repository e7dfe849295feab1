paths:
  /api/v1/admin/accounts:
    get:
      operationId: listAccounts
      tags: [Operators]
      summary: List the accounts
      responses:
        "200":
          description: All accounts.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Account"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createAccount
      tags: [Operators]
      summary: Make an account and its workspace
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [slug, password], properties: {slug: {$ref: "#/components/schemas/Slug"}, password: {$ref: "#/components/schemas/Password"}, operator: {type: boolean}}}
      responses:
        "201":
          description: The account's first key, with all scopes. It is shown once.
          content:
            application/json:
              schema: {type: object, required: [slug, api_key], properties: {slug: {type: string}, api_key: {type: string}}}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/admin/accounts/{account}:
    parameters: [{name: account, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}]
    delete:
      operationId: deleteAccount
      tags: [Operators]
      summary: Delete an account, its workspace and all that is in it
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/admin/workspaces/{workspace}:
    parameters: [{name: workspace, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}]
    patch:
      operationId: setTerms
      tags: [Operators]
      summary: Change a workspace's plan or storage limit
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {plan: {$ref: "#/components/schemas/Plan"}, max_storage_bytes: {type: integer, format: int64, minimum: 0}}}
      responses:
        "200":
          description: The workspace's account.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Account"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/account:
    get:
      operationId: showCaller
      tags: [Accounts]
      summary: Say who is calling
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema: {type: object, required: [account, operator, workspace, role, plan, scopes], properties: {account: {type: string}, operator: {type: boolean}, workspace: {type: string}, role: {$ref: "#/components/schemas/Role"}, plan: {$ref: "#/components/schemas/Plan"}, scopes: {$ref: "#/components/schemas/Scopes"}}}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/account/password:
    put:
      operationId: changePassword
      tags: [Accounts]
      summary: Change the password
      description: Needs account:manage. Ends the account's other sessions.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [current_password, password], properties: {current_password: {type: string}, password: {$ref: "#/components/schemas/Password"}}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/sessions:
    get:
      operationId: listSessions
      tags: [Accounts]
      summary: List the account's sessions
      description: Needs account:manage.
      responses:
        "200":
          description: The live sessions.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Session"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: signIn
      tags: [Accounts]
      summary: Sign in
      description: Sets the session cookie for 30 days. One address gets 10 tries an account and 100 in all in five minutes.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [account, password], properties: {account: {type: string}, password: {type: string}}}
      responses:
        "201":
          description: The new session.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/sessions/{id}:
    parameters: [{name: id, in: path, required: true, description: "A session's id, or `current`.", schema: {type: string}}]
    patch:
      operationId: switchWorkspace
      tags: [Accounts]
      summary: Point a session at another workspace
      description: Needs account:manage.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [workspace], properties: {workspace: {$ref: "#/components/schemas/Slug"}}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: endSession
      tags: [Accounts]
      summary: End a session
      description: Needs account:manage.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/keys:
    get:
      operationId: listKeys
      tags: [Accounts]
      summary: List the account's keys
      description: Needs account:manage.
      responses:
        "200":
          description: The keys, without their secrets.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Key"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    post:
      operationId: createKey
      tags: [Accounts]
      summary: Make a key
      description: Needs account:manage. The workspace and the scopes default to the caller's, and no scope may go beyond them.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string, minLength: 1, maxLength: 128}, workspace: {$ref: "#/components/schemas/Slug"}, scopes: {$ref: "#/components/schemas/Scopes"}}}
      responses:
        "201":
          description: The key. api_key is shown once.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Key"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/keys/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer, format: int64}}]
    delete:
      operationId: deleteKey
      tags: [Accounts]
      summary: Revoke a key
      description: Needs account:manage.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/workspaces:
    get:
      operationId: listWorkspaces
      tags: [Accounts]
      summary: List the workspaces that the account is in
      description: Needs account:manage.
      responses:
        "200":
          description: The account's memberships.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Membership"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/workspaces/{workspace}/members:
    parameters: [{name: workspace, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}]
    get:
      operationId: listMembers
      tags: [Accounts]
      summary: List a workspace's members
      description: Needs account:manage.
      responses:
        "200":
          description: The members.
          content:
            application/json:
              schema: {allOf: [{$ref: "#/components/schemas/Page"}, {type: object, properties: {data: {type: array, items: {$ref: "#/components/schemas/Membership"}}}}]}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
  /api/v1/workspaces/{workspace}/members/{account}:
    parameters: [{name: workspace, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}, {name: account, in: path, required: true, schema: {$ref: "#/components/schemas/Slug"}}]
    put:
      operationId: setMember
      tags: [Accounts]
      summary: Add a member or change a role
      description: Needs account:manage, and the owner or an admin.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [role], properties: {role: {type: string, enum: [admin, member]}}}
      responses:
        "200":
          description: The membership.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Membership"}
        "422": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: removeMember
      tags: [Accounts]
      summary: Remove a member, or leave
      description: Revokes the member's keys and sessions in the workspace.
      responses:
        "204": {$ref: "#/components/responses/Done"}
        4XX: {$ref: "#/components/responses/Refusal"}
        "503": {$ref: "#/components/responses/Refusal"}
components:
  schemas:
    Password: {type: string, minLength: 8, maxLength: 72}
    Plan: {type: string, enum: [free, developer, team]}
    Role: {type: string, enum: [owner, admin, member]}
    Scopes:
      type: array
      minItems: 1
      items:
        type: string
        enum: ["feedback:report", "feedback:review", "models:use", "collections:read", "collections:write", "collections:compile", "account:manage"]
    Account:
      type: object
      required: [slug, operator, plan, max_storage_bytes, created_at]
      properties:
        slug: {type: string}
        operator: {type: boolean}
        plan: {$ref: "#/components/schemas/Plan"}
        max_storage_bytes: {type: integer, format: int64}
        created_at: {type: string, format: date-time}
    Membership:
      type: object
      required: [workspace, account, role]
      properties:
        workspace: {type: string}
        account: {type: string}
        role: {$ref: "#/components/schemas/Role"}
    Session:
      type: object
      required: [id, current, created_at, expires_at]
      properties:
        id: {type: integer}
        current: {type: boolean}
        created_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
    Key:
      type: object
      required: [id, name, workspace, prefix, scopes, created_at]
      properties:
        id: {type: integer}
        name: {type: string}
        workspace: {type: string}
        prefix: {type: string, description: The key's first characters.}
        scopes: {$ref: "#/components/schemas/Scopes"}
        created_at: {type: string, format: date-time}
        api_key: {type: string}
