package handlers

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
)

func (s *server) showCaller(c *gin.Context, caller access.Caller) error {
	return respond(c, http.StatusOK, caller, nil)
}

func (s *server) changePassword(c *gin.Context, caller access.Caller) error {
	var change access.PasswordChange
	if err := decode(c, smallBody, &change); err != nil {
		return err
	}
	return respondEmpty(c, s.Access.ChangePassword(c.Request.Context(), caller, change, c.ClientIP()))
}

func (s *server) signIn(c *gin.Context, _ access.Caller) error {
	if crossOrigin.Check(c.Request) != nil {
		return errCrossOrigin
	}
	var credentials access.Credentials
	if err := decode(c, smallBody, &credentials); err != nil {
		return err
	}
	session, err := s.Access.SignIn(c.Request.Context(), credentials, c.ClientIP())
	if err == nil {
		setSessionCookie(c, session)
	}
	return respond(c, http.StatusCreated, session, err)
}

func (s *server) listSessions(c *gin.Context, caller access.Caller) error {
	sessions, err := s.Access.Sessions(c.Request.Context(), caller)
	return respondAll(c, sessions, err)
}

// sessionID reads the path's id, where "current" is the caller's own session.
func sessionID(c *gin.Context, caller access.Caller) int64 {
	if c.Param("id") == "current" {
		return caller.SessionID
	}
	return pathID(c, "id")
}

func (s *server) switchWorkspace(c *gin.Context, caller access.Caller) error {
	var request struct {
		Workspace string `json:"workspace"`
	}
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	return respondEmpty(c, s.Access.SwitchWorkspace(c.Request.Context(), caller, sessionID(c, caller), request.Workspace))
}

func (s *server) endSession(c *gin.Context, caller access.Caller) error {
	return respondEmpty(c, s.Access.EndSession(c.Request.Context(), caller, sessionID(c, caller)))
}

func (s *server) listKeys(c *gin.Context, caller access.Caller) error {
	keys, err := s.Access.Keys(c.Request.Context(), caller)
	return respondAll(c, keys, err)
}

func (s *server) createKey(c *gin.Context, caller access.Caller) error {
	var request access.NewKey
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	key, err := s.Access.CreateKey(c.Request.Context(), caller, request)
	return respond(c, http.StatusCreated, key, err)
}

func (s *server) deleteKey(c *gin.Context, caller access.Caller) error {
	return respondEmpty(c, s.Access.DeleteKey(c.Request.Context(), caller, pathID(c, "id")))
}
