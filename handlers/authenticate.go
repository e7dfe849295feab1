package handlers

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
)

const sessionCookie = "rankloop_session"

var (
	crossOrigin    = http.NewCrossOriginProtection()
	errCrossOrigin = access.ErrForbidden.Saying("A page of another origin may not write with your session.")
)

func (s *server) authenticated(handle handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		caller, err := s.authenticate(c)
		if err == nil {
			err = handle(c, caller)
		}
		refuse(c, err)
	}
}

// authenticate takes a key, or else a session. Browsers send a cookie
// unasked, so only a session needs guarding against other origins.
func (s *server) authenticate(c *gin.Context) (access.Caller, error) {
	if header := c.GetHeader("Authorization"); header != "" {
		scheme, key, _ := strings.Cut(header, " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return access.Caller{}, access.ErrUnauthenticated
		}
		return s.Access.ByKey(c.Request.Context(), strings.TrimSpace(key))
	}
	cookie, err := c.Request.Cookie(sessionCookie)
	if err != nil {
		return access.Caller{}, access.ErrUnauthenticated
	}
	if crossOrigin.Check(c.Request) != nil {
		return access.Caller{}, errCrossOrigin
	}
	return s.Access.BySession(c.Request.Context(), cookie.Value)
}

func setSessionCookie(c *gin.Context, session access.Session) {
	http.SetCookie(c.Writer, &http.Cookie{
		Name: sessionCookie, Value: session.Token, Path: "/", Expires: session.ExpiresAt,
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: c.Request.TLS != nil || c.GetHeader("X-Forwarded-Proto") == "https",
	})
}
