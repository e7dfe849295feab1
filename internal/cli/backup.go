package cli

import (
	"context"
	"fmt"

	"rankloop/internal/local"
)

type backupCommand struct {
	onDatabase
	File string `arg:"" help:"The file to write."`
}

func (*backupCommand) Help() string {
	return whichDatabase + `

Examples:

    rankloop backup monday.dump`
}

func (c *backupCommand) Run(ctx context.Context, s *session) error {
	db, err := c.database(ctx, s)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Backup(ctx, c.File); err != nil {
		return err
	}
	return s.show(map[string]string{"file": c.File}, "Saved %s.", c.File)
}

type restoreCommand struct {
	onDatabase
	File string `arg:"" help:"A file that backup wrote."`
}

func (*restoreCommand) Help() string {
	return `It never replaces data. It loads into a new data folder, or into the empty database in DATABASE_URL.

Examples:

    rankloop restore monday.dump --data restored`
}

func (c *restoreCommand) Run(ctx context.Context, s *session) error {
	db, err := c.external(s)
	if err != nil {
		return err
	}
	next := "Start api and worker on it."
	if db != nil {
		err = db.Restore(ctx, c.File)
	} else {
		err = local.RestoreFolder(ctx, s.dataFolder(), c.File, s.err)
		next = fmt.Sprintf("Copy the old folder's credentials.json beside it if you have it, and run: rankloop up --data %s", quoted(s.dataFolder()))
	}
	if err != nil {
		return err
	}
	return s.show(map[string]string{"file": c.File}, "Restored, with all its passwords and keys.\n%s", next)
}
