package app

import (
	"time"

	"rankloop/internal/compile"
	"rankloop/internal/config"
	"rankloop/internal/corpus"
	"rankloop/internal/erasure"
)

type worldServices struct {
	Corpus          *corpus.Service
	Compile         *compile.Service
	DocumentErasure *erasure.Documents
}

func (a *App) wireWorlds() error {
	settings, err := config.Read[compile.Settings](a.Env)
	if err != nil {
		return err
	}
	a.Corpus = corpus.New(a.DB, a.Catalog)
	a.Compile = compile.New(a.DB, a.Catalog, a.Corpus, a.Jobs, settings)
	a.DocumentErasure = erasure.NewDocuments(a.DB, a.Corpus, a.Compile, a.Jobs)
	a.Jobs.Every("unused contents", 10*time.Minute, a.Corpus.Tidy)
	return nil
}
