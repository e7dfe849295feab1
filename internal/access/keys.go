package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/fault"
	"rankloop/models"
)

const (
	keyPrefix = "fnf_"
	// shownBytes of a key stay readable, to tell keys apart by.
	shownBytes      = len(keyPrefix) + 6
	maxKeyNameBytes = 128
)

// ErrKeyNotFound answers for a key that does not exist or is another account's.
var ErrKeyNotFound = fault.New(http.StatusNotFound, "key_not_found", "You have no such key.")

// NewKey asks for a key. Workspace and Scopes default to the caller's.
type NewKey struct {
	Name      string  `json:"name"`
	Workspace string  `json:"workspace"`
	Scopes    []Scope `json:"scopes"`
}

// Key describes an API key. Secret is set only in the answer that makes it.
type Key struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Workspace string    `json:"workspace"`
	Prefix    string    `json:"prefix"`
	Scopes    []Scope   `json:"scopes" gorm:"serializer:json"`
	CreatedAt time.Time `json:"created_at"`
	Secret    string    `json:"api_key,omitzero" gorm:"-"`
}

// CreateKey makes a key for the caller's account, with no scope that the caller lacks.
func (s *Service) CreateKey(ctx context.Context, caller Caller, request NewKey) (Key, error) {
	if err := caller.Require(AccountManage); err != nil {
		return Key{}, err
	}
	var problems fault.Problems
	problems.Text(fault.Body("name"), request.Name, maxKeyNameBytes)
	if request.Scopes == nil {
		request.Scopes = caller.Scopes
	} else if len(request.Scopes) == 0 {
		problems.Add(fault.Body("scopes"), "too_short", "Must name at least one scope.")
	}
	for i, scope := range request.Scopes {
		fault.OneOf(&problems, fault.Body("scopes", i), scope, Scopes...)
	}
	if err := problems.Err(); err != nil {
		return Key{}, err
	}
	for _, scope := range request.Scopes {
		if err := caller.Require(scope); err != nil {
			return Key{}, err
		}
	}
	workspace := cmp.Or(request.Workspace, caller.Workspace)
	if caller.isGuestKey() && workspace != caller.Workspace {
		return Key{}, ErrWorkspaceNotFound
	}
	in, err := s.membership(ctx, caller.AccountID, workspace)
	if err != nil {
		return Key{}, err
	}
	row := models.APIKey{
		WorkspaceID: in.WorkspaceID, AccountID: caller.AccountID, Name: request.Name,
		Scopes: slices.Compact(slices.Sorted(slices.Values(request.Scopes))),
	}
	secret, err := issueKey(s.db.WithContext(ctx), &row)
	return Key{ID: row.ID, Name: row.Name, Workspace: in.Workspace, Prefix: row.Prefix, Scopes: row.Scopes, CreatedAt: row.CreatedAt, Secret: secret}, err
}

func issueKey(tx *gorm.DB, row *models.APIKey) (secret string, err error) {
	secret = keyPrefix + rand.Text() + rand.Text()
	row.Prefix, row.Hash = secret[:shownBytes], digest(secret)
	return secret, tx.Create(row).Error
}

// keysOf is the rows k of the keys that a caller may see and revoke.
func (s *Service) keysOf(ctx context.Context, caller Caller) *gorm.DB {
	return s.db.WithContext(ctx).Table("api_keys k").
		Where("k.account_id = ? AND (NOT ? OR k.workspace_id = ?)", caller.AccountID, caller.isGuestKey(), caller.WorkspaceID)
}

// Keys lists the keys of the caller's account.
func (s *Service) Keys(ctx context.Context, caller Caller) (keys []Key, err error) {
	if err := caller.Require(AccountManage); err != nil {
		return nil, err
	}
	err = s.keysOf(ctx, caller).Joins("JOIN workspaces w ON w.id = k.workspace_id").
		Select("k.id, k.name, w.slug AS workspace, k.prefix, k.scopes, k.created_at").
		Order("k.id").Scan(&keys).Error
	return keys, err
}

// DeleteKey revokes one of the caller's account's keys.
func (s *Service) DeleteKey(ctx context.Context, caller Caller, id int64) error {
	if err := caller.Require(AccountManage); err != nil {
		return err
	}
	return models.Touched(s.keysOf(ctx, caller).Delete(nil, "id = ?", id), ErrKeyNotFound)
}
