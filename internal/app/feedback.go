package app

type feedbackServices struct{}

func (a *App) wireFeedback() error { return nil }
