package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/bcrypt"
	"gorm.io/gorm"

	"rankloop/internal/coalesce"
)

// Settings are the operator's choices.
type Settings struct {
	// PasswordCost is bcrypt's.
	PasswordCost int `env:"RANKLOOP_PASSWORD_COST" envDefault:"11"`
	// WorkspaceStorageBytes is the storage limit of a new workspace.
	WorkspaceStorageBytes int64 `env:"RANKLOOP_WORKSPACE_STORAGE_BYTES" envDefault:"21474836480"`
}

// Check refuses a cost that bcrypt would.
func (s *Settings) Check() error {
	if s.PasswordCost < bcrypt.MinCost || s.PasswordCost > bcrypt.MaxCost {
		return errors.New("RANKLOOP_PASSWORD_COST must be from 4 to 31")
	}
	return nil
}

// Service manages accounts and their credentials.
type Service struct {
	db       *gorm.DB
	settings Settings
	// decoy is checked for an unknown account, so that both refusals take as long.
	decoy func() ([]byte, error)
	byKey func(ctx context.Context, key string) (Caller, error)
}

// New makes the service.
func New(db *gorm.DB, settings Settings) *Service {
	s := &Service{db: db, settings: settings, decoy: sync.OnceValues(func() ([]byte, error) {
		return bcrypt.GenerateFromPassword([]byte(rand.Text()), settings.PasswordCost)
	})}
	s.byKey = coalesce.Lookup(s.readKey)
	return s
}

// digest is what is stored of a key or a cookie. They are random and long, so a fast hash is enough.
func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// callerJoins completes a query over a credential c.
const callerJoins = `
	JOIN members m USING (workspace_id, account_id)
	JOIN accounts a ON a.id = c.account_id
	JOIN workspaces w ON w.id = c.workspace_id
	WHERE c.hash = $1`

const callerColumns = `a.id, a.slug, a.operator, w.id, w.slug, m.role, w.plan`

// ByKey authenticates an API key. Nothing is cached, so a revocation holds on all replicas at once.
func (s *Service) ByKey(ctx context.Context, key string) (Caller, error) { return s.byKey(ctx, key) }

func (s *Service) readKey(ctx context.Context, key string) (Caller, error) {
	var scopes []byte
	caller, err := s.caller(ctx, `SELECT `+callerColumns+`, c.scopes FROM api_keys c`+callerJoins, key, &scopes)
	if err == nil {
		caller.Operator = caller.Operator && !caller.isGuestKey()
		err = json.Unmarshal(scopes, &caller.Scopes)
	}
	return caller, err
}

// BySession authenticates a session's token.
func (s *Service) BySession(ctx context.Context, token string) (Caller, error) {
	var id int64
	caller, err := s.caller(ctx, `SELECT `+callerColumns+`, c.id FROM sessions c`+callerJoins+` AND c.expires_at > now()`, token, &id)
	caller.SessionID, caller.Scopes = id, Scopes
	return caller, err
}

func (s *Service) caller(ctx context.Context, query, secret string, last any) (Caller, error) {
	var c Caller
	// Every request pays for this query, so it goes round GORM's builder.
	err := s.db.ConnPool.QueryRowContext(ctx, query, digest(secret)).
		Scan(&c.AccountID, &c.Account, &c.Operator, &c.WorkspaceID, &c.Workspace, &c.Role, &c.Plan, last)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrUnauthenticated
	}
	return c, err
}
