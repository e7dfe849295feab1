// Package console serves the web console. Its pages only read, from the same
// services as the API; every write is a call of the JSON API from the browser,
// so that each rule is enforced in one place.
package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/app"
	"rankloop/internal/fault"
	"rankloop/internal/wire"
)

// Parts are what the API server lends the console.
type Parts struct {
	*app.App
	Authenticate func(*gin.Context) (access.Caller, error)
	// Refusal logs an error, and returns what a visitor may be told of it.
	Refusal                      func(*gin.Context, error) *fault.Error
	OverTLS                      func(*gin.Context) bool
	PathID                       func(c *gin.Context, name string) int64
	QueuesPath                   string
	ServesFeedback, ServesSearch bool
}

type console struct {
	Parts
	*look
}

// A page is a template, and the loader of what it shows. A loader that answers by itself ends the visit.
type page struct {
	path, section, template string
	load                    loader
}

type loader func(*visit) error

// visit is one signed-in request for a page.
type visit struct {
	*gin.Context
	ctx      context.Context
	caller   access.Caller
	query    *wire.Query
	template string
	// data is the template's.
	data gin.H
}

func (s *console) pages() []page {
	all := []page{
		{"/", "", "", s.home},
		{"/settings", "settings", "keys", s.keys},
		{"/settings/account", "settings", "account", s.account},
		{"/settings/members", "settings", "members", s.members},
		{"/settings/projects", "settings", "projects", s.projects},
		{"/reference", "settings", "reference", s.reference},
		{"/operators", "operators", "operators", s.operators},
	}
	if s.ServesFeedback {
		all = append(all, s.datasetPages()...)
	}
	if s.ServesSearch {
		all = append(all,
			page{"/collections", "collections", "collections", s.collections},
			page{"/collections/:collection", "collections", "collection", s.inCollection(s.worlds)},
			page{"/collections/:collection/worlds/:version", "collections", "world", s.inCollection(s.world)},
			page{"/collections/:collection/documents", "collections", "documents", s.inCollection(s.documents)},
			page{"/collections/:collection/settings", "collections", "collection-settings", s.inCollection(s.collectionSettings)},
			page{"/playground", "playground", "no-collection", s.toCollection("/playground")},
			page{"/collections/:collection/playground", "playground", "playground", s.inCollection(s.playground)},
			page{"/learning", "learning", "no-collection", s.toCollection("/learning")},
			page{"/collections/:collection/learning", "learning", "learning", s.inCollection(s.learning)},
			page{"/collections/:collection/tunings/:id", "learning", "tuning", s.inCollection(s.tuning)},
			page{"/collections/:collection/evaluations/:id", "learning", "evaluation", s.inCollection(s.evaluation)},
		)
	}
	if s.ServesFeedback && s.ServesSearch {
		all = append(all,
			page{"/evaluations", "learning", "no-dataset", s.toDataset("/evaluations")},
			page{"/datasets/:dataset/evaluations", "learning", "reorderings", s.inDataset(s.reorderings)},
			page{"/datasets/:dataset/evaluations/:id", "learning", "reordering", s.inDataset(s.reordering)},
		)
	}
	return all
}

// Mount adds the console's routes. It returns what shows a refusal as a page, for addresses that have none.
func Mount(engine *gin.Engine, parts Parts) (refuse func(*gin.Context, error), err error) {
	look, err := loadLook()
	if err != nil {
		return nil, err
	}
	s := &console{Parts: parts, look: look}
	engine.GET("/assets/:build/:file", s.serveAsset)
	for _, p := range s.pages() {
		engine.GET(p.path, func(c *gin.Context) { s.serve(c, p) })
	}
	return func(c *gin.Context, refusal error) { s.serve(c, page{load: func(*visit) error { return refusal }}) }, nil
}

func (s *console) serve(c *gin.Context, p page) {
	v := &visit{
		Context: c, ctx: c.Request.Context(), query: wire.ReadQuery(c.Request.URL.RawQuery), template: p.template,
		data: gin.H{
			"Assets": "/assets/" + s.build, "Section": p.section, "Template": p.template, "URL": address{c.Request.URL}, "Caller": nil,
			"ServesFeedback": s.ServesFeedback, "ServesSearch": s.ServesSearch,
		},
	}
	err := s.admit(v)
	if err == nil {
		err = p.load(v)
	}
	if err == nil && !c.Writer.Written() {
		err = s.render(v, http.StatusOK)
	}
	if err != nil {
		s.refuse(v, err)
	}
}

func (s *console) admit(v *visit) (err error) {
	if v.caller, err = s.Authenticate(v.Context); err != nil {
		return err
	}
	// Pages write with the session's cookie, so a key is of no use to them.
	if v.caller.SessionID == 0 {
		return access.ErrUnauthenticated
	}
	if v.data["Workspaces"], err = s.Access.Workspaces(v.ctx, v.caller); err == nil {
		v.data["Caller"] = v.caller
	}
	return err
}

// refuse shows the sign-in form at the address that was asked for, so there is nowhere to redirect to afterwards.
func (s *console) refuse(v *visit, err error) {
	status := http.StatusOK
	if !errors.Is(err, access.ErrUnauthenticated) {
		refusal := s.Refusal(v.Context, err)
		status, v.template, v.data["Refusal"] = refusal.Status, "refusal", refusal
	} else if v.template = "sign-in"; v.FullPath() != "/" {
		status = http.StatusUnauthorized
	}
	if err := s.render(v, status); err != nil {
		refusal := s.Refusal(v.Context, err)
		v.String(refusal.Status, refusal.Message)
	}
}

// home is the inbox, but in another's workspace, whose datasets are its owner's alone.
func (s *console) home(v *visit) error {
	if s.ServesFeedback && (v.caller.Role == access.Owner || !s.ServesSearch) {
		return v.redirect("/feedback")
	}
	return v.redirect("/collections")
}

func (v *visit) redirect(path string) error {
	v.Redirect(http.StatusSeeOther, path)
	return nil
}

// remember keeps the dataset or collection last seen, for the links that name none. It grants nothing.
func (v *visit) remember(kind, id string) {
	http.SetCookie(v.Writer, &http.Cookie{
		Name: "rankloop_" + kind, Value: id, Path: "/", MaxAge: 365 * 24 * 60 * 60, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) recall(kind string) string {
	id, _ := v.Cookie("rankloop_" + kind)
	return id
}

// origin is the server's address as the visitor reached it, to show in a command.
func (s *console) origin(v *visit) string {
	if s.OverTLS(v.Context) {
		return "https://" + v.Request.Host
	}
	return "http://" + v.Request.Host
}
