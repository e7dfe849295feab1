package handlers

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"rankloop/handlers/console"
	"rankloop/internal/fault"
)

var errMethodNotAllowed = fault.New(http.StatusMethodNotAllowed, "method_not_allowed", "This address does not take that method.")

// mountConsole adds the pages, and the answers for what is neither a page nor a route.
func (s *server) mountConsole(engine *gin.Engine) error {
	refusePage, err := console.Mount(engine, console.Parts{
		App: s.App, Authenticate: s.authenticate, Refusal: recordRefusal, OverTLS: overTLS, PathID: pathID, QueuesPath: queuesPath,
		ServesFeedback: s.settings.ServesFeedback(), ServesSearch: s.settings.ServesSearch(),
	})
	unmatched := func(refusal error) gin.HandlerFunc {
		return func(c *gin.Context) {
			if wantsPage(c) {
				refusePage(c, refusal)
			} else {
				refuse(c, refusal)
			}
		}
	}
	engine.NoRoute(unmatched(fault.ErrNotFound))
	engine.NoMethod(unmatched(errMethodNotAllowed))
	return err
}

// wantsPage tells a browser from a program. The API's addresses answer in JSON regardless, as some programs ask for HTML by default.
func wantsPage(c *gin.Context) bool {
	path := c.Request.URL.Path
	return strings.Contains(c.GetHeader("Accept"), "text/html") && !strings.HasPrefix(path, "/api/") && !strings.HasPrefix(path, "/v1/")
}
