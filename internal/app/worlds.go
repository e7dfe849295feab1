package app

type worldServices struct{}

func (a *App) wireWorlds() error { return nil }
