// Package handlers is the HTTP API. A handler decodes, calls a service and
// renders; the services enforce the rules.
package handlers

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/app"
	"rankloop/internal/config"
)

const drainTimeout = 30 * time.Second

// Settings are the API server's own.
type Settings struct {
	Listen string `env:"RANKLOOP_LISTEN" envDefault:"127.0.0.1:8080"`
	// CredentialsFile, if set, receives the first operator's credentials.
	CredentialsFile string `env:"RANKLOOP_CREDENTIALS_FILE"`
	// Serve is "all", or "feedback" or "search" for a replica that does only that.
	Serve string `env:"RANKLOOP_SERVE" envDefault:"all"`
	// TrustedProxies are the addresses or CIDR ranges whose X-Forwarded-For is believed.
	TrustedProxies []string `env:"RANKLOOP_TRUSTED_PROXIES"`
}

// Check refuses an unknown role.
func (s *Settings) Check() error {
	if s.Serve != "all" && s.Serve != "feedback" && s.Serve != "search" {
		return errors.New("RANKLOOP_SERVE must be all, feedback or search")
	}
	return nil
}

// ServesFeedback reports whether this replica answers for events and pairs.
func (s Settings) ServesFeedback() bool { return s.Serve != "search" }

// ServesSearch reports whether this replica answers for collections and embeddings, and so needs models.
func (s Settings) ServesSearch() bool { return s.Serve != "feedback" }

type server struct {
	*app.App
	settings Settings
	// diskRefused is when a request last failed for want of room for an index, in Unix seconds.
	diskRefused atomic.Int64
}

// A handler answers for an authenticated caller, or returns the error to render.
type handler func(c *gin.Context, caller access.Caller) error

type route struct {
	method, path string
	handle       handler
}

func init() { gin.SetMode(gin.ReleaseMode) }

// New makes the handler of every route.
func New(a *app.App) (*gin.Engine, error) {
	settings, err := config.Read[Settings](a.Env)
	if err != nil {
		return nil, err
	}
	s := &server{App: a, settings: settings}
	engine := gin.New()
	engine.RedirectTrailingSlash, engine.HandleMethodNotAllowed, engine.ContextWithFallback = false, true, false
	if err := engine.SetTrustedProxies(settings.TrustedProxies); err != nil {
		return nil, errors.New("RANKLOOP_TRUSTED_PROXIES must list addresses or CIDR ranges")
	}
	engine.Use(observe, s.noteFullDisk, cleanParams, limitBodies(), limitWrites)

	for _, r := range s.openRoutes() {
		engine.Handle(r.method, r.path, func(c *gin.Context) { refuse(c, r.handle(c, access.Caller{})) })
	}
	for _, r := range s.routes() {
		engine.Handle(r.method, r.path, s.authenticated(ownBody(r.handle)))
		// The published contract spells the collections' routes both ways.
		if strings.HasPrefix(r.path, collectionsPath) {
			engine.Handle(r.method, strings.TrimPrefix(r.path, "/api"), s.authenticated(ownBody(r.handle)))
		}
	}
	return engine, s.mountConsole(engine)
}

// Serve answers on the listener until ctx ends, and then lets running requests finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	return server.Shutdown(drain)
}
