package local

import (
	"fmt"
	"os"
	"path/filepath"

	"rankloop/internal/config"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"
)

// CredentialsPath is where the data folder dir keeps its Credentials.
func CredentialsPath(dir string) string { return filepath.Join(dir, "credentials.json") }

// ReadCredentials reads the data folder's Credentials.
func ReadCredentials(dir string) (config.Credentials, error) {
	var c config.Credentials
	data, err := os.ReadFile(CredentialsPath(dir))
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("%s: %w", CredentialsPath(dir), err)
	}
	return c, nil
}

// KeepPassword updates the data folder's Credentials if they are the account's.
func (d *Database) KeepPassword(account, password string) error {
	if d.dir == "" || !exists(CredentialsPath(d.dir)) {
		return nil
	}
	c, err := ReadCredentials(d.dir)
	if err != nil || c.Account != account {
		return err
	}
	c.Password = password
	data, err := json.Marshal(c, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return renameio.WriteFile(CredentialsPath(d.dir), append(data, '\n'), 0o600)
}
