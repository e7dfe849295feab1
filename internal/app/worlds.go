package app

import (
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
)

type worldServices struct {
	Corpus  *corpus.Service
	Compile *compile.Service
}

func (a *App) wireWorlds() error {
	a.Corpus = corpus.New(a.DB, a.Catalog)
	a.Compile = compile.New(a.DB, a.Catalog)
	return nil
}
