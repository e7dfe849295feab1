package access

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/unicode/norm"
	"gorm.io/gorm"

	"rankloop/internal/fault"
	"rankloop/models"
)

const (
	minPasswordBytes = 8
	maxPasswordBytes = 72 // bcrypt reads no more

	triesWindow = 5 * time.Minute
	// Counting by address too means that a stranger cannot lock an account's owner out.
	triesPerAccount = 10
	triesPerAddress = 100
)

// Refusals.
var (
	ErrWrongPassword = fault.New(http.StatusUnauthorized, "wrong_password", "The account or the password is wrong.")
	ErrTooManyTries  = fault.New(http.StatusTooManyRequests, "too_many_tries", "Too many tries. Wait a few minutes.")
)

// PasswordChange asks for a new password.
type PasswordChange struct {
	Current  string `json:"current_password"`
	Password string `json:"password"`
}

func checkPassword(problems *fault.Problems, loc fault.Loc, password string) {
	if n := len(norm.NFC.String(password)); n < minPasswordBytes || n > maxPasswordBytes {
		problems.Add(loc, "string_length", "Must be 8 to 72 UTF-8 bytes.")
	}
}

func (s *Service) hashPassword(password string) ([]byte, error) {
	return bcrypt.GenerateFromPassword([]byte(norm.NFC.String(password)), s.settings.PasswordCost)
}

// verify checks a password, within the throttle for the address that sent it.
func (s *Service) verify(ctx context.Context, slug, password, address string) (account models.Account, err error) {
	// One IPv6 subscriber has a whole /64 to send from.
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		address = netip.PrefixFrom(ip, 64).Masked().String()
	}
	db, sender, pair := s.db.WithContext(ctx), digest(address), digest(address+" "+slug)
	if err := countTry(db, sender, triesPerAddress); err != nil {
		return account, err
	}
	if err := countTry(db, pair, triesPerAccount); err != nil {
		return account, err
	}
	err = db.Take(&account, "slug = ?", slug).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		account.PasswordHash, err = s.decoy()
	}
	if err != nil {
		return account, err
	}
	password = norm.NFC.String(password)
	if bcrypt.CompareHashAndPassword(account.PasswordHash, []byte(password)) != nil || len(password) > maxPasswordBytes {
		return account, ErrWrongPassword
	}
	// A right password is no try, or an office behind one address would lock itself out.
	return account, db.Exec(`WITH forgiven AS (DELETE FROM password_tries WHERE hash = ?)
		UPDATE password_tries SET tries = tries - 1 WHERE hash = ?`, pair, sender).Error
}

// countTry counts before the password is checked, so tries in parallel gain nothing.
func countTry(db *gorm.DB, hash []byte, most int) error {
	var counted struct{ Tries, Seconds int }
	err := db.Raw(`
		INSERT INTO password_tries AS t (tries, hash, expires_at) VALUES (1, ?, now() + make_interval(secs => ?))
		ON CONFLICT (hash) DO UPDATE SET
			tries      = CASE WHEN t.expires_at > now() THEN t.tries + 1 ELSE 1 END,
			expires_at = CASE WHEN t.expires_at > now() THEN t.expires_at ELSE excluded.expires_at END
		RETURNING tries, ceil(extract(epoch FROM expires_at - now()))::int AS seconds`,
		hash, triesWindow.Seconds()).Scan(&counted).Error
	if err == nil && counted.Tries > most {
		return ErrTooManyTries.After(time.Duration(counted.Seconds)*time.Second).With("retry_after_seconds", counted.Seconds)
	}
	return err
}

// ChangePassword sets the caller's password and ends its other sessions.
func (s *Service) ChangePassword(ctx context.Context, caller Caller, change PasswordChange, address string) error {
	if err := caller.requireAccount(); err != nil {
		return err
	}
	_, err := s.verify(ctx, caller.Account, change.Current, address)
	if errors.Is(err, ErrWrongPassword) {
		return fault.Invalid(fault.Body("current_password"), "wrong_password", "Is not the account's password.")
	}
	if err != nil {
		return err
	}
	return s.setPassword(ctx, caller.Account, change.Password, caller.SessionID)
}

// ResetPassword sets an account's password and ends its sessions. Like Register, it is for whoever holds the database.
func (s *Service) ResetPassword(ctx context.Context, slug, password string) error {
	return s.setPassword(ctx, slug, password, 0)
}

func (s *Service) setPassword(ctx context.Context, slug, password string, keepSession int64) error {
	var problems fault.Problems
	checkPassword(&problems, fault.Body("password"), password)
	if err := problems.Err(); err != nil {
		return err
	}
	hash, err := s.hashPassword(password)
	if err != nil {
		return err
	}
	return s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := models.Touched(tx.Model(&models.Account{}).Where("slug = ?", slug).Update("password_hash", hash), ErrAccountNotFound); err != nil {
			return err
		}
		return tx.Delete(&models.Session{}, "account_id = (SELECT id FROM accounts WHERE slug = ?) AND id <> ?", slug, keepSession).Error
	})
}
