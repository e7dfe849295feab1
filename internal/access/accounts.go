package access

import (
	"context"
	"net/http"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/fault"
	"rankloop/models"
)

// Refusals.
var (
	ErrAccountNotFound = fault.New(http.StatusNotFound, "account_not_found", "There is no such account.")
	ErrAccountExists   = fault.New(http.StatusConflict, "account_exists", "An account has this slug already.")
	ErrOwnAccount      = fault.New(http.StatusConflict, "own_account", "An operator cannot delete their own account.")
)

// NewAccount asks for an account.
type NewAccount struct {
	Slug     string `json:"slug"`
	Password string `json:"password"`
	Operator bool   `json:"operator"`
}

// Account is an account as operators see it, with its workspace's terms.
type Account struct {
	Slug            string    `json:"slug"`
	Operator        bool      `json:"operator"`
	Plan            string    `json:"plan"`
	MaxStorageBytes int64     `json:"max_storage_bytes"`
	CreatedAt       time.Time `json:"created_at"`
}

// CreateAccount lets an operator Register an account.
func (s *Service) CreateAccount(ctx context.Context, caller Caller, request NewAccount) (key string, err error) {
	if err := caller.RequireOperator(); err != nil {
		return "", err
	}
	return s.Register(ctx, request)
}

// Register makes an account with its workspace, and returns a key with all
// scopes. It asks for no caller: it is for whoever holds the database.
func (s *Service) Register(ctx context.Context, request NewAccount) (key string, err error) {
	var problems fault.Problems
	problems.Slug(fault.Body("slug"), request.Slug)
	checkPassword(&problems, fault.Body("password"), request.Password)
	if err := problems.Err(); err != nil {
		return "", err
	}
	account := models.Account{Slug: request.Slug, Operator: request.Operator}
	if account.PasswordHash, err = s.hashPassword(request.Password); err != nil {
		return "", err
	}
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Create(&account).Error; err != nil {
			return err
		}
		workspace := models.Workspace{AccountID: account.ID, Slug: account.Slug, Plan: Team, MaxStorageBytes: s.settings.WorkspaceStorageBytes}
		if err := tx.Create(&workspace).Error; err != nil {
			return err
		}
		if err := tx.Create(&models.Member{WorkspaceID: workspace.ID, AccountID: account.ID, Role: Owner}).Error; err != nil {
			return err
		}
		key, err = issueKey(tx, &models.APIKey{WorkspaceID: workspace.ID, AccountID: account.ID, Name: "first key", Scopes: Scopes})
		return err
	})
	if models.IsDuplicate(err) {
		return "", ErrAccountExists
	}
	return key, err
}

// Empty reports whether there is no account yet.
func (s *Service) Empty(ctx context.Context) (empty bool, err error) {
	err = s.db.WithContext(ctx).Raw("SELECT NOT EXISTS (SELECT FROM accounts)").Scan(&empty).Error
	return empty, err
}

// Accounts lists every account for an operator.
func (s *Service) Accounts(ctx context.Context, caller Caller) (accounts []Account, err error) {
	if err := caller.RequireOperator(); err != nil {
		return nil, err
	}
	err = s.accounts(ctx).Order("a.slug").Scan(&accounts).Error
	return accounts, err
}

func (s *Service) accounts(ctx context.Context) *gorm.DB {
	return s.db.WithContext(ctx).Table("accounts a").Joins("JOIN workspaces w ON w.account_id = a.id").
		Select("a.slug, a.operator, w.plan, w.max_storage_bytes, a.created_at")
}

// DeleteAccount removes an account, its workspace and all that is in it.
func (s *Service) DeleteAccount(ctx context.Context, caller Caller, slug string) error {
	if err := caller.RequireOperator(); err != nil {
		return err
	}
	if slug == caller.Account {
		return ErrOwnAccount
	}
	return models.Touched(s.db.WithContext(ctx).Delete(&models.Account{}, "slug = ?", slug), ErrAccountNotFound)
}
