package access

import (
	"context"
	"math"
	"net/http"

	"gorm.io/gorm"

	"rankloop/internal/fault"
	"rankloop/models"
)

// Refusals.
var (
	ErrWorkspaceNotFound = fault.New(http.StatusNotFound, "workspace_not_found", "You are in no such workspace.")
	ErrOwnerIsFixed      = fault.New(http.StatusConflict, "owner_is_fixed", "The owner of a workspace cannot be changed or removed.")
)

// Membership is an account's place in a workspace.
type Membership struct {
	Workspace   string `json:"workspace"`
	Account     string `json:"account"`
	Role        string `json:"role"`
	WorkspaceID int64  `json:"-"`
}

// Terms changes what an operator grants a workspace.
type Terms struct {
	Plan            *string `json:"plan"`
	MaxStorageBytes *int64  `json:"max_storage_bytes"`
}

// SetTerms changes a workspace's plan or storage limit.
func (s *Service) SetTerms(ctx context.Context, caller Caller, workspace string, terms Terms) (account Account, err error) {
	if err := caller.RequireOperator(); err != nil {
		return account, err
	}
	var problems fault.Problems
	if terms.Plan != nil {
		fault.OneOf(&problems, fault.Body("plan"), *terms.Plan, Free, Developer, Team)
	}
	if terms.MaxStorageBytes != nil {
		problems.Range(fault.Body("max_storage_bytes"), *terms.MaxStorageBytes, 0, math.MaxInt64>>10)
	}
	if err := problems.Err(); err != nil {
		return account, err
	}
	err = s.db.WithContext(ctx).Exec(`
		UPDATE workspaces SET plan = coalesce(?, plan), max_storage_bytes = coalesce(?, max_storage_bytes) WHERE slug = ?`,
		terms.Plan, terms.MaxStorageBytes, workspace).Error
	if err == nil {
		err = s.accounts(ctx).Take(&account, "w.slug = ?", workspace).Error
	}
	return account, models.OrMissing(err, ErrWorkspaceNotFound.Saying("There is no such workspace."))
}

func (s *Service) memberships(ctx context.Context) *gorm.DB {
	return s.db.WithContext(ctx).Table("members m").
		Joins("JOIN workspaces w ON w.id = m.workspace_id JOIN accounts a ON a.id = m.account_id").
		Select("w.slug AS workspace, a.slug AS account, m.role, m.workspace_id")
}

func (s *Service) membership(ctx context.Context, accountID int64, workspace string) (m Membership, err error) {
	err = s.memberships(ctx).Take(&m, "m.account_id = ? AND w.slug = ?", accountID, workspace).Error
	return m, models.OrMissing(err, ErrWorkspaceNotFound)
}

// Workspaces lists those that the caller's account is in.
func (s *Service) Workspaces(ctx context.Context, caller Caller) (all []Membership, err error) {
	if err := caller.requireAccount(); err != nil {
		return nil, err
	}
	err = s.memberships(ctx).Where("m.account_id = ?", caller.AccountID).Order("w.slug").Scan(&all).Error
	return all, err
}

// managing is the caller's membership of a workspace whose members it asks about.
func (s *Service) managing(ctx context.Context, caller Caller, workspace string) (Membership, error) {
	if caller.SessionID == 0 && caller.Workspace != workspace {
		return Membership{}, ErrWorkspaceNotFound
	}
	mine, err := s.membership(ctx, caller.AccountID, workspace)
	if err == nil {
		err = caller.Require(AccountManage)
	}
	return mine, err
}

// Members lists a workspace's members for one of them.
func (s *Service) Members(ctx context.Context, caller Caller, workspace string) (all []Membership, err error) {
	mine, err := s.managing(ctx, caller, workspace)
	if err == nil {
		err = s.memberships(ctx).Where("m.workspace_id = ?", mine.WorkspaceID).Order("a.slug").Scan(&all).Error
	}
	return all, err
}

// SetMember adds an account to a workspace or changes its role. It takes the owner or an admin.
func (s *Service) SetMember(ctx context.Context, caller Caller, workspace, account, role string) (Membership, error) {
	workspaceID, err := s.mayChangeMember(ctx, caller, workspace, account, false)
	if err != nil {
		return Membership{}, err
	}
	var problems fault.Problems
	fault.OneOf(&problems, fault.Body("role"), role, Admin, Member)
	if err := problems.Err(); err != nil {
		return Membership{}, err
	}
	err = models.Touched(s.db.WithContext(ctx).Exec(`
		INSERT INTO members (workspace_id, account_id, role) SELECT ?, id, ? FROM accounts WHERE slug = ?
		ON CONFLICT (workspace_id, account_id) DO UPDATE SET role = excluded.role`, workspaceID, role, account), ErrAccountNotFound)
	return Membership{Workspace: workspace, Account: account, Role: role}, err
}

// RemoveMember takes an account out of a workspace, with its keys and sessions there. Anyone but the owner may leave.
func (s *Service) RemoveMember(ctx context.Context, caller Caller, workspace, account string) error {
	workspaceID, err := s.mayChangeMember(ctx, caller, workspace, account, account == caller.Account)
	if err != nil {
		return err
	}
	return models.Touched(s.db.WithContext(ctx).Delete(&models.Member{},
		"workspace_id = ? AND account_id = (SELECT id FROM accounts WHERE slug = ?)", workspaceID, account), ErrAccountNotFound)
}

func (s *Service) mayChangeMember(ctx context.Context, caller Caller, workspace, account string, leaving bool) (workspaceID int64, err error) {
	mine, err := s.managing(ctx, caller, workspace)
	switch {
	case err != nil:
		return 0, err
	case mine.Role == Member && !leaving:
		return 0, ErrForbidden.Saying(ErrRoleRequired.Message)
	case account == workspace:
		return 0, ErrOwnerIsFixed
	}
	return mine.WorkspaceID, nil
}
