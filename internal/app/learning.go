package app

type learningServices struct{}

func (a *App) wireLearning() error { return nil }
