package handlers

import "github.com/gin-gonic/gin"

func (s *server) mountConsole(*gin.Engine) error { return nil }
