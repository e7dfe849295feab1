package handlers

import (
	"github.com/gin-gonic/gin"

	"rankloop/handlers/console"
)

func (s *server) mountConsole(engine *gin.Engine) error {
	return console.Mount(engine, console.Parts{
		App: s.App, Authenticate: s.authenticate, Refusal: recordRefusal, QueuesPath: queuesPath,
		ServesFeedback: s.settings.ServesFeedback(), ServesSearch: s.settings.ServesSearch(),
	})
}
