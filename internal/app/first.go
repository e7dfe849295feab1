package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/config"
)

const firstAccount = "operator"

func newPassword() string { return strings.ToLower(rand.Text()) }

// CreateAccount makes an account with a random password and a first project.
func (a *App) CreateAccount(ctx context.Context, slug string, operator bool) (config.Credentials, error) {
	made := config.Credentials{Account: slug, Password: newPassword(), Model: catalog.Default}
	var err error
	if made.APIKey, err = a.Access.Register(ctx, access.NewAccount{Slug: slug, Password: made.Password, Operator: operator}); err != nil {
		return made, err
	}
	caller, err := a.Access.ByKey(ctx, made.APIKey)
	if err != nil {
		return made, err
	}
	project, err := a.Catalog.CreateProject(ctx, caller, catalog.Default)
	if err != nil {
		return made, err
	}
	datasets, err := a.Catalog.Datasets(ctx, project)
	if err != nil {
		return made, err
	}
	made.Project, made.DatasetID = project.Slug, datasets[0].ID
	return made, nil
}

// ResetPassword gives an account a new random password.
func (a *App) ResetPassword(ctx context.Context, slug string) (config.Credentials, error) {
	reset := config.Credentials{Account: slug, Password: newPassword()}
	return reset, a.Access.ResetPassword(ctx, slug, reset.Password)
}

// KeepCredentials makes the first operator if there is no account, and keeps
// the file that names it current with the server's URL.
func (a *App) KeepCredentials(ctx context.Context, path, url string) error {
	empty, err := a.Access.Empty(ctx)
	if err != nil {
		return err
	}
	saved, err := os.ReadFile(path)
	if missing := errors.Is(err, fs.ErrNotExist); missing && !empty {
		return nil // its owner has put it away, and the secrets cannot be read back
	} else if err != nil && !missing {
		return err
	}
	// The file comes first: an operator whose secrets could not be written would lock everyone out.
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return fmt.Errorf("RANKLOOP_CREDENTIALS_FILE: %w", err)
	}
	defer func() { _ = file.Cleanup() }()
	var credentials config.Credentials
	if empty {
		credentials, err = a.CreateAccount(ctx, firstAccount, true)
	} else {
		err = json.Unmarshal(saved, &credentials)
	}
	if err != nil {
		return err
	}
	credentials.URL = url
	if err := credentials.Print(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
