package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const keysPath = "/api/v1/keys"

type keysCommand struct {
	List   listKeysCommand  `cmd:"" default:"1" help:"List your keys."`
	Create createKeyCommand `cmd:"" help:"Make a key, and print it this once."`
	Revoke revokeKeyCommand `cmd:"" help:"End a key at once."`
}

func (*keysCommand) Help() string {
	return `Examples:

    rankloop keys
    rankloop keys create web-server --scope feedback:report,collections:read
    rankloop keys revoke 2`
}

type key struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	Workspace string    `json:"workspace"`
	Prefix    string    `json:"prefix"`
	Scopes    []string  `json:"scopes"`
	CreatedAt time.Time `json:"created_at"`
	Secret    string    `json:"api_key"`
}

type listKeysCommand struct{}

func (*listKeysCommand) Run(ctx context.Context, s *session) error {
	keys, err := call[reply[list[key]]](ctx, s, http.MethodGet, keysPath, nil)
	if err != nil {
		return err
	}
	rows := [][]string{{"ID", "NAME", "BEGINS", "WORKSPACE", "MADE", "SCOPES"}}
	for _, k := range keys.v.Data {
		rows = append(rows, []string{fmt.Sprint(k.ID), k.Name, k.Prefix, k.Workspace, k.CreatedAt.Local().Format(time.DateOnly), strings.Join(k.Scopes, ",")})
	}
	return s.show(keys, "%s", columns(rows))
}

type createKeyCommand struct {
	Name      string   `arg:"" json:"name" help:"What the key is for."`
	Scope     []string `json:"scopes,omitempty" help:"What it may do. Default: all that the calling key may."`
	Workspace string   `json:"workspace,omitempty" help:"Where it acts. Default: the calling key's workspace."`
}

func (c *createKeyCommand) Run(ctx context.Context, s *session) error {
	made, err := call[reply[key]](ctx, s, http.MethodPost, keysPath, c)
	if err != nil {
		return err
	}
	s.note("Key %d is shown only this once.", made.v.ID)
	return s.show(made, "%s", made.v.Secret)
}

type revokeKeyCommand struct {
	ID int64 `arg:"" help:"The key's ID in the list."`
}

func (c *revokeKeyCommand) Run(ctx context.Context, s *session) error {
	if _, err := call[any](ctx, s, http.MethodDelete, fmt.Sprintf("%s/%d", keysPath, c.ID), nil); err != nil {
		return err
	}
	return s.show(map[string]int64{"revoked": c.ID}, "Revoked key %d.", c.ID)
}
