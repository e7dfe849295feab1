// Package access knows who is calling and what they may do: accounts,
// workspaces, keys, sessions, and the bar of scope, role and plan.
package access

import (
	"net/http"
	"slices"

	"rankloop/internal/fault"
)

// Scope is one thing that a key may do.
type Scope = string

// The scopes.
const (
	FeedbackReport     Scope = "feedback:report"
	FeedbackReview     Scope = "feedback:review"
	ModelsUse          Scope = "models:use"
	CollectionsRead    Scope = "collections:read"
	CollectionsWrite   Scope = "collections:write"
	CollectionsCompile Scope = "collections:compile"
	AccountManage      Scope = "account:manage"
)

// Scopes lists them all.
var Scopes = []Scope{FeedbackReport, FeedbackReview, ModelsUse, CollectionsRead, CollectionsWrite, CollectionsCompile, AccountManage}

// Roles in a workspace.
const (
	Owner  = "owner"
	Admin  = "admin"
	Member = "member"
)

// A workspace's plans.
const (
	Free      = "free"
	Developer = "developer"
	Team      = "team"
)

// Refusals.
var (
	ErrUnauthenticated = fault.New(http.StatusUnauthorized, "unauthenticated", "Send a valid API key as 'Authorization: Bearer fnf_…', or sign in.")
	ErrForbidden       = fault.New(http.StatusForbidden, "forbidden", "You may not do this.")
	ErrScopeRequired   = fault.New(http.StatusForbidden, "scope_required", "")
	ErrRoleRequired    = fault.New(http.StatusForbidden, "role_required", "Only the workspace's owner or an admin may do this.")
	ErrPlanRequired    = fault.New(http.StatusForbidden, "plan_required", "This needs the team plan, or the developer plan and the workspace's owner.")
)

// Caller is an authenticated account, acting in one workspace.
type Caller struct {
	AccountID   int64   `json:"-"`
	Account     string  `json:"account"`
	Operator    bool    `json:"operator"`
	WorkspaceID int64   `json:"-"`
	Workspace   string  `json:"workspace"`
	Role        string  `json:"role"`
	Plan        string  `json:"plan"`
	Scopes      []Scope `json:"scopes"`
	// SessionID is zero for a key.
	SessionID int64 `json:"-"`
}

// Has reports whether the caller holds the scope.
func (c Caller) Has(scope Scope) bool { return slices.Contains(c.Scopes, scope) }

// Owns reports whether the caller acts as the owner of that workspace. A key
// reaches only the workspace that it was made for.
func (c Caller) Owns(workspace string) bool {
	return c.Account == workspace && (c.SessionID != 0 || c.Workspace == workspace)
}

// Require refuses a caller without the scope.
func (c Caller) Require(scope Scope) error {
	if c.Has(scope) {
		return nil
	}
	return ErrForbidden.Saying(lacks(scope))
}

// isGuestKey reports whether the caller is a key made for another's workspace. Such a key is handed
// to that workspace's servers, so it must not reach the rest of its account.
func (c Caller) isGuestKey() bool { return !c.Owns(c.Account) }

// requireAccount refuses a caller who may not manage the whole account.
func (c Caller) requireAccount() error {
	if c.isGuestKey() {
		return ErrForbidden.Saying("This needs a session, or a key made for the account's own workspace.")
	}
	return c.Require(AccountManage)
}

// RequireOperator refuses all but an operator who holds AccountManage.
func (c Caller) RequireOperator() error {
	if !c.Operator {
		return ErrForbidden.Saying("Only an operator may do this.")
	}
	return c.Require(AccountManage)
}

// RequireOnCollections is Require with the codes of the collections API.
// CollectionsCompile brings the whole bar with it: scope, then role, then plan.
func (c Caller) RequireOnCollections(scope Scope) error {
	switch {
	case !c.Has(scope):
		return ErrScopeRequired.Saying(lacks(scope))
	case scope != CollectionsCompile:
		return nil
	case c.Role != Owner && c.Role != Admin:
		return ErrRoleRequired
	case c.Plan == Team, c.Plan == Developer && c.Role == Owner:
		return nil
	}
	return ErrPlanRequired
}

func lacks(scope Scope) string { return "This needs a key with the scope " + scope + "." }
