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
	if key, sent := bearer(c); sent {
		return s.Access.ByKey(c.Request.Context(), key)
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

// bearer is the request's key. Any other scheme is meant for a proxy in front, such as one that asks for a password of its own.
func bearer(c *gin.Context) (key string, sent bool) {
	scheme, key, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	return strings.TrimSpace(key), strings.EqualFold(scheme, "Bearer")
}

// overTLS reports whether the client's own connection, to this server or to a proxy, is encrypted.
func overTLS(c *gin.Context) bool {
	// Each proxy of a chain may add its own scheme, after the client's.
	scheme, _, _ := strings.Cut(c.GetHeader("X-Forwarded-Proto"), ",")
	return c.Request.TLS != nil || strings.EqualFold(strings.TrimSpace(scheme), "https")
}

func setSessionCookie(c *gin.Context, session access.Session) {
	http.SetCookie(c.Writer, &http.Cookie{
		Name: sessionCookie, Value: session.Token, Path: "/", Expires: session.ExpiresAt,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: overTLS(c),
	})
}
