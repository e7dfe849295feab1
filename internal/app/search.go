package app

import (
	"context"
	"sync"

	"rankloop/internal/config"
	"rankloop/internal/search"
)

func (a *App) wireSearch() error {
	settings, err := config.Read[search.Settings](a.Env)
	if err != nil {
		return err
	}
	a.Search = search.New(search.Parts{
		DB: a.DB, Catalog: a.Catalog, Compile: a.Compile, Feedback: a.Feedback, Backends: a.Backends, CacheDir: a.Server.CacheDir,
	}, settings)
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { a.Search.Watch(ctx) })
	a.closers = append(a.closers, func() error {
		stop()
		watching.Wait()
		a.Search.Close()
		return nil
	})
	return nil
}
