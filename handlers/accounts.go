package handlers

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
)

func (s *server) listAccounts(c *gin.Context, caller access.Caller) error {
	accounts, err := s.Access.Accounts(c.Request.Context(), caller)
	return respondAll(c, accounts, err)
}

func (s *server) createAccount(c *gin.Context, caller access.Caller) error {
	var request access.NewAccount
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	key, err := s.Access.CreateAccount(c.Request.Context(), caller, request)
	return respond(c, http.StatusCreated, gin.H{"slug": request.Slug, "api_key": key}, err)
}

func (s *server) deleteAccount(c *gin.Context, caller access.Caller) error {
	return respondEmpty(c, s.Access.DeleteAccount(c.Request.Context(), caller, c.Param("account")))
}

func (s *server) setTerms(c *gin.Context, caller access.Caller) error {
	var terms access.Terms
	if err := decode(c, smallBody, &terms); err != nil {
		return err
	}
	account, err := s.Access.SetTerms(c.Request.Context(), caller, c.Param("workspace"), terms)
	return respond(c, http.StatusOK, account, err)
}

func (s *server) listWorkspaces(c *gin.Context, caller access.Caller) error {
	workspaces, err := s.Access.Workspaces(c.Request.Context(), caller)
	return respondAll(c, workspaces, err)
}

func (s *server) listMembers(c *gin.Context, caller access.Caller) error {
	all, err := s.Access.Members(c.Request.Context(), caller, c.Param("workspace"))
	return respondAll(c, all, err)
}

func (s *server) setMember(c *gin.Context, caller access.Caller) error {
	var request struct {
		Role string `json:"role"`
	}
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	member, err := s.Access.SetMember(c.Request.Context(), caller, c.Param("workspace"), c.Param("account"), request.Role)
	return respond(c, http.StatusOK, member, err)
}

func (s *server) removeMember(c *gin.Context, caller access.Caller) error {
	return respondEmpty(c, s.Access.RemoveMember(c.Request.Context(), caller, c.Param("workspace"), c.Param("account")))
}
