package access

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/fault"
	"rankloop/models"
)

const sessionLife = 30 * 24 * time.Hour

// ErrSessionNotFound answers for a session that has ended or is another account's.
var ErrSessionNotFound = fault.New(http.StatusNotFound, "session_not_found", "You have no such session.")

// Credentials are what a person signs in with.
type Credentials struct {
	Account  string `json:"account"`
	Password string `json:"password"`
}

// Session describes a sign-in. Token is set only by SignIn, and goes in a cookie.
type Session struct {
	ID        int64     `json:"id"`
	Current   bool      `json:"current"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Token     string    `json:"-" gorm:"-"`
}

// SignIn starts a session in the account's own workspace. address is the client's, for the throttle.
func (s *Service) SignIn(ctx context.Context, credentials Credentials, address string) (Session, error) {
	slug := strings.ToLower(strings.TrimSpace(credentials.Account))
	var problems fault.Problems
	if problems.Slug(fault.Body("account"), slug); problems.Err() != nil {
		return Session{}, ErrWrongPassword
	}
	account, err := s.verify(ctx, slug, credentials.Password, address)
	if err != nil {
		return Session{}, err
	}
	own, err := s.membership(ctx, account.ID, account.Slug)
	if err != nil {
		return Session{}, err
	}
	token := rand.Text() + rand.Text()
	row := models.Session{WorkspaceID: own.WorkspaceID, AccountID: account.ID, Hash: digest(token), ExpiresAt: s.db.NowFunc().Add(sessionLife)}
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		// A change of password since the check would otherwise miss this session.
		held := tx.Exec(`SELECT FROM accounts WHERE id = ? AND password_hash = ? FOR SHARE`, account.ID, account.PasswordHash)
		if err := models.Touched(held, ErrWrongPassword); err != nil {
			return err
		}
		return tx.Create(&row).Error
	})
	return Session{ID: row.ID, Current: true, CreatedAt: row.CreatedAt, ExpiresAt: row.ExpiresAt, Token: token}, err
}

// Sessions lists the live sessions of the caller's account.
func (s *Service) Sessions(ctx context.Context, caller Caller) (sessions []Session, err error) {
	if err := caller.requireAccount(); err != nil {
		return nil, err
	}
	err = s.db.WithContext(ctx).Table("sessions").Select("id, id = ? AS current, created_at, expires_at", caller.SessionID).
		Where("account_id = ? AND expires_at > now()", caller.AccountID).Order("id").Scan(&sessions).Error
	return sessions, err
}

// SwitchWorkspace points one of the caller's sessions at another workspace that it is in.
func (s *Service) SwitchWorkspace(ctx context.Context, caller Caller, id int64, workspace string) error {
	if err := caller.requireAccount(); err != nil {
		return err
	}
	in, err := s.membership(ctx, caller.AccountID, workspace)
	if err != nil {
		return err
	}
	return models.Touched(s.db.WithContext(ctx).Model(&models.Session{}).
		Where("id = ? AND account_id = ?", id, caller.AccountID).Update("workspace_id", in.WorkspaceID), ErrSessionNotFound)
}

// EndSession revokes one of the caller's account's sessions.
func (s *Service) EndSession(ctx context.Context, caller Caller, id int64) error {
	if err := caller.requireAccount(); err != nil {
		return err
	}
	return models.Touched(s.db.WithContext(ctx).Delete(&models.Session{}, "id = ? AND account_id = ?", id, caller.AccountID), ErrSessionNotFound)
}

// Prune deletes expired sessions and throttle counts, and returns how many sessions went.
func (s *Service) Prune(ctx context.Context) (int, error) {
	db := s.db.WithContext(ctx)
	if err := db.Exec("DELETE FROM password_tries WHERE expires_at < now()").Error; err != nil {
		return 0, err
	}
	expired := db.Delete(&models.Session{}, "expires_at < now()")
	return int(expired.RowsAffected), expired.Error
}
