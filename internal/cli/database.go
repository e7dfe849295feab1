package cli

import (
	"context"
	"os"

	"rankloop/internal/local"
)

const whichDatabase = `It works on the data folder, whether or not Rankloop is running there, or on the Postgres in DATABASE_URL.`

// onDatabase is the flag of the commands that work straight on a Postgres.
type onDatabase struct {
	OwnPostgres bool `help:"Work on the Postgres in DATABASE_URL. Needed only if there is a data folder too."`
}

// external is the user's own Postgres, if that is what the command is for.
func (f onDatabase) external(s *session) (db *local.Database, err error) {
	url := os.Getenv("DATABASE_URL")
	switch {
	case f.OwnPostgres && url == "":
		err = usage("--own-postgres needs DATABASE_URL")
	case f.OwnPostgres:
		db = local.External(url)
	case url == "" || s.Data != "":
	case local.HoldsData(s.dataFolder()):
		// Many programs read DATABASE_URL, and a backup of the wrong database looks like any other.
		err = usage("DATABASE_URL is set, and there is a data folder too: add --own-postgres, or --data %s", quoted(s.dataFolder()))
	default:
		s.note("Using the Postgres in DATABASE_URL.")
		db = local.External(url)
	}
	return db, err
}

func (f onDatabase) database(ctx context.Context, s *session) (*local.Database, error) {
	if db, err := f.external(s); db != nil || err != nil {
		return db, err
	}
	return local.Open(ctx, s.dataFolder(), s.err)
}
