package app

import "rankloop/internal/learn"

type learningServices struct {
	Learn *learn.Service
}

func (a *App) wireLearning() error {
	a.Learn = learn.New(learn.Parts{
		DB: a.DB, Jobs: a.Jobs, Catalog: a.Catalog, Pairs: a.Pairs, Feedback: a.Feedback, Corpus: a.Corpus, Compile: a.Compile, Search: a.Search,
	})
	a.DocumentErasure.OnErase(learn.EraseDocuments)
	return nil
}
