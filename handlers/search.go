package handlers

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/search"
)

func (s *server) search(c *gin.Context, caller access.Caller) error {
	var request search.Request
	if err := decode(c, search.MaxRequestBytes, &request); err != nil {
		return err
	}
	answer, err := s.Search.Search(c.Request.Context(), caller, c.Param("collection"), request)
	return respond(c, http.StatusOK, answer, err)
}
